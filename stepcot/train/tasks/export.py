"""Tasks, written as an ordinary data set."""

import json
import os
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stepcot.core.files import replacing, write_text
from stepcot.facts.store import Specialists
from stepcot.train.tasks.catalogue import TWO_STEP
from stepcot.train.tasks.chains import Question
from stepcot.train.tasks.task import Task

_POOL = 60  # Questions, from which those of two steps are picked.
_BY_SIGHT = 0.25  # The share of training questions that get a second row, without tools.


def export(
    tasks: Iterable[Task],
    file: Path,
    questions: int,
    tools: Specialists | None = None,
    two_step: bool = False,
    seed: int = 0,
) -> int:
    """Write JSON Lines, with generated images in `images/` beside it. Return the number of rows."""
    rows: list[dict[str, Any]] = []
    for task in tasks:
        asked = task.questions(
            _POOL if two_step else questions, seed, tools if task.grounded else None
        )
        asked = [one for one in asked if one.type in TWO_STEP or not two_step][:questions]
        image = f"images/{task.id}.png"
        if task.file:
            image = Path(os.path.relpath(task.file, file.resolve().parent)).as_posix()
        elif asked:
            with replacing(file.parent / image) as partial:
                task.image.save(partial, "png")
        rows += _rows(task, image, asked)
    write_text(file, "".join(json.dumps(row) + "\n" for row in rows))
    return len(rows)


def _rows(task: Task, image: str, asked: list[Question]) -> Iterator[dict[str, Any]]:
    rng = random.Random(task.id)
    for number, one in enumerate(asked):
        # A slip teaches only where its loss is masked, which a file of steps cannot say.
        chains = {f"{task.id}-{number}": () if one.slips else one.chain}
        if one.by_sight and task.split == "train" and rng.random() < _BY_SIGHT:
            chains[f"{task.id}-{number}-sight"] = one.by_sight
        for name, chain in chains.items():
            row = {"id": name, "image": image, "question": one.text, "answer": one.answer}
            row["type"] = f"{task.family}: {one.type}"
            yield row | {"choices": list(one.choices), "steps": [step.line for step in chain]}
