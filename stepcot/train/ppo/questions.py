"""The questions of each PPO update, and the held-out ones."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.core.problem import Problem
from stepcot.data.rows import DataRow, by_image
from stepcot.tasks.catalogue import make_task

_HELD_OUT = 0.15  # Of a user's images.
_HELD_OUT_QUESTIONS = 4  # For each generated image.


@dataclass(frozen=True)
class Case:
    problem: Problem
    answers: tuple[str, ...]


class Questions:
    def __init__(self, images: int, items: Sequence[DataRow], held_out: int, seed: int) -> None:
        """Generated `images` and those of `items`. Up to `held_out` of each are held out."""
        groups = by_image(items)
        own = random.Random(seed).sample(groups, len(groups))
        graded = [rows for rows in own if any(item.answers for item in rows)]
        self._held = graded[: min(held_out, round(_HELD_OUT * len(own)))]
        self._pool: list[int | list[DataRow]] = [
            *range(images),
            *(g for g in own if g not in self._held),
        ]
        self._tuning, self._seed = held_out if images else 0, seed

    def for_image(self, number: int, questions: int) -> list[Case]:
        """Every image is used once before any is used again, and then with other questions."""
        lap, place = divmod(number, len(self._pool))
        rng = random.Random(f"{self._seed}/{lap}")
        source = rng.sample(self._pool, len(self._pool))[place]
        if isinstance(source, int):
            return _generated("train", source, questions, f"ppo/{self._seed}/{lap}")
        return _own(rng.sample(source, min(questions, len(source))))

    def held_out(self) -> list[list[Case]]:
        """By image."""
        generated = [_generated("tune", i, _HELD_OUT_QUESTIONS, "ppo") for i in range(self._tuning)]
        return generated + [_own([item for item in rows if item.answers]) for rows in self._held]


def _generated(split: str, index: int, count: int, seed: str) -> list[Case]:
    task = make_task(split, index)
    asked = [one for one in task.questions(count + 1, seed) if one.type != "open"][:count]
    return [Case(Problem(task.image, one.text, one.choices), (one.answer,)) for one in asked]


def _own(items: Sequence[DataRow]) -> list[Case]:
    image = items[0].problem().image
    return [Case(Problem(image, item.question, item.choices), item.answers) for item in items]
