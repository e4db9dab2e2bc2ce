"""Grading a scorer on steps that are marked right or wrong."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.agreement import auroc, calibration_error, macro_f1
from stepcot.core.errors import StepcotError
from stepcot.core.intervals import resampled
from stepcot.data.rows import BadRow, DataRow, fingerprint
from stepcot.evaluate.report import write_step_report
from stepcot.pipeline import Pipeline
from stepcot.runs import METRICS, PREDICTIONS, SUMMARY, Row, Run
from stepcot.trace import tree_of

THRESHOLD = 0.5


def grade_steps(
    data: Path,
    run: Run,
    pipeline: Pipeline,
    items: Sequence[DataRow],
    rows: dict[str, Row],
    bad: list[BadRow],
    limit: int | None,
) -> Row:
    """Score the first `limit` usable items, going on from the finished `rows`.

    A step is called right if its correctness reaches `THRESHOLD`, or its reward where the scorer
    has no correctness. Neutral steps are read, and not graded.
    """
    waiting, goal = [item for item in items if item.id not in rows], limit or len(items)
    with tqdm(desc="Scoring", total=min(goal, len(items)), initial=len(rows), unit="chain") as bar:
        while batch := waiting[: max(0, min(team.size(), goal - len(rows)))]:
            del waiting[: len(batch)]
            for row in team.spread(lambda own: [_scored(pipeline, item) for item in own], batch):
                if isinstance(row, BadRow):
                    bad.append(row)
                    tqdm.write(str(row), sys.stderr)
                else:
                    rows[row["id"]] = row
                    run.append(PREDICTIONS, [row])
                    bar.update()
    if not rows:
        raise StepcotError(f"No row of {data} could be used.")
    ordered = [rows[item.id] for item in items if item.id in rows]
    types = sorted({row["type"] for row in ordered} - {""})
    summary = {"data": data.name, "chains": len(ordered), "threshold": THRESHOLD} | _measure(
        ordered
    )
    summary["types"] = {t: _measure([row for row in ordered if row["type"] == t]) for t in types}
    summary["skipped"] = [asdict(row) for row in sorted(bad, key=lambda row: row.row)]
    run.rewrite(METRICS, [{key: row[key] for key in ("id", "scores", "labels")} for row in ordered])
    run.write(SUMMARY, summary)
    write_step_report(run, summary)
    run.update(status="finished")
    return summary


def _scored(pipeline: Pipeline, item: DataRow) -> Row | BadRow:
    try:
        if not item.marks:
            raise StepcotError("Its steps have no labels, and those of other rows have.")
        tree = tree_of(pipeline.audit(item.problem(), item.steps))
    except StepcotError as error:
        return BadRow(item.row, str(error))
    scores = [round(n.score.dimensions.get("correctness", n.score.reward), 5) for n in tree]
    row = {"id": item.id, "image": item.image_key, "type": item.type}
    return row | {"digest": fingerprint([item]), "scores": scores, "labels": list(item.marks)}


def _measure(rows: Sequence[Row]) -> Row:
    marked = [
        (score, label, row["image"])
        for row in rows
        for score, label in zip(row["scores"], row["labels"], strict=True)
        if label is not None
    ]
    scores, labels, images = zip(*marked, strict=True)
    guesses = [score >= THRESHOLD for score in scores]
    return {
        "steps": len(labels),
        "wrong": labels.count(False),
        "macro_f1": resampled(macro_f1, images, guesses, labels),
        "always_right": round(macro_f1([True] * len(labels), labels), 4),
        "auroc": auroc(scores, labels),
        "calibration_error": round(calibration_error(scores, labels), 4),
    }
