"""The records of a data file, one at a time, whichever way it was saved."""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.data.columns import Columns, column_name
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.pictures import SUFFIXES
from stepcot.data.tables import read_header, read_table

MAX_TEXT_BYTES = 2_000_000_000

_INDEXES = ("items.jsonl", "metadata.jsonl", "metadata.csv", "metadata.parquet")
_NO_INDEX = f"no {', '.join(_INDEXES[:3])} or Parquet file"
_SHARD = re.compile(r"(?:[-_]?\d+(?:-of-\d+)?(?:-[0-9a-f]+)?)?\.(?:parquet|arrow)$")
_COLUMNAR = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11")
_INSPECT = re.compile(r'\s*\{\s*"version": ?\d+,\s*"status":')
_ASIDE = re.compile(r"```|#|//")  # A line of a code fence or a comment, around JSON.
_SAMPLE_BYTES = 2**22  # The start of a file, which settles its encoding.
_BATCH = 16  # Rows of a Parquet file that are in memory at once, with their images.


@dataclass(frozen=True)
class Record:
    row: int  # The line it starts on, or its place in a JSON list or a Parquet file; from 1.
    fields: dict[str, Any]
    error: str = ""
    semicolons: bool = False  # Spreadsheets that separate cells so write 1,5 for 1.5.


def find_file(path: Path) -> Path:
    """The file itself, or in a folder its index of images or the first of its shards.

    A folder that has images and neither of those stands for itself.
    """
    if path.is_file():
        return path
    if not path.is_dir():
        raise StepcotError(f"There is no data file or folder at {path}.")
    levels = [sorted(path.glob(pattern)) for pattern in ("*", "*/*")]
    for files in levels:
        if found := [file for file in files if file.name.lower() in _INDEXES]:
            _check_one_split(path, {file.parent.name for file in found})
            return min(found, key=lambda file: _INDEXES.index(file.name.lower()))
    for files in levels:
        if found := [file for file in files if _SHARD.search(file.name)]:
            _check_one_split(path, {_SHARD.sub("*", str(f.relative_to(path))) for f in found})
            return found[0]
    if _images(path):
        return path
    raise StepcotError(f"The folder {path} has no image, and {_NO_INDEX}: name the data file.")


def _images(folder: Path) -> list[Path]:
    """Those in it and in its folders, by their places within it. Hidden ones are left out."""
    files = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    shown = (file for file in files if not any(part.startswith(".") for part in file.parts))
    return sorted(file for file in shown if file.suffix.lower() in (*SUFFIXES, ".pdf"))


def read_records(
    path: Path, options: ReadOptions = DEFAULTS, needed: str = "question"
) -> Iterator[Record]:
    """Every row of a file or a folder that is not empty. The content decides the format.

    A table must have a column for the `needed` field.
    """
    file, columns = find_file(path), Columns(options.columns)
    if file.is_dir():
        if not options.question:
            raise StepcotError(
                f"The folder {path} has {_NO_INDEX}: name the data file, or give --question to ask "
                "one question of all its images."
            )
        for row, image in enumerate(_images(file), 1):
            yield Record(row, {"id": image.with_suffix("").as_posix(), "image": image.as_posix()})
        return
    try:
        with file.open("rb") as stream:
            start = stream.read(8)
        if start.startswith(_COLUMNAR):
            split = _SHARD.sub("", file.name)
            alike = (f for f in file.parent.iterdir() if _SHARD.sub("", f.name) == split)
            shards = sorted(filter(Path.is_file, alike)) if path.is_dir() else [file]
            rows = itertools.chain.from_iterable(map(_columnar, shards))
            yield from itertools.starmap(_record, enumerate(rows, 1))
            return
        if start.startswith(_ARCHIVES):
            from stepcot.data.archives import read_archive

            yield from itertools.starmap(_record, read_archive(file, columns, needed))
            return
        if start.startswith(b"\x1f\x8b"):
            raise StepcotError(f"{file} is a gzip file: unpack it.")
        with contextlib.closing(_lines(file, options.encoding)) as lines:
            yield from _text(lines, file, columns, needed)
    except OSError as error:
        raise StepcotError(f"{file} cannot be read: {error.strerror}.") from error


def decode(data: bytes) -> str:
    """Text in the encodings that editors and spreadsheets save."""
    return data.decode(_encoding_of(data), "replace").removeprefix("\ufeff")


def _encoding_of(data: bytes) -> str:
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"


def _check_one_split(folder: Path, splits: set[str]) -> None:
    if len(splits) > 1:
        names = ", ".join(sorted(splits))[:300]
        raise StepcotError(f"{folder} holds several splits ({names}): name one of them.")


def _record(row: int, value: object) -> Record:
    if not isinstance(value, dict):
        return Record(row, {}, "It is not a JSON object.")
    return Record(row, {column_name(key): field for key, field in value.items()})


def _columnar(file: Path) -> Iterator[dict[str, Any]]:
    """The rows of a Parquet file, or of an Arrow file such as `datasets` saves."""
    import pyarrow
    from pyarrow import ipc, parquet

    try:
        with file.open("rb") as stream:
            start = stream.peek(6)
            if start.startswith(b"PAR1"):
                table = parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
                batches = table.iter_batches(_BATCH, use_threads=False)
            elif start.startswith(b"ARROW1"):
                whole = ipc.open_file(stream)
                batches = map(whole.get_batch, range(whole.num_record_batches))
            else:
                batches = ipc.open_stream(stream)
            for batch in batches:
                for first in range(0, len(batch), _BATCH):
                    yield from batch.slice(first, _BATCH).to_pylist(maps_as_pydicts="lossy")
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise StepcotError(f"{file} is cut short or damaged: copy or download it again.") from error


def _lines(file: Path, chosen: str | None) -> Generator[str, None, None]:
    """Each ends in one newline, whatever ended it."""
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise StepcotError(f"{file} is larger than the limit of {MAX_TEXT_BYTES // 10**9} GB.")
    with file.open("rb") as stream:
        sample = bytearray(stream.read(_SAMPLE_BYTES))
        while not sample[-1:].isascii() and (more := stream.read(4)):  # Cut no character.
            sample += more
    encoding = chosen or _encoding_of(bytes(sample))
    del sample
    if not chosen and not encoding.startswith("utf"):
        print(
            f"{file.name} is not UTF-8, and is read as {encoding}. If it is in another encoding, "
            "give --encoding.",
            file=sys.stderr,
        )
    unreadable = f"{file} is not text in {encoding}: name its encoding with --encoding."
    try:
        with file.open(encoding=encoding, newline="\n") as text:
            for piece in text:
                line = piece.replace("\ufeff", "").rstrip("\x1a\0").removesuffix("\n").rstrip("\r")
                if line.count("\0") > max(1, len(line) // 4):
                    raise StepcotError(f"{unreadable} It may be utf-16-le.")
                yield from (f"{part}\n" for part in line.split("\r"))
    except UnicodeError as error:
        raise StepcotError(unreadable) from error


def _text(rest: Iterator[str], file: Path, columns: Columns, needed: str) -> Iterator[Record]:
    head, size = [], 0
    while size < 5000 and (line := next(rest, "")):
        head.append(line)
        size += len(line.strip())
    if not size:
        raise StepcotError(f"The data file {file} is empty.")
    head += itertools.islice(rest, 1)
    lines = itertools.chain(head, rest)
    filled = [line for line in head if line.strip() and not _ASIDE.match(line)]
    # Any early line may show that it is JSON Lines, since the first one may be broken.
    if not re.search(r'(?m)\A\s*(\[\s*[{\]]|\{)|^ *\{ *"\w+" *:', "".join(filled)[:5000]):
        header = read_header(lines, file, columns, needed)
        for row, cells in read_table(lines, header):
            fields, error = ({}, cells) if isinstance(cells, str) else (cells, "")
            yield Record(row, fields, error, header.separator == ";")
        return
    bare = ("\n" if _ASIDE.match(line) else line for line in lines)
    if len(filled) > 1 and not any(record.error for record in _json_lines(filled[0], 1)):
        for row, line in enumerate(bare, 1):
            yield from _json_lines(line, row)
    else:
        yield from _json("".join(bare), file, columns)


def _json(text: str, file: Path, columns: Columns) -> Iterator[Record]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("[") or _INSPECT.match(text):
            raise StepcotError(f"{file} is cut short, or is not valid JSON: {error}.") from error
        yield from _json_lines(text, 1)
        return
    logged = isinstance(whole, dict) and whole.keys() >= {"eval", "plan"}
    if logged and not (whole := whole.get("samples")):
        raise StepcotError(f"{file} is a log of Inspect's that was written without samples.")
    if isinstance(whole, dict) and columns.value(_record(1, whole).fields, "question") is None:
        lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        asked = [v for v in lists if columns.value(_record(1, v[0]).fields, "question")]
        if len(asked or lists) > 1:
            raise StepcotError(f"{file} holds several lists of rows: keep one in a file.")
        keyed = [{"id": k} | v for k, v in whole.items() if isinstance(v, dict)]
        if "image" not in whole:
            whole = (asked or lists)[0] if lists else keyed or whole
    for row, value in enumerate(whole if isinstance(whole, list) else [whole], 1):
        yield _record(row, value)


def _json_lines(text: str, row: int) -> Iterator[Record]:
    """One object after another, each on one line or spread over several."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[^\s,]")
    counted, position = 0, 0
    while found := gap.search(text, position):
        row += text.count("\n", counted, found.start())
        counted = found.start()
        end = text.find("\n", counted) % (len(text) + 1)
        spread = text[counted:end].strip() == "{"
        try:
            source, start = (text, counted) if spread else (text[counted:end], 0)
            value, stop = decoder.raw_decode(source, start)
        except (ValueError, RecursionError):
            position = end
            yield Record(row, {}, "It is not valid JSON.")
        else:
            position = counted + stop - start
            yield _record(row, value)
