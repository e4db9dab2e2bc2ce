"""The tool that combines the values that were last looked up."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Literal

from PIL import Image

from stepcot.facts import colours
from stepcot.facts.fact import Colour, Fact
from stepcot.facts.lookup.cells import Cells, is_dated, labels_of, varies
from stepcot.facts.lookup.table import AXES, COLUMN, ROW, label_of
from stepcot.facts.things import colour_name, enclose
from stepcot.text.arithmetic import FUNCTIONS
from stepcot.text.words import join
from stepcot.tools.readings import amended, result_of, shown
from stepcot.tools.state import Result, State

How = Literal[
    "sum", "mean", "median", "mode", "range", "changes", "gaps", "totals", "means", "drawn in"
]


class Combine:
    name = "combine"
    description = (
        "After look_up: a statistic of those values; their changes over time; the gaps between two "
        "series, or the totals, for each label; the means of each series; or their colours."
    )
    opening = "Their {how}:"
    sentences = {
        r"Their (?P<how>sum|mean|median|mode|range)(?: is|:)": "calculation",
        r"Their (?P<how>changes|gaps|totals|means)(?: are|:)": "calculation",
        r"They are (?P<how>drawn in)": "perception",
    }

    def run(
        self, image: Image.Image, state: State, how: Annotated[How, "What to work out."]
    ) -> Result | None:
        cells = [cell for cell in state.cells or () if cell.number is not None]
        if how == "drawn in":
            names = dict.fromkeys(_shade(cell.colour) for cell in cells if cell.colour)
            return Result(f"{join([*names])}.", state) if names else None
        if cells and how in FUNCTIONS:
            found = _merged(cells, FUNCTIONS[how])
            return replace(result_of(state, cells), text=f"{shown(state, found)}.")
        made = list(_changes(cells) if how == "changes" else _lines(cells, how)) if cells else []
        return result_of(state, made) if made else None

    def amend(self, state: State, result: str) -> State:
        return amended(state, result) if " is " in result else state


def _merged(cells: Cells, rule: Callable[[list[Fraction]], Fraction], **labels: str) -> Fact:
    number = float(rule([Fraction(str(cell.number)) for cell in cells]))
    error, score = max(cell.error for cell in cells), min(cell.score for cell in cells)
    last, box = cells[-1], enclose([cell.box for cell in cells])
    row, column = labels.get("row", last.row), labels.get("column", last.column)
    number = float(f"{number:.10g}" if round(number, 6) == number else f"{number:.4f}")
    return replace(last, row=row, column=column, number=number, error=error, box=box, score=score)


def _along(cells: Cells, axis: int) -> list[list[Fact]]:
    """The cells in lines that run along the axis, each in its order."""
    order = labels_of(cells, axis)
    lines = (
        [c for c in cells if label_of(c, 1 - axis) == one] for one in labels_of(cells, 1 - axis)
    )
    return [sorted(line, key=lambda cell: order.index(label_of(cell, axis))) for line in lines]


def _blank(axis: int) -> dict[str, str]:
    return {"column" if axis else "row": ""}


def _changes(cells: Cells) -> Iterator[Fact]:
    """Of one line, from each value to the next. Of several, from the first to the last."""
    axis = _time(cells, COLUMN if varies(cells, COLUMN) else ROW)
    lines = [line for line in _along(cells, axis) if line[1:]]
    for line in lines:
        pairs: Sequence[Cells] = [line] if lines[1:] else [*itertools.pairwise(line)]
        labels = _blank(axis) if lines[1:] else {}
        yield from (_merged(pair, lambda v: v[-1] - v[0], **labels) for pair in pairs)


def _lines(cells: Cells, how: str) -> Iterator[Fact]:
    if how == "means":
        axis, rule = _time(cells, ROW), FUNCTIONS["mean"]
    elif how == "totals":
        axis, rule = 1 - _time(cells, ROW), FUNCTIONS["sum"]
    else:
        axis, rule = (
            (COLUMN if len(labels_of(cells, COLUMN)) == 2 else 1 - _time(cells, ROW)),
            FUNCTIONS["range"],
        )
    whole = (line for line in _along(cells, axis) if line[1:] or how != "gaps")
    return (_merged(line, rule, **_blank(axis)) for line in whole)


def _time(cells: Cells, otherwise: int) -> int:
    return next((axis for axis in AXES if is_dated(cells, axis)), otherwise)


def _shade(colour: Colour) -> str:
    """Blue and green are often used in two shades, and a very dark blue looks almost black."""
    name = "blue" if colours.fits(colour, "dark blue") else colour_name(colour)
    shades = ("dark", "light") if name in ("blue", "green") else ()
    lightness = (max(colour) + min(colour)) / 510
    return f"{shades[lightness > 0.5]} {name}" if shades and not 0.3 < lightness < 0.65 else name
