"""Choosing among an image's cells: by their labels, by rank or place, and by a condition."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from stepcot.facts.fact import Fact, amount, is_year
from stepcot.facts.lookup.labels import Axis, is_slight, terms
from stepcot.facts.lookup.table import AXES, COLUMN, ROW, Scope, Table, date_of, label_of
from stepcot.facts.tables import names_leaves
from stepcot.text.arithmetic import RELATIONS
from stepcot.text.times import CLOCK, minutes

Cells = Sequence[Fact]

ORDINALS = ("first", "second", "third", "fourth", "fifth")
_RANKS = {"highest": -1, "lowest": 1}
_SIDES = {"leftmost": (0, 1), "rightmost": (0, -1), "topmost": (1, 1), "bottommost": (1, -1)}
_NTH, _END = "|".join(ORDINALS[1:]), "|".join((*_RANKS, *_SIDES, "first", "last", "middle"))
PICK = rf"(?:(?:{_NTH}) )?(?:{_END})(?: \d\d?)?|{_NTH}"
"""Such as "highest", "second lowest", "last 3" or "third"."""
_BOUND = rf"({'|'.join(RELATIONS)}) ({CLOCK}|-?[$€£¥]?[\d,.]*\d%?)"
CONDITION = rf"{_BOUND}(?: and {_BOUND})?"
_TOTALS = frozenset(terms("total subtotal sub grand sum"))
_WORKED = frozenset(terms("change variance notes increase decrease"))


def size_of(cell: Fact) -> float | None:
    """What a cell is ranked by: its number, or its time of day in minutes."""
    return minutes(cell.value) if re.fullmatch(CLOCK, cell.value) else cell.number


def varies(cells: Cells, axis: int) -> bool:
    return len({label_of(cell, axis) for cell in cells}) > 1


def labels_of(cells: Cells, axis: int) -> list[str]:
    """By date if they all have one, and else as they are drawn."""
    labels = list(dict.fromkeys(label_of(cell, axis) for cell in cells))
    return sorted(labels, key=lambda one: date_of(one) or ()) if is_dated(cells, axis) else labels


def is_dated(cells: Cells, axis: int) -> bool:
    return varies(cells, axis) and all(date_of(label_of(cell, axis)) for cell in cells)


def named(table: Table, text: str, loosely: bool) -> tuple[Cells, float]:
    """The cells that the words name, and how well they do.

    Words that name no label stand for all the cells if they are the title's, if they may say what a
    chart is of, or else if `loosely`, which is for cells that are to be chosen among.
    """
    if names_leaves(table.heading):
        return [value for fact in table.facts if fact.row.isdigit() for value in _leaves(fact)], 1.0
    scope, said = table.scope(text), [term for term in terms(text) if not is_slight(term)]
    if any(map(_is_worked, scope.columns)) and not _is_worked(text):  # As "Change in 2019" is.
        columns = Axis([one for one in table.axes[COLUMN].labels if not _is_worked(one)])
        scope = scope.having(COLUMN, columns.named(terms(text)).labels or scope.columns)
    if re.search(r"\w (to|until|through) \w", text):
        scope = table.spanned(scope)
    if any(map(is_year, said)) and any(_lacks_year(table, scope, axis) for axis in AXES):
        return [], 0.0
    if not scope.named and said:
        if holding := [cell for cell in table.facts if _holds(cell, said)]:
            return holding, 1.0
        titles = [table.heading, *(line for line in table.lines if len(line.split()) > 2)]
        titled = {term for title in titles for term in terms(title)}
        loosely |= text.islower() and any(cell.colour for cell in table.facts)
        if not loosely and 2 * sum(term in titled for term in said) < len(said):
            return [], 0.0
    if loosely and len(table.cells(scope)) == 1 and not all(map(table.varies, AXES)):
        scope = Scope(fit=scope.fit)  # One cell is no choice, so its label was the title's word.
    return _without_asides(table.cells(scope), scope), scope.fit


def picked(cells: Cells, pick: str) -> Cells:
    """A rank keeps a cell and its equals. A place keeps a whole row, or a whole column."""
    words = pick.split()
    count = int(words.pop()) if words[-1].isdigit() else 1
    skipped = ORDINALS.index(words[0]) if words[0] in ORDINALS else 0
    if sign := _RANKS.get(words[-1]):
        sizes = {cell: sign * size for cell in cells if (size := size_of(cell)) is not None}
        order = sorted(sizes, key=sizes.__getitem__)
        wanted = sorted(set(sizes.values()))[skipped : skipped + 1]
        return order[:count] if count > 1 else [cell for cell in order if sizes[cell] in wanted]
    axis, labels = _places(cells, words[-1])
    start = (len(labels) - count) // 2 if words[-1] == "middle" else skipped
    return [cell for cell in cells if label_of(cell, axis) in labels[start : start + count]]


def meeting(cells: Cells, condition: str) -> Cells:
    """A bound may leave out the scale that the image prints, as 5 does for "5 million"."""
    for relation, bound in re.findall(_BOUND, condition):
        limit = minutes(bound) if re.fullmatch(CLOCK, bound) else amount(bound) or 0.0
        sizes = {cell: size for cell in cells if (size := size_of(cell)) is not None}
        scale = scale_of(cells)[0]
        limit *= scale if abs(limit) < scale / 100 else 1
        holds = RELATIONS[relation]
        cells = [cell for cell, size in sizes.items() if holds(round(size - limit, 6), 0)]
    return cells


def scale_of(cells: Cells) -> tuple[int, str]:
    """The scale in which most of the values are printed, and its word."""
    for size, word in ((10**9, "billion"), (10**6, "million")):
        scaled = [
            cell
            for cell in cells
            if cell.number and abs(cell.number) >= size / 1000
            if abs(cell.number) / size in _printed(cell)
        ]
        if 2 * len(scaled) > len(cells):
            return size, word
    return 1, ""


def _printed(cell: Fact) -> list[float]:
    return [float(digits) for digits in re.findall(r"\d+\.?\d*", cell.value.replace(",", ""))[:1]]


def _places(cells: Cells, end: str) -> tuple[int, list[str]]:
    """The axis along which the place lies, and its labels from that end."""
    if end not in _SIDES:
        axis = COLUMN if is_dated(cells, COLUMN) or not varies(cells, ROW) else ROW
        return axis, labels_of(cells, axis)[:: -1 if end == "last" else 1]
    side, sign = _SIDES[end]

    def centres(axis: int) -> dict[str, float]:
        return {
            label: fmean(c.box[side] + c.box[side + 2] for c in cells if label_of(c, axis) == label)
            for label in labels_of(cells, axis)
        }

    axis = max(AXES, key=lambda one: operator.sub(*(f(centres(one).values()) for f in (max, min))))
    found = centres(axis)
    return axis, sorted(found, key=lambda label: sign * found[label])


def _lacks_year(table: Table, scope: Scope, axis: int) -> bool:
    """Whether the axis is one of years, and none of them was named."""
    dates = [date_of(label) for label in table.axes[axis].labels]
    dated = table.is_dated(axis) and all(date and date[0] for date in dates)
    return dated and not scope.on(axis) and not any(map(date_of, scope.on(1 - axis)))


def _leaves(stem: Fact) -> Iterator[Fact]:
    for place, leaf in enumerate(stem.value.split(", "), 1):
        if leaf.isdigit():
            value, row = int(stem.row + leaf), f"stem {stem.row}"
            yield replace(stem, row=row, column=f"leaf {place}", value=str(value), number=value)


def _is_worked(label: str) -> bool:
    return not _WORKED.isdisjoint(terms(label))


def _holds(cell: Fact, said: Sequence[str]) -> bool:
    own = {term for term in terms(cell.value) if not is_slight(term)}
    return cell.number is None and bool(own) and own <= set(said)


def _without_asides(cells: Cells, scope: Scope) -> Cells:
    """Unless they are named, totals, columns of changes and the fields beside a chart are left."""

    def is_aside(cell: Fact) -> bool:
        row, column = (set(terms(label_of(cell, axis))) for axis in AXES)
        total = not scope.rows and row and row <= _TOTALS
        worked = not scope.columns and column and (column <= _TOTALS or column & _WORKED)
        return bool(cell.kind in ("table", "field") and (total or worked))

    kept = [cell for cell in cells if not is_aside(cell)] or cells
    return kept if scope.named else [cell for cell in kept if cell.kind != "field"] or kept
