"""What a PPO run shows of itself, and when it warns."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from stepcot.runs import Row
from stepcot.text.answers import answer_key
from stepcot.train.rl.rollout import PROPOSE, Rollout, by_problem, groups, in_role

_WINDOW = 10  # Updates.
_CLIMB = 0.05
_FALL = 0.03
_RUNAWAY = 1.5
_IDLE = 0.9  # The share of groups that are dropped.


def describe(rollouts: Sequence[Rollout]) -> dict[str, float]:
    """Means over the first attempts, so that every reward is measured on the same kind of chain."""
    chains = in_role(rollouts, PROPOSE)
    keys = [Counter(answer_key(chain.answer) for chain in own) for own in by_problem(chains)]
    leaders = Counter(votes.most_common(1)[0][0] for votes in keys)
    log_probs = [action.log_prob for chain in chains for action in chain.all_actions]
    marks = [chain.right for chain in chains if chain.right is not None]
    return ({"sampled_accuracy": fmean(marks)} if marks else {}) | {
        "entropy": -fmean(log_probs or [0.0]),
        "reward": fmean(sum(chain.rewards) for chain in chains),
        "tokens": len(log_probs) / len(chains),
        "steps": fmean(len(chain.steps) for chain in chains),
        "same_answer": max(leaders.values()) / len(keys),
        "unanimous": fmean(len(votes) == 1 for votes in keys),
        "dropped": fmean(group[0].dropped for group in groups(rollouts)),
    }


def warnings(rows: Sequence[Row], start: float | None) -> list[str]:
    """Signs of reward hacking, or of nothing to learn. `start` is the accuracy at first."""
    if len(rows) < 2 * _WINDOW:
        return []
    early, late = (
        {name: fmean(row[name] for row in window) for name in ("reward", "tokens")}
        for window in (rows[:_WINDOW], rows[-_WINDOW:])
    )
    found = []
    accuracies = [a for a in (start, *(row.get("accuracy") for row in rows)) if a is not None]
    fallen = accuracies and accuracies[-1] < max(accuracies) - _FALL
    if fallen and late["reward"] > early["reward"] + _CLIMB:
        found.append(
            f"Reward has climbed from {early['reward']:.2f} to {late['reward']:.2f} while held-out "
            f"accuracy has fallen from {max(accuracies):.1%} to {accuracies[-1]:.1%}."
        )
    if late["tokens"] > _RUNAWAY * early["tokens"]:
        found.append(
            f"Chains have grown from {early['tokens']:.0f} to {late['tokens']:.0f} tokens."
        )
    if (dropped := fmean(row.get("dropped", 0) for row in rows[-_WINDOW:])) > _IDLE:
        found.append(
            f"In {dropped:.0%} of the groups all chains agree, which teaches nothing. PPO needs "
            "questions that the policy gets right only some of the time."
        )
    return found
