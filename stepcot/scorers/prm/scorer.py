"""The trained process reward model, as a scorer."""

import math
from collections.abc import Sequence

import torch

from stepcot.core.problem import Problem
from stepcot.core.settings import Tiles
from stepcot.core.steps import Steps
from stepcot.core.tree import DIMENSIONS, QUALITIES, Score
from stepcot.engine.model import Model
from stepcot.evidence.toolbox import Toolbox
from stepcot.scorers.prm.features import Backbone, StepFeatures
from stepcot.scorers.prm.head import Head
from stepcot.scorers.prm.weights import Weights
from stepcot.scorers.witnesses.finding import Witness

_NOTE = (
    "Scores come from a process reward model trained on {}. Reward is the product of correctness, "
    "relevance, coherence and informativeness; confidence is the chance of a right answer from "
    "this step. Do not trust them on images or questions unlike those: on photos, science "
    "diagrams and long prose they are little more than guesses."
)
_BORROWED = " It sees the image through {}, and may mark down a true step that this model misreads."


class PrmScorer:
    needs_probabilities = False

    def __init__(
        self,
        weights: Weights,
        model: Model | None,
        witnesses: Sequence[str | Witness],
        tiles: Tiles = 1,
        device: str | None = None,
        toolbox: Toolbox | None = None,
    ) -> None:
        """`model`, `tiles` and `toolbox` are the policy's. A served policy has no model here."""
        self.borrowed = model is None or not weights.adapter.is_for(model.checkpoint.name)
        # One that has only ever seen single tiles keeps to them.
        tiles = weights.tiles if self.borrowed or weights.tiles == 1 else tiles
        model = model or Model(weights.adapter.base, device)
        self.name, self.note = weights.name, _NOTE.format(weights.trained_on)
        self.backbone = Backbone(
            model, weights.adapter, witnesses, weights.features, tiles, toolbox
        )
        self.head = weights.head
        if self.borrowed:
            self.note += _BORROWED.format(self.backbone.model.checkpoint.name.rpartition("/")[2])

    def use_disk_cache(self) -> None:
        self.backbone.model.use_disk_cache()

    def start(self, problem: Problem) -> "PrmScoring":
        return PrmScoring(self.head, StepFeatures(self.backbone, problem))


class PrmScoring:
    """All chains of one question, behind one copy of its image and its prompt."""

    def __init__(self, head: Head, table: StepFeatures) -> None:
        self._head, self._table = head, table

    @torch.no_grad()
    def score(self, chains: Sequence[Steps]) -> list[Score]:
        if not chains:
            return []
        rows = [self._table.add(steps) for steps in chains]
        chances = self._head.probabilities(self._head(*self._table.inputs())[rows])
        scores = []
        for row, values in zip(rows, chances.tolist(), strict=True):
            found = dict(zip(DIMENSIONS, values, strict=True))
            findings = self._table.findings[row]
            verdicts = [float(f.verdict) for f in findings.values() if f.verdict is not None]
            found["correctness"] *= math.prod(verdicts)
            evidence = {name: f.regions for name, f in findings.items() if f.regions}
            reward = math.prod(found[name] for name in QUALITIES)
            scores.append(Score(reward, found["confidence"], found, evidence))
        return scores
