"""The trained process reward model, as a scorer."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

import torch
from torch import Tensor

from stepcot.core.problem import Problem
from stepcot.core.protocols import Scorer
from stepcot.core.settings import OF_FACTS, Tiles
from stepcot.core.steps import ANSWER, Step, Steps
from stepcot.core.tree import DIMENSIONS, Score
from stepcot.facts.fact import Fact
from stepcot.models.tuned.model import Model
from stepcot.text.remarks import claims_something
from stepcot.tools.toolbox import Toolbox
from stepcot.verify.prm.answers import answer_signs, weighed
from stepcot.verify.prm.features import Backbone, StepFeatures
from stepcot.verify.prm.head import Head
from stepcot.verify.prm.weights import Weights
from stepcot.verify.verifier import Findings, judged
from stepcot.verify.witnesses.finding import Witness, weakest

_NOTE = (
    "Scores come from a process reward model trained on {}. Reward is the product of correctness, "
    "relevance, coherence and informativeness; confidence is the chance of a right answer from "
    "this step. The scores of an unchecked step are little more than guesses: no printed text, "
    "found object or calculation bore on it."
)
_FOUNDED = 0.8  # The policy reads each operand out first, but other writers need not.
_BORROWED = " It sees the image through {}, and may mark down a true step that this model misreads."


class PrmScorer(Scorer):
    def __init__(
        self,
        weights: Weights,
        model: Model | None,
        witnesses: Sequence[str | Witness],
        tiles: Tiles = 1,
        device: str | None = None,
        toolbox: Toolbox | None = None,
    ) -> None:
        """`model`, `tiles` and `toolbox` are the policy's. Only an adapter's has a `model`."""
        self.borrowed = model is None or not weights.adapter.is_for(model.checkpoint.name)
        # One that has only ever seen single tiles keeps to them.
        tiles = weights.tiles if self.borrowed or weights.tiles == 1 else tiles
        model = model or Model(weights.adapter.base, device, int8=None)
        self.name, self.note = weights.name, _NOTE.format(weights.trained_on)
        self.backbone = Backbone(
            model, weights.adapter, witnesses, weights.features, tiles, toolbox
        )
        self.head, self._author, self._answers = weights.head, weights.adapter.id, weights.answers
        self.repairs = not self.borrowed  # Another model may read better than the OCR.
        if self.borrowed:
            self.note += _BORROWED.format(self.backbone.model.checkpoint.name.rpartition("/")[2])

    def use_disk_cache(self) -> None:
        self.backbone.model.use_disk_cache()
        self.backbone.specialists.use_disk_cache()

    def prepare(self, problem: Problem) -> None:
        """The policy sees the image for both, unless the PRM has a model of its own."""
        (self.start if self.borrowed else self.backbone.witnesses.start)(problem)

    def facts(self, problem: Problem) -> Sequence[Fact]:
        return self.backbone.witnesses.facts(problem)

    def start(self, problem: Problem) -> "PrmScoring":
        return self.scoring(StepFeatures(self.backbone, problem))

    def scoring(self, table: StepFeatures) -> "PrmScoring":
        learned = {feature.partition(":")[0] for feature in self.backbone.features}
        return PrmScoring(self.head, table, learned, self._author, self.repairs, self._answers)


class PrmScoring:
    """All chains of one question, behind one copy of its image and its prompt."""

    def __init__(
        self,
        head: Head,
        table: StepFeatures,
        learned: Set[str],
        author: str,
        repairs: bool,
        answers: Mapping[str, float],
    ) -> None:
        """`learned` names the witnesses whose features the head has, on the steps of `author`."""
        self._head, self._table, self._learned = head, table, learned
        self._author, self._repairs, self._answers = author, repairs, answers

    @torch.no_grad()
    def score(self, chains: Sequence[Steps]) -> list[Score]:
        if not chains:
            return []
        chains = [(*filter(claims_something, steps[:-1]), steps[-1]) for steps in chains]
        for steps in chains:
            self._table.add(steps)
        chances = self._head.probabilities(self._head(*self._table.inputs()))
        return [self._weighed(steps, chances) for steps in chains]

    def _weighed(self, steps: Steps, chances: Tensor) -> Score:
        """Its own policy's answer is weighed with the whole chain. `chances` has a row a step."""
        table = self._table

        def alone(steps: Steps) -> Score:
            row = table.add(steps)
            return self._score(steps, chances[row].tolist(), table.findings[row])

        if not self._answers or (steps[-1].kind, steps[-1].author) != (ANSWER, self._author):
            return alone(steps)
        scores = [alone(steps[: end + 1]) for end in range(len(steps))]
        verified = table.findings[table.add(steps)]["ocr"].outlook if table.has_facts else None
        signs = answer_signs(table.question, steps, scores, verified)
        return weighed(scores[-1], signs, self._answers) if signs else scores[-1]

    def _score(self, steps: Steps, values: list[float], findings: Findings) -> Score:
        """The evidence says on which side of even a step falls, and the head how far."""
        found, own = dict(zip(DIMENSIONS, values, strict=True)), steps[-1].author == self._author
        head, outlined = found["correctness"], self._is_outlined(steps[-1])
        # On its own policy's steps, the head has learned when to doubt a detector or a tool.
        doubted = self._learned - {"ocr", "arithmetic"} if own and head >= 0.5 else set()
        findings = {
            n: f for n, f in findings.items() if n not in doubted or f.exact or not f.against
        }
        built_in = {name: one for name, one in findings.items() if one.verdict is None}
        if claims_something(steps[-1]) and (said := weakest(built_in.values())):
            heard = own and all(n in self._learned for n, f in built_in.items() if f is said)
            # Facts and outlines are as sure as they say.
            heard &= not (outlined or steps[-1].call and steps[-1].call.tool in OF_FACTS)
            support = 0.5 if heard and not said.against else said.support or 0
            found["correctness"] = min(head, support) if said.against else max(head, support)
        elif suspicion := [one.guess for one in findings.values() if one.suspect]:
            found["correctness"] = min(head, *suspicion)
        if not own and any(finding.founded for finding in findings.values()):
            found["coherence"] = max(found["coherence"], _FOUNDED)
        score = judged(found, findings, steps, self._repairs)
        return replace(score, witness="shapes") if outlined and score.witness == "calls" else score

    def _is_outlined(self, step: Step) -> bool:
        """Whether it found shapes by their outlines, and not by the detector."""
        found = step.call.boxes if step.call and step.call.tool == "find" else ()
        return bool(found) and {*found} <= {one.box for one in self._table.evidence.drawing.shapes}
