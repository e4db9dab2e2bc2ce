"""Chains for rows that come without steps, and where each one came from."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcot.core.problem import Problem
from stepcot.core.protocols import Request, score_every_step
from stepcot.core.settings import WITNESSES, Sampling, Tiles
from stepcot.core.steps import ANSWER, Step, Steps, parse_step
from stepcot.data.rows import DataRow
from stepcot.models.adapter import Adapter
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.runs import Row, Run
from stepcot.search.rollouts import finish
from stepcot.text.grading import is_right
from stepcot.train.backwards import Backwards
from stepcot.train.loop import in_batches, is_past
from stepcot.train.soundness import can_be_guessed, is_sound, is_verified
from stepcot.verify.confidence import ConfidenceScorer
from stepcot.verify.prm.scorer import PrmScorer
from stepcot.verify.prm.weights import Weights
from stepcot.verify.verifier import Verifier

DRAFTS = "drafts.jsonl"
SOURCES = {
    "given": "came with steps",
    "sampled": "had a sound sample that ends right",
    "worked back": "were worked back from the answer and the printed text",
    "searched": "needed a wider search",
    "verified": "have no true answer, but one that the verifier accepts",
    "caption": "have only a caption and an answer, which teaches no reasoning",
    "none": "gave no sound chain, and are left out",
    "no time": "were not reached in time, and are left out",
}

_AT_ONCE = 4  # Rows.
_SAMPLE = Sampling(n=7)
_SEARCH = Sampling(n=24, seed=1, temperature=1.1)


@dataclass(frozen=True)
class Drafter:
    """It loads nothing until a row needs a chain."""

    rows: Sequence[DataRow]
    model: Model
    start: Adapter | None  # Without one, nothing is sampled.
    tiles: Tiles
    prm: Weights | None = None  # It vetoes and ranks the samples that end right.
    captions: bool = False  # Whether a row that gives no chain gets a caption and its answer.
    verifies: bool = False  # Whether the verifier chooses an answer for a row that has none.

    def complete(self, run: Run, deadline: float = math.inf) -> list[DataRow]:
        """The rows that have or get a chain, each with it, and again with any chain by sight.

        The drafts are kept in the run, to read and to resume.
        """
        lacking, drafts = [row for row in self.rows if not _given(row)], run.rows(DRAFTS)
        if waiting := lacking[len(drafts) :]:
            run.rewrite(DRAFTS, drafts)
        for new in in_batches(self._draft_all, waiting, _AT_ONCE, "Drafting", "chain"):
            run.append(DRAFTS, new)
            drafts += new
            if is_past(deadline) and (left := lacking[len(drafts) :]):
                run.append(DRAFTS, [_record(row, "no time") for row in left])
                break
        found, drafted = [], iter(run.rows(DRAFTS))
        for row in self.rows:
            chains = [_given(row)] if _given(row) else _chains(next(drafted))
            found += [replace(row, steps=steps) for steps in chains if steps]
        return found

    @functools.cached_property
    def _policy(self) -> TunedPolicy:
        return TunedPolicy(self.model, self.start, self.tiles, arithmetic=True)

    @functools.cached_property
    def _scorer(self) -> PrmScorer | ConfidenceScorer:
        if self.prm is None:
            return ConfidenceScorer()
        return PrmScorer(self.prm, self.model, WITNESSES, self.tiles, toolbox=self._policy.toolbox)

    @functools.cached_property
    def _backwards(self) -> Backwards:
        return Backwards(self.rows, self._policy.toolbox.specialists)

    @property
    def _routes(self) -> list[str]:
        return [route for route in self._policy.routes if route != "plain"]

    def _draft_all(self, rows: Sequence[DataRow]) -> list[Row]:
        problems = [row.problem() for row in rows]
        return list(map(self._draft, rows, problems, self._sample(rows, problems, _SAMPLE)))

    def _draft(self, row: DataRow, problem: Problem, samples: Sequence[Steps]) -> Row:
        """One chain for each route, since all of them vote."""
        if answers := row.answers or self._verified(problem, samples):
            own = replace(row, answers=answers)
            found = [self._by_route(own, problem, samples, r) for r in dict.fromkeys(self._routes)]
            if chains := [(source, steps) for source, steps in found if steps]:
                (source, steps), by_sight = chains[0], found[1][1] if found[1:] else ()
                return _record(row, source if row.answers else "verified", steps, by_sight)
            # Among few answers, a wider search finds the right one by luck.
            if row.answers and not can_be_guessed(row.answers[0], bool(row.choices)):
                (wider,) = self._sample([row], [problem], _SEARCH)
                if steps := self._best(row, problem, wider):
                    return _record(row, "searched", steps)
        if not self.captions:
            return _record(row, "none")
        untuned = self._policy.untuned  # Its own answer keeps what the model knows.
        steps = row.steps or (Step("perception", untuned.observe(problem)),)
        answer = row.answers[0] if row.answers else untuned.direct([problem])[0].answer
        source = "given" if row.steps else "caption"
        return _record(row, source, (*steps, _answer(answer or "Unknown")))

    def _verified(self, problem: Problem, samples: Sequence[Steps]) -> tuple[str, ...]:
        """The answer of an accepted sample, if it has most of the verifier's weighted vote."""
        verifier = Verifier(self._policy.toolbox.specialists, WITNESSES)
        scores = {steps: score_every_step(verifier, problem, steps) for steps in set(samples)}
        chances = [(steps[-1].text, scores[steps][-1].reward) for steps in samples]
        for answer in (steps[-1].text for steps in samples if is_verified(scores[steps])):
            own = sum(chance for one, chance in chances if is_right(one, [answer], problem.choices))
            if 2 * own > sum(chance for _, chance in chances):
                return (answer,)
        return ()

    def _by_route(
        self, row: DataRow, problem: Problem, samples: Sequence[Steps], route: str
    ) -> tuple[str, Steps]:
        """A sample that is right while most are wrong may be lucky, so the evidence comes first."""
        own = [steps for steps in samples if steps[0].route == route]
        best = self._best(row, problem, own)
        if best and 2 * sum(_ends_right(steps, row) for steps in own) > len(own):
            return "sampled", best
        calls = self._policy.toolbox.start(problem.image) if route == "tools" else None
        derived = self._backwards.chain(row, calls)
        return ("worked back", derived) if derived else ("sampled", best)

    def _sample(
        self, rows: Sequence[DataRow], problems: Sequence[Problem], sampling: Sampling
    ) -> list[list[Steps]]:
        owners, requests, routes = [], [], self._routes
        for row, problem in zip(rows, problems, strict=True):
            if self.start and (row.answers or self.verifies):
                context = self._policy.start(problem)
                for index in range(sampling.n):
                    heat, seed = sampling.temperature if index else 0.0, f"{sampling.seed}/{row.id}"
                    route = routes[index % len(routes)]
                    requests.append(Request(context, (), heat, f"{seed}/{index}", route))
                    owners.append(problem)
        chains = list(zip(owners, finish(self._policy, requests), strict=True))
        return [[steps for owner, steps in chains if owner is problem] for problem in problems]

    def _best(self, row: DataRow, problem: Problem, samples: Sequence[Steps]) -> Steps:
        """The sound chain that ends right and whose weakest step is the strongest, if any."""
        weakest: dict[Steps, float] = {}
        for steps in dict.fromkeys(samples):
            if _ends_right(steps, row) and is_sound(steps, row.question, bool(row.choices)):
                scores = score_every_step(self._scorer, problem, steps)
                # The answer is known to be right, whatever the PRM makes of it.
                if not self.prm or all(score.correctness >= 0.5 for score in scores[:-1]):
                    weakest[steps] = min(score.reward for score in scores)
        return max(weakest, key=weakest.__getitem__, default=())


def count_sources(run: Run, questions: int) -> dict[str, int]:
    """How many of the run's `questions` have each of `SOURCES`."""
    drafts = run.rows(DRAFTS)
    counts = Counter(draft.get("source", "sampled") for draft in drafts)
    counts["given"] += questions - len(drafts)
    return {source: counts[source] for source in SOURCES if counts[source]}


def describe_sources(counts: dict[str, int]) -> str:
    total = sum(counts.values())
    lacking = sum(counts.get(source, 0) for source in ("caption", "none", "no time"))
    parts = "; ".join(f"{count} {SOURCES[source]}" for source, count in counts.items())
    return f"{total - lacking} of {total} questions gave a chain: {parts}."


def _record(row: DataRow, source: str, steps: Steps = (), by_sight: Steps = ()) -> Row:
    record: Row = {"id": row.id, "question": row.question, "source": source}
    record["steps"] = [step.line for step in steps]
    return record | ({"by_sight": [step.line for step in by_sight]} if by_sight else {})


def _chains(record: Row) -> list[Steps]:
    by_sight = (replace(parse_step(line), route="sight") for line in record.get("by_sight", ()))
    return [tuple(map(parse_step, record["steps"])), tuple(by_sight)]


def _ends_right(steps: Steps, row: DataRow) -> bool:
    return is_right(steps[-1].text, row.answers, row.choices)


def _given(row: DataRow) -> Steps:
    if row.steps and row.steps[-1].kind == ANSWER:
        return row.steps
    return (*row.steps, _answer(row.answers[0])) if row.steps and row.answers else ()


def _answer(text: str) -> Step:
    return Step(ANSWER, " ".join(text.split()))
