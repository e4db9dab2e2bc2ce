"""Accuracies and paired differences, with intervals."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from stepcot.runs import Row
from stepcot.settings import BASELINES

_RESAMPLES = 2000


def estimate(values: Sequence[float], images: Sequence[str], floor: int = 0) -> Row:
    """The mean of values from `floor` to 1, with a 95% bootstrap interval.

    Questions on one image are resampled together.
    """
    numbers = {image: number for number, image in enumerate(dict.fromkeys(images))}
    cluster = [numbers[image] for image in images]
    sums, counts = np.bincount(cluster, np.array(values, float)), np.bincount(cluster)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    low, high = np.quantile(
        [sums[draw].sum() / counts[draw].sum() for draw in draws], [0.025, 0.975]
    )
    if low == high:  # All images agree, so resampling shows no doubt: use the exact binomial bound.
        doubt = 1 - 0.025 ** (1 / len(sums))
        low, high = max(floor, low - doubt), min(1, high + doubt)
    return {"mean": round(fmean(values), 4), "low": round(low, 4), "high": round(high, 4)}


def resampled(
    measure: Callable[..., float | None], images: Sequence[str], *columns: ArrayLike
) -> Row:
    """Any measure of some columns, with a 95% interval from resampling their images."""
    arrays, keys = [np.asarray(column) for column in columns], np.asarray(images)
    groups = [np.flatnonzero(keys == image) for image in dict.fromkeys(images)]
    rng, found = np.random.default_rng(0), []
    for _ in range(_RESAMPLES // 4):
        rows = np.concatenate([groups[i] for i in rng.integers(len(groups), size=len(groups))])
        found.append(measure(*(array[rows] for array in arrays)))
    whole = measure(*arrays)
    if whole is None:
        return {}
    low, high = np.quantile([value for value in found if value is not None], [0.025, 0.975])
    if len(groups) == 1:  # One image says nothing of how images differ.
        low, high = 0.0, 1.0
    return {"mean": round(whole, 4), "low": round(low, 4), "high": round(high, 4)}


def summarise(rows: Sequence[Row], methods: Sequence[str]) -> Row:
    """The baseline is the better of `direct` and `free` on these rows."""
    graded = [row for row in rows if "right" in row]
    summary: Row = {"questions": len(rows), "graded": len(graded)}
    summary["costs"] = {
        part: {key: round(fmean(row["costs"][part][key] for row in rows), 3) for key in cost}
        for part, cost in rows[0]["costs"].items()
    }
    if not graded:
        return summary
    images = [row["image"] for row in graded]
    marks = {method: [row["right"][method] for row in graded] for method in methods}
    curve = {
        n: {rule: [row["curve"][n][rule] for row in graded] for rule in rules}
        for n, rules in graded[0].get("curve", {}).items()
    }
    if curve:
        marks["oracle"] = curve[max(curve, key=int)]["oracle"]
    baseline = max((m for m in BASELINES if m in marks), key=lambda m: sum(marks[m]), default=None)
    pairs = [(method, baseline) for method in marks if baseline and method not in BASELINES]
    pairs += [("greedy", "no-arithmetic"), ("default", "greedy"), ("default", "majority")]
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


def percent(found: Row, signed: bool = False) -> str:
    """An estimate as `41.0 (34.2 to 47.9)`."""
    mean, low, high = (f"{100 * found[key]:{'+' * signed}.1f}" for key in ("mean", "low", "high"))
    return f"{mean} ({low} to {high})"


def accuracy_table(summary: Row) -> list[list[str]]:
    """A header, and a row for each method."""
    baseline = summary["baseline"]
    table = [["method", "accuracy, % (95% interval)", f"against {baseline}" if baseline else ""]]
    for method, found in summary["accuracy"].items():
        gain = summary["differences"].get(f"{method} - {baseline}")
        table.append([method, percent(found), percent(gain, signed=True) if gain else ""])
    return table


def step_table(summary: Row) -> list[list[str]]:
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
