"""What a PPO run shows of itself, and when it warns."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from stepcot.language.answers import answer_key
from stepcot.runs import Row
from stepcot.train.ppo.agents import Play

_WINDOW = 10  # Updates.
_CLIMB = 0.05
_FALL = 0.03
_RUNAWAY = 1.5


def describe(play: Play) -> dict[str, float]:
    """Means over the solutions, so that every source is measured on the same kind of turn."""
    solutions = [turn for turns in play.solutions for turn in turns]
    keys = [Counter(answer_key(turn.answer) for turn in turns) for turns in play.solutions]
    leaders = Counter(votes.most_common(1)[0][0] for votes in keys)
    actions = [action for turn in solutions for step in turn.actions for action in step]
    return {
        "entropy": -fmean([action.log_prob for action in actions] or [0.0]),
        "reward": fmean(sum(turn.rewards) for turn in solutions),
        "tokens": fmean(sum(map(len, turn.actions)) for turn in solutions),
        "steps": fmean(len(turn.steps) for turn in solutions),
        "same_answer": max(leaders.values()) / len(keys),
        "unanimous": fmean(len(votes) == 1 for votes in keys),
    }


def warnings(rows: Sequence[Row], start: float | None) -> list[str]:
    """Signs of reward hacking in the rows so far. `start` is the accuracy before training."""
    if len(rows) < 2 * _WINDOW:
        return []
    early, late = (
        {name: fmean(row[name] for row in window) for name in ("reward", "tokens")}
        for window in (rows[:_WINDOW], rows[-_WINDOW:])
    )
    found = []
    accuracies = [a for a in (start, *(row.get("accuracy") for row in rows)) if a is not None]
    if (
        late["reward"] > early["reward"] + _CLIMB
        and accuracies
        and accuracies[-1] < max(accuracies) - _FALL
    ):
        found.append(
            f"Reward has climbed from {early['reward']:.2f} to {late['reward']:.2f} while held-out "
            f"accuracy has fallen from {max(accuracies):.1%} to {accuracies[-1]:.1%}."
        )
    if late["tokens"] > _RUNAWAY * early["tokens"]:
        found.append(f"Turns have grown from {early['tokens']:.0f} to {late['tokens']:.0f} tokens.")
    return found
