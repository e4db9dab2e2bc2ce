"""Scoring a chain that someone else wrote."""

import time
from dataclasses import dataclass
from typing import Any

from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.protocols import Policy, Scorer, score_every_step
from stepcot.core.steps import Steps
from stepcot.core.tree import Tree
from stepcot.text.prose import settle_conclusion
from stepcot.trace import Trace

_KEPT = ("scorer", "witnesses", "chain_score")


@dataclass(frozen=True)
class Auditor:
    scorer: Scorer
    settings: dict[str, Any]  # All that its scores depend on.
    policy: Policy | None = None  # The model, if the scorer needs one.

    def audit(self, problem: Problem, steps: Steps, picture: Picture | None = None) -> Trace:
        """Chains on one image may share its `picture`."""
        steps, started = settle_conclusion(steps, problem.choices), time.perf_counter()
        if self.policy and self.scorer.needs_probabilities:
            steps = self.policy.read(self.policy.start(problem), steps)
        scores, tree = score_every_step(self.scorer, problem, steps), Tree()
        for depth, (step, score) in enumerate(zip(steps, scores, strict=True)):
            tree = tree.add(depth or None, step, score)
        settings = {name: self.settings[name] for name in _KEPT}
        usage = {"generated_tokens": 0, "seconds": round(time.perf_counter() - started, 3)}
        picture = picture or Picture(problem.image)
        return Trace(
            problem.question, problem.choices, settings, usage, tree, picture, self.scorer.note
        )

    def use_disk_cache(self) -> None:
        self.scorer.use_disk_cache()
        if self.policy:
            self.policy.use_disk_cache()

    @property
    def machine(self) -> tuple[str, str]:
        """The model's revision and its device, for a run's record."""
        return (self.policy.revision, self.policy.device) if self.policy else ("", "cpu")
