"""The verifier as a scorer for Inspect's evaluations."""

import asyncio
import functools
import threading
from collections.abc import Sequence
from typing import Any

from stepcot.assembly import verifying
from stepcot.core.errors import StepcotError
from stepcot.core.problem import pose
from stepcot.data.logs import chat_row
from stepcot.data.pictures import images_in
from stepcot.data.replies import read_reply
from stepcot.evaluate.causes import CAUSES, cause_of
from stepcot.text.grading import is_right
from stepcot.text.questions import choices_for
from stepcot.trace import chain_of, outcome_of
from stepcot.view.verdict import mistake

_LOCK = threading.Lock()
_auditor = functools.cache(lambda: verifying(None, None))


def inspect_scorer(tolerance: float = 0.0) -> Any:
    """A scorer for an Inspect task: whether the answer is `right`, and whether a step is `flagged`.

    A score's metadata has each step's verdict, the first wrong step and a wrong answer's cause.
    Numbers within the relative `tolerance` of the target are right.
    """
    try:
        from inspect_ai import scorer as scoring
    except ImportError as error:
        raise StepcotError('This needs Inspect: pip install "stepcot[inspect]".') from error

    @scoring.scorer({"*": [scoring.mean(), scoring.stderr()]}, name="stepcot")
    def build(tolerance: float) -> Any:
        async def score(state: Any, target: Any) -> Any:
            turns = [message.model_dump() for message in state.messages]
            given = turns, [choice.value for choice in state.choices], list(target), tolerance
            return scoring.Score(**await asyncio.to_thread(_score, *given))

        return score

    return build(tolerance)


def _score(
    turns: list[dict[str, Any]], choices: Sequence[str], truths: Sequence[str], tolerance: float
) -> dict[str, Any]:
    row = chat_row(turns)
    problem = pose([*images_in([row.get("image")])], row["question"], choices)
    if not (steps := read_reply(row["reasoning"])[0]):
        found: dict[str, Any] = {"steps": [], "first_wrong": None, "cause": CAUSES["no answer"]}
        return {"value": {"right": 0, "flagged": 0}, "metadata": found}
    with _LOCK:  # Inspect scores many samples at once, and the readers serve one at a time.
        trace = _auditor().audit(problem, steps)
    chain, options = chain_of(trace), choices_for(row["question"], choices)
    right, wrong = is_right(trace.answer, truths, options, tolerance), chain.first_wrong
    verdicts = [
        {"text": node.step.text, "verdict": node.verdict, "finding": node.score.finding}
        for node in chain.nodes
    ]
    cause = None if right else CAUSES[cause_of(chain, trace.answer, row["question"])]
    number = chain.nodes.index(wrong) + 1 if wrong else None
    return {
        "value": {"right": int(right), "flagged": int(wrong is not None)},
        "answer": trace.answer,
        "explanation": mistake(outcome_of(trace)),
        "metadata": {"steps": verdicts, "first_wrong": number, "cause": cause},
    }
