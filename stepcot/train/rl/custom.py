"""A user's own reward function, called as TRL calls one, so that its faults get a clear error."""

import functools
import inspect
import math
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.train.rl.rewards import REWARDS, Reward
from stepcot.train.rl.rollout import Rollout

_COLUMNS = ("prompts", "completions", "images", "choices", "answers")


def find_reward(given: str | Callable) -> tuple[str, Reward]:
    """The reward that a recipe asks for, after the name that its run records."""
    if isinstance(given, str) and given in REWARDS:
        return given, REWARDS[given]
    function = _import(given) if isinstance(given, str) else given
    if inspect.isclass(function):
        raise StepcotError(f"The reward {function.__name__} is a class: give an instance of it.")
    named = function if hasattr(function, "__qualname__") else type(function)
    name = given if isinstance(given, str) else f"{named.__module__}:{named.__qualname__}"
    try:
        inspect.signature(function).bind(**dict.fromkeys(_COLUMNS))
    except (TypeError, ValueError) as error:
        raise StepcotError(
            f"The reward {name} must be a function that takes {', '.join(_COLUMNS)} by keyword, "
            f"such as reward(completions, **columns): {error}."
        ) from error
    title = str(getattr(function, "title", name))
    return name, Reward(title, functools.partial(_score, name, function), sees_answers=True)


def _import(name: str) -> Any:
    if ":" not in name:
        raise StepcotError(
            f"There is no reward {name!r}: choose from {', '.join(REWARDS)}, or give your own as "
            "module:name."
        )
    if os.getcwd() not in sys.path:  # As it is for `python -m`, but not for an installed command.
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise StepcotError(f"The reward {name} cannot be imported: {error}.") from error


def _score(
    name: str, function: Callable, rollouts: Sequence[Rollout], answers: Sequence[str], _: object
) -> None:
    problem, count = rollouts[0].problem, len(rollouts)
    found = function(
        prompts=[problem.question] * count,
        completions=["\n".join(step.line for step in rollout.steps) for rollout in rollouts],
        images=[problem.image] * count,
        choices=[problem.choices] * count,
        answers=[tuple(answers)] * count,
    )
    try:
        for rollout, reward in zip(rollouts, found, strict=True):
            rollout.rewards = _for_each_step(reward, len(rollout.steps))
    except (TypeError, ValueError) as error:
        raise StepcotError(
            f"The reward {name} must give each completion a finite number, or a list with one for "
            "each of its steps."
        ) from error


def _for_each_step(reward: Any, steps: int) -> list[float]:
    """A lone number falls on the last step. So does a tensor or an array without dimensions."""
    listed = isinstance(reward, Iterable) and getattr(reward, "ndim", 1) > 0
    rewards = list(reward) if listed else [0.0] * (steps - 1) + [reward]
    if len(rewards) != steps or not all(map(math.isfinite, rewards)):
        raise ValueError(reward)
    return [float(one) for one in rewards]
