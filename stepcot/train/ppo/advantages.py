"""From the rewards of turns to an advantage for each of their actions."""

import itertools
from collections.abc import Sequence
from statistics import fmean

from stepcot.train.ppo.arena import Turn

_ALIKE = 0.05  # Returns that differ by no more than this tell the policy nothing.
_LEAST_SPREAD = 0.1


def token_rewards(turn: Turn) -> list[float]:
    """Each step's reward falls on its last action, or on the one before if all of it was forced."""
    rewards: list[float] = []
    waiting = 0.0
    for actions, reward in zip(turn.actions, turn.rewards, strict=True):
        rewards += [0.0] * len(actions)
        waiting += reward
        if rewards:
            rewards[-1], waiting = rewards[-1] + waiting, 0.0
    return rewards


def normalise(turns: Sequence[Turn], advantages: Sequence[Sequence[float]]) -> list[list[float]]:
    """Centred on the same step of the group's turns, and scaled over the whole update.

    A young critic knows neither how hard a question is nor how much reward is still to come at a
    step, and centring does both for it. A group whose turns all earned the same gets zeros.
    """
    steps = [_by_step(turn, own) for turn, own in zip(turns, advantages, strict=True)]
    centred = []
    for turn, own in zip(turns, steps, strict=True):
        group = [index for index, other in enumerate(turns) if other.group == turn.group]
        returns = [sum(turns[index].rewards) for index in group]
        if len(group) > 1 and max(returns) - min(returns) <= _ALIKE:
            centred.append([0.0 for step in own for _ in step])
            continue
        rivals = [steps[index] for index in group]
        means = [fmean(fmean(r[min(k, len(r) - 1)]) for r in rivals) for k in range(len(own))]
        pairs = zip(own, means, strict=True)
        centred.append([v - mean * (len(group) > 1) for step, mean in pairs for v in step])
    spread = fmean(value**2 for own in centred for value in own) ** 0.5
    return [[value / max(spread, _LEAST_SPREAD) for value in own] for own in centred]


def _by_step(turn: Turn, values: Sequence[float]) -> list[list[float]]:
    rest = iter(values)
    return [list(itertools.islice(rest, len(actions))) for actions in turn.actions if actions]
