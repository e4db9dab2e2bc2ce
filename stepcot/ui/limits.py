"""What the app allows a visitor: on the operator's own machine, and in public."""

from dataclasses import dataclass

from stepcot.core.errors import StepcotError
from stepcot.core.images import MAX_BYTES, MAX_PIXELS, image_pixels
from stepcot.core.problem import MAX_QUESTION_CHARS, Problem, pose
from stepcot.core.steps import MAX_CHAIN_STEPS


@dataclass(frozen=True)
class Limits:
    chains: int = 32  # And rollouts from a step.
    file_bytes: int = MAX_BYTES
    pixels: int = MAX_PIXELS
    question_chars: int = MAX_QUESTION_CHARS
    steps: int = MAX_CHAIN_STEPS  # Of a chain that the model is asked to read.
    label_bytes: int = 50_000_000
    queue: int = 64  # Actions that may wait.
    idle_seconds: int = 4 * 3600  # Until a visitor's trace is forgotten.
    seconds: int | None = None  # For one action.

    def __str__(self) -> str:
        time = f", {self.seconds} s for an action" if self.seconds else ""
        return (
            f"Limits: {self.file_bytes // 10**6} MB and {self.pixels // 10**6} megapixels for an "
            f"image, {self.question_chars} characters for a question, {self.chains} chains{time}."
        )

    def problem(self, image: str | None, question: str) -> Problem:
        if image is None:
            raise StepcotError("There is no image: upload one, or pick an example.")
        self.check_question(question)
        if image_pixels(image) > self.pixels:
            raise StepcotError(
                f"The image is larger than the limit of {self.pixels // 10**6} megapixels."
            )
        return pose(image, question)

    def check_question(self, question: str) -> None:
        if isinstance(question, str) and len(question) > self.question_chars:
            raise StepcotError(
                f"The question is longer than the limit of {self.question_chars} characters."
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
    label_bytes=5_000_000,
    queue=16,
    idle_seconds=1800,
    seconds=60,
)
