"""What every witness offers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from stepcot.core.problem import Problem
from stepcot.core.steps import Region, Steps


@dataclass(frozen=True)
class Finding:
    """What a witness has to say about a step. An empty one abstains."""

    features: Mapping[str, float] = field(default_factory=dict)
    regions: tuple[Region, ...] = ()
    verdict: float | None = None
    """The chance that the step is true, from a witness whose features the PRM never learned."""


Check = Callable[[Steps], Finding]
"""A finding on the last step of a chain."""


class Witness(Protocol):
    def start(self, problem: Problem) -> Callable[[Steps], Finding | float | None]:
        """Look at the image once. A bare number is a verdict, and None abstains."""
