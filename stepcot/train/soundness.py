"""Whether a chain got to its answer by its steps, as far as its text or a verifier can show."""

from collections.abc import Sequence

from stepcot.core.steps import Steps
from stepcot.core.tree import Score
from stepcot.text import arithmetic
from stepcot.text.words import squeeze, values
from stepcot.tools.toolbox import failed

# Counts, and the factors between units, which need no source.
_CONSTANTS = {*range(13), 24, 60, 90, 100, 180, 360, 1000}


def is_sound(steps: Steps, question: str, has_choices: bool) -> bool:
    """No step repeats or fails, each sum holds and has its operands, and the answer was stated."""
    *body, answer = steps
    if not body or len({step.text for step in body}) < len(body) or any(map(failed, body)):
        return False
    stated: set[float] = set()
    for step in body:
        if step.kind == "calculation":
            operands = _numbers(step.text.rpartition("=")[0].rpartition(":")[2])
            unknown = operands - stated - _numbers(question) - _CONSTANTS
            if unknown or arithmetic.check(step.text) is False:
                return False
        stated |= _numbers(step.text)
    if can_be_guessed(answer.text, has_choices):
        return True
    said = squeeze(" ".join(step.text for step in body))
    numbers = _numbers(answer.text)
    return numbers <= stated if numbers else squeeze(answer.text) in said


def is_verified(scores: Sequence[Score]) -> bool:
    """The image's evidence bore on a step and went against none, and the answer is likely right."""
    checked = [score for score in scores if score.finding]
    seen = any(score.witness != "arithmetic" for score in checked)
    return seen and all(score.correctness >= 0.5 for score in (*checked, scores[-1]))


def can_be_guessed(answer: str, has_choices: bool) -> bool:
    return has_choices or squeeze(answer) in ("yes", "no")


def _numbers(text: str) -> set[float]:
    return set(map(abs, values(text)))
