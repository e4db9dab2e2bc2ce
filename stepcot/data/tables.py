"""The rows of a CSV or TSV file, as spreadsheets and scripts write them."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.data.columns import Columns, column_name

TITLE_LINES = 30
_LONGEST_CELL = 2**31 - 1  # A cell may hold a whole image.
_IMAGE = re.compile(r"(?i)\.(png|jpe?g|webp|gif|tiff?|bmp|avif|hei[cf])$|^[\w+/=:;,]{80}")
_IMAGELESS = {"completions", "messages", "conversations", "prompt"}  # No column need hold one.
_UNCLOSED = "It has a quotation mark that is never closed."


@dataclass(frozen=True)
class Header:
    line: int  # From 1.
    separator: str
    names: list[str]
    image: int | None  # The place of the images' column.


def read_header(
    lines: Iterator[str], file: Path, columns: Columns, needed: str = "question"
) -> Header:
    """Takes from `lines` the header, and any title above it. It must name the `needed` field."""
    lacking, widest = needed, list[str]()
    for number, line in enumerate(itertools.islice(lines, TITLE_LINES), 1):
        for separator in ",\t;|":
            names = list(map(column_name, _cells(line[:10_000], separator)))
            widest = max(widest, names, key=len)
            question, image, named = (
                next((names.index(n) for n in _outer(columns, field) if n in names), None)
                for field in (needed, "image", "id")
            )
            if question is None:
                continue
            lacking = "id" if needed == "answer" else "image"
            if twice := [name for name in names if names.count(name) > 1 and name in columns.known]:
                raise StepcotError(f"{file} has two columns named {twice[0]!r}.")
            if image is not None or named is not None or not _IMAGELESS.isdisjoint(names):
                return Header(number, separator, names, image)
    raise StepcotError(
        f"{file} has no column named {columns.chosen.get(lacking, lacking)!r}: give --column "
        f"{lacking}=NAME, with one of its columns ({', '.join(widest)[:200]})."
    )


def read_table(lines: Iterator[str], header: Header) -> Iterator[tuple[int, dict[str, str] | str]]:
    """The first line of each row after the header, and its cells or what is wrong with it."""
    csv.field_size_limit(_LONGEST_CELL)
    row, width = header.line + 1, len(header.names)
    again: deque[str] = deque()  # Lines that an unclosed quotation mark had swallowed.

    def feed(taken: list[str]) -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        taken: list[str] = []
        reader = csv.reader(
            feed(taken), delimiter=header.separator, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is None or _merged(taken, header):
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = None if taken[0].count('"') % 2 else _cells(taken[0], header.separator)
        if cells is None:
            yield row, _UNCLOSED
        elif any(cell.strip() for cell in cells[width:]):
            yield row, "It has more cells than the header; is a text missing its quotes?"
        elif any(cell.strip() for cell in cells) and not _repeats(cells, header):
            yield row, dict(zip(header.names, cells, strict=False))
        row += len(taken)


def _outer(columns: Columns, field: str) -> list[str]:
    return [part for name in columns.names[field] for part in (name, name.partition(".")[0])]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _repeats(cells: list[str], header: Header) -> bool:
    return [column_name(cell[:200]) for cell in cells] == header.names


def _merged(lines: list[str], header: Header) -> bool:
    """Whether these are several rows, in which a later stray quotation mark closed the first."""
    if header.image is None or len(lines) == 1:
        return False

    def is_row(line: str) -> bool:
        """A text's own separators may move the image's cell to the right."""
        cells = [cell.strip(' "\n') for cell in line.split(header.separator)]
        spare = len(cells) - len(header.names)
        return spare >= 0 and any(map(_IMAGE.search, cells[header.image :][: spare + 1]))

    return is_row(lines[0]) and any(map(is_row, lines[1:]))
