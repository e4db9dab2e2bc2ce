"""The scorer for any model's steps: the witnesses alone, with no vision-language model."""

import functools
import hashlib
import math
from collections.abc import Callable, Mapping, Sequence

from stepcot.core.problem import Problem
from stepcot.core.protocols import Scorer
from stepcot.core.steps import Steps
from stepcot.core.tree import QUALITIES, Score
from stepcot.facts.fact import Fact
from stepcot.facts.store import Specialists
from stepcot.text.remarks import claims_something
from stepcot.text.words import squeeze, values
from stepcot.verify.claims.signs import WEIGHTS
from stepcot.verify.prm.calls import agrees, check_call
from stepcot.verify.witnesses.finding import Finding, Witness, weakest
from stepcot.verify.witnesses.registry import Witnesses

Findings = Mapping[str, Finding]

FAULT = 0.25  # The relevance, coherence or informativeness of a step that lacks it.


class Verifier(Scorer):
    note = (
        "Scores come from the verifier, which holds each step against the image's facts and checks "
        "its arithmetic. Reward is the product of correctness, relevance, coherence and "
        "informativeness; confidence is the chance of a right answer from this step. The chances "
        "were fitted on charts. Those of an unchecked step are little more than guesses."
    )
    chain_score = "last"
    """An answer's chance takes the steps before it into account, and a long chain is no worse."""

    def __init__(self, specialists: Specialists, witnesses: Sequence[str | Witness]) -> None:
        self.name = f"verifier@{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:8]}"
        self.specialists, self.witnesses = specialists, Witnesses(witnesses, specialists)

    def use_disk_cache(self) -> None:
        self.specialists.use_disk_cache()

    def prepare(self, problem: Problem) -> None:
        self.start(problem)

    def facts(self, problem: Problem) -> Sequence[Fact]:
        return self.witnesses.facts(problem)

    def start(self, problem: Problem) -> "Verifying":
        return Verifying(self.witnesses.start(problem))


class Verifying:
    def __init__(self, check: Callable[[Steps], Findings]) -> None:
        self._findings = functools.cache(lambda steps: with_call(check(steps), steps))

    def score(self, chains: Sequence[Steps]) -> list[Score]:
        return list(map(self._score, chains))

    def _score(self, steps: Steps) -> Score:
        findings, answers = self._findings(steps), steps[-1].answer is not None
        text = findings.get("ocr", Finding())
        # The text witness has weighed its own findings on the chain, but not the other witnesses'.
        chain = (self._findings(steps[: end + 1]) for end in range(len(steps)))
        others = [f for own in chain for name, f in own.items() if name != "ocr" and f.against]
        outlook = text.outlook * min((2 * (f.support or 0) for f in others), default=1)
        correctness = min(outlook, text.guess) if answers else text.guess
        # A user's witness only scales what the others give.
        if said := weakest(one for one in findings.values() if one.verdict is None):
            agreed = max(correctness, 0.5) if answers else said.support
            correctness = (said.support if said.against else agreed) or 0
        unfounded = "ocr" in findings and "=" in steps[-1].text and not text.founded
        found = {
            "correctness": correctness,
            "relevance": 1.0,
            "coherence": FAULT if unfounded and not answers else 1.0,
            "informativeness": FAULT if text.repeats or _repeats(steps) and not answers else 1.0,
            "confidence": outlook,
        }
        return judged(found, findings, steps)


def with_call(findings: Findings, steps: Steps) -> Findings:
    """Words that a tool wrote are as likely as it was sure. A user's witness may doubt them."""
    if agrees(steps[-1]):
        findings = {name: found for name, found in findings.items() if found.verdict is not None}
    return {**findings, "calls": check_call(steps)}


def judged(
    found: dict[str, float], findings: Findings, steps: Steps, repairs: bool = False
) -> Score:
    """The score of a step with these dimensions, and with what the witnesses found."""
    remark = not claims_something(steps[-1])
    said = None if remark else weakest(findings.values())
    if said:
        verdicts = (float(f.verdict) for f in findings.values() if f.verdict is not None)
        scaled = found["correctness"] * math.prod(verdicts)
        found = found | {"correctness": scaled if said.against else max(scaled, 0.5)}
    if any(finding.aside for finding in findings.values()):
        found = found | {"relevance": min(found["relevance"], FAULT)}
    reward, confidence = math.prod(found[name] for name in QUALITIES), found["confidence"]
    if said is None:
        # An adapter writes no plans, and must not learn to hide a claim as one.
        remark |= not steps[-1].author and any(one.remark for one in findings.values())
        return Score(reward, confidence, found, finding="", remark=remark)
    evidence = {name: finding.regions for name, finding in findings.items() if finding.regions}
    witness = next(name for name, one in findings.items() if one is said)
    return Score(reward, confidence, found, evidence, said.found, said.repair * repairs, witness)


def _repeats(steps: Steps) -> bool:
    *before, last = steps
    own = squeeze(last.text), values(last.text)
    return any((squeeze(step.text), values(step.text)) == own for step in before)
