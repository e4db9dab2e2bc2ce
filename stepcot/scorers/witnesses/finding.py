"""What every witness offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from stepcot.core.problem import Problem
from stepcot.core.steps import Path
from stepcot.core.tree import Region


@dataclass(frozen=True)
class Finding:
    """What a witness has to say about a step. An empty one abstains."""

    features: Mapping[str, float] = field(default_factory=dict)
    regions: tuple[Region, ...] = ()


Testimony = Callable[[Path], Finding]
"""A finding on the last step of a path."""


class Witness(Protocol):
    def start(self, problem: Problem) -> Testimony:
        """Look at the image once."""


def region(box: tuple[float, ...], size: tuple[int, int]) -> Region:
    """A box in pixels, as shares of the image's sides."""
    left, top, right, bottom = (
        round(min(max(edge / side, 0.0), 1.0), 4) for edge, side in zip(box, size * 2, strict=True)
    )
    return left, top, right, bottom
