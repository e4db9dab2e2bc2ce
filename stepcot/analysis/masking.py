"""Did this step use the image? Read a chain again with part of the image hidden."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from PIL import Image

from stepcot.analysis.measurement import Measurement
from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.protocols import Policy, Scorer, score_every_step
from stepcot.core.tree import Chain

MAX_REGIONS = 500

_GREY = (128, 128, 128)
_MEASURES = ("likelihood", "reward", "confidence")

Regions = Sequence[float] | Sequence[Sequence[float]] | None
"""One box or several. None is the whole image."""


def hide(image: Image.Image, regions: Regions) -> Image.Image:
    masked = image.copy()
    for left, top, right, bottom in _boxes(regions):
        corner = math.floor(left * image.width), math.floor(top * image.height)
        masked.paste(
            _GREY, (*corner, math.ceil(right * image.width), math.ceil(bottom * image.height))
        )
    return masked


def masking(
    policy: Policy, scorer: Scorer, problem: Problem, masked: Image.Image, chain: Chain
) -> Iterator[Measurement]:
    """Progress, and then the result."""
    yield Measurement([], "Reading the chain with the whole image…")
    whole = _read(policy, scorer, problem, chain)
    yield Measurement([], "Reading the chain with the masked image…")
    hidden = _read(policy, scorer, replace(problem, image=masked, unmasked=problem.image), chain)
    rows: list[dict[str, Any]] = [
        {"id": node.id, "text": node.step.text} | before | {f"masked_{k}": after[k] for k in after}
        for node, before, after in zip(chain.nodes, whole, hidden, strict=True)
    ]
    table = [
        [f"{number}. {row['text']}", *(_change(row[m], row[f"masked_{m}"]) for m in _MEASURES)]
        for number, row in enumerate(rows, 1)
    ]
    fell = [str(n) for n, r in enumerate(rows, 1) if r["masked_likelihood"] < r["likelihood"] / 2]
    plural = "s" if len(fell) > 1 else ""
    summary = (
        f"The likelihood of step{plural} {', '.join(fell)} fell by more than half, "
        "so the model relied on what is hidden."
        if fell
        else "No step's likelihood fell by half: the model says as much without what is hidden."
    )
    summary += " Each step is read after the steps before it, which may give it away."
    yield Measurement(rows, summary, [["step", *_MEASURES], *table], None, Picture(masked))


def _read(policy: Policy, scorer: Scorer, problem: Problem, chain: Chain) -> list[dict[str, float]]:
    """A step's likelihood is the policy's probability of all of its text."""
    steps = policy.read(policy.start(problem), chain.steps)
    scores = score_every_step(scorer, problem, steps)
    return [
        dict(zip(_MEASURES, (math.prod(step.probabilities), s.reward, s.confidence), strict=True))
        for step, s in zip(steps, scores, strict=True)
    ]


def _change(before: float, after: float) -> str:
    return " → ".join(f"{v:.2f}" if v >= 0.01 else f"{v:.1g}" for v in (before, after))


def _boxes(regions: Any) -> list[list[float]]:
    if regions is None:
        return [[0, 0, 1, 1]]
    try:
        given = [regions] if isinstance(regions[0], Real) else regions
        boxes = [[float(edge) for edge in box] for box in given]
        if len(boxes) <= MAX_REGIONS and all(
            0 <= left < right <= 1 and 0 <= top < bottom <= 1 for left, top, right, bottom in boxes
        ):
            return boxes
    except (TypeError, ValueError, LookupError, OverflowError):
        pass
    raise StepcotError(
        f"Give 1 to {MAX_REGIONS} regions, each as left, top, right and bottom from 0 to 1, and "
        "with some area."
    )
