"""Accuracies and paired differences, with intervals."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from stepcot.core.intervals import estimate, percent
from stepcot.core.settings import BASELINES, RULES
from stepcot.runs import Json, Row
from stepcot.view.markup import Table

_BINS = 10

_MEASURES = {
    "contradicted_wrong": "contradicted steps that are wrong, %",
    "wrong_contradicted": "wrong steps that are contradicted, %",
    "supported_true": "supported steps that are true, %",
    "true_supported": "true steps that are supported, %",
    "auroc": "AUROC of the score",
    "right_flagged": "right answers that are flagged, %",
    "wrong_flagged": "wrong answers that are flagged, %",
    "majority": "plain vote, % right",
    "weighted": "vote weighted by chain score, % right",
    "gain": "weighted less plain, points",
    "oracle": "oracle: any model is right, %",
}


def summarise(rows: Sequence[Row], methods: Sequence[str]) -> Json:
    """The baseline is the best on these rows of `direct`, `free` and `native`, where run."""
    graded = [row for row in rows if "right" in row]
    summary: Json = {"questions": len(rows), "graded": len(graded)}
    summary["costs"] = {
        part: {key: round(fmean(row["costs"][part][key] for row in rows), 3) for key in cost}
        for part, cost in rows[0]["costs"].items()
        if all(part in row["costs"] for row in rows)
    }
    if scored := [row["chain_scores"] for row in rows if row.get("chain_scores")]:
        summary["chain_scores"] = {
            name: np.histogram([s for row in scored for s in row[name]], _BINS, (0, 1))[0].tolist()
            for name in ("all", "selected")
        }
    if not graded:
        return summary
    images = [row["image"] for row in graded]
    marks = {method: [row["right"][method] for row in graded] for method in methods}
    sampled = all("curve" in row for row in graded)
    curve = {
        n: {rule: [row["curve"][n][rule] for row in graded] for rule in rules}
        for n, rules in (graded[0]["curve"] if sampled else {}).items()
    }
    if curve:
        marks["oracle"] = curve[max(curve, key=int)]["oracle"]
    baseline = max((m for m in BASELINES if m in marks), key=lambda m: sum(marks[m]), default=None)
    pairs = [(method, baseline) for method in marks if baseline and method not in BASELINES]
    pairs += [("greedy", "no-arithmetic"), ("default", "greedy"), ("default", "majority")]
    pairs += [("default", "no-repair")]
    summary |= {"images": len(set(images)), "baseline": baseline}
    summary["accuracy"] = {method: estimate(found, images) for method, found in marks.items()}
    summary["differences"] = {
        f"{a} - {b}": estimate([x - y for x, y in zip(marks[a], marks[b], strict=True)], images, -1)
        for a, b in pairs
        if a in marks and b in marks
    }
    summary["curve"] = {
        n: {rule: estimate(found, images) for rule, found in rules.items()}
        for n, rules in curve.items()
    }
    types: dict[str, list[Row]] = {}
    for row in graded:
        types.setdefault(row["type"] or _answer_type(row["truth"][0]), []).append(row)
    summary["types"] = {
        name: {
            "n": len(group),
            "right": {m: sum(row["right"][m] for row in group) for m in methods},
        }
        for name, group in sorted(types.items())
    }
    return summary


def accuracy_table(summary: Json) -> Table:
    """A header, and a row for each method."""
    baseline = summary["baseline"]
    against = f"against {baseline}" if baseline else ""
    table = [["method", "accuracy, % (95% interval)", against, "seconds a question"]]
    for method, found in summary["accuracy"].items():
        gain = summary["differences"].get(f"{method} - {baseline}")
        gained = percent(gain, signed=True) if gain else ""
        table.append([method, percent(found), gained, _seconds(summary, method)])
    return table


def _seconds(summary: Json, method: str) -> str:
    """With the image's encoding. Empty for a method that is read off another's chains."""
    costs, voted = summary["costs"], {*RULES, "default"} & set(summary["accuracy"])
    part = "steps" if method in (voted or {"greedy"}) else method
    if part not in costs:
        return ""
    shared = costs["encoding"]["seconds"] if "encoding" in costs and method != "native" else 0
    return f"{costs[part]['seconds'] + shared:.2f}"


def measure_table(found: Json, counted: str) -> Table:
    """A row for each estimate that has an `n`. An AUROC is from 0 to 1, and a gain has a sign."""
    table = [["measure", counted, "value (95% interval)"]]
    for key, one in found.items():
        if "mean" not in one:
            value = "none"
        elif key == "auroc":
            value = "{mean:.3f} ({low:.3f} to {high:.3f})".format(**one)
        else:
            value = percent(one, signed=key == "gain")
        table.append([_MEASURES.get(key, key), str(one["n"]), value])
    return table


def step_table(summary: Json) -> Table:
    """A header, a row for all marked steps, and one for each type."""
    groups = {"all": summary} | summary["types"]
    return [["steps", "n", "wrong", "macro F1, % (95% interval)", "calling all right"]] + [
        [
            name,
            str(g["steps"]),
            str(g["wrong"]),
            percent(g["macro_f1"]),
            f"{100 * g['always_right']:.1f}",
        ]
        for name, g in groups.items()
    ]


def _answer_type(truth: str) -> str:
    if truth.casefold() in ("yes", "no"):
        return "yes or no"
    return "number" if truth.lstrip("$-")[:1].isdigit() else "text"
