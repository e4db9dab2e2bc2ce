"""Grading a scorer on steps that are marked right or wrong."""

from collections.abc import Collection, Sequence
from typing import Any

from stepcot.auditor import Auditor
from stepcot.core.agreement import auroc, calibration_error, macro_f1
from stepcot.core.intervals import Estimate, resampled, share
from stepcot.core.tree import Node
from stepcot.evaluate.loop import Done, Posed
from stepcot.runs import Json, Row
from stepcot.trace import note_of, tree_of

THRESHOLD = 0.5

_FACTUAL = ("value", "label", "trend", "magnitude")  # The errors that an image's facts can show.


def score_steps(auditor: Auditor, posed: Posed) -> Done:
    trace = auditor.audit(posed.problem, posed.item.steps, posed.picture)
    item, nodes = posed.item, tree_of(trace).nodes
    row: Row = {"scores": [round(node.score.correctness, 5) for node in nodes]}
    row |= {"labels": list(item.marks), "verdicts": list(map(_verdict, nodes))}
    if any(item.errors):
        row["errors"] = list(map(list, item.errors))
    return Done(row, note_of(trace))


def _verdict(node: Node) -> str:
    """A scorer that looks at no evidence judges every step, as in `Chain.first_wrong`."""
    if node.score.finding is not None:
        return node.verdict
    return "contradicted" if node.score.correctness < THRESHOLD else "supported"


def summarise_steps(rows: Sequence[Row]) -> Json:
    """A step is called right at a correctness of `THRESHOLD`. Neutral ones are not graded."""
    types = sorted({row["type"] for row in rows} - {""})
    scores, labels, images = zip(*_marked(rows, "scores"), strict=True)
    ranking = {"n": len(labels)} | resampled(auroc, images, scores, labels)
    summary = {"chains": len(rows), "threshold": THRESHOLD} | _measure(rows)
    summary |= {"measures": _verdicts(rows) | {"auroc": ranking}, "errors": _errors(rows)}
    return summary | {"types": {t: _measure([r for r in rows if r["type"] == t]) for t in types}}


def _marked(rows: Sequence[Row], *keys: str) -> list[tuple[Any, ...]]:
    """Those values of each marked step, its label and its image. Older rows lack some keys."""
    return [
        (*step, row["image"])
        for row in rows
        if all(key in row for key in keys)
        for step in zip(*(row[key] for key in keys), row["labels"], strict=True)
        if step[-1] is not None
    ]


def _verdicts(rows: Sequence[Row]) -> dict[str, Estimate]:
    """The precision and the recall of both verdicts."""
    steps = _marked(rows, "verdicts")
    found: dict[str, Estimate] = {}
    for verdict, name, truth in (("contradicted", "wrong", False), ("supported", "true", True)):
        given = [(label == truth, image) for said, label, image in steps if said == verdict]
        due = [(said == verdict, image) for said, label, image in steps if label == truth]
        found |= {f"{verdict}_{name}": _share(given), f"{name}_{verdict}": _share(due)}
    return found


def _errors(rows: Sequence[Row]) -> dict[str, Estimate]:
    """The share of wrong steps that are contradicted, by their kind of error."""
    steps = _marked(rows, "verdicts", "errors")
    wrong = [(said, set(own), image) for said, own, label, image in steps if not label]

    def caught(kinds: Collection[str]) -> Estimate:
        own = [(said, image) for said, has, image in wrong if not has.isdisjoint(kinds)]
        return _share([(said == "contradicted", image) for said, image in own])

    found = {kind: caught([kind]) for kind in sorted({k for _, has, _ in wrong for k in has})}
    if not found.keys().isdisjoint(_FACTUAL):
        found["value, label, trend or magnitude"] = caught(_FACTUAL)
    return found


def _share(steps: Sequence[tuple[bool, str]]) -> Estimate:
    return share([hit for hit, _ in steps], [image for _, image in steps])


def _measure(rows: Sequence[Row]) -> Json:
    scores, labels, images = zip(*_marked(rows, "scores"), strict=True)
    guesses = [score >= THRESHOLD for score in scores]
    return {
        "steps": len(labels),
        "wrong": labels.count(False),
        "macro_f1": resampled(macro_f1, images, guesses, labels),
        "always_right": round(macro_f1([True] * len(labels), labels), 4),
        "auroc": auroc(scores, labels),
        "calibration_error": round(calibration_error(scores, labels), 4),
    }
