"""A step: one typed line, such as `Perception: Japan's bar is labelled 43.`"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.problem import well_formed

ANSWER = "answer"
KINDS = (
    "perception",
    "localization",
    "comparison",
    "counting",
    "verification",
    "calculation",
    "inference",
    ANSWER,
)
ROUTES = ("tools", "sight", "plain")
"""A chain calls tools, goes by the model's own sight, or is the untuned model's plain reply."""
USER = "user"  # The author of an edit.
MAX_STEP_CHARS = 1000
MAX_CHAIN_STEPS = 64
MAX_CHAIN_CHARS = 8000  # Of a chain that the policy must read whole, with room left to go on.

_LABEL = re.compile(
    rf"[*_]*(?:final )?({'|'.join(KINDS)}|localisation)[*_]* ?:[*_]* ?(.*)", re.IGNORECASE
)
_CUES = (
    (ANSWER, r"^((so|thus|therefore|hence),? )?the (final )?answer is\b|^(yes|no|[-$\d.,%]+)\.?$"),
    ("verification", r"\b(check|checking|verify|again|confirm|confirms|working back)\b"),
    ("counting", r"\bcount\(|^no value is\b"),
    ("comparison", r"^(max|min)\("),
    ("calculation", r"([\d)%] ?[-+−×x*/÷] ?[-$€£(]?\d.*|\d%?\) ?)=|\d (plus|minus|times|divided) "),
    ("comparison", r"^that is \w+ zero"),
    ("inference", r"^(so|therefore|thus|hence|from \d)\b"),
    ("comparison", r"\b(than|highest|lowest|largest|smallest|most|least|same as|equal to)\b"),
    ("counting", r"\b(count|there (is|are) \d+)\b"),
    (
        "localization",
        r"\b(left|right|top|bottom|above|below|behind|next to|stands for|belongs to)\b",
    ),
    ("localization", r"^the (first|last|middle) one\b"),
)


Region = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image's width and height."""


@dataclass(frozen=True)
class Call:
    """A step's use of a tool, and the parts of the image that the result rests on."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    result: str = ""  # What the tool gave. An edited step may say otherwise.
    boxes: tuple[Region, ...] = ()
    numbers: tuple[int, ...] = ()  # What the text calls each box, if it numbers them.
    score: float = 1.0  # How sure the tool was.


@dataclass(frozen=True)
class Step:
    kind: str
    text: str
    computed: tuple[tuple[int, int], ...] = ()
    """The spans of `text` that a tool wrote: that of `call`, or else the calculator."""
    probabilities: tuple[float, ...] = ()
    """The policy's probability for each token of `text` that was not forced on it."""
    call: Call | None = None
    conclusion: str | None = None
    """The answer of pasted reasoning that ends on this step, and has no answer step."""
    route: str = ""
    """One of `ROUTES`, from a policy that has several."""
    replaces: str = ""
    """What the policy wrote here, if a search repaired it from the evidence."""
    author: str = ""
    """The id of the adapter that wrote it; `USER` for an edit; empty for any other writer."""

    @property
    def answer(self) -> str | None:
        """What a chain that ends on this step answers."""
        return self.text if self.kind == ANSWER else self.conclusion

    @property
    def line(self) -> str:
        return f"{self.kind.capitalize()}: {self.text}"


Steps = tuple[Step, ...]
"""The steps from the start of a chain up to some point."""


def parse_step(line: str, kind: str | None = None) -> Step:
    """Read a step that a person typed. Without a label it is of `kind`, or of a guessed one."""
    if not isinstance(line, str):
        raise StepcotError(f"A step must be text, but got {type(line).__name__}.")
    if len(line) > MAX_STEP_CHARS:
        raise StepcotError(f"A step is longer than the limit of {MAX_STEP_CHARS} characters.")
    text = " ".join(well_formed(line).split())
    if labelled := _LABEL.fullmatch(text):
        kind, text = labelled[1].casefold().replace("localis", "localiz"), labelled[2]
    if not text:
        raise StepcotError("A step is empty.")
    return Step(kind if kind in KINDS else guess_kind(text), text)


def check_length(steps: Steps) -> None:
    if len(steps) > MAX_CHAIN_STEPS or sum(len(step.text) for step in steps) > MAX_CHAIN_CHARS:
        raise StepcotError(
            f"The chain is too long for the model to go on from: the limit is {MAX_CHAIN_STEPS} "
            f"steps and {MAX_CHAIN_CHARS} characters."
        )


def guess_kind(text: str) -> str:
    return next((name for name, cue in _CUES if re.search(cue, text, re.IGNORECASE)), "perception")
