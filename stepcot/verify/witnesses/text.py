"""The witness that holds a step against the facts and text of a chart, a table or a document."""

from collections.abc import Sequence
from dataclasses import replace

from stepcot.core.problem import Problem
from stepcot.core.steps import Region, Steps
from stepcot.facts.lookup.table import Table
from stepcot.facts.store import Evidence, Specialists
from stepcot.facts.text import in_rows
from stepcot.facts.things import region
from stepcot.text.words import content, values
from stepcot.verify.claims.claim import Outcome
from stepcot.verify.claims.examiner import FIT, Examined, Examiner, follows
from stepcot.verify.claims.qualities import is_aside, is_founded, is_other_sum, repeats
from stepcot.verify.claims.repairs import repaired
from stepcot.verify.claims.signs import answer_signs, chain_signs, chance, step_signs
from stepcot.verify.witnesses.finding import Check, Finding

FEATURES = ("supported", "contradicted", "beside the point")

_LIKELY = 0.75  # The least chance of a step that is called supported.
_CHECKED = 0.9  # The least chance of one whose every claim was checked.
_CONTRADICTED = 0.3  # The greatest chance of one that is contradicted.
_SUSPECT = 0.4  # And of one that differs from the image in a way that proves nothing.
_TITLED = 0.7  # The share of a description's words that the image must print.
_MAX_REGIONS, _QUOTED = 24, 3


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
    if one.step.answer is not None:
        likely = outlook = chance("answer", answer_signs(examiner, one))
    else:
        likely = chance("step", step_signs(table, one), one.meaning)
        likely, outlook = (
            likely if table.lines or table.facts else 0.5,
            chance("chain", chain_signs(one)),
        )
    base = Finding(
        repair=repaired(examiner, one),
        founded=is_founded(examiner, steps),
        aside=is_other_sum(examiner, one.step.text),
        remark=one.remark,
        guess=likely,
        outlook=outlook,
    )
    outcomes = [found for found in (*one.outcomes, one.answer) if found]
    agreeing = sorted((found for found in outcomes if found.agrees), key=lambda o: -o.fit)
    if one.refuted:
        return _said(base, one.refuted, min(likely, _CONTRADICTED), "contradicted")
    if one.remark:
        return base
    if any(found.agrees is False for found in outcomes) or _is_unprinted(evidence, examiner, one):
        return replace(base, guess=min(likely, _SUSPECT), suspect=True)
    # Where every claim was checked, the words around them cast no doubt.
    whole = len(agreeing) == len(outcomes) and all(found.fit >= FIT for found in agreeing)
    if agreeing and (whole or likely >= _LIKELY):
        found = _said(base, agreeing, max(likely, _CHECKED if whole else 0), "supported")
        aside = one.step.answer is None and is_aside(examiner, agreeing)
        features = {**found.features, "beside the point": float(aside)}
        return replace(found, aside=aside, repeats=repeats(one), features=features)
    return _quoted(base, evidence, table, one) if not table.facts or likely >= _LIKELY else base


def _is_unprinted(evidence: Evidence, examiner: Examiner, one: Examined) -> bool:
    """Whether it gives a value that a page, read whole, does not print and that was not derived."""
    table, earlier = examiner.table, [step.step for step in one.before]
    if not table.printed or any(fact.error for fact in table.facts):
        return False
    if any(found.agrees for found in one.outcomes):
        return False
    lacking = [n for n in one.stated if abs(n) not in table.printed and not table.prints(f"{n:g}")]
    unfounded = any(not follows(examiner.question, earlier, number) for number in lacking)
    return unfounded and not evidence.specialists.ocr.unread(evidence.image)


def _said(base: Finding, outcomes: Sequence[Outcome], support: float, verdict: str) -> Finding:
    found = "; ".join(list(dict.fromkeys(outcome.found for outcome in outcomes))[:_QUOTED])
    facts = [fact for outcome in outcomes for fact in outcome.facts]
    boxes: list[Region | None] = [box for fact in facts for box in (fact.box, fact.row_box)]
    regions = tuple(filter(None, dict.fromkeys(boxes)))[:_MAX_REGIONS]
    return replace(base, features={verdict: 1.0}, regions=regions, found=found, support=support)


def _quoted(base: Finding, evidence: Evidence, table: Table, one: Examined) -> Finding:
    """A line of print bears out a description in its words, or a value beside its name."""
    stated, said, rows = one.stated, content(one.step.text), in_rows(evidence.lines)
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
