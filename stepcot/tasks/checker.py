"""Judging a step against the facts of a generated image."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from stepcot.core.steps import ANSWER, Step
from stepcot.language import arithmetic
from stepcot.language.grading import is_right
from stepcot.tasks.claims import grids, numbers, scenes
from stepcot.tasks.facts import Facts, Scene
from stepcot.tasks.questions.voice import Question

Claims = Sequence[tuple[str, Callable[..., bool | None]]]
"""Patterns of sentences, each with a judge that takes the facts and the pattern's groups."""


def check_step(facts: Facts, question: Question, step: Step) -> bool | None:
    """Whether the step is true of the image, with its arithmetic right.

    None means that it makes no claim that the facts can settle. A calculation is judged by
    itself: a misread operand is the fault of the step that read it.
    """
    if step.kind == ANSWER:
        return is_right(step.text, [question.answer], question.choices)
    text = step.text.casefold().strip().removesuffix(".")
    text = re.sub(
        r"^(reading|looking|checking) again, |, not \S+$|^(that is \w+ zero, )?so,? ", "", text
    )
    claims = scenes.CLAIMS if isinstance(facts, Scene) else grids.CLAIMS
    verdicts = [arithmetic.check(step.text), _judge([*numbers.CLAIMS, *claims], facts, text)]
    return None if verdicts == [None, None] else False not in verdicts


def _judge(claims: Claims, facts: Any, text: str) -> bool | None:
    for pattern, judge in claims:
        if found := re.fullmatch(pattern, text):
            try:
                return judge(facts, *found.groups())
            except (ValueError, LookupError, ZeroDivisionError):
                return False  # It names a row, a column or a number that the image does not have.
    return None
