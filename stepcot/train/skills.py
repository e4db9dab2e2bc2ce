"""The shipped skills: generated questions, asked before and after training on other data."""

import itertools
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, pstdev

from stepcot.core import team
from stepcot.core.intervals import estimate, percent
from stepcot.data.rows import DataRow, read_rows
from stepcot.pipeline import Pipeline
from stepcot.runs import Row, Run
from stepcot.train.checks import accuracy, check
from stepcot.train.tasks.catalogue import make_task
from stepcot.train.tasks.export import export

ALLOWED = 0.02  # The accuracy that a phase may cost, beyond noise.
CHAINS = 3  # Two with tools and one by sight, so that both routes and the scorer have a say.

_EACH = 4  # Questions for an image.
_FIRST = 10_000  # A PRM is trained on the first images of the same split.


def skill_rows(run: Run, pipeline: Pipeline, count: int) -> list[DataRow]:
    """They are kept in the run. Half are of the kinds that tools solve, if the policy has any."""
    file, toolbox = run.folder / "skills" / "items.jsonl", pipeline.policy.toolbox

    def write() -> None:
        images = math.ceil(count / _EACH)
        solved = images // 2 if toolbox.chosen else 0
        plain = (make_task("tune", _FIRST + index) for index in range(images - solved))
        grounded = (make_task("tune", 2 * _FIRST + index, True) for index in range(solved))
        export(itertools.chain(plain, grounded), file, _EACH, toolbox.specialists)

    pipeline.use_disk_cache()
    team.lead(lambda: file.exists() or write())
    return read_rows(file)[0][:count]


def measure(run: Run, pipeline: Pipeline, count: int, title: str) -> list[Row]:
    return check(pipeline, skill_rows(run, pipeline, count), CHAINS, title) if count else []


def compare(before: Sequence[Row], after: Sequence[Row]) -> Row:
    """The skills are `lost` if they fell by more than `ALLOWED` and one standard error."""
    gains = [new["right"] - old["right"] for old, new in zip(before, after, strict=True)]
    noise = pstdev(gains) / math.sqrt(len(gains))
    found = {"n": len(gains), "before": accuracy(before), "after": accuracy(after)}
    found["gain"] = estimate(gains, [mark["image"] for mark in after], floor=-1)
    return found | {"lost": fmean(gains) < -ALLOWED - noise}


def describe(found: Row) -> str:
    before, after = (f"{100 * found[when]['mean']:.1f}%" for when in ("before", "after"))
    return (
        f"On {found['n']} questions of the shipped skills, accuracy went from {before} to {after}: "
        f"{percent(found['gain'], signed=True)} points."
    )


def guard(run: Run, made: Path, start: Path, load: Callable[[Path], Pipeline], count: int) -> Row:
    """Compare the weights that one phase `made` with those that it began from.

    If they lost the skills they move to the run's `rejected`, and the start takes their place.
    """
    rejected = run.folder / "rejected"
    if rejected.exists() and _same_files(made, start):  # A resume had nothing left to do.
        return run.read("skills.json")
    before, after = (
        measure(run, load(folder), count, f"Checking the skills {when}")
        for folder, when in ((start, "before"), (made, "after"))
    )
    run.write("skills.json", found := compare(before, after))
    if found["lost"]:
        team.lead(lambda: shutil.copytree(made, rejected, dirs_exist_ok=True))
        team.lead(lambda: [shutil.copyfile(start / f.name, f) for f in made.iterdir()])
    return found


def _same_files(made: Path, start: Path) -> bool:
    return all(file.read_bytes() == (start / file.name).read_bytes() for file in made.iterdir())
