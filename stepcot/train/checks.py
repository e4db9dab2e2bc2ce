"""Answering held-out rows as `stepcot ask` would, and timing it."""

import functools
import time
from collections.abc import Sequence
from statistics import fmean

from stepcot.core.intervals import estimate
from stepcot.core.protocols import score_every_step
from stepcot.core.settings import WITNESSES, Sampling
from stepcot.data.rows import DataRow
from stepcot.pipeline import Pipeline
from stepcot.runs import Row
from stepcot.search.select import tally
from stepcot.search.strategies import grow
from stepcot.text.grading import is_right
from stepcot.train.loop import in_batches
from stepcot.train.soundness import is_verified
from stepcot.verify.verifier import Verifier

_AT_ONCE = 8  # Questions.


def check(pipeline: Pipeline, rows: Sequence[DataRow], chains: int, title: str) -> list[Row]:
    """Each row's answer, its mark, and the winning chain.

    A row that has no true answer counts as right if the verifier accepts that chain.
    """
    pipeline.use_disk_cache()
    answer = functools.partial(_answer, pipeline, chains)
    return [mark for done in in_batches(answer, rows, _AT_ONCE, title, "question") for mark in done]


def accuracy(marks: Sequence[Row]) -> Row:
    return estimate([mark["right"] for mark in marks], [mark["image"] for mark in marks])


def seconds_a_question(pipeline: Pipeline, rows: Sequence[DataRow], chains: int) -> float:
    """The first row is left out of the mean, since it also loads the tools."""
    seconds = []
    for row in rows:
        started = time.monotonic()
        _answer(pipeline, chains, [row])
        seconds.append(time.monotonic() - started)
    return fmean(seconds[1:])


def _answer(pipeline: Pipeline, chains: int, rows: Sequence[DataRow]) -> list[Row]:
    sampling = pipeline.possible(Sampling(chains, chain_score="auto"))
    searches = [pipeline.search(row.problem()) for row in rows]
    list(grow(pipeline.policy, searches, sampling))
    verifier, marks = Verifier(pipeline.policy.toolbox.specialists, WITNESSES), []
    for row, search in zip(rows, searches, strict=True):
        ranked = tally(search.chains(), sampling.select, sampling.chain_score, row.choices)
        answer, steps = (ranked[0].answer, ranked[0].chains[0].steps) if ranked else (None, ())
        mark = {"id": row.id, "image": row.image_key, "question": row.question}
        right = is_right(answer, row.answers, row.choices)
        if steps and not row.answers:
            right = is_verified(score_every_step(verifier, row.problem(), steps))
        marks.append(
            mark
            | {"truth": list(row.answers), "answer": answer, "steps": [s.line for s in steps]}
            | {"right": right}
        )
    return marks
