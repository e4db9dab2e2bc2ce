"""The results of a notebook's runs, set beside the shipped ones."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from stepcot.core.agreement import calibration_error
from stepcot.core.errors import StepcotError
from stepcot.core.intervals import estimate, percent, resampled
from stepcot.core.settings import METHODS, one_of
from stepcot.evaluate.figures.architecture import architecture
from stepcot.evaluate.figures.catalogue import PLOTS, draw, shipped_similarity
from stepcot.evaluate.figures.records import read_record
from stepcot.evaluate.figures.shipped import ASSETS, SETS, shipped_records
from stepcot.evaluate.predictions import trace_of
from stepcot.notebook.display import picture, table
from stepcot.runs import PREDICTIONS, SUMMARY, Run
from stepcot.text.grading import is_right
from stepcot.trace import Trace, outcome_of
from stepcot.train import report as phases
from stepcot.view.plot import Panel, Plot, Series
from stepcot.view.static import render

_BINS = 5


def figure(name: str, *runs: str, shipped: bool = True) -> None:
    """One of the figures of `stepcot figures`, from these runs and the shipped ones."""
    one_of("figure", name, (*PLOTS, "architecture", "similarity"))
    if name not in PLOTS:
        picture(architecture() if name == "architecture" else render(shipped_similarity()))
        return
    own = [read_record(Path(folder), f"your {Path(folder).name}") for folder in runs]
    full = shipped_records(name) if shipped else []
    plot = draw(name, own + [replace(r, name=f"shipped {r.name}") if own else r for r in full])
    if not plot.panels:
        raise StepcotError(f"The figure {name} cannot be drawn from {', '.join(runs) or 'no run'}.")
    picture(render(plot))


def accuracy(runs: Mapping[str, str], shipped: str | None = None) -> None:
    """A column for each named evaluation, and one for the default model on a `shipped` set."""
    records = [read_record(Path(folder), name) for name, folder in runs.items()]
    if shipped:
        one_of("shipped set", shipped, SETS)
        records.append(read_record(ASSETS / "results" / shipped, f"shipped run on {shipped}"))
    for record in records:
        if "accuracy" not in record.summary:
            raise StepcotError(f"{record.name} is not a finished evaluation with true answers.")
    columns = [record.summary["accuracy"] for record in records]
    lines = [
        [method, *(percent(found[method]) if method in found else "" for found in columns)]
        for method in (*METHODS, "oracle")
        if any(method in found for found in columns[: len(runs)] or columns)
    ]
    header = ["method", *(f"{r.name} (n={r.summary['graded']})" for r in records)]
    table([header, *lines], "Accuracy, %, with 95% intervals over images.")


def report(run: str) -> None:
    """What `train all` found."""
    summary = Run(Path(run)).read(SUMMARY)
    table(phases.table(summary))
    print(*phases.remarks(summary), sep="\n")


def curves(x_label: str, **series: Sequence[float]) -> None:
    """Plot lists of numbers, such as the losses of your own training loop."""
    lines = [Series(name, range(1, len(y) + 1), y, "curve") for name, y in series.items()]
    picture(render(Plot("", "", [Panel("", x_label, "", lines)])))


def calibration(runs: Mapping[str, str]) -> None:
    """Each step's confidence in these evaluations, against how often its chain ended right."""
    series, lines = [], []
    for name, folder in runs.items():
        steps = sorted(
            (node.score.confidence, is_true(chain.answer), image)
            for image, trace, is_true in graded(folder)
            for chain in outcome_of(trace).voters
            for node in chain.nodes
        )
        if not steps:
            raise StepcotError(f"The run in {folder} has no chain that reached an answer.")
        places, found = [], []
        for _, group in itertools.groupby(steps, lambda s: min(int(s[0] * _BINS), _BINS - 1)):
            scores, marks, images = zip(*group, strict=True)
            places.append(100 * sum(scores) / len(scores))
            found.append(estimate(marks, images))
        series.append(Series.of(f"{name} (n={len(steps)} steps)", places, found))
        scores, marks, images = zip(*steps, strict=True)
        lines.append(
            [name, len(steps), percent(resampled(calibration_error, images, scores, marks))]
        )
    table([["scorer", "steps", "calibration error, points"], *lines])
    ideal = Series("calibrated", [0.0, 100.0], [0.0, 100.0], "curve")
    panel = Panel(
        "", "confidence, %", "chains that ended right, %", [*series, ideal], y_range=(-2, 102)
    )
    note = f"Steps are grouped into {_BINS} bins. Bands are 95% intervals over images."
    picture(render(Plot("Calibration of confidence", note, [panel])))


def graded(run: str) -> Iterator[tuple[str, Trace, Callable[[str | None], bool]]]:
    """Each question of an evaluation: its image's name, its trace, and a judge of answers."""
    evaluation = Run(Path(run))
    tolerance = evaluation.header["settings"].get("tolerance", 0)
    if not (
        rows := [row for row in evaluation.rows(PREDICTIONS) if {"truth", "trace"} <= set(row)]
    ):
        raise StepcotError(f"The run in {run} has no traces with true answers.")
    for row in rows:
        trace = trace_of(evaluation, row)
        rule = {"truths": row["truth"], "choices": trace.choices, "tolerance": tolerance}
        yield row["image"], trace, functools.partial(is_right, **rule)
