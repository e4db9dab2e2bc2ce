"""Tables in a terminal."""

import itertools
import shutil
import textwrap
from collections.abc import Sequence

from stepcot.view.terminal import printable

_GAP = "   "


def print_table(table: Sequence[Sequence[str]]) -> None:
    lines = [list(map(printable, cells)) for cells in table]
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
