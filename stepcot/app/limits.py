"""What the app allows a visitor: on the operator's own machine, and in public."""

from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.core.errors import StepcotError
from stepcot.core.images import MAX_BYTES, MAX_PIXELS
from stepcot.core.nodes import MAX_NODES
from stepcot.core.problem import MAX_QUESTION_CHARS
from stepcot.core.steps import MAX_CHAIN_STEPS
from stepcot.trace import Trace, tree_of

_DAY = 24 * 3600


@dataclass(frozen=True)
class Limits:
    chains: int = 32  # And rollouts from a step.
    file_bytes: int = MAX_BYTES
    pixels: int = MAX_PIXELS
    question_chars: int = MAX_QUESTION_CHARS
    steps: int = MAX_CHAIN_STEPS  # Of a chain that the model is asked to read.
    trace_steps: int = MAX_NODES  # Of all the chains of a trace that is opened.
    label_bytes: int = 50_000_000
    queue: int = 64  # Actions that may wait.
    seconds: int | None = None  # For one action.
    recent: int = 30  # Questions that a visitor can return to,
    recent_bytes: int = 100_000_000  # as far as they fit in this.
    kept_seconds: int = 30 * _DAY  # From a visitor's last visit.
    stored_bytes: int | None = None  # For all visitors together.
    addresses: bool = True  # Whether a visitor may name a server.
    folder: str = "app"  # In the cache. Each has its own, since it deletes by its own limits.

    def __str__(self) -> str:
        timed = f", {self.seconds} s for an action" if self.seconds else ""
        days = self.kept_seconds // _DAY
        return (
            f"Limits: {self.file_bytes // 10**6} MB and {self.pixels // 10**6} megapixels for an "
            f"image, {self.question_chars} characters for a question, {self.chains} chains{timed}. "
            f"Your work is kept on the server for {f'{days} days' if days > 1 else 'a day'} after "
            "your last visit."
        )

    def check_pixels(self, count: int) -> None:
        if count > self.pixels:
            raise StepcotError(
                f"The image is larger than the limit of {self.pixels // 10**6} megapixels."
            )

    def check_question(self, question: str, choices: Sequence[str] = ()) -> None:
        if len(question) + sum(map(len, choices)) > self.question_chars:
            what = "The question, with its choices," if choices else "The question"
            raise StepcotError(
                f"{what} is longer than the limit of {self.question_chars} characters."
            )

    def check_trace(self, trace: Trace) -> None:
        if sum(len(chain.nodes) for chain in tree_of(trace).chains()) > self.trace_steps:
            raise StepcotError(
                f"The trace's chains pass this app's limit of {self.trace_steps:,} steps."
            )

    def check_steps(self, count: int) -> None:
        if count > self.steps:
            raise StepcotError(f"The chain is longer than the limit of {self.steps} steps.")


PRIVATE = Limits()
PUBLIC = Limits(
    chains=16,
    file_bytes=10_000_000,
    pixels=25_000_000,
    question_chars=500,
    steps=16,
    trace_steps=2000,
    label_bytes=5_000_000,
    queue=16,
    seconds=60,
    recent=10,
    recent_bytes=15_000_000,
    kept_seconds=_DAY,
    stored_bytes=2_000_000_000,
    addresses=False,
    folder="app-public",
)
