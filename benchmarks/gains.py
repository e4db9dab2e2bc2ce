"""Paired gains of one way of answering over another, for the scripts beside this one."""

from collections.abc import Sequence

from stepcot.core.intervals import estimate, mean_over_sets
from stepcot.runs import Row

Changes = list[tuple[str, int]]  # For each question, its image and whether it was won or lost.


def changes(rows: Sequence[Row], after: str, before: str) -> Changes:
    """Between two methods of one evaluation."""
    return [(row["image"], row["right"][after] - row["right"][before]) for row in rows]


def changes_from(rows: Sequence[Row], reference: Sequence[Row], method: str) -> Changes:
    """Between two evaluations, by one method. The reference may have further questions."""
    before = {row["id"]: row["right"][method] for row in reference}
    return [(row["image"], row["right"][method] - before[row["id"]]) for row in rows]


def gain(*sets: Changes) -> Row:
    """The mean change with its interval. Several sets count equally, whatever their sizes."""
    rows = [(number, *change) for number, own in enumerate(sets) for change in own]
    numbers, images, gains = zip(*rows, strict=True)
    found = mean_over_sets(gains, numbers, images) if sets[1:] else estimate(gains, images, -1)
    return found | {"n": len(rows), "won": gains.count(1), "lost": gains.count(-1)}
