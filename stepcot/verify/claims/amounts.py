"""A number as it was stated, against one that the facts give."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.facts.fact import Fact, amount
from stepcot.facts.lookup.table import number_of
from stepcot.text.numbers import SCALES, leading_number
from stepcot.text.words import figure_value
from stepcot.verify.claims.reader import Word

_HEDGES = ("about", "above", "below")
_ROUGH, _NEAR = 0.03, 0.05  # Shares of a value: a hedged one is right within one, wrong past both.


@dataclass(frozen=True)
class Quantity:
    """A fact's number, or one that is worked out from several."""

    number: float
    error: float
    facts: tuple[Fact, ...]
    name: str  # Such as "South in 2024", or "the sum of Japan and Peru".
    text: str

    @property
    def shown(self) -> str:
        return f"{self.name} is {'about ' if self.error else ''}{self.text}"

    @property
    def bracketed(self) -> str:
        return f"{self.name.rstrip(',')} ({'about ' if self.error else ''}{self.text})"


def shown(fact: Fact) -> str:
    return f"about {fact.value}" if fact.error else fact.value


def name_of(fact: Fact) -> str:
    dated = fact.column[:4].isdigit()
    return f" {'in' if dated else 'under'} ".join(filter(None, (fact.row, fact.column)))


def quantity_of(fact: Fact) -> Quantity:
    return Quantity(number_of(fact), float(fact.error), (fact,), name_of(fact), fact.value)


def worked_out(name: str, number: float, error: float, facts: Sequence[Fact]) -> Quantity:
    text = f"{number:,.{2 if abs(number) >= 1 else 4}f}".rstrip("0").rstrip(".")
    return Quantity(number, float(error), tuple(facts), name, text)


@dataclass(frozen=True)
class Stated:
    text: str
    number: float
    step: float  # The worth of its last digit.
    hedge: str = ""
    scale: float = 1.0  # Of a word such as "million" after it.
    percent: bool = False
    inclusive: bool = False  # As in "at least".
    answers: bool = False  # Whether it is a final answer.

    @property
    def shown(self) -> str:
        return f"{self.hedge} {self.text}".strip()

    def agrees(self, quantity: Quantity, heading: str = "") -> bool | None:
        """None if it is too near to be called wrong, and too far to be called right."""
        unsigned = quantity.number < 0 <= self.number  # "A deficit of 6" may state -6.
        true = abs(quantity.number) if unsigned else quantity.number
        factor = min(self._factors(quantity, heading), key=lambda f: _apart(self.number * f, true))
        said, step = self.number * factor, self.step * factor
        rough = bool(self.hedge or quantity.error)
        if rough and self.step >= 1:  # "About 4,500" is to the nearest hundred.
            zeros = len(digits := f"{self.number:.0f}") - len(digits.rstrip("0"))
            step = max(step, min(step * 10**zeros, 0.1 * abs(said)))
        right = quantity.error + max(0.51 * step, _ROUGH * abs(true) * bool(self.hedge))
        # An answer about a chart is taken as an estimate, as ChartQA takes it.
        charted = self.answers and all(f.kind not in ("table", "field") for f in quantity.facts)
        wrong = max(right + quantity.error, _NEAR * abs(true) * (rough or charted), 0.99 * step)
        miss = {"above": said - true, "below": true - said}.get(self.hedge, abs(said - true))
        return True if miss <= right and not unsigned else None if miss <= wrong else False

    def _factors(self, quantity: Quantity, heading: str) -> list[float]:
        """A chart may draw 89% as 0.89, and keep "million" for the title of its axis."""
        factors = [1.0]
        printed = " ".join([heading, *(fact.value for fact in quantity.facts[:1])]).lower()
        if self.scale > 1:
            factors += [self.scale / 1000**power for power in range(5)]
        factors += [1 / scale for word, scale in SCALES.items() if word in printed]
        factors += [1000.0**n for n in (1, 2, 3) if re.search(r"\d ?([kmb]|thou|tril)", printed)]
        if "%" in printed:
            share = abs(self.number) <= 1 and self.step < 1 and not self.percent
            return factors + [100.0] * share
        shares = all(fact.error and abs(fact.number or 0) <= 2 for fact in quantity.facts)
        return factors + [0.01] * (shares or self.percent and abs(quantity.number) <= 1)


def _apart(one: float, other: float) -> float:
    return abs(math.log((abs(one) + 1e-9) / (abs(other) + 1e-9)))


def stated_at(words: Sequence[Word], place: int) -> Stated | None:
    """The number at `place`, with the hedge before it and the scale after it."""
    word, before = words[place], words[max(place - 3, 0) : place]
    after = words[place + 1].text.lower().removesuffix("s") if words[place + 1 :] else ""
    if before and before[-1].stop == word.start and before[-1].text[-1].isdigit():
        text = word.text.lstrip("-")  # The dash of a range.
    else:
        text = word.text
    digits = re.search(r"\d*\.?(\d*)(?=\D*$)", re.sub(r"^\D+|,", "", text))
    if ":" in text or not text[-1:].isalpha():
        number, scale = figure_value(text) if re.search(r"\d", text) else None, SCALES.get(after, 1)
    elif (whole := amount(text)) is not None and (bare := figure_value(text)):
        number, scale = bare, round(whole / bare)
    else:
        number, scale = (spelled := leading_number(text.lower())) and float(spelled[0]), 1
        number = None if spelled and spelled[1] else number
    if number is None or abs(number) > 1e15:
        return None
    step = 10.0 ** -len(digits[1]) if digits and "." in digits[0] and ":" not in text else 1.0
    inclusive = bool(before) and before[-1].text.lower() in ("least", "most")
    percent = "%" in text or after in ("%", "percent", "percentage")
    return Stated(text, number, step, _hedge_at(words, place), scale, percent, inclusive)


def _hedge_at(words: Sequence[Word], place: int) -> str:
    """One that stands just before the number; or "or so" after it, if no claim follows."""
    before = reversed(words[max(place - 3, 0) : place])
    own = [*itertools.takewhile(lambda word: not re.search(r"\d", word.text), before)][::-1]
    if not any(word.links for word in words[place + 1 : place + 7]):
        own += [word for word in words[place + 1 : place + 3] if word.role == "about"]
    return next((word.role for word in own if word.role in _HEDGES), "")
