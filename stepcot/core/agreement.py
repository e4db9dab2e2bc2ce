"""Measures of how well scores agree with labels."""

import numpy as np
from numpy.typing import ArrayLike

_BINS = 10


def auroc(scores: ArrayLike, labels: ArrayLike) -> float | None:
    """The chance that a true case scores above a false one, with a tie as half."""
    values, true = np.asarray(scores, float), np.asarray(labels, bool)
    if true.all() or not true.any():
        return None
    false = np.sort(values[~true])
    below = sum(np.searchsorted(false, values[true], side).sum() for side in ("left", "right"))
    return float(below / (2 * true.sum() * len(false)))


def calibration_error(scores: ArrayLike, labels: ArrayLike) -> float:
    """The mean gap between score and label within ten equal bins, each weighted by its size."""
    values, truth = np.asarray(scores, float), np.asarray(labels, float)
    bins = np.minimum((values * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, values - truth)).sum() / len(values))


def correlation(scores: ArrayLike, labels: ArrayLike) -> float | None:
    """Pearson's r, or None where either side does not vary."""
    values, truth = np.asarray(scores, float), np.asarray(labels, float)
    if len(values) < 2 or not values.std() or not truth.std():
        return None
    return float(np.corrcoef(values, truth)[0, 1])


def macro_f1(guesses: ArrayLike, labels: ArrayLike) -> float:
    """The mean of the F1 of right steps and that of wrong ones, over the classes that occur."""
    said, true = np.asarray(guesses, bool), np.asarray(labels, bool)
    sides = [(said == side, true == side) for side in (True, False)]
    return float(
        np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in sides if (a | b).any()])
    )
