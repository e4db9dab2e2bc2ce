"""Scoring a chain that someone else wrote."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.protocols import Policy, Scorer, score_every_step
from stepcot.core.steps import Steps
from stepcot.core.tree import Tree
from stepcot.text.prose import settle_conclusion
from stepcot.trace import Trace, side_by_side, tree_of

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
        note, facts = self.scorer.note, tuple(self.scorer.facts(problem))
        return Trace(
            problem.question, problem.choices, settings, usage, tree, picture, note, facts=facts
        )

    def audit_all(self, problem: Problem, chains: Mapping[str, Steps]) -> Trace:
        """Several writers' chains, by their names, in one trace."""
        if not chains:
            raise StepcotError("There is no reply to check.")
        traces = {name: self.audit(problem, steps) for name, steps in chains.items()}
        return side_by_side(traces) if len(traces) > 1 else next(iter(traces.values()))

    def rescored(self, problem: Problem, trace: Trace) -> Trace:
        """Another scorer's chains, with this one's scores. Its calibration no longer holds."""
        settings = {k: v for k, v in trace.settings.items() if k != "calibration"}
        settings |= {name: self.settings[name] for name in _KEPT}
        tree, facts = rescore(self.scorer, problem, tree_of(trace)), self.scorer.facts(problem)
        return replace(
            trace, settings=settings, _tree=tree, _note=self.scorer.note, facts=(*facts,)
        )

    def use_disk_cache(self) -> None:
        self.scorer.use_disk_cache()
        if self.policy:
            self.policy.use_disk_cache()

    @property
    def machine(self) -> tuple[str, str]:
        """The model's revision and its device, for a run's record."""
        return (self.policy.revision, self.policy.device) if self.policy else ("", "cpu")


def rescore(scorer: Scorer, problem: Problem, tree: Tree) -> Tree:
    """The same steps, each with a new score."""
    chains: dict[int | None, Steps] = {None: ()}
    for node in tree:
        chains[node.id] = (*chains[node.parent], node.step)
    scores = scorer.start(problem).score([chains[node.id] for node in tree])
    return Tree(tuple(replace(n, score=score) for n, score in zip(tree, scores, strict=True)))
