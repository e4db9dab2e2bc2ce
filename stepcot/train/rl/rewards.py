"""Where rewards come from: how each samples its rollouts, and how it scores them."""

from __future__ import annotations

import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stepcot.core.problem import Problem
from stepcot.core.protocols import Scorer
from stepcot.text.answers import answer_key
from stepcot.text.grading import is_right
from stepcot.train.rl import agents
from stepcot.train.rl.rollout import Rollout, in_role, propose

if TYPE_CHECKING:
    from stepcot.train.rl.sampler import Sampler

PROCESS = 0.5  # The most that the process term can take from a chain.


@dataclass(frozen=True)
class Reward:
    """One entry in `REWARDS` gives it to the trainer and to the command line."""

    title: str
    score: Callable[[Sequence[Rollout], Sequence[str], Scorer | None], None]
    """Sets the rewards of one problem's rollouts, given its true answers and the PRM."""
    sample: Callable[[Sampler, Sequence[Problem]], list[Rollout]] = propose
    questions: int = 4  # For each image, unless the recipe says. Agents write more on each.
    sees_answers: bool = False  # Only a reward that says so is handed the true answers.
    scorer: str | None = None  # The one that it needs, where "auto" is the recipe's.
    needs_dissent: bool = False  # Chains with one answer differ by little more than its noise.


def outcome(rollouts: Sequence[Rollout], answers: Sequence[str], _: object) -> None:
    """1 for the true answer."""
    for rollout in rollouts:
        rollout.rewards[-1] += is_right(rollout.answer, answers, rollout.problem.choices)


def prm_sum(rollouts: Sequence[Rollout], _: object, scorer: Scorer | None) -> None:
    """The PRM's reward at each step, and nothing else. A longer chain earns more."""
    assert scorer is not None
    chains = [r.steps[: depth + 1] for r in rollouts for depth in range(len(r.steps))]
    scores = iter(scorer.start(rollouts[0].problem).score(chains))
    for rollout in rollouts:
        rollout.rewards = [next(scores).reward for _ in rollout.steps]


def prm(rollouts: Sequence[Rollout], answers: Sequence[str], scorer: Scorer | None) -> None:
    """The true outcome, and at each step the fall in the product of the PRM's rewards so far."""
    prm_sum(rollouts, answers, scorer)
    for rollout in rollouts:
        rollout.rewards = process_term(rollout.rewards)
    outcome(rollouts, answers, scorer)


def verified(rollouts: Sequence[Rollout], _: object, scorer: Scorer | None) -> None:
    """The answer's share of a vote in which only accepted chains count, each by its chance.

    A chain's own score would not do. An unchecked answer scores above a contradicted one, so the
    policy would learn to claim nothing that can be checked.
    """
    from stepcot.train.soundness import is_sound, is_verified  # It imports torch.

    assert scorer is not None
    problem = rollouts[0].problem
    scoring, weights = scorer.start(problem), defaultdict[str | None, float](float)
    for rollout in rollouts:
        if is_sound(steps := rollout.steps, problem.question, bool(problem.choices)):
            scores = scoring.score([steps[: depth + 1] for depth in range(len(steps))])
            key = answer_key(rollout.answer, problem.choices)
            weights[key] += scores[-1].reward * is_verified(scores)
    for rollout in rollouts:
        rollout.rewards[-1] = weights[answer_key(rollout.answer, problem.choices)] / len(rollouts)


def process_term(rewards: Sequence[float]) -> list[float]:
    """Never positive, and at least `-PROCESS` in all, so one more step can only cost."""
    products = itertools.accumulate(rewards, operator.mul, initial=1.0)
    return [PROCESS * (after - before) for before, after in itertools.pairwise(products)]


def majority(rollouts: Sequence[Rollout], *_: object) -> None:
    """1 for the commonest answer of the last round. Answers that tie for the lead share it."""
    choices, voters = rollouts[0].problem.choices, in_role(rollouts, rollouts[-1].role)
    votes = Counter(answer_key(voter.answer, choices) for voter in voters)
    del votes[None]
    leaders = [key for key, count in votes.items() if count == max(votes.values())]
    for rollout in rollouts:
        if answer_key(rollout.answer, choices) in leaders:
            rollout.rewards[-1] = 1 / len(leaders)


REWARDS = {
    "prm": Reward(
        "the true answer and the PRM", prm, sees_answers=True, scorer="auto", needs_dissent=True
    ),
    "outcome": Reward("the true answer", outcome, sees_answers=True),
    "verifier": Reward("the verifier alone", verified, scorer="verifier"),
    "prm-sum": Reward("the PRM alone", prm_sum, scorer="auto"),
    "self-vote": Reward("the majority of its own chains", majority),
    "multi-vote": Reward("the majority after a debate", majority, agents.debate, questions=1),
    "peer-review": Reward("its peers' rankings", agents.score_review, agents.review, questions=1),
}
