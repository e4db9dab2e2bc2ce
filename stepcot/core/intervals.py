"""Estimates with 95% intervals."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_RESAMPLES = 2000
_Z = 1.96

Estimate = dict[str, Any]
"""A `mean`, and the `low` and `high` ends of its 95% interval."""


def estimate(values: Sequence[float], images: Sequence[str], floor: int = 0) -> Estimate:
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
    low, high = _with_doubt(low, high, len(sums), floor)
    return {"mean": round(fmean(values), 4), "low": low, "high": high}


def share(hits: Sequence[bool], images: Sequence[str]) -> Estimate:
    """An `estimate` with its `n`, which is all that it has if that is 0."""
    return {"n": len(hits)} | (estimate(hits, images) if hits else {})


def _with_doubt(low: float, high: float, images: int, floor: int) -> tuple[float, float]:
    """Where all images agree, resampling shows no doubt, and the exact binomial bound stands in."""
    doubt = 1 - 0.025 ** (1 / images) if low == high else 0
    return round(max(floor, low - doubt), 4), round(min(1, high + doubt), 4)


def resampled(
    measure: Callable[..., float | None], images: Sequence[str], *columns: ArrayLike
) -> Estimate:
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


def mean_over_sets(values: Sequence[float], sets: Sequence[int], images: Sequence[str]) -> Estimate:
    """The mean of the sets' mean gains, in which a small set counts as much as a large one."""

    def mean(found: np.ndarray, of: np.ndarray) -> float:
        return fmean(found[of == number].mean() for number in np.unique(of))

    whole = resampled(mean, images, values, sets)
    low, high = _with_doubt(whole["low"], whole["high"], len(set(images)), -1)
    return whole | {"low": low, "high": high}


def proportion(hits: int, count: int) -> Estimate:
    """A share of independent trials, with Wilson's interval."""
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * (hits * (count - hits) / count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    low, high = round(max(0.0, centre - reach), 4), round(min(1.0, centre + reach), 4)
    return {"mean": round(hits / count, 4), "low": low, "high": high}


def percent(found: Estimate, signed: bool = False) -> str:
    """An estimate as `41.0 (34.2 to 47.9)`."""
    sign = "+" if signed else ""
    mean, low, high = (f"{100 * found[key]:{sign}.1f}" for key in ("mean", "low", "high"))
    return f"{mean} ({low} to {high})"
