"""An answer is a claim too: the question, with the answer in the place of what it asks for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from stepcot.facts.lookup.table import COLUMN, ROW, Table, label_of
from stepcot.text.answers import answer_key, brief_answer
from stepcot.text.words import join
from stepcot.verify.claims.amounts import Stated, quantity_of, stated_at
from stepcot.verify.claims.checks import OF_NUMBERS, check_claims, settle
from stepcot.verify.claims.claim import Claim, Context, Outcome, best_of
from stepcot.verify.claims.misgivings import may_mean_more
from stepcot.verify.claims.orders import ranked, ranks_so
from stepcot.verify.claims.reader import Word, split_words
from stepcot.verify.claims.sides import lines_of, passes, text_of

_BRIEF = 6  # Words.


def polarity(answer: str) -> bool | None:
    return {answer_key("yes"): True, answer_key("no"): False}.get(answer_key(answer))


def number_in(answer: str) -> Stated | None:
    """The number that is all of an answer, but for its unit."""
    words = split_words(brief_answer(answer))[:_BRIEF]
    found = [one for place in range(len(words)) if (one := stated_at(words, place))]
    return replace(found[0], answers=True) if len(found) == 1 and len(words) < _BRIEF else None


def check_answer(table: Table, question: Sequence[Word], answer: str) -> Outcome | None:
    """`question` is as the reader read it: its first word has the role of the answer."""
    role, found = question[0].role, None
    if role == "polar" and (said := polarity(answer)) is not None:
        outcomes = check_claims(table, question, Context())
        if len(outcomes) == 1 and outcomes[0].agrees is not None:
            found = replace(outcomes[0], form=role, agrees=outcomes[0].agrees == said)
    elif role in OF_NUMBERS and (stated := number_in(answer)):
        found = settle(lambda claim: OF_NUMBERS[role](claim, stated), table, question, 0, Context())
    elif role == "name":
        found = settle(partial(_check_name, brief_answer(answer)), table, question, 0, Context())
    if found and found.agrees is False and may_mean_more(table, question, found, number_in(answer)):
        return None
    return found and replace(found, repair=None)  # The verifier never answers for the model.


def _check_name(answer: str, claim: Claim) -> Outcome | None:
    table, side, said = claim.table, claim.subject, claim.table.scope(answer)
    axis = next((one for one in (ROW, COLUMN) if len(said.on(one)) == 1), None)
    if axis is None:
        return None
    label, fit = said.on(axis)[0], min(said.fit, side.scope.fit)
    if not (side.picks or side.limit):
        true = side.scope.on(axis)
        if len(true) != 1 or not side.scope.painted:
            return None
        found = f"that colour stands for {true[0]}"
        return claim.outcome(true == (label,), fit, table.cells(side.scope), found)
    scope, results = side.scope if " or " in text_of(claim.words) else table.spanned(side.scope), []
    scope = scope if len(scope.on(axis)) > 1 else scope.having(axis, ())
    for line in lines_of(table, table.cells(scope)):
        if not (mine := [fact for fact in line if label_of(fact, axis) == label]):
            continue
        if side.picks:
            verdict = best_of([ranks_so(side.picks[0], fact, line) for fact in mine])
            results.append((verdict, *ranked(side.picks[0], line)))
        elif side.limit and (facts := [fact for fact in line if passes(fact, side.limit)]):
            found = join([quantity_of(fact).shown for fact in facts[:3]])
            results.append((any(fact in facts for fact in mine), facts, found))
    agrees = best_of([verdict for verdict, _, _ in results])
    return next((claim.outcome(v, fit, own, text) for v, own, text in results if v == agrees), None)
