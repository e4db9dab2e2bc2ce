"""The shipped skills: generated questions, asked before and after training on other data."""

import gc
import itertools
import math
import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, pstdev

from stepcot.assembly import assemble
from stepcot.core import team
from stepcot.core.files import write_bytes
from stepcot.core.intervals import estimate, percent
from stepcot.data.rows import DataRow, read_rows
from stepcot.pipeline import Pipeline
from stepcot.runs import Row, Run
from stepcot.train.checks import accuracy, check
from stepcot.train.inputs import step_adapter
from stepcot.train.tasks.catalogue import make_task
from stepcot.train.tasks.export import export
from stepcot.verify.prm.weights import load_prm

ALLOWED = 0.02  # The accuracy that a phase may cost, beyond noise.
CHAINS = 3  # Two with tools and one by sight, so that both routes and the scorer have a say.
REJECTED = "rejected"

_REPORT = "skills.json"
_EACH = 4  # Questions for an image.
_FIRST = 10_000  # A PRM is trained on the first images of the same split.


def skill_rows(run: Run, pipeline: Pipeline, count: int) -> list[DataRow]:
    """They are kept in the run. Half are of the kinds that tools solve, if the policy has any."""
    file, toolbox = run.folder / "skills" / "items.jsonl", pipeline.policy.toolbox

    def write() -> None:
        if file.exists():
            return
        images = math.ceil(count / _EACH)
        solved = images // 2 if toolbox.chosen else 0
        plain = (make_task("tune", _FIRST + index) for index in range(images - solved))
        grounded = (make_task("tune", 2 * _FIRST + index, True) for index in range(solved))
        export(itertools.chain(plain, grounded), file, _EACH, toolbox.specialists)

    pipeline.use_disk_cache()
    team.lead(write)
    return read_rows(file)[0][:count]


def measure(run: Run, pipeline: Pipeline, count: int, title: str) -> list[Row]:
    return check(pipeline, skill_rows(run, pipeline, count), CHAINS, title)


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


def guard(
    run: Run, model: str, adapter: str, scorer: str, part: str, device: str | None, count: int
) -> Row | None:
    """Compare the `part` that one phase made, "adapter" or "scorer", with the one it began from.

    If the new weights lost the skills they move to `REJECTED`, and the old ones take their place.
    """
    before = {"adapter": adapter, "scorer": scorer}
    if not count or before[part] == "none":
        return None
    if part == "adapter":
        made, start = run.adapter, step_adapter(adapter, model, "--skills").folder
    else:
        made, start = run.prm, load_prm(scorer, model).adapter.folder
    rejected = run.folder / REJECTED
    if rejected.exists() and _same_files(made, start):  # A resume had nothing left to do.
        return run.read(_REPORT)

    def marks(own: dict[str, str], when: str) -> list[Row]:
        gc.collect()  # The model that was used last.
        pipeline = assemble(model, own["adapter"], own["scorer"], None, None, device, None, True)
        return measure(run, pipeline, count, f"Checking the skills {when}")

    found = compare(marks(before, "before"), marks(before | {part: str(made)}, "after"))
    run.write(_REPORT, found)

    def reject() -> None:
        shutil.copytree(made, rejected, dirs_exist_ok=True)
        for file in _weights(made):
            write_bytes(file, (start / file.name).read_bytes())

    if found["lost"]:
        team.lead(reject)
    return found


def _same_files(made: Path, start: Path) -> bool:
    return all(file.read_bytes() == (start / file.name).read_bytes() for file in _weights(made))


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*"))
