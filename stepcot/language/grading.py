"""Whether an answer is right. Votes never use this: they count exact keys."""

import re
from collections.abc import Sequence
from fractions import Fraction

from stepcot.language.answers import answer_key, key_value
from stepcot.language.numbers import SCALES

_SCALE = re.compile(rf"(?<=\d) ?({'|'.join(SCALES)})\b", re.IGNORECASE)


def is_right(
    answer: str | None, truths: Sequence[str], choices: Sequence[str] = (), tolerance: float = 0.0
) -> bool:
    """Whether `answer` matches any of `truths`.

    Two numbers also match if one is the other rounded to two or more places, or if they are
    within the relative `tolerance`, which never applies to a year. "3 million" matches "3",
    because a chart's answer is usually given in the chart's own unit.
    """
    if not answer:
        return False
    keys = {answer_key(text, choices) for text in (answer, _SCALE.sub("", answer))} - {None}
    for truth in truths:
        wanted = answer_key(truth, choices)
        if wanted in keys or answer.strip() == truth.strip():
            return True
        target = key_value(wanted)
        if choices or target is None or re.fullmatch(r"(1[89]|20)\d\d", truth.strip()):
            continue
        for value in (key_value(key) for key in keys):
            if value is not None and (
                abs(value - target) <= Fraction(str(tolerance)) * abs(target)
                or _rounds_to(value, target)
                or _rounds_to(target, value)
            ):
                return True
    return False


def _rounds_to(value: Fraction, rounded: Fraction) -> bool:
    places = next((p for p in range(13) if (rounded * 10**p).denominator == 1), 0)
    return places >= 2 and abs(value - rounded) <= Fraction(1, 2 * 10**places)
