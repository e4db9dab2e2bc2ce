"""The user's rows that a training phase can learn from."""

from collections.abc import Callable, Sequence
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.data.options import ReadOptions
from stepcot.data.rows import DataRow, usable_rows


def training_rows(
    data: Sequence[Path], images: int, check: Callable[[DataRow], None], options: ReadOptions
) -> list[DataRow]:
    """The usable rows. There must be some, unless there are generated `images`."""
    rows = usable_rows(data, check, options)
    if not rows and not images:
        raise StepcotError("There is nothing to train on: give --data, or --images above 0.")
    return rows
