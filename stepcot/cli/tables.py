"""Tables in a terminal."""

import itertools
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path

from stepcot.runs import REPORT, Json
from stepcot.view.markup import Table
from stepcot.view.terminal import printable

_GAP = "   "


def print_run(summary: Json, folder: Path) -> None:
    from stepcot.evaluate.report import counts, losses, tables

    print(counts(summary), *map(printable, losses(summary)), sep="\n")
    titled = "models" in summary or "macro_f1" in summary  # These have several tables.
    for title, table in tables(summary).items():
        print(f"\n{title}:\n" if titled else "", end="")
        print_table(table)
    print(f"Report: {folder / REPORT}")


def print_table(table: Table) -> None:
    lines = [[printable(str(cell)) for cell in cells] for cells in table]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        print(_GAP.join(map(str.ljust, cells, widths)).rstrip())


def print_side_by_side(left: Sequence[str], right: Sequence[str]) -> None:
    """Two columns, wrapped to the terminal. The texts at one place start on one line."""
    width = max(20, (shutil.get_terminal_size((100, 24)).columns - 5) // 2)
    for texts in itertools.zip_longest(left, right, fillvalue=""):
        wrapped = (textwrap.wrap(printable(t), width, subsequent_indent=_GAP) for t in texts)
        for one, other in itertools.zip_longest(*wrapped, fillvalue=""):
            print(f"  {one:<{width}} | {other}".rstrip())
