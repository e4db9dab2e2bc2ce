"""The amount that a receipt or an invoice comes to, among the several that it calls a total."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from stepcot.facts.fact import Fact
from stepcot.facts.lookup.labels import is_slight, terms
from stepcot.facts.marks import MEASURED, PRINTED
from stepcot.facts.text import Passage
from stepcot.facts.things import region

_MONEY = re.compile(r"(?<![\d.])(\d{1,3}(?:,\d{3})+|\d+) ?[.,] ?(\d\d)(?![\d%]|[./]\d| %)")
_ROLES = {  # The first role that has a word of a line is the line's.
    "change": "change",
    "other": "saving discount quantity qty excl before points adj",
    "part": "sub",
    "final": "grand final rounded nett net due",
    "paid": "cash tender paid payment received accepted card visa master debit credit",
    "total": "total amount payable balance",
}
_TAXES, _WITH_TAX = "tax vat gst", "inc with"
_WEIGHTS = {"final": 3.0, "total": 2.0, "part": 0.7}
_PAYABLE = frozenset(terms("total amount due bill"))
_PROVEN = 3.0  # For an amount that is what was paid, less the change.


@dataclass(frozen=True)
class _Line:
    role: str
    cents: int
    row: Passage


def names_total(words: str) -> bool:
    """Whether they ask for what a bill comes to, and for nothing else."""
    said = {term for term in terms(words) if not is_slight(term)}
    return bool(said) and said <= _PAYABLE


def total_of(rows: Sequence[Passage], size: tuple[int, int]) -> Fact | None:
    """Each line speaks for its amount by its words, and the payment for what it settles."""
    lines = list(_lines(rows))
    if not any(line.role in ("final", "total", "paid") for line in lines):
        return None
    weights: dict[int, float] = {}
    for place, line in enumerate(lines):
        if line.cents and line.role in _WEIGHTS:  # Rounding comes late, and tax summaries last.
            settled = any(one.role in ("paid", "change") for one in lines[:place])
            weight = (_WEIGHTS[line.role] + 0.1 * place) / (3 if settled else 1)
            known = weights.get(line.cents, 0)
            weights[line.cents] = max(known, weight) + min(known, weight) / 3
    paid = {line.cents for line in lines if line.role == "paid"}
    changes = {line.cents for line in lines if line.role == "change"}
    printed = {cents for row in rows for cents in _amounts(row.text)}
    proven = {cash - change for cash in paid for change in changes or {0}} & printed - {0}
    for cents in proven:
        weights[cents] = weights.get(cents, 0) + _PROVEN / (1 if changes else 2)
    if not weights:
        return None
    cents = max(weights, key=weights.__getitem__)
    own = [line.row for line in lines if line.cents == cents]
    box = region([*own, *(row for row in rows if cents in _amounts(row.text))][0].box, size)
    score = MEASURED if cents in proven or len(weights) == 1 else PRINTED
    return Fact("Total", "", f"{cents / 100:.2f}", cents / 100, 0.0, box, score, "field")


def _lines(rows: Sequence[Passage]) -> Iterator[_Line]:
    """On a tilted page, an amount may stand alone in the row above or below its words."""
    for place, row in enumerate(rows):
        role = next((role for role, words in _ROLES.items() if _has(row.text, words)), "")
        if _has(row.text, _TAXES) and not _has(row.text, _WITH_TAX):
            continue
        near = [one.text for one in (*rows[place + 1 : place + 2], rows[max(place - 1, 0)])]
        alone = [text for text in near if not re.search(r"[^\W\d]{4}", text)]
        amounts = next(filter(None, map(_amounts, (row.text, *alone))), [])
        if role and amounts:
            yield _Line(role, amounts[-1], row)


def _amounts(text: str) -> list[int]:
    return [int(whole.replace(",", "") + cents) for whole, cents in _MONEY.findall(text)]


def _has(text: str, words: str) -> bool:
    """A long word may be misread, or run into the next one. A short one must begin a word."""
    text = re.sub("cashier|charge", "", text.lower())
    return any(
        len(text) > len(word) > 4
        and fuzz.partial_ratio(word, text) >= 80
        or re.search(rf"(?<![a-z]){word}", text)
        for word in words.split()
    )
