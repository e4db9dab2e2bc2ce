"""One thing that an image states, and the number that a printed value stands for."""

import re
from dataclasses import dataclass
from typing import Any

from stepcot.core.steps import Region
from stepcot.text.numbers import SCALES

Colour = tuple[float, ...]

FIELDS = ("row", "column", "value", "number", "error", "box", "score")
SURE = 0.9  # The score from which a fact may contradict a step.

_SCALES = SCALES | {"k": 10**3, "K": 10**3, "M": 10**6, "mn": 10**6, "B": 10**9, "bn": 10**9}
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|RM|Rs\.?|Rp|USD|EUR|GBP|CHF)"
_AMOUNT = re.compile(
    rf"(?P<before>[-−–+( ]*(?P<money>{_CURRENCY})?[-−–( ]*)"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:(?:, ?| |')\d{3})+(?:\.\d+)?)"
    r"|(?P<comma>[1-9]\d{0,2}(?:[. ]\d{3})+,\d\d?|\d{1,15},\d\d?|0,\d+)"
    r"|(?P<plain>\d{0,15}\.\d+|\d{1,15}))"
    rf"(?P<after> ?%? ?\)?)(?: ?(?P<scale>{'|'.join(_SCALES)}|m)\b)?"
    r"(?: ?[%€$£°]|(?: |/| ?per )[^\W\d]{1,12}[²³.]?|[a-zµ]{1,3}[²³]?){0,3}\)?\**(?: ?\(\w{1,4}\))?"
)
_NO_UNIT = re.compile(r"\d ?(st|nd|rd|th|[ap]m|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_YEAR = re.compile(r"(1[6-9]|20|21)\d\d\**")


@dataclass(frozen=True)
class Fact:
    row: str  # The category, the row's label or the field's name.
    column: str  # The series or the header; empty if there is only one.
    value: str
    number: float | None  # With its sign and scale; None if the value is a word or a time.
    error: float  # How far off a measured number may be; 0 for a printed one.
    box: Region
    score: float  # The chance that row, column and value are all right.
    kind: str = "table"  # Or "bar", "line", "area", "slice", "field" or "count".
    heading: str = ""  # What the values are of: an axis's title, a unit or the only header.
    colour: Colour | None = None  # Of its mark, as red, green and blue.
    row_box: Region | None = None
    read: str = ""  # What it was read as, if a user has corrected it.

    @property
    def sentence(self) -> str:
        """Such as "South, 2024: 31.0", or "Elm: about 80" for a measured value."""
        place = ", ".join(filter(None, (self.row, self.column)))
        return f"{place}: {'about ' if self.error else ''}{self.value}"

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}


def amount(text: str) -> float | None:
    """The number that the whole text states: "(1,250)" is -1250, and "12k" is 12000."""
    found = _AMOUNT.fullmatch(text.strip()) if len(text) < 60 else None
    if not found or _NO_UNIT.search(text.lower()):
        return None
    if found["comma"]:
        digits = re.sub("[. ]", "", found["comma"]).replace(",", ".")
    else:
        digits = re.sub("[, ']", "", found["grouped"] or found["plain"])
    # A bare "m" is metres, and of money it is millions.
    scale = 10**6 if found["scale"] == "m" and found["money"] else _SCALES.get(found["scale"], 1)
    sign = -1 if re.search("[-−–(]", found["before"]) else 1
    return sign * float(f"{float(digits) * scale:.15g}")


def is_name(text: str) -> bool:
    """Whether it can name a series. Values that were run together cannot, nor can a speck."""
    return is_year(text) or not re.fullmatch(r"[\d l.%]*|[a-z]{2}", text)


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))
