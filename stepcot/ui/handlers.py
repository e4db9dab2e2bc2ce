"""What the app does with the model. Each action yields changes to the page as it goes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from stepcot.analysis.measurement import Measurement
from stepcot.analysis.sources import by_writer, gather, reasoning
from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.settings import Sampling, whole
from stepcot.language.prose import read_chain
from stepcot.pipeline import Pipeline
from stepcot.trace import Trace, node_of, outcome_of, tree_of
from stepcot.ui import controls
from stepcot.ui.imports import read_imports
from stepcot.ui.limits import PRIVATE, Limits
from stepcot.ui.visit import Changes, Visit, everything, growing
from stepcot.ui.worker import Lend, Worker
from stepcot.view import cards

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner


class Explorer:
    def __init__(
        self, load: Callable[[], "Reasoner"], limits: Limits = PRIVATE, lend: Lend | None = None
    ) -> None:
        self.limits, self.worker = limits, Worker(load, limits.seconds, lend)
        self._forks = lend is not None

    def ask(
        self, visit: Visit, image: str | None, question: str, *settings: Any
    ) -> Iterator[Changes]:
        """The leading chain and the others as they grow, and at the end the whole page."""
        sampling, problem = self._sampling(*settings), self._problem(image, question)
        waiting = cards.frame(cards.message(self._waiting("Looking at the image…")))
        yield {"lead": waiting, "others": "", "status": "", "lens": gr.update(visible=False)}
        try:
            for event in self.worker.run(Pipeline.stream, problem, sampling):
                if not event.trace.done:
                    yield growing(event.trace)
            visit.begin(event.trace)
        except (StepcotError, gr.Error):  # The second is ZeroGPU's, as for a spent quota.
            yield everything(visit)
            raise
        yield everything(visit)

    def audit(self, visit: Visit, image: str | None, question: str, text: str) -> Iterator[Changes]:
        steps, problem = read_chain(text or ""), self._problem(image, question)
        self.limits.check_steps(len(steps))
        plural = "s" if len(steps) > 1 else ""
        yield _progress(self._waiting(f"Scoring {len(steps)} step{plural}…"))
        (trace,) = self.worker.run(Pipeline.audit, problem, steps)
        yield _progress("Drawing the cards…")  # After a Stop, nothing past a yield is run.
        visit.begin(trace)
        yield everything(visit)

    def branch(self, visit: Visit, click: dict[str, Any], *settings: Any) -> Iterator[Changes]:
        before, options = visit.trace, asdict(self._sampling(*settings))
        del options["select"], options["chain_score"]  # The trace keeps its own.
        node: Any = click.get("node")
        self._check(before, node)
        yield _progress(self._waiting("Going on from that step…"))
        for event in self.worker.run(Pipeline.branch, before, node, click.get("text"), **options):
            count = len(tree_of(event.trace).nodes) - len(tree_of(before).nodes)
            yield _progress(f"Going on from that step: {count} new steps…")
        visit.keep(event.trace)
        yield everything(visit, before)

    def mask(self, visit: Visit, click: dict[str, Any]) -> Iterator[Changes]:
        trace, leaf, name = visit.trace, visit.leaf, visit.chain_name
        self._check(trace, leaf)
        yield _progress(self._waiting("Masking…"))
        found = self.worker.run(Pipeline.mask, trace, leaf, click.get("regions"))
        yield from self._measure(found, name, "masked")

    def roll_out(self, visit: Visit, truth: str, count: int, *settings: Any) -> Iterator[Changes]:
        trace, leaf, sampling = visit.trace, visit.leaf, self._sampling(*settings)
        name, count = (
            visit.chain_name,
            whole("The number of rollouts", count, 1, self.limits.chains),
        )
        self._check(trace, leaf)
        yield _progress(self._waiting("Rolling out from the question…"))
        found = self.worker.run(
            Pipeline.rollouts, trace, leaf, truth, count, sampling.seed, sampling.temperature
        )
        yield from self._measure(found, name, "rolled", "rollout_plot")

    def compare(
        self, visit: Visit, reference: str, files: Sequence[str], names: str
    ) -> Iterator[Changes]:
        yield _progress("Loading the sentence model…")
        from stepcot.analysis import similarity

        trace, path = visit.trace, visit.chain.steps
        lines = {visit.chain_name.lower(): [reasoning(path, trace.question)]}
        if len(outcome_of(trace).voters) > 1:
            lines["all chains"] = gather(trace)
        for name, own in by_writer(read_imports(list(map(Path, files)), names or "")).items():
            lines[f"{name} (imported)" if name in lines else name] = own
        found = similarity.compare(lines, reference if (reference or "").strip() else None)
        yield from self._measure(self.worker.in_turn(found), "", "compared", "similarity_plot")

    def _measure(
        self, found: Iterator[Measurement], chain: str, text: str, plot: str = ""
    ) -> Iterator[Changes]:
        for measurement in found:
            if not measurement.table:
                yield _progress(measurement.summary)
        if chain:
            measurement = replace(measurement, summary=f"{chain}. {measurement.summary}")
        drawn = {plot: gr.update(value=measurement.figure, visible=True)} if plot else {}
        yield {"status": "", text: measurement.html()} | drawn

    def _waiting(self, text: str) -> str:
        return text if self.worker.loaded else "Loading the model…"

    def _problem(self, image: str | None, question: str) -> Problem:
        problem = self.limits.problem(image, question)
        if self._forks:  # A copy of the image comes back with every event.
            return replace(problem, image=Picture(problem.image).bounded().image)
        return problem

    def _check(self, trace: Trace, node_id: Any) -> None:
        """An opened trace may have been made under looser limits."""
        self.limits.check_question(trace.question)
        self.limits.check_steps(len(tree_of(trace).chain_to(node_of(trace, node_id).id).nodes))

    def _sampling(
        self, n: int, select: str, score: str, temperature: float, seed: int | None, strategy: str
    ) -> Sampling:
        n = whole("The number of chains", n, 1, self.limits.chains)
        return Sampling(n, seed or 0, temperature, strategy, select, score)


def _progress(text: str) -> Changes:
    return {"status": controls.progress(text)}
