"""Claims about numbers and times, which hold or fail whatever the image."""

import re
from collections.abc import Callable

from stepcot.language.arithmetic import CONDITION, NUMBER, meets
from stepcot.language.times import TIME, elapsed
from stepcot.tasks.facts import amount

VALUE = rf"-?\$?(?:{NUMBER})%?"


def test_of(condition: str) -> Callable[[str], bool]:
    return lambda cell: meets(amount(cell), condition)


def same(stated: str, cell: str) -> bool:
    if re.fullmatch(VALUE, stated) and re.fullmatch(VALUE, cell):
        return amount(stated) == amount(cell)
    return stated.casefold().rstrip(".") == cell.casefold().rstrip(".")


CLAIMS = (
    (rf"({VALUE}) is ({CONDITION})", lambda _, value, condition: test_of(condition)(value)),
    (
        rf"from ({TIME}) to ({TIME}) is (.+)",
        lambda _, start, stop, length: elapsed(start, stop) == length,
    ),
)
