"""Users' data sets: questions about images, with answers and steps where they are known."""

import ast
import base64
import binascii
import contextlib
import functools
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.problem import MAX_QUESTION_CHARS, Problem, pose
from stepcot.core.steps import MAX_CHAIN_STEPS, Step, parse_step
from stepcot.data.identity import digest_of, file_digest, join_digests
from stepcot.data.marks import read_marks, with_images
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.records import NAMES, Record, find_file, read_records
from stepcot.language.answers import choice_index

_LONGEST_PATH = 1024


@dataclass(frozen=True)
class DataRow:
    id: str
    row: int
    image: Path | bytes  # Empty for marked steps about a text alone.
    question: str
    answers: tuple[str, ...] = ()  # Any of them is right.
    choices: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    type: str = ""
    marks: tuple[bool | None, ...] = ()  # Whether each step is right, where the row says so.
    reasoning: str = ""  # A model's reply, as it wrote it.
    model: str = ""  # The one that wrote `reasoning` or `steps`.

    def problem(self) -> Problem:
        image = self.image or Image.new("RGB", (64, 64), "white")
        return pose(image, self.question, self.choices)

    @functools.cached_property
    def image_key(self) -> str:
        """A digest of the image's content: the same for all rows that share one."""
        if isinstance(self.image, Path):
            return file_digest(self.image)
        return digest_of(self.image or self.question.encode("utf-8", "replace"))


@dataclass(frozen=True)
class BadRow:
    row: int
    reason: str

    def __str__(self) -> str:
        return f"Row {self.row} is skipped. {self.reason}"


def read_rows(path: Path, options: ReadOptions = DEFAULTS) -> tuple[list[DataRow], list[BadRow]]:
    """The usable rows of a data file or an image folder, and the reason for each other one."""
    file = find_file(path.expanduser())
    records = with_images(read_records(file, options))
    images = {_text(_field(r.fields, "id")): _field(r.fields, "image") for r in records}
    items: dict[tuple[str, str], DataRow] = {}
    bad = []
    for number, record in enumerate(records, 1):
        name = _text(_field(record.fields, "id")) or str(number)
        # Several models' replies to one question share its id.
        model = _text(_field(record.fields, "model")) if options.replies else ""
        while (model, name) in items:
            name = f"{name}#{number}"
        try:
            items[model, name] = _item(record, name, file.parent, images)
        except StepcotError as error:
            bad.append(BadRow(record.row, str(error)))
    if not items:
        first = f" Row {bad[0].row}: {bad[0].reason}" if bad else ""
        raise StepcotError(f"{file} has no usable row.{first}")
    return list(items.values()), bad


def usable_rows(
    files: Sequence[Path], check: Callable[[DataRow], None], options: ReadOptions = DEFAULTS
) -> list[DataRow]:
    """The rows whose image opens and that `check` does not refuse. Each other one is reported."""
    usable = []
    for file in files:
        items, bad = read_rows(file, options)
        for item in items:
            try:
                check(item)
                item.problem()
                usable.append(item)
            except StepcotError as error:
                bad.append(BadRow(item.row, str(error)))
        for row in sorted(bad, key=lambda row: row.row):
            print(f"{file.name}: {row}", file=sys.stderr)
    return usable


def by_image(items: Iterable[DataRow]) -> list[list[DataRow]]:
    groups: dict[str, list[DataRow]] = {}
    for item in items:
        groups.setdefault(item.image_key, []).append(item)
    return list(groups.values())


def fingerprint(items: Sequence[DataRow]) -> str:
    """A digest that changes when the rows or their images do, and not when they are moved."""

    def texts(i: DataRow) -> list[object]:
        image = i.image.name if isinstance(i.image, Path) else i.image_key
        lines = [*(step.line for step in i.steps), *i.marks]
        if i.reasoning or i.model:
            lines += [i.reasoning, i.model]
        return [i.id, image, i.question, i.answers, i.choices, lines]

    return join_digests(map(texts, items), (item.image_key for item in items))


def _item(record: Record, name: str, folder: Path, images: dict[str, Any]) -> DataRow:
    if record.error:
        raise StepcotError(record.error)
    fields = record.fields
    question = _field(fields, "question")
    if not isinstance(question, str):
        raise StepcotError("It has no question.")
    question = "\n".join(filter(None, [_text(fields.get("hint")), question.strip()]))
    image, kind = _field(fields, "image"), _text(_field(fields, "type"))
    image = images.get(_text(image)) or image if _text(image).isdigit() else image  # VLMEvalKit
    if marked := read_marks(fields):
        found = _image(image, folder) if image else b""
        question = question[-MAX_QUESTION_CHARS:]
        return DataRow(
            name, record.row, found, question, steps=marked[0], type=kind, marks=marked[1]
        )
    choices = _texts(_field(fields, "choices"), r"\||\n") or _lettered(fields)
    answers = _texts(_field(fields, "answer"))
    if choices:
        picked = [choice_index(answer, choices) for answer in answers]
        if None in picked:
            raise StepcotError("Its answer is not among its choices.")
        answers = tuple(choices[index] for index in picked if index is not None)
    lines = _texts(_field(fields, "steps"), "\n")
    if len(lines) > MAX_CHAIN_STEPS:
        raise StepcotError(f"It has more steps than the limit of {MAX_CHAIN_STEPS}.")
    steps = tuple(map(parse_step, lines))
    reasoning, model = _text(_field(fields, "reasoning")), _text(_field(fields, "model"))
    return DataRow(
        name,
        record.row,
        _image(image, folder),
        question,
        answers,
        choices,
        steps,
        kind,
        reasoning=reasoning,
        model=model,
    )


def _field(fields: dict[str, Any], name: str) -> Any:
    return next((fields[key] for key in NAMES[name] if _text(fields.get(key))), None)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value).strip()


def _texts(value: Any, separator: str | None = None) -> tuple[str, ...]:
    """A list, which a table's cell holds as JSON, as Python or as separated texts."""
    if isinstance(value, str) and re.fullmatch(r"\s*\[.*\]\s*", value, re.DOTALL):
        # It may also be a text that happens to stand in brackets.
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = ast.literal_eval(re.sub(r"(?<=')\s+(?=')", ", ", value.strip()))
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, str) and separator:
        value = re.split(separator, value)
    return tuple(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _lettered(fields: dict[str, Any]) -> tuple[str, ...]:
    texts = [_text(fields.get(letter)) for letter in ascii_lowercase]
    count = [*texts, ""].index("")
    return tuple(texts[:count]) if count > 1 else ()


def _image(value: Any, folder: Path) -> Path | bytes:
    names = _texts(value.get("path") if isinstance(value, dict) else value)
    if len(names) != 1:
        raise StepcotError(
            "It has several images; one is supported." if names else "It has no image."
        )
    (name,) = names
    if re.match("(?i)(https?|ftp)://", name):
        raise StepcotError("Its image is a URL, and stepcot fetches no URLs.")
    if name.startswith("data:") or (len(name) > 60 and "." not in name[-6:]):
        try:
            return base64.b64decode("".join(name.rpartition(",")[2].split()) + "==")
        except (binascii.Error, ValueError) as error:
            raise StepcotError("Its image is neither a path nor valid base64.") from error
    if len(name) <= _LONGEST_PATH and "\0" not in name and (found := _locate(name, folder)):
        return found
    raise StepcotError(f"There is no image file {name[:200]!r} beside the data file.")


def _locate(name: str, folder: Path) -> Path | None:
    """The named file, allowing for Windows' separators and letter case, and a moved folder."""
    parts = [part for part in re.split(r"[\\/]", name) if part not in ("", ".")]
    absolute = re.match(r"[\\/]|[A-Za-z]:", name)
    tails = [parts[start:] for start in range(len(parts) if absolute else 1)]
    try:
        if (folder / name).is_file():
            return (folder / name).resolve()
        for tail in [*tails, ["images", *parts]]:
            place = folder
            for part in tail:
                if not (place / part).exists() and place.is_dir():
                    alike = (
                        f.name for f in place.iterdir() if f.name.casefold() == part.casefold()
                    )
                    part = next(alike, part)
                place /= part
            if place.is_file():
                return place.resolve()
    except OSError:
        pass  # A name that this file system cannot hold.
    return None
