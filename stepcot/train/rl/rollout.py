"""What the policy wrote, and what it earned. Rewards need no more, so this imports no torch."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from stepcot.core.problem import Problem
from stepcot.core.steps import ANSWER, Steps

if TYPE_CHECKING:
    from stepcot.models.tuned.cache import TokenTree
    from stepcot.models.tuned.grammar import Action
    from stepcot.train.rl.sampler import Sampler

PROPOSE = "propose"
"""The role of a first attempt at a question. Agents go on to reply in other roles."""


@dataclass(eq=False)
class Rollout:
    """One reply. It has a list of actions, and a reward, for each step that it wrote."""

    problem: Problem
    role: str
    instruction: str = ""  # Follows the question in the prompt.
    steps: Steps = ()  # With any steps that it was given.
    actions: list[list[Action]] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    route: str = ""  # It is set for the policy, which does not choose it.
    dropped: bool = False  # Its group all agreed, so it trains the critic alone.
    right: bool | None = None  # For the curves, if the question has a true answer.
    tree: TokenTree = field(init=False, repr=False)  # Where its actions' slots are.

    @property
    def answer(self) -> str | None:
        return self.steps[-1].text if self.steps and self.steps[-1].kind == ANSWER else None

    @property
    def all_actions(self) -> list[Action]:
        return [action for step in self.actions for action in step]


def propose(
    sampler: Sampler, problems: Sequence[Problem], personas: Sequence[str] = ()
) -> list[Rollout]:
    """A chain for each problem under each persona, or else the sampler's number of plain ones."""
    personas = personas or [""] * sampler.chains
    rollouts = [
        Rollout(problem, PROPOSE, persona, route=route)
        for problem in problems
        for persona, route in zip(personas, itertools.cycle(sampler.routes))
    ]
    sampler.finish(rollouts)
    return rollouts


def by_problem(rollouts: Sequence[Rollout]) -> list[list[Rollout]]:
    problems = dict.fromkeys(rollout.problem for rollout in rollouts)
    return [[r for r in rollouts if r.problem is problem] for problem in problems]


def groups(rollouts: Sequence[Rollout]) -> list[list[Rollout]]:
    """Rollouts with one problem, one role and one route. Their returns can be compared."""
    found: dict[tuple[Problem, str, str], list[Rollout]] = {}
    for rollout in rollouts:
        found.setdefault((rollout.problem, rollout.role, rollout.route), []).append(rollout)
    return list(found.values())


def in_role(rollouts: Sequence[Rollout], role: str) -> list[Rollout]:
    return [rollout for rollout in rollouts if rollout.role == role]
