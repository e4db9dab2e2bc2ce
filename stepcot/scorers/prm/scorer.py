"""The trained process reward model, as a scorer."""

import math
from collections.abc import Sequence

import torch

from stepcot.core.problem import Problem
from stepcot.core.steps import Path
from stepcot.core.tree import DIMENSIONS, QUALITIES, Score
from stepcot.engine.model import Model
from stepcot.scorers.prm.head import Head
from stepcot.scorers.prm.sheet import Senses, Sheet
from stepcot.scorers.prm.weights import Weights
from stepcot.settings import Tiles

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
        witnesses: Sequence[str],
        tiles: Tiles = 1,
        device: str | None = None,
    ) -> None:
        """`model` and `tiles` are the policy's. A served policy has no model here."""
        self.borrowed = model is None or not weights.adapter.is_for(model.checkpoint.name)
        # One that has only ever seen single tiles keeps to them.
        tiles = weights.tiles if self.borrowed or weights.tiles == 1 else tiles
        model = model or Model(weights.adapter.base, device)
        self.name, self.note = weights.name, _NOTE.format(weights.trained_on)
        self.senses = Senses(model, weights.adapter, witnesses, weights.features, tiles)
        self._head = weights.head
        if self.borrowed:
            self.note += _BORROWED.format(self.senses.model.checkpoint.name.rpartition("/")[2])

    def use_disk_cache(self) -> None:
        self.senses.model.use_disk_cache()

    def start(self, problem: Problem) -> "PrmScoring":
        return PrmScoring(self._head, Sheet(self.senses, problem))


class PrmScoring:
    """All chains of one question, behind one copy of its image and its prompt."""

    def __init__(self, head: Head, sheet: Sheet) -> None:
        self._head, self._sheet = head, sheet

    @torch.no_grad()
    def score(self, paths: Sequence[Path]) -> list[Score]:
        if not paths:
            return []
        rows = [self._sheet.add(path) for path in paths]
        chances = self._head.probabilities(self._head(*self._sheet.inputs())[rows])
        scores = []
        for row, values in zip(rows, chances.tolist(), strict=True):
            found = dict(zip(DIMENSIONS, values, strict=True))
            reward = math.prod(found[name] for name in QUALITIES)
            scores.append(Score(reward, found["confidence"], found, self._sheet.evidence[row]))
        return scores
