"""Cells, as a step lists them, and as a user's edit of that step leaves them."""

import re
from dataclasses import replace
from fractions import Fraction

from stepcot.facts.fact import Fact, amount
from stepcot.facts.lookup.cells import Cells, labels_of, scale_of, varies
from stepcot.facts.lookup.table import COLUMN, ROW
from stepcot.text.arithmetic import decimal
from stepcot.text.words import join
from stepcot.tools.state import Result, State

_LISTED, _BRIEFLY = 40, 8  # Cells.
_NAMED = 4  # Labels.
_LABEL_CHARS = 60
_BOXES = 40


def result_of(state: State, cells: Cells, among: Cells = (), fit: float = 1.0) -> Result:
    """The labels that all of `among` share are said once, before the cells."""
    many = len(cells) > (_BRIEFLY if state.brief else _LISTED)
    among = cells if many else among or cells
    shared = [axis for axis in (COLUMN, ROW) if not varies(among, axis)] if among[1:] else []
    lead = ", ".join(filter(None, (_short(labels_of(among, axis)[0]) for axis in shared)))
    lead = f" for {lead}" if lead else ""
    if many:
        said = f"{len(cells)} values{lead}, {_outline(cells)}"
    elif cells:
        readings = "; ".join(f"{_name(cell, shared)} is {shown(state, cell)}" for cell in cells)
        start = f"{len(cells)} values{lead}: " if cells[1:] else f"{lead[1:]}, " if lead else ""
        said = start + readings
    else:
        said = f"0 values{lead}"
    score = min((cell.score for cell in cells or among), default=1.0) * (0.75 + 0.25 * fit)
    boxes = [cell.box for cell in cells[:_BOXES]]
    return Result(f"{said.rstrip('.')}.", replace(state, cells=(*cells,)), boxes=boxes, score=score)


def shown(state: State, cell: Fact) -> str:
    """A value as the calculator takes it: with its sign and its currency, and without its unit."""
    if cell.number is None:
        return cell.value
    size, word = scale_of(state.evidence.table.facts)
    number, money = Fraction(str(cell.number)) / size, re.search("[$€£¥]", cell.value)
    digits = decimal(abs(number))
    if money and not word and re.search(r"\.\d\d", cell.value):
        digits = digits + "." * ("." not in digits)
        digits = digits.ljust(digits.index(".") + 3, "0")
    said = f"{'-' * (number < 0)}{money[0] if money else ''}{digits} {word}".strip()
    return f"about {said}" if cell.error else said


def amended(state: State, result: str) -> State:
    """Later calls take the values that a user wrote, if there is one for each cell."""
    parts = (part.rpartition(" is ")[2] for part in result.rstrip(".").split(";"))
    stated, cells = [part.removeprefix("about ").strip() for part in parts], state.cells or ()
    if len(stated) != len(cells):
        return replace(state, cells=None)
    edited = zip(cells, stated, strict=True)
    return replace(state, cells=tuple(replace(c, value=v, number=amount(v)) for c, v in edited))


def _name(cell: Fact, shared: list[int]) -> str:
    own = (label for axis, label in ((COLUMN, cell.column), (ROW, cell.row)) if axis not in shared)
    return " for ".join(map(_short, filter(None, own))) or "one"


def _short(label: str) -> str:
    label = label.strip("* ").replace(";", ",")
    return label if len(label) <= _LABEL_CHARS else f"{label[:_LABEL_CHARS].rpartition(' ')[0]}…"


def _outline(cells: Cells) -> str:
    parts = {}
    for axis, noun in ((ROW, "labels"), (COLUMN, "series")):
        if (labels := [*map(_short, labels_of(cells, axis))])[1:]:
            span = f"from {labels[0]} to {labels[-1]}"
            parts[f"{len(labels)} {noun}"] = join(labels) if len(labels) <= _NAMED else span
    if len(parts) < 2:
        return next(iter(parts.values()), "all alike")
    return f"with {' and '.join(f'{count} ({names})' for count, names in parts.items())}"
