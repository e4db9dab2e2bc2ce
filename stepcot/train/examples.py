"""Generated images with their gold chains, as step tuning and replay take them."""

from collections.abc import Sequence

from PIL import Image

from stepcot.facts.store import Specialists
from stepcot.tools.toolbox import failed
from stepcot.train.routes import by_sight
from stepcot.train.tasks.catalogue import make_task
from stepcot.train.tasks.chains import Question

Example = tuple[Image.Image, Sequence[Question]]


def generated(split: str, index: int, count: int, seed: str, tools: bool) -> Example:
    """Its chains call no tools. For an adapter that has `tools`, they teach the sight route."""
    task = make_task(split, index)
    asked = task.questions(count, seed)
    return task.image, [*map(by_sight, asked)] if tools else asked


def grounded(index: int, count: int, specialists: Specialists) -> Example:
    """Its chains reach the truth by tools. If none does, a generated example takes its place."""
    task = make_task("train", index, grounded=True)
    solved = task.questions(task.most, tools=specialists)
    good = [s for s in solved if s.chain[-1].text == s.truth and not any(map(failed, s.chain))]
    return (task.image, good[:count]) if good else generated("train", index, count, "", True)
