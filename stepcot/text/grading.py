"""Whether an answer is right. Votes never use this: they allow no rounding."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from stepcot.text.answers import answer_reading, short_answer
from stepcot.text.choices import letter_index
from stepcot.text.clauses import answer_phrase
from stepcot.text.expressions import formula_value, same_formula
from stepcot.text.keys import Reading, agree, words
from stepcot.text.numbers import SCALES
from stepcot.text.spellings import date_keys

_MARKS = str.maketrans(".,", ",.")
_SCALE = re.compile(rf"(?<=\d)( ?({'|'.join(SCALES)})|k|m|bn?)\b", re.IGNORECASE)


def is_right(
    answer: str | None, truths: Sequence[str], choices: Sequence[str] = (), tolerance: float = 0.0
) -> bool:
    """Whether `answer` matches any of `truths`.

    Two numbers also match if one is the other rounded to two or more places, or if they are
    within the relative `tolerance`, which never applies to a year. They must not differ in unit,
    scale or direction, but either may leave those out: "3 million" matches "3", because a chart's
    answer is usually given in the chart's own unit.
    Formulas match if they are equal, and a letter matches an answer that picks it.
    """
    if not answer:
        return False
    unexplained = re.sub(r"(?<=[a-z]) \(\d[^()]*\)\.?$", "", answer[-200:])  # "Japan (43 medals)"
    spellings = {answer, answer[:-200] + unexplained}
    spellings.add(re.sub(r"^(\d+),(\d\d?)$", r"\1, \2", answer))  # A list, if the truth is one.
    if answer_reading(answer, choices).value is None:
        spellings.add(_SCALE.sub("", answer))  # As in a list or a range.
    readings = {answer_reading(text, choices) for text in spellings}
    for truth in truths:
        wanted = answer_reading(truth, choices)
        if answer.strip() == truth.strip() or any(agree(one, wanted) for one in readings):
            return True
        if choices or wanted.key is None or _is_year(truth, wanted.key):
            continue
        letter = letter_index(wanted.key) if re.fullmatch("[a-j]", wanted.key) else None
        if letter is not None and letter == letter_index(short_answer(answer)):
            return True
        if any(_close(one, wanted, tolerance) for one in readings):
            return True
    return False


def ambiguity(
    answer: str | None, truths: Sequence[str], choices: Sequence[str] = (), tolerance: float = 0.0
) -> str:
    """Why an answer that is not right might be read as right; empty if it cannot be."""
    text = short_answer(answer or "")
    phrase = answer_phrase(text)
    offered = re.split(r",? or |, (?=[^,]+ or )", re.sub(r"(?i)^(?:.* is )?(?:either )?", "", text))
    swapped = re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", phrase)
    readings = {
        "it gives several answers": offered if offered[1:] and len(text) < 100 else [],
        "its comma or point may be read both ways": [phrase.translate(_MARKS)] if swapped else [],
        "its day and month may be read both ways": date_keys(phrase.casefold()),
    }
    if any(len(date_keys(truth.casefold())) > 1 for truth in truths):
        truths = [*truths, *(key for truth in truths for key in date_keys(truth.casefold()))]
    for reason, texts in readings.items():
        if any(is_right(one, truths, choices, tolerance) for one in texts):
            return reason
    return ""


def _is_year(truth: str, key: str) -> bool:
    """ "2008.0" and "Year = 1995" are years; "1,995", "$1995" and "1995 kg" are amounts."""
    year = re.fullmatch(r"(1[5-9]|20)\d\d|2100", key)
    ending = r"(?:\.0*)?(?: AD| CE| \(year\)|年)?[^\w%]*$"
    return bool(year and re.search(rf"(?<![$€£¥]){key}{ending}|^\${key}\$$", truth))


def _close(given: Reading, wanted: Reading, tolerance: float) -> bool:
    def near(value: Fraction, target: Fraction) -> bool:
        within = abs(value - target) <= Fraction(str(tolerance)) * abs(target)
        return within or _rounds_to(value, target) or _rounds_to(target, value)

    keys = given.key or "", wanted.key or ""
    listed = [[word for word in words(key).split() if word != "and"] for key in keys]
    if sum(" and " in key for key in keys) == 1 and listed[0] == listed[1]:
        return True
    if "," in "".join(keys):  # A list may come with its brackets or without.
        return ("," in keys[0]) != ("," in keys[1]) and listed[0] == listed[1]
    given, wanted = map(_evaluated, (given, wanted))
    if given.value is None or wanted.value is None:
        return all(keys) and given.measure.fits(wanted.measure) and same_formula(*keys)
    return agree(given, wanted, near)


def _evaluated(reading: Reading) -> Reading:
    formula = reading.value is None and reading.key
    return replace(reading, value=formula_value(formula)) if formula else reading


def _rounds_to(value: Fraction, rounded: Fraction) -> bool:
    places = next((p for p in range(13) if (rounded * 10**p).denominator == 1), 0)
    return places >= 2 and abs(value - rounded) <= Fraction(1, 2 * 10**places)
