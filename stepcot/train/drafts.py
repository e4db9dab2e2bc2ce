"""Chains for rows that come without steps, written by the model itself."""

import functools
from collections.abc import Sequence

from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.settings import Sampling, Tiles
from stepcot.core.steps import ANSWER, Step, Steps, parse_step
from stepcot.data.rows import DataRow
from stepcot.engine.adapter import Adapter
from stepcot.engine.model import Model
from stepcot.language.grading import is_right
from stepcot.policies.local import LocalPolicy
from stepcot.policies.untuned import Untuned
from stepcot.runs import Row, Run
from stepcot.scorers.confidence import ConfidenceScorer
from stepcot.search.growth import Search
from stepcot.search.select import score_chain
from stepcot.search.strategies import sample
from stepcot.tasks.questions.voice import Question

_FILE = "drafts.jsonl"
_SAMPLES = 8


def draft_chains(
    run: Run, items: Sequence[DataRow], model: Model, start: Adapter | None, tiles: Tiles
) -> list[Question]:
    """A chain for each item. Those that are drafted are kept in the run, to read and to resume.

    An item's own steps come first. Next is the best sample of the `start` adapter that ends in the
    item's answer. Last is the untuned model's observation, followed by the item's answer or, if it
    has none, by the untuned model's own, which keeps what the model knows.
    """
    untuned = functools.cache(lambda: Untuned(model, tiles))
    policy = functools.cache(lambda: LocalPolicy(model, start, tiles, arithmetic=True))

    def draft(item: DataRow) -> Steps:
        problem = item.problem()
        if start and item.answers and not item.steps:
            search = Search(policy().start(problem), ConfidenceScorer())
            list(sample(policy(), [search], Sampling(_SAMPLES, temperature=1.0)))
            right = [
                c for c in search.tree.chains() if is_right(c.answer, item.answers, item.choices)
            ]
            if right:
                return max(right, key=lambda chain: score_chain(chain, "min")).steps
        steps = item.steps or (Step("perception", untuned().observe(problem)),)
        answer = item.answers[0] if item.answers else untuned().direct([problem])[0].answer
        return (*steps, _answer(answer or "Unknown"))

    def written(own: Sequence[DataRow]) -> list[Row]:
        return [{"id": item.id, "steps": [step.line for step in draft(item)]} for item in own]

    rows = run.rows(_FILE)
    lacking = [item for item in items if not _given(item)]
    if len(rows) < len(lacking):
        run.rewrite(_FILE, rows)
        for first in tqdm(range(len(rows), len(lacking), team.size()), "Drafting chains"):
            new = team.spread(written, lacking[first : first + team.size()])
            run.append(_FILE, new)
            rows += new
    drafted = (tuple(map(parse_step, row["steps"])) for row in rows)
    return [Question(i.type, i.question, _given(i) or next(drafted), i.choices) for i in items]


def _given(item: DataRow) -> Steps:
    if item.steps and item.steps[-1].kind == ANSWER:
        return item.steps
    return (*item.steps, _answer(item.answers[0])) if item.steps and item.answers else ()


def _answer(text: str) -> Step:
    return Step(ANSWER, " ".join(text.split()))
