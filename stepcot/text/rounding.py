"""Statements that one number is another one, rounded."""

import re
from collections.abc import Iterator
from fractions import Fraction

from stepcot.text.arithmetic import NUMBER, last_place
from stepcot.text.words import YEAR, stands_alone

_EXACT = rf"(?<![\w.,])(?P<exact>-?[$€£¥]?(?:{NUMBER}))(?:\.\.\.)?(?P<unit>%| [a-z]+)??"
_HOW = (
    r"(?: (?P<way>up|down)| off)?"
    r"(?: to (?P<to>the nearest [\w.]+(?: number)?|\w+ (?:decimal|significant)[a-z ]*?))?"
)
_HEDGE = r"(?:approximately|about|roughly|around|approx\.) "
_ROUNDED = (
    rf"(?:{_HEDGE})?(?P<rounded>-?[$€£¥]?(?:{NUMBER}))(?![\d/]|[.,]\d| ?(?:dec|sig|d\.?p|place))"
    r"(?P<tail>%|(?: (?!(?:when|to|and|so)\b)[a-z]+)?)"
)
_IS = "is|gives(?: us)?|yields|becomes|results in|we get|to|=|≈"
_GIVES = rf"(?:[,:]? (?:it |this |which )?(?:{_IS})|:) "
_STATED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_EXACT},?(?: which| when| is| can be)* round(?:s|ed){_HOW}{_GIVES}{_ROUNDED}",
        rf"\bround(?:ing)?(?: off)? {_EXACT}{_HOW}{_GIVES}{_ROUNDED}",
        rf"\bround(?:ed|ing){_HOW}, {_EXACT}{_GIVES}{_ROUNDED}",
        rf"{_EXACT}{_GIVES}{_ROUNDED},? when rounded{_HOW}",
    )
]
_NEAR = re.compile(
    rf"{_EXACT}(?: ?≈ ?|(?:,? which is|,? or|(?P<bare> is)) (?={_HEDGE})){_ROUNDED}", re.IGNORECASE
)
_POWERS = {"thousand": 3, "hundred": 2, "tenth": -1, "hundredth": -2, "thousandth": -3}
_POWERS |= {"whole": 0, "integer": 0}


def check_rounding(text: str) -> Iterator[bool | None]:
    """Whether each such statement holds. It is None where it could mean something else."""
    for pattern in _STATED:
        for said in pattern.finditer(text):
            year = re.fullmatch(YEAR, said["exact"])
            if stands_alone(text, said.start("exact")) and not year:
                yield _holds(said, _precision(said["to"] or ""), said["way"])
    for said in _NEAR.finditer(text):
        # "2019 is about 70" and "the value at x = 2.5 is about 3" give the value at a label.
        label = said["bare"] and text[: said.start()].rstrip().endswith("=")
        if re.search("[.,]", said["exact"]) and stands_alone(text, said.start()) and not label:
            exact, near = _value(said["exact"]), _value(said["rounded"])
            gap, holds = abs(exact - near), _holds(said)
            loose = gap < last_place(said["rounded"]) or near % 5 == 0 and gap < abs(exact) / 10
            yield None if loose and not holds else holds


def _precision(words: str) -> Fraction | None:
    """The unit that is rounded to, if the words name one; 0 if they name one that is not known."""
    if places := re.match(r"(one|\d) decimal", words.lower()):
        return Fraction(1, 10 ** int(places[1].replace("one", "1")))
    if nearest := re.fullmatch(rf"the nearest ({NUMBER})", words):
        return _value(nearest[1])
    powers = [_POWERS[word] for word in words.lower().split() if word in _POWERS]
    return Fraction(10) ** powers[0] if powers else Fraction(0) if words else None


def _holds(
    said: re.Match[str], unit: Fraction | None = None, way: str | None = None
) -> bool | None:
    """A half may go either way. Another unit on the rounded number may explain any difference."""
    exact, rounded = _value(said["exact"]), _value(said["rounded"])
    step = unit or last_place(said["rounded"], zeros=True)
    gap = abs(rounded) - abs(exact)
    close = 2 * abs(rounded - exact) <= step
    if way:
        close = 0 <= (gap if way.lower() == "up" else -gap) < step
    if close and rounded % step == 0:
        return True
    same = said["tail"].split()[:1] in ([], [(said["unit"] or "").strip()])
    converted = said["unit"] and not said["tail"] and not exact / 10 < rounded < exact * 10
    return False if same and not converted and unit != 0 else None


def _value(text: str) -> Fraction:
    return Fraction(re.sub(r"[^-\d.]", "", text))
