"""The exact key of a short answer, which all spellings of that answer share, and no other."""

import functools
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from stepcot.text.arithmetic import NUMBER, decimal
from stepcot.text.clauses import TIME, VERDICT, answer_phrase, stated_number
from stepcot.text.expressions import formula_key
from stepcot.text.numbers import SCALES, SHORT_SCALES
from stepcot.text.remarks import declines
from stepcot.text.spellings import date_keys, with_plain_number
from stepcot.text.units import CHANGE, Measure, measure_of

_SPELLINGS = {"grey": "gray", "colour": "color", "centre": "center", "&": "and"}
_SPELLINGS |= {"*": "×", "<=": "≤", ">=": "≥", "!=": "≠"}
_WHOLE = {"true": "yes", "false": "no", "yeah": "yes", "yep": "yes", "nope": "no", "none": "0"}
_WORD = re.compile(
    r"(?:(?<!\w)-(?=[\d∞]))?(?:\d+(?:[.:/]\d+)*\w*|∞)|"
    r"\b(?:[a-z]{1,2}-|(?:[a-z]|ab)'+)(?![\w ])|[^\W_]+|[<>!]=|"
    r"[&+<>#^]|(?<=[\d ])[*=](?= ?[-\d])|(?<=\d )/(?= \d)|(?<=\w)=|[^\x00-\x7f]"
)
# In "A, B", "A and B" and "A B C", the first word is a name.
_LETTER_A = re.compile(r"\W*a(?:[-,;/] ?| )(?:[a-z]\b(?!-\w)|(?:and|or|to|then|vs)\b)")
_BRACKETED = re.compile(r"([(\[{])([^()\[\]{}]+,[^()\[\]{}]+)([)\]}])")
# "5m" and "5 K" may be metres and kelvins, so their scale is only a second reading.
_SHORT_SCALE = re.compile(
    r"(?<![\w.,])([\d.,]*\d)(?:([kKM])| ?((?i:[mbt]l?n|mil|mio|mill)|MM|B))\b(?! ?[-+*/^=] ?\d)"
)
_MAY_SCALE = re.compile(r" ?([kmbt])\b(?![/^])")
_NEGATIVE = re.compile(
    r"(?<![\w-])(\d[\d.,]*(?: ?°[cf]?| degrees?(?: [a-z]+)?)?) below (?:zero|0|freezing)\b|"
    # Accounts put a loss in brackets, or its sign last. "(3)" and "(2019)" are no amounts.
    r"([$€£]) ?\((\d[\d.,]*)\)|^([\d.,]*\d)-$|"
    rf"^\((?=.*[.,%$€£])([$€£]?(?:{NUMBER})%?)\)(%?)$"
)
_RANGE = re.compile(
    r"(?:from |ages? |aged |(?P<between>between ))?(?P<low>-?[$€£]?\d[\d.,]*(?:%| ?[a-z]+)??)"
    r"(?(between) and |(?: ?[-—~] ?| to | through | until ))(?P<high>-?[$€£]?\d[\d.,]*[a-z %°-]*)"
)
_ENDS = re.compile(r"(?![.,]?\d)")
_CHANGE = re.compile(rf"an? (?=\W?\d)|(?:an? |the )?(?:net )?{CHANGE}(?: of| by|:)? ")


@dataclass(frozen=True)
class Reading:
    """An answer's key, and what the key leaves out."""

    key: str | None
    value: Fraction | None = None  # With its scale, and without the sign of its direction.
    scale: int = 1
    may_scale: int = 1
    measure: Measure = field(default_factory=Measure)
    unit: str = field(default="", compare=False)  # As it is written after the number.


def open_key(answer: str) -> str | None:
    """The key of an answer to a question without choices."""
    return read(answer).key


@functools.lru_cache(maxsize=4096)
def read(answer: str) -> Reading:
    text = _SHORT_SCALE.sub(_spelled_scale, with_plain_number(answer)).casefold().strip(' "_')
    text = text[1:].removesuffix("'") if text.startswith("'") else text
    text = _NEGATIVE.sub(lambda found: f"-{''.join(found.groups(''))}", text)
    if span := _date_or_range(text) or _date_or_range(answer_phrase(text)):
        return span
    if not VERDICT.match(text) and (found := stated_number(text)):
        return _amount(text, *found[:2])
    if (change := _CHANGE.match(text)) and (found := stated_number(text[change.end() :])):
        return replace(_amount(text, *found[:2]), key=words(text))
    if re.match(r"(?:\w+, )?there (is|are) no (?!more|less|fewer)\w", text) and not declines(text):
        return Reading("0", Fraction(0))
    text = answer_phrase(text)
    if key := _bracketed_key(text) or formula_key(text):
        value = key_value(key)
        measure = measure_of("", "", re.split(r"[\dπ)](?= )", text)[-1] if " " in text else "")[0]
        return Reading(key if value is None else _number_key(value), value, measure=measure)
    found_words = words(text)
    key = _WHOLE.get(found_words, found_words) or None
    return Reading(key, key_value(key))


def agree(
    a: Reading, b: Reading, close: Callable[[Fraction, Fraction], bool] = operator.eq
) -> bool:
    """Whether two answers may be one: a unit, scale or direction is compared where both give it."""
    if a.value is None or b.value is None:
        return a.key is not None and a.key == b.key and a.measure.fits(b.measure)
    return any(
        one.measure.fits(other.measure)
        and any(close(x, y) for x in _values(one, other) for y in _values(other, one))
        for one in _senses(a)
        for other in _senses(b)
    )


def _senses(reading: Reading) -> Iterator[Reading]:
    yield reading
    if reading.value and (scale := reading.may_scale) > 1:
        measure = Measure(direction=reading.measure.direction)
        yield Reading(reading.key, reading.value * scale, scale, measure=measure)


def _values(own: Reading, other: Reading) -> list[Fraction]:
    """What a number may be written as by an answer that leaves out what `other` does."""
    values = [own.value or Fraction(0)]
    if other.scale == 1 and (own.measure.units or not other.measure.is_physical):
        values.append(values[0] / own.scale)
    if own.measure.fall and not other.measure.direction:
        values += [-abs(value) for value in values]
    return values


def _date_or_range(text: str) -> Reading | None:
    if len(dates := date_keys(text)) == 1:
        return Reading(dates[0])
    found = _RANGE.fullmatch(text)
    low, high = (stated_number(found[end]) if found else None for end in ("low", "high"))
    if not (found and low and high) or low[0] >= high[0]:
        return None
    first, last = _amount(found["low"], *low[:2]), _amount(found["high"], *high[:2])
    start = low[0] * (last.scale if first.scale == 1 and low[0] * last.scale < high[0] else 1)
    return Reading(f"{_number_key(start)} to {_number_key(high[0])}", measure=last.measure)


def _spelled_scale(found: re.Match[str]) -> str:
    return f"{found[1]} {SHORT_SCALES[(found[2] or found[3])[0].lower()]}"


def _amount(text: str, value: Fraction, written: str) -> Reading:
    written = written.removesuffix("%")
    starts = (start.end() for start in re.finditer(r"(?<![\d.,^])", text))
    places = [
        i for i in starts if text.startswith(written, i) and _ENDS.match(text, i + len(written))
    ]
    before, after = (text[: places[-1]], text[places[-1] + len(written) :]) if places else ("", "")
    measure, unit = measure_of(before, written, after)
    # "1.2 million" has a scale that may be left out; "one thousand two hundred" has none.
    named = re.fullmatch(rf"[^ ]+ ?[\d.,]*(?: ({'|'.join(SCALES)})|(?<=\d)([kmb]))", written)
    scale = SCALES[named[1] or SHORT_SCALES[named[2]]] if named else 1
    letter = None if named else _MAY_SCALE.match(after)
    may_scale = SCALES[SHORT_SCALES[letter[1]]] if letter else 1
    key = _number_key(-abs(value) if measure.fall else value)
    return Reading(key, value, scale, may_scale, measure, unit)


def key_value(key: str | None) -> Fraction | None:
    """The number that a key stands for, if it is one."""
    number = key and len(key) < 4000 and re.fullmatch(r"-?\d+(\.\d+|/[1-9]\d*)?", key)
    return Fraction(key) if key and number else None


def words(text: str) -> str:
    """The words, numbers and signs of lower-case text, without an article or punctuation."""
    text = TIME.sub(lambda m: f"{m[1]}:{m[2] or '00'} {m[3]}m", text)
    text = re.sub(r"\b0(?=\d:\d\d)", "", text)
    text = re.sub(r"(?<=[a-z])['.](?=[a-z])", "", text)
    found = [word for word in _WORD.findall(text) if len(word) > 1 or _tells(word)]
    if not any(map(str.isalnum, "".join(found))):
        return "".join(found)
    found = [word for word in found if word == "♭" or unicodedata.category(word[0]) != "So"]
    article = found[0] in ("a", "an", "the") and not _LETTER_A.match(text)
    if article and len(found) > 1 and found[1][0].isalnum():
        found = found[1:]
    return " ".join(_SPELLINGS.get(word, word) for word in found)


def _tells(sign: str) -> bool:
    """Whether a character can tell two answers apart, as punctuation and a currency cannot."""
    kind = unicodedata.category(sign)
    return (
        sign.isascii() or kind[0] in "LN" or kind in ("Sm", "So", "Mc", "Mn") and sign != "\ufe0f"
    )


def _number_key(value: Fraction) -> str:
    return decimal(value) if (value * 10**12).denominator == 1 else str(value)


def _bracketed_key(text: str) -> str | None:
    """A point, an interval or a set of numbers keeps its brackets."""
    if "∪" in text:
        return "∪".join(_bracketed_key(part.strip()) or words(part) for part in text.split("∪"))
    found = _BRACKETED.fullmatch(re.sub(r"^\w ?[=∈] ?", "", text))
    if not found or re.search(r"[a-z]{3}", found[2]) or re.fullmatch(NUMBER, found[2]):
        return None
    parts = found[2].split(",")
    if len(parts) > 8:
        return f"{found[1]}{found[2].replace(' ', '')}{found[3]}"
    keys = [open_key(part.strip()) or "" for part in parts]
    return f"{found[1]}{','.join(sorted(keys) if found[1] == '{' else keys)}{found[3]}"
