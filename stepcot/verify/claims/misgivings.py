"""Signs that a question asks for more than was understood, so that its answer may be right."""

import itertools
from collections.abc import Iterator, Sequence
from statistics import fmean

from stepcot.facts.fact import Fact
from stepcot.facts.lookup.table import AXES, Table, label_of, number_of
from stepcot.verify.claims.amounts import Stated, worked_out
from stepcot.verify.claims.claim import Outcome
from stepcot.verify.claims.reader import PICKS, TOTALS, Word
from stepcot.verify.claims.sides import text_of

_OPERANDS, _LONGEST = 3, 24


def may_mean_more(
    table: Table, question: Sequence[Word], found: Outcome, stated: Stated | None
) -> bool:
    if question[0].role != "polar" and _has_loose_ends(table, question, found):
        return True
    # Charts are mostly asked what they show, and tables are asked for sums of every kind.
    if not stated or any(fact.kind not in ("table", "field") for fact in found.facts):
        return False
    if len({"%" in fact.value for fact in found.facts}) > 1:
        return True
    made = (number for fact in found.facts[:_OPERANDS] for number in _made_from(table, fact))
    if stated.step >= 1 and abs(stated.number) < 100:  # One of so many would round to it by chance.
        return stated.number in made
    return any(stated.agrees(worked_out("", n, 0.0, ())) for n in made if abs(n) >= 5 * stated.step)


def _has_loose_ends(table: Table, question: Sequence[Word], found: Outcome) -> bool:
    """Whether the check left out a label, an extreme, a sum or a limit that the question has."""
    role, (subject, other) = question[0].role, question[0].links[0]
    cues = [place for place, word in enumerate(question) if word.role in (*PICKS, *TOTALS, "limit")]
    roles = [question[place].role for place in cues]
    if {*cues} - {*subject, *other}:
        return True
    if role in ("value", "count", "name") and any(question[place].role for place in other):
        return True
    several = sum(one in PICKS for one in roles) > 1 or any(word.role == "few" for word in question)
    if role in ("value", "name") and several and not {*roles} & {*TOTALS}:
        return True
    if any(word.role == "first" and word.text.lower() == "top" for word in question):
        return True  # It may as well be the highest.
    scope = table.scope(text_of(question))
    if role == "value" and len(found.facts) == 1:
        unprinted = any(w.role == "mean" and not table.prints(w.text.lower()) for w in question)
        return unprinted or any(len(scope.on(axis)) > 1 for axis in AXES)
    return False


def _made_from(table: Table, fact: Fact) -> Iterator[float]:
    """What one operation gives from the fact and the rest of its row, or of its column."""
    own = number_of(fact)
    for axis in AXES:
        line = [f for f in table.facts if label_of(f, axis) == label_of(fact, axis)][:_LONGEST]
        numbers = list(map(number_of, line))
        for other in (number for f, number in zip(line, numbers, strict=True) if f is not fact):
            yield from (own + other, own - other, other - own, (own + other) / 2)
            for a, b in ((own, other), (other, own)) if own and other else ():
                yield from (a / b, 100 * a / b, 100 * (a - b) / b, 100 * (b - a) / b)
        for start, stop in itertools.combinations(range(len(line) + 1), 2):
            if stop - start > 2 and fact in line[start:stop]:
                yield from (sum(numbers[start:stop]), fmean(numbers[start:stop]))
