"""The rows of a data file, whichever way it was saved. `items.py` gives them meaning."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.data.options import DEFAULTS, ReadOptions

MAX_FILE_BYTES = 2_000_000_000
NAMES = {
    "id": ("id", "index", "question_id", "qid", "pid"),
    "image": (
        "image",
        "images",
        "file_name",
        "image_path",
        "filename",
        "image_file",
        "img",
        "imgname",
    ),
    "question": ("question", "query", "prompt"),
    "answer": ("answer", "answers", "label"),
    "choices": ("choices", "options"),
    "steps": ("steps",),
    "reasoning": ("reasoning", "response", "reply", "prediction", "output", "completion"),
    "model": ("model", "model_name"),
    "type": (
        "type",
        "kind",
        "question_type",
        "category",
        "ans_type",
        "question_complexity",
        "data_source",
    ),
}
"""The columns that each field may come from, in order of preference."""

_INDEXES = ("items.jsonl", "metadata.jsonl", "metadata.csv")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY = {b"PK\x03\x04": "an Excel or ZIP", b"PAR1": "a Parquet", b"\x1f\x8b": "a gzip"}
_TITLE_LINES = 30


@dataclass(frozen=True)
class Record:
    row: int  # The line it starts on, or its place in a JSON list; from 1.
    fields: dict[str, Any]
    error: str = ""


def find_file(path: Path) -> Path:
    """The file itself, or the index of an image folder."""
    if path.is_file():
        return path
    if not path.is_dir():
        raise StepcotError(f"There is no data file or folder at {path}.")
    for pattern in ("*", "*/*"):
        found = sorted(file for file in path.glob(pattern) if file.name.lower() in _INDEXES)
        if len({file.parent for file in found}) > 1:
            splits = ", ".join(sorted({file.parent.name for file in found}))
            raise StepcotError(f"{path} holds several splits ({splits}): name one of them.")
        if found:
            return min(found, key=lambda file: _INDEXES.index(file.name.lower()))
    raise StepcotError(f"The folder {path} has no {' or '.join(_INDEXES)}.")


def read_records(file: Path, options: ReadOptions = DEFAULTS) -> list[Record]:
    """Every row that is not empty. The content decides the format, not the extension."""
    text = (
        re.sub("\r+\n|\r", "\n", _decode(file, options.encoding))
        .replace("\ufeff", "")
        .rstrip("\x1a\x00")
    )
    if not text.strip():
        raise StepcotError(f"The data file {file} is empty.")
    # Any early line may show that it is JSON Lines, since the first one may be broken.
    is_json = re.search(r'\A\s*(\[\s*[{\]]|\{)|^ *\{ *"\w+" *:', text[:5000], re.MULTILINE)
    return list(_json(text, file) if is_json else _table(text, file))


def _decode(file: Path, encoding: str | None) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise StepcotError(f"{file} is larger than the limit of {MAX_FILE_BYTES // 10**9} GB.")
        data = file.read_bytes()
    except OSError as error:
        raise StepcotError(f"{file} cannot be read: {error.strerror}.") from error
    for magic, name in _BINARY.items():
        if data.startswith(magic):
            raise StepcotError(f"{file} is {name} file: save its rows as CSV or JSON Lines.")
    return data.decode(encoding, "replace") if encoding else decode(data)


def decode(data: bytes) -> str:
    """Text in any of the encodings that editors and spreadsheets save."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if data[:200].count(0) > len(data[:200]) // 4:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    return "".join(map(_decode_line, data.splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace")


def _name(column: object) -> str:
    return re.sub(r"[\s-]+", "_", str(column).strip().strip("\"'").casefold())


def _record(row: int, value: object) -> Record:
    if not isinstance(value, dict):
        return Record(row, {}, "It is not a JSON object.")
    return Record(row, {_name(key): field for key, field in value.items()})


def _json(text: str, file: Path) -> Iterator[Record]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise StepcotError(f"{file} is not valid JSON: {error}.") from error
        yield from _json_lines(text)
        return
    if isinstance(whole, dict) and not set(map(_name, whole)) & {*NAMES["question"], "image"}:
        lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) > 1:
            raise StepcotError(f"{file} holds several lists of rows: keep one in a file.")
        keyed = [{"id": k} | v for k, v in whole.items() if isinstance(v, dict)]
        whole = lists[0] if lists else keyed or whole
    for row, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
        yield _record(row, value)


def _json_lines(text: str) -> Iterator[Record]:
    """One object after another, each on one line or spread over several."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[^\s,]")
    row, counted, position = 1, 0, 0
    while found := gap.search(text, position):
        row += text.count("\n", counted, found.start())
        counted = found.start()
        end = text.find("\n", counted) % (len(text) + 1)
        spread = text[counted:end].strip() == "{"
        try:
            value, length = decoder.raw_decode(text[counted : None if spread else end])
        except (ValueError, RecursionError):
            position = end
            yield Record(row, {}, "It is not valid JSON.")
        else:
            position = counted + length
            yield _record(row, value)


def _table(text: str, file: Path) -> Iterator[Record]:
    csv.field_size_limit(MAX_FILE_BYTES)  # A cell may hold a whole image.
    lines = io.StringIO(text).readlines()
    start, separator, header = _header(lines, file)
    start += 1
    while start < len(lines):
        # Row by row, so that an unclosed quote spoils one row and not all that follow.
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        row = start + 1
        try:
            cells, start = next(reader), start + reader.line_num
        except csv.Error:
            cells = next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True))
            start += 1
            if lines[row - 1].count('"') % 2:
                yield Record(row, {}, "It has a quotation mark that is never closed.")
                continue
        if any(cell.strip() for cell in cells[len(header) :]):
            yield Record(
                row, {}, "It has more cells than the header; is a text missing its quotes?"
            )
        elif any(cell.strip() for cell in cells) and list(map(_name, cells)) != header:
            if separator == ";":  # Spreadsheets that separate with semicolons write 1,5 for 1.5.
                cells = [re.sub(r"^(-?\d+),(\d\d?|\d{4,})$", r"\1.\2", cell) for cell in cells]
            yield Record(row, dict(zip(header, cells, strict=False)))


def _header(lines: list[str], file: Path) -> tuple[int, str, list[str]]:
    lacking = "question"
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for separator in ",\t;|":
            cells = csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)
            names = [_name(cell) for cell in next(cells, [])]
            if not set(names) & set(NAMES["question"]):
                continue
            lacking = "image"
            if twice := [n for n in names if names.count(n) > 1 and n in sum(NAMES.values(), ())]:
                raise StepcotError(f"{file} has two columns named {twice[0]!r}.")
            if set(names) & {*NAMES["image"], "completions"}:
                return index, separator, names
    raise StepcotError(f"{file} has no column named {lacking!r}: it needs 'image' and 'question'.")
