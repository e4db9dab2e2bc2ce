"""Tables as CSV, in which text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_text(lines: Iterable[Sequence[object]]) -> str:
    """A text that a spreadsheet would run gets an apostrophe before it. Numbers stay numbers.

    It begins with a byte-order mark, without which Excel does not take it for UTF-8.
    """
    writer = csv.writer(buffer := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    for line in lines:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA) else cell
            for cell in line
        )
    return f"\ufeff{buffer.getvalue()}"
