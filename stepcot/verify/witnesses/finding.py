"""What every witness offers."""

from collections.abc import Callable, Iterable, Mapping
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
    found: str = ""
    """What the image or the calculator has in the claim's place, in words for a card."""
    support: float | None = None
    """The chance that the claim is true, going by what was `found` alone."""
    repair: str = ""
    """The step's text with what was found in the claim's place, if that leaves no choice."""
    founded: bool = False
    """Whether it is a calculation whose operands were all printed, asked or stated."""
    aside: bool = False
    """Whether it is about other rows or columns than the question is, or does another sum."""
    repeats: bool = False
    """Whether it only says again what earlier steps said."""
    remark: bool = False
    """Whether it reads as a plan or an aside, which claims nothing."""
    guess: float = 0.5
    """The chance that the step is true, whether or not anything settles it."""
    suspect: bool = False
    """Whether it differs from a fact that is not sure, or from all that is printed."""
    exact: bool = False
    """Whether it rests on the outlines of a drawing, which no head may overrule."""
    outlook: float = 0.5
    """The chance of a right answer from here."""

    @property
    def against(self) -> bool:
        return self.support is not None and self.support < 0.5


def weakest(findings: Iterable[Finding]) -> Finding | None:
    """The finding that speaks for a step, which is only as true as its weakest claim."""
    spoken = [finding for finding in findings if finding.support is not None]
    return min(spoken, key=lambda finding: finding.support or 0, default=None)


Check = Callable[[Steps], Finding]
"""A finding on the last step of a chain."""


class Witness(Protocol):
    def start(self, problem: Problem) -> Callable[[Steps], Finding | float | None]:
        """Look at the image once. A bare number is a verdict, and None abstains."""
