"""How a true step may still be of no use: beside the point, unfounded, or said before."""

from collections.abc import Sequence

from stepcot.core.steps import Steps
from stepcot.facts.lookup.table import AXES, label_of
from stepcot.text.words import values
from stepcot.verify.claims.claim import Outcome
from stepcot.verify.claims.examiner import Examined, Examiner

_CONSTANTS = frozenset({0, 1, 2, 3, 4, 5, 10, 12, 24, 60, 100, 1000})


def is_aside(examiner: Examiner, agreeing: Sequence[Outcome]) -> bool:
    """Whether it reads only rows, or only columns, other than those that the question is about."""
    asked = examiner.table.spanned(examiner.scope)
    facts = [fact for outcome in agreeing for fact in outcome.facts]
    # To rank a row, or to set it against the total, one reads the others too.
    if asked.fit < 0.8 or examiner.asked.words[0].role in ("", "count"):
        return False
    wide = any(word.role for word in examiner.asked.words[1:] if word.role not in ("sum", "mean"))
    axes = [axis for axis in AXES if asked.on(axis)]
    axes = axes[:0] if wide and not all(map(examiner.table.varies, AXES)) else axes
    return any(all(label_of(fact, axis) not in asked.on(axis) for fact in facts) for axis in axes)


def is_other_sum(examiner: Examiner, text: str) -> bool:
    """Whether it only adds where a difference is asked for, or only subtracts for a sum."""
    roles = [word.role for word in examiner.asked.words]
    signs = {sign for sign in "+-×*/" if f" {sign} " in text.partition("=")[0] and "=" in text}
    totals = {"sum", "mean", "few"} & set(roles)
    if roles[0] == "gap":
        return signs == {"+"} and not totals
    return signs == {"-"} and roles[0] == "value" and bool(totals)


def repeats(one: Examined) -> bool:
    """Whether earlier steps made each of its claims already."""
    made = {(o.form, o.facts) for step in one.before for o in step.outcomes if o.agrees}
    return one.step.answer is None and all((o.form, o.facts) in made for o in one.outcomes)


def is_founded(examiner: Examiner, steps: Steps) -> bool:
    """Whether the last step calculates with numbers that were printed, asked or stated."""
    operands = {abs(value) for value in values(steps[-1].text.partition("=")[0])}
    texts = (examiner.question, *(step.text for step in steps[:-1]))
    known = {abs(value) for text in texts for value in values(text)} | _CONSTANTS
    measured = any(fact.error for fact in examiner.table.facts)  # Then any number may be a reading.
    return "=" in steps[-1].text and (measured or operands <= known | examiner.table.printed)
