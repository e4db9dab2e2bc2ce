"""What the built-in tools work from, and what any tool gives back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from PIL import Image

from stepcot.core.steps import Region
from stepcot.facts.fact import Fact
from stepcot.facts.store import Evidence
from stepcot.facts.things import Thing
from stepcot.text.words import in_digits, join

YesOrNo = Callable[[Image.Image, str], float | None]
"""The untuned model's chance of "yes" to a question about an image; None if it says neither."""

_LISTED = 12


@dataclass(frozen=True)
class State:
    """An image, and what the calls of a chain have established about it so far."""

    evidence: Evidence
    yes_or_no: YesOrNo
    brief: bool  # Whether a quotation is short and of text alone, as adapters were trained on.
    numbered: tuple[Thing, ...] = ()  # A thing's number is its place here, from 1.
    found: tuple[Thing, ...] | None = None  # What the last search gave.
    chosen: tuple[Thing, ...] | None = None  # What "them" and "ones" refer to.
    noun: str = ""
    count: int | None = None  # What "that" refers to.
    panels: tuple[Region, ...] | None = None  # What "there" refers to.
    cells: tuple[Fact, ...] | None = None  # The values that were last looked up or combined.

    def choosing(self, things: Sequence[Thing]) -> "State":
        return replace(self, chosen=tuple(things), count=len(things))

    def numbering(self, things: Sequence[Thing]) -> "State":
        return replace(self, numbered=tuple(dict.fromkeys([*self.numbered, *things])))

    def stating(self, count: int | None, numbers: Sequence[int] = ()) -> "State":
        """With a user's count. Things stay chosen only where `numbers` names just that many."""
        if count == len(numbers) and all(0 < n <= len(self.numbered) for n in numbers):
            return self.choosing([self.numbered[number - 1] for number in numbers])
        return replace(self, found=None, chosen=None, count=count)

    def names(self, things: Sequence[Thing]) -> str:
        """Their numbers, as a step lists them."""
        numbers = sorted(self.numbered.index(thing) + 1 for thing in things)
        if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
            return f"{numbers[0]} to {numbers[-1]}"
        more = [f"{len(numbers) - _LISTED} more"] if len(numbers) > _LISTED else []
        return join([*map(str, numbers[:_LISTED]), *more])


@dataclass(frozen=True)
class Result:
    text: str
    state: State
    things: Sequence[Thing] = ()
    boxes: Sequence[Region] = ()  # Of what has no number.
    score: float = 1.0  # How sure the tool is of the least sure part.


def listed(text: str) -> list[int]:
    """The whole numbers that a user wrote, with each range spelled out."""
    ranges = re.findall(r"(\d{1,4})(?: ?(?:to|through|[-–]) ?(\d{1,4}))?", in_digits(text))
    return [n for first, last in ranges for n in range(int(first), int(last or first) + 1)]


def stated_count(text: str) -> int | None:
    """The first number that a user wrote, or 0 for "none"."""
    return next(iter(listed(text)), 0 if re.match(r"(?i)none|nothing", text) else None)


def least_score(things: Sequence[Thing]) -> float:
    return min((thing.score for thing in things), default=1.0)
