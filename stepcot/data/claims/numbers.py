"""Claims about numbers and times, which hold or fail whatever the image."""

import re
from collections.abc import Callable
from fractions import Fraction

from stepcot.core.arithmetic import NUMBER
from stepcot.data.facts import amount, duration, minutes

VALUE = rf"-?\$?(?:{NUMBER})%?"
TIME = r"\d\d?:\d\d [ap]\.m\.?"

_RELATIONS = {
    "above": Fraction.__gt__,
    "more than": Fraction.__gt__,
    "below": Fraction.__lt__,
    "less than": Fraction.__lt__,
    "at least": Fraction.__ge__,
    "equal to": Fraction.__eq__,
}
_BOUND = rf"(?:{'|'.join(_RELATIONS)}) {VALUE}"
CONDITION = rf"{_BOUND}(?: and {_BOUND})?"


def test_of(condition: str) -> Callable[[str], bool]:
    """The test that words such as "at least 20 and below 40" put to a cell."""
    bounds = re.findall(rf"({'|'.join(_RELATIONS)}) ({VALUE})", condition)
    return lambda cell: all(_RELATIONS[word](amount(cell), amount(limit)) for word, limit in bounds)


def same(stated: str, cell: str) -> bool:
    if re.fullmatch(VALUE, stated) and re.fullmatch(VALUE, cell):
        return amount(stated) == amount(cell)
    return stated.casefold().rstrip(".") == cell.casefold().rstrip(".")


CLAIMS = (
    (rf"({VALUE}) is ({CONDITION})", lambda _, value, condition: test_of(condition)(value)),
    (
        rf"from ({TIME}) to ({TIME}) is (.+)",
        lambda _, start, stop, length: duration((minutes(stop) - minutes(start)) % 1440) == length,
    ),
)
