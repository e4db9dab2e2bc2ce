"""Numbers and dates as other places write them, in the spelling that the other readers take."""

import contextlib
import datetime
import re
import unicodedata
from fractions import Fraction

from stepcot.text.arithmetic import NUMBER, decimal

_LOCALES = {"de_DE": "", "fr_FR": " ", "de_CH": "'", "en_IN": ""}  # With the mark that is typed.
_GROUPED = re.compile(r"(?<![\w.,:/(\[{'])\d+(?:(?:[.,']| (?=\d{3}\b))\d+)+(?![.,:/]?\d|[)\]}'])")
_HAN = "〇零一二两三四五六七八九十百千万萬亿億"
_HAN_NUMBER = re.compile(rf"(?<![\d.])[\d.]*[{_HAN}][{_HAN}\d]*")
_HAN_ANSWER = re.compile(
    rf"(?:.*[是为有は約约共:：] ?)?({_HAN_NUMBER.pattern})(?:\w|です|人です)?\W*"
)
_YEAR = r"(?:1[5-9]|20)\d\d"
_DATE = re.compile(
    rf"(?=.*\d).*(?:jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec).*|"
    rf"{_YEAR}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2{_YEAR}"
)


def with_plain_number(text: str) -> str:
    """An answer's one number with a decimal point, unless it can be read that way already.

    So "1,200" stays a thousand and two hundred. Among several numbers, a comma may separate them.
    """
    if len(text) < 60 and (found := _HAN_ANSWER.fullmatch(text)):
        with contextlib.suppress(ValueError):
            return decimal(_han(found[1]))
    found = _GROUPED.search(text)
    english = found and re.fullmatch(rf"{NUMBER}|[\d ]+(?:\.\d+)?", found[0])
    if not found or english or len(found[0]) > 30 or re.search(r"\d", text.replace(found[0], "")):
        return text
    from babel import numbers

    for locale, typed in _LOCALES.items():
        mark = numbers.get_group_symbol(locale)
        with contextlib.suppress(numbers.NumberFormatError):
            spelled = found[0].replace(typed, mark) if typed else found[0]
            return text.replace(found[0], f"{numbers.parse_decimal(spelled, locale, True):f}")
    return text


def date_keys(text: str) -> list[str]:
    """Each date that a lower-case text may be, as ISO 8601 writes it. 03/05/2021 may be two."""
    text = re.sub(r"(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3", text)
    text = re.sub(r"^(?:on |in )?(?:the )?", "", re.sub(r"'(?=\d\d\b)", " 20", text))
    if len(text) > 40 or ":" in text or not _DATE.fullmatch(text):
        return []
    from dateutil import parser

    keys = []
    # What the text leaves out differs between these two. Both are leap years, with long months.
    defaults = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2)
    for first in (False, True) if not re.match(_YEAR, text) else (False,):
        with contextlib.suppress(ValueError, OverflowError):
            dates = [parser.parse(text, default=d, dayfirst=first, ignoretz=True) for d in defaults]
            one, other = (date.date().isoformat().split("-") for date in dates)
            said = [a if a == b else "" for a, b in zip(one, other, strict=True)]
            if said[1] and len(re.findall(r"\d+", text)) < 2 + sum(map(bool, said[::2])):
                keys.append("-".join(said).rstrip("-"))
    return list(dict.fromkeys(keys))


def _han(text: str) -> Fraction:
    """Chinese and Japanese numerals, which may be mixed with digits, as in 3万5000."""
    total = group = digits = Fraction(0)
    for part in re.findall(r"[\d.]+|\D", text.replace("两", "二")):
        value = Fraction(part if part[0] in ".0123456789" else unicodedata.numeric(part))
        if part.isascii() or value < 10:
            digits = 10 * digits + value
        elif value < 10_000:
            group, digits = group + (digits or 1) * value, Fraction(0)
        else:
            total, group, digits = total + (group + digits or 1) * value, Fraction(0), Fraction(0)
    return total + group + digits
