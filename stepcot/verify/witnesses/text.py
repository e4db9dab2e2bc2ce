"""The witness that holds a step against the facts and text of a chart, a table or a document."""

from collections.abc import Sequence
from dataclasses import replace

from stepcot.core.problem import Problem
from stepcot.core.steps import ANSWER, Region, Steps
from stepcot.facts.store import Evidence, Specialists
from stepcot.facts.text import in_rows
from stepcot.facts.things import region
from stepcot.text.words import content, values
from stepcot.verify.claims.claim import Outcome
from stepcot.verify.claims.examiner import FIT, Examined, Examiner
from stepcot.verify.claims.signs import answer_signs, chain_signs, chance, step_signs
from stepcot.verify.claims.table import COLUMN, ROW, Table, label_of
from stepcot.verify.witnesses.finding import Check, Finding

FEATURES = ("supported", "contradicted", "beside the point")

_LIKELY = 0.75  # The least chance of a step that is called supported.
_CONTRADICTED = 0.3  # The greatest chance of one that is contradicted.
_TITLED = 0.7  # The share of a description's words that the image must print.
_MAX_REGIONS, _QUOTED = 24, 3
_CONSTANTS = frozenset({0, 1, 2, 3, 4, 5, 10, 12, 24, 60, 100, 1000})


class TextWitness:
    def __init__(self, specialists: Specialists) -> None:
        specialists.ocr.load()
        self._specialists = specialists

    def start(self, problem: Problem) -> Check:
        evidence = self._specialists.evidence(problem.image)
        table = Table(evidence.printed, [line.text for line in evidence.lines])
        examiner = Examiner(table, problem.question)
        return lambda steps: _finding(evidence, examiner, steps)


def _finding(evidence: Evidence, examiner: Examiner, steps: Steps) -> Finding:
    table, one = examiner.table, examiner.examine(steps)
    outlook = chance("chain", chain_signs(one))
    likely = chance("step", step_signs(table, one), one.meaning) if table.lines else 0.5
    if one.step.answer is not None:
        outlook = chance("answer", answer_signs(examiner, one))
        likely = outlook if one.step.kind == ANSWER else min(outlook, likely)
    base = Finding(guess=likely, outlook=outlook, remark=one.remark)
    base = replace(base, founded=_is_founded(examiner, steps), repair=_repaired(one))
    base = replace(base, aside=_is_other_sum(examiner, one.step.text))
    outcomes = [found for found in (*one.outcomes, one.answer) if found]
    agreeing = sorted((found for found in outcomes if found.agrees), key=lambda o: -o.fit)
    if one.refuted:
        return _said(base, one.refuted, min(likely, _CONTRADICTED), "contradicted")
    if one.remark or any(found.agrees is False for found in outcomes):
        return base
    # Where every claim was checked, the words around them cast no doubt.
    whole = len(agreeing) == len(outcomes) and all(found.fit > 0.8 for found in agreeing)
    if agreeing and (whole or likely >= _LIKELY):
        found = _said(base, agreeing, max(likely, _LIKELY), "supported")
        aside = one.step.answer is None and _is_aside(examiner, agreeing)
        features = {**found.features, "beside the point": float(aside)}
        return replace(found, aside=aside, repeats=_repeats(one), features=features)
    return _quoted(base, evidence, table, one) if not table.facts or likely >= _LIKELY else base


def _said(base: Finding, outcomes: Sequence[Outcome], support: float, verdict: str) -> Finding:
    found = "; ".join(list(dict.fromkeys(outcome.found for outcome in outcomes))[:_QUOTED])
    facts = [fact for outcome in outcomes for fact in outcome.facts]
    boxes: list[Region | None] = [box for fact in facts for box in (fact.box, fact.row_box)]
    regions = tuple(filter(None, dict.fromkeys(boxes)))[:_MAX_REGIONS]
    return replace(base, features={verdict: 1.0}, regions=regions, found=found, support=support)


def _quoted(base: Finding, evidence: Evidence, table: Table, one: Examined) -> Finding:
    """A line of print bears out a description in its words, or a value beside its name."""
    words = [word for reading in one.readings for word in reading.words]
    stated = {value for word in words if word.role == "value" for value in values(word.text)}
    said, rows = content(one.step.text), in_rows(evidence.lines)
    described = all(reading.kind == "description" for reading in one.readings)
    if stated:
        rows = [row for row in rows if stated <= set(values(row.text))]
    elif not described or len(table.unknown(one.step.text)) > (1 - _TITLED) * len(said):
        return base
    row = max(rows, key=lambda row: len(said & content(row.text)), default=None)
    if row is None or len(said & content(row.text)) < (1 if stated else 2):
        return base
    found = f"the image has “{row.text}”"
    regions = (region(row.box, evidence.image.size),)
    support = max(base.guess, _LIKELY)
    return replace(base, features={"supported": 1.0}, regions=regions, found=found, support=support)


def _repaired(one: Examined) -> str:
    """Only a single sentence, and only if a sure fact mends every claim of it that is false."""
    text, mended = one.step.text, [o for o in one.outcomes if o.repair and o.sure and o.fit >= FIT]
    edits = [found.repair for found in mended if found.repair]
    if one.sentences != (text,) or any(o.agrees is False and o not in mended for o in one.outcomes):
        return ""
    for start, stop, words in sorted(edits, reverse=True):
        text = text[:start] + words + text[stop:]
    return text if edits else ""


def _is_aside(examiner: Examiner, agreeing: Sequence[Outcome]) -> bool:
    """Whether it reads only rows, or only columns, other than those that the question is about."""
    asked = examiner.table.spanned(examiner.scope)
    facts = [fact for outcome in agreeing for fact in outcome.facts]
    # To rank a row, or to set it against the total, one reads the others too.
    if asked.fit < 0.8 or examiner.asked.words[0].role in ("", "count"):
        return False
    wide = any(word.role for word in examiner.asked.words[1:] if word.role not in ("sum", "mean"))
    axes = [axis for axis in (ROW, COLUMN) if asked.on(axis)]
    axes = axes[:0] if wide and not all(map(examiner.table.varies, (ROW, COLUMN))) else axes
    return any(all(label_of(fact, axis) not in asked.on(axis) for fact in facts) for axis in axes)


def _is_other_sum(examiner: Examiner, text: str) -> bool:
    """Whether it only adds where a difference is asked for, or only subtracts for a sum."""
    roles = [word.role for word in examiner.asked.words]
    signs = {sign for sign in "+-×*/" if f" {sign} " in text.partition("=")[0] and "=" in text}
    totals = {"sum", "mean", "few"} & set(roles)
    return (
        signs == {"+"}
        and roles[0] == "gap"
        and not totals
        or signs == {"-"}
        and roles[0] == "value"
        and bool(totals)
    )


def _repeats(one: Examined) -> bool:
    """Whether earlier steps made each of its claims already."""
    made = {(o.form, o.facts) for step in one.before for o in step.outcomes if o.agrees}
    return one.step.answer is None and all((o.form, o.facts) in made for o in one.outcomes)


def _is_founded(examiner: Examiner, steps: Steps) -> bool:
    """Whether the last step calculates with numbers that were printed, asked or stated."""
    operands = {abs(value) for value in values(steps[-1].text.partition("=")[0])}
    texts = (examiner.question, *(step.text for step in steps[:-1]))
    known = {abs(value) for text in texts for value in values(text)} | _CONSTANTS
    return "=" in steps[-1].text and operands <= known | examiner.table.printed
