"""What speaks for or against a step and an answer, as numbers, and the chances that they give.

`benchmarks/verifier/fit.py` fits the weights to real models' reasoning.
"""

import functools
import json
import math
from collections.abc import Mapping, Sequence

import numpy as np

from stepcot.facts.fact import is_year
from stepcot.facts.lookup.table import Table
from stepcot.text.words import content, values
from stepcot.verify.claims.amounts import quantity_of
from stepcot.verify.claims.answers import number_in, polarity
from stepcot.verify.claims.claim import Outcome
from stepcot.verify.claims.examiner import Examined, Examiner
from stepcot.verify.claims.reader import FOLDER, KINDS, NUMBERS

Signs = dict[str, float]
WEIGHTS = FOLDER / "chances.json"


def _fit(outcomes: Sequence[Outcome | None], agrees: bool | None) -> float:
    return max((one.fit for one in outcomes if one and one.agrees is agrees), default=0.0)


def _unknown(table: Table, text: str) -> float:
    return len(table.unknown(text)) / max(len(content(text)), 1)


def _unprinted(table: Table, text: str) -> list[float]:
    numbers = (abs(value) for value in values(text.rpartition("=")[0] or text))
    return [n for n in numbers if n not in table.printed and not table.prints(f"{n:g}")]


def step_signs(table: Table, one: Examined) -> Signs:
    text, outcomes, before = one.step.text, one.outcomes, one.before
    unprinted, unknown = _unprinted(table, text), table.unknown(text)
    years = [number for number in unprinted if is_year(f"{number:g}")]
    signs = {kind: max((r.kinds[kind] for r in one.readings), default=0.0) for kind in KINDS[:4]}
    signs |= {
        "refuted": bool(one.refuted),
        "disagrees": _fit(outcomes, False),
        "agrees": _fit(outcomes, True),
        "share that agrees": sum(o.agrees is True for o in outcomes) / max(len(outcomes), 1),
        "unsettled": any(o.agrees is None for o in outcomes),
        "unprinted number": len(unprinted) > len(years) and not _fit(outcomes, True),
        "unprinted year": bool(years),
        "year out of reach": table.lacks(text),
        "unknown words": _unknown(table, text),
        "known words": math.log1p(len(content(text)) - min(len(unknown), len(content(text)))) / 2,
        "unknown name": any(f" {word.capitalize()}" in text for word in unknown),
        "length": math.log1p(len(text.split())) / 2,
        "first": not before,
        "after a refuted one": bool(before and before[-1].refuted),
        "share refuted before": sum(bool(b.refuted) for b in before) / (len(before) + 1),
        "share agreeing before": sum(bool(_fit(b.outcomes, True)) for b in before)
        / (len(before) + 1),
        "unknown words before": _unknown(table, " ".join(b.step.text for b in before[-2:])),
        "measured": any(fact.error for fact in table.facts),
    }
    return {name: float(value) for name, value in signs.items()}


def chain_signs(one: Examined) -> Signs:
    """Of the steps so far, but for an answer. One that is unchecked is no doubt."""
    chain = (*one.before, one)
    refuted = [outcome for step in chain for outcome in step.refuted if outcome is not step.answer]
    outcomes = [outcome for step in chain for outcome in step.outcomes]
    return {"step disagrees": _fit(refuted, False), "step agrees": _fit(outcomes, True)}


def answer_signs(examiner: Examiner, one: Examined) -> Signs:
    table, role, answer = examiner.table, examiner.asked.words[0].role, one.step.answer or ""
    stated, polar = number_in(answer), polarity(answer) is not None
    cell = bool(stated and any(stated.agrees(quantity_of(f), table.heading) for f in table.facts))
    worked = role in NUMBERS and (
        role != "value" or any(w.role in ("sum", "mean") for w in examiner.asked.words)
    )
    open_ = not (one.answer and (one.answer.near or one.answer.agrees is not None))
    signs = {
        "answer disagrees": _fit([one.answer], False),
        "answer agrees": _fit([one.answer], True),
        "is near": bool(one.answer and one.answer.near),
        "is unsettled": open_ and bool(table.facts),
        "is a value": open_ and cell and not worked,
        "is worked out": open_ and worked,
        "is of another kind": bool(role)
        and polar != (role == "polar")
        or role == "name"
        and bool(stated)
        and not table.scope(answer).named,
    }
    return chain_signs(one) | {name: float(value) for name, value in signs.items()}


@functools.cache
def _weights() -> dict[str, dict]:
    return json.loads(WEIGHTS.read_text("utf-8"))


def chance(of: str, signs: Mapping[str, float], meaning: np.ndarray | None = None) -> float:
    """A logistic function, for a "step", a "chain" so far, or an "answer"."""
    own = _weights()[of]
    total = own["bias"] + sum(weight * signs[name] for name, weight in own["signs"].items())
    if meaning is not None and "meaning" in own:
        total += float(meaning @ np.array(own["meaning"]))
    return 1 / (1 + math.exp(-max(min(total, 20), -20)))
