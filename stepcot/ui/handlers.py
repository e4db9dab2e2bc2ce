"""What the app does with the model. Each action yields changes to the page as it goes."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import gradio as gr

from stepcot.analysis.measurement import Measurement
from stepcot.core.errors import StepcotError
from stepcot.core.problem import Problem, pose
from stepcot.core.prose import read_chain
from stepcot.settings import Sampling, whole
from stepcot.trace import outcome_of
from stepcot.ui import controls
from stepcot.ui.imports import read_imports
from stepcot.ui.visit import Changes, Visit, everything, growing
from stepcot.view import cards

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

MAX_CHAINS = 32

T = TypeVar("T")


class Explorer:
    def __init__(self, load: Callable[[], "Reasoner"]) -> None:
        self._load = load
        self._reasoner: Reasoner | None = None
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Load the model. A failure is reported, and the next question tries again."""
        try:
            self._ready()
        except StepcotError as error:
            print(f"stepcot: {error}", file=sys.stderr)

    def ask(
        self, visit: Visit, image: str | None, question: str, *settings: Any
    ) -> Iterator[Changes]:
        """The leading chain and the others as they grow, and at the end the whole page."""
        sampling, problem = _sampling(*settings), _problem(image, question)
        waiting = cards.frame(cards.message(self._waiting("Looking at the image…")))
        yield {"lead": waiting, "others": "", "status": "", "lens": gr.update(visible=False)}
        try:
            events = self._ready().stream(problem.image, problem.question, **asdict(sampling))
            for event in self._locked(events):
                if not event.trace.done:
                    yield growing(event.trace)
            visit.begin(event.trace)
        except StepcotError:
            yield everything(visit)
            raise
        yield everything(visit)

    def audit(self, visit: Visit, image: str | None, question: str, text: str) -> Iterator[Changes]:
        steps, problem = read_chain(text or ""), _problem(image, question)
        yield _progress(self._waiting(f"Scoring {len(steps)} step{'s' * (len(steps) > 1)}…"))
        reasoner = self._ready()
        with self._lock:
            trace = reasoner.audit(problem.image, problem.question, text)
        yield _progress("Drawing the cards…")  # After a Stop, nothing past a yield is run.
        visit.begin(trace)
        yield everything(visit)

    def branch(self, visit: Visit, click: dict[str, Any], *settings: Any) -> Iterator[Changes]:
        before, options = visit.trace, asdict(_sampling(*settings))
        del options["select"], options["chain_score"]  # The trace keeps its own.
        yield _progress(self._waiting("Going on from that step…"))
        node: Any = click.get("node")
        events = self._ready()._branch(before, node, click.get("text"), **options)
        for event in self._locked(events):
            count = len(event.trace._tree.nodes) - len(before._tree.nodes)
            yield _progress(f"Going on from that step: {count} new steps…")
        visit.keep(event.trace)
        yield everything(visit, before)

    def mask(self, visit: Visit, click: dict[str, Any]) -> Iterator[Changes]:
        trace, leaf, name = visit.trace, visit.leaf, visit.chain_name
        yield _progress(self._waiting("Masking…"))
        found = self._ready()._mask(trace, leaf, click.get("regions"))
        yield from self._measure(found, name, "masked")

    def roll_out(self, visit: Visit, truth: str, count: int, *settings: Any) -> Iterator[Changes]:
        trace, leaf, sampling = visit.trace, visit.leaf, _sampling(*settings)
        name, count = visit.chain_name, whole("The number of rollouts", count, 1, MAX_CHAINS)
        yield _progress(self._waiting("Rolling out from the question…"))
        found = self._ready()._rollouts(
            trace, leaf, truth, count, sampling.seed, sampling.temperature
        )
        yield from self._measure(found, name, "rolled", "rollout_plot")

    def compare(self, visit: Visit, reference: str, files: Sequence[str]) -> Iterator[Changes]:
        yield _progress("Loading the sentence model…")
        from stepcot.analysis import similarity

        trace, path = visit.trace, visit.chain.path
        lines = {visit.chain_name.lower(): [similarity.reasoning(path, trace.question)]}
        if len(outcome_of(trace).voters) > 1:
            lines["all chains"] = similarity.gather(trace)
        for name, sources in read_imports(list(map(Path, files))).items():
            lines[name] = similarity.gather(sources)
        found = similarity.compare(lines, reference if (reference or "").strip() else None)
        yield from self._measure(found, "", "compared", "similarity_plot")

    def _measure(
        self, found: Iterator[Measurement], chain: str, text: str, plot: str = ""
    ) -> Iterator[Changes]:
        for measurement in self._locked(found):
            if not measurement._table:
                yield _progress(measurement.summary)
        measurement = replace(measurement, summary=f"{chain}. " * bool(chain) + measurement.summary)
        drawn = {plot: gr.update(value=measurement.figure, visible=True)} if plot else {}
        yield {"status": "", text: measurement._html()} | drawn

    def _waiting(self, text: str) -> str:
        return text if self._reasoner else "Loading the model…"

    def _ready(self) -> "Reasoner":
        with self._lock:
            self._reasoner = self._reasoner or self._load()
            return self._reasoner

    def _locked(self, items: Iterator[T]) -> Iterator[T]:
        # After Stop, a step may still be running in its thread when the next action starts.
        while True:
            with self._lock:
                item = next(items, None)
            if item is None:
                return
            yield item


def _progress(text: str) -> Changes:
    return {"status": controls.progress(text)}


def _problem(image: str | None, question: str) -> Problem:
    if image is None:
        raise StepcotError("There is no image: upload one, or pick an example.")
    return pose(image, question)


def _sampling(
    n: int, select: str, chain_score: str, temperature: float, seed: int | None, strategy: str
) -> Sampling:
    n = whole("The number of chains", n, 1, MAX_CHAINS)
    return Sampling(n, seed or 0, temperature, strategy, select, chain_score)
