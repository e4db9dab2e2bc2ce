"""What the app does with the model. Each action checks its input at once, and starts a job."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcot.analysis.measurement import Measurement
from stepcot.analysis.sources import by_writer, gather, reasoning
from stepcot.app import fields
from stepcot.app.drawing import chain_name
from stepcot.app.imports import read_imports
from stepcot.app.limits import PRIVATE, Limits
from stepcot.app.state import Change, Click, Job, State, answered, idle, revised, start
from stepcot.app.turns import Spare
from stepcot.app.uploads import uploaded
from stepcot.app.worker import Lend, Wanted, Worker
from stepcot.core.errors import StepcotError
from stepcot.core.images import load_image
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.core.settings import whole
from stepcot.core.steps import Steps
from stepcot.core.tree import Tree
from stepcot.pipeline import Pipeline
from stepcot.text.prose import read_chain
from stepcot.trace import Trace, chain_of, node_of, outcome_of, picture_of, tree_of
from stepcot.view.captions import counted

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

Changes = Generator[Change, None, None]

LOADING, LOOKING = "Loading the model…", "Looking at the image…"

_NO_IMAGE = "There is no image: upload one, or pick an example."
_OF_THE_QUESTION = ("truth", "tolerance")  # Settings that hold for a trace's branches too.


class Explorer:
    def __init__(
        self, load: Callable[[], "Reasoner"], limits: Limits = PRIVATE, lend: Lend | None = None
    ) -> None:
        self.limits, self.worker = limits, Worker(load, limits.seconds, lend)

    def ask(self, state: State, _: Click) -> State:
        sampling = fields.sampling(state.fields, self.limits)
        problem, picture = self._posed(state)

        def changes() -> Changes:
            full = self._full(problem, state)
            for event in self.worker.run(sampling.n, Pipeline.stream, full, sampling):
                trace = replace(event.trace, _picture=picture)
                if not trace.done:
                    yield partial(replace, growing=trace, progress="Reasoning…")
            yield partial(answered, trace=trace, limits=self.limits)

        empty = Trace(problem.question, problem.choices, {}, {}, Tree(), picture, "", done=False)
        job = self._job("ask", (problem.question, problem.choices, sampling), LOOKING, changes())
        return _scrolled(start(state, job, empty))

    def audit(self, state: State, _: Click) -> State:
        steps = read_chain(state.fields["pasted"])
        problem, picture = self._posed(state)
        self.limits.check_steps(len(steps))

        def changes() -> Changes:
            (trace,) = self.worker.run(0, _audit, self._full(problem, state), steps)
            trace = replace(trace, _picture=picture)
            yield lambda now: _scrolled(answered(now, trace, self.limits))

        request, text = (problem.question, problem.choices, steps), counted(len(steps), "step")
        return start(state, self._job("audit", request, f"Scoring {text}…", changes()))

    def branch(self, state: State, click: Click) -> State:
        if not state.clicked(click):
            return state
        before, options = state.needed().trace, asdict(fields.sampling(state.fields, self.limits))
        del options["select"], options["chain_score"]  # The trace keeps its own.
        request = self._checked(before, click.get("node")), click.get("text")

        def finish(now: State, grown: Trace) -> State:
            """The vote may have been changed meanwhile."""
            self.limits.check_trace(grown)
            known = {k: before.settings[k] for k in _OF_THE_QUESTION if k in before.settings}
            trace = replace(
                grown, settings={**grown.settings, **known}, _picture=picture_of(before)
            )
            if (latest := now.needed().trace) is not before:
                trace = trace.revote(None, outcome_of(latest).rule, outcome_of(latest).chain_score)
            return _scrolled(revised(idle(now), trace, self.limits))

        def changes() -> Changes:
            events = self.worker.run(options["n"], Pipeline.branch, before, *request, **options)
            for event in events:
                count = len(tree_of(event.trace).nodes) - len(tree_of(before).nodes)
                yield _progress(f"Going on from that step: {counted(count, 'new step')}…")
            yield partial(finish, grown=event.trace)

        job = self._job("branch", (request, options), "Going on from that step…", changes())
        return start(state, job)

    def mask(self, state: State, click: Click) -> State:
        if not state.clicked(click):
            return state
        result = state.needed()
        request = self._checked(result.trace, result.leaf), click.get("regions")
        found = self.worker.run(0, Pipeline.mask, result.trace, *request)
        changes = _measure(found, "masked", f"{chain_name(result)}. ")
        return start(state, self._job("masked", request, "Masking…", changes))

    def roll_out(self, state: State, _: Click) -> State:
        result, sampling = state.needed(), fields.sampling(state.fields, self.limits)
        count = whole("The number of rollouts", state.fields["rollouts"], 1, self.limits.chains)
        leaf = self._checked(result.trace, result.leaf)
        request = leaf, state.fields["truth"], count, sampling.seed, sampling.temperature
        chains = count * len(chain_of(result.trace, leaf).nodes)
        found = self.worker.run(chains, Pipeline.rollouts, result.trace, *request)
        changes = _measure(found, "rolled", f"{chain_name(result)}. ")
        return start(state, self._job("rolled", request, "Rolling out from the question…", changes))

    def compare(self, state: State, click: Click) -> State:
        result, files = state.needed(), uploaded(click.get("files"))
        trace, reference = result.trace, state.fields["reference"].strip()
        names = state.fields["names"]

        def found() -> Iterator[Measurement]:
            from stepcot.analysis import similarity

            selected = reasoning(chain_of(trace, result.leaf).steps, trace.question)
            lines = {chain_name(result).lower(): [selected]}
            if len(outcome_of(trace).voters) > 1:
                lines["all chains"] = gather(trace)
            for name, own in by_writer(read_imports(list(map(Path, files)), names)).items():
                lines[f"{name} (imported)" if name in lines else name] = own
            yield from similarity.compare(lines, reference or None)

        request, changes = (result.leaf, reference, files, names), _measure(found(), "compared", "")
        return start(state, self._job("compared", request, "Loading the sentence model…", changes))

    def head_start(self, state: State) -> Spare | None:
        """What can be done for the image while its visitor types. A fork's caches do not last."""
        picture, original = state.picture, state.original
        if picture is None or self.worker.forks:
            return None
        return partial(self.worker.prepare, lambda: load_image(original or picture.image))

    def _job(self, kind: str, request: object, progress: str, changes: Changes) -> Job:
        def run(wanted: Wanted) -> Changes:
            if self.worker.reasoner is None and (kind != "compared" or self.worker.loading):
                yield _progress(LOADING)
                self.worker.ready(wanted)
            yield _progress(progress)
            with self.worker.limited(wanted):
                yield from changes

        return Job(kind, request, run)

    def _posed(self, state: State) -> tuple[Problem, Picture]:
        if state.picture is None:
            raise StepcotError(state.refusal or _NO_IMAGE)
        question, choices = state.fields["question"], fields.choices(state.fields)
        self.limits.check_question(question, choices)
        return pose(state.picture.image, question, choices), state.picture

    def _full(self, problem: Problem, state: State) -> Problem:
        """With all the upload's pixels, unless a fork would send them back with every event."""
        if self.worker.forks or not state.original:
            return problem
        return replace(problem, image=load_image(state.original))

    def _checked(self, trace: Trace, node_id: Any) -> int:
        """An opened trace may have been made under looser limits."""
        node = node_of(trace, node_id)
        self.limits.check_question(trace.question, trace.choices)
        self.limits.check_steps(len(tree_of(trace).chain_to(node.id).nodes))
        return node.id


def _measure(found: Iterator[Measurement], name: str, of: str) -> Changes:
    for measurement in found:
        if not measurement.table:
            yield _progress(measurement.summary)

    def finish(now: State) -> State:
        result, named = now.needed(), replace(measurement, summary=of + measurement.summary)
        return replace(idle(now), result=replace(result, measured={**result.measured, name: named}))

    yield finish


def _progress(text: str) -> Change:
    return partial(replace, progress=text)


def _scrolled(state: State) -> State:
    return replace(state, scrolls=state.scrolls + 1)


def _audit(pipeline: Pipeline, problem: Problem, steps: Steps) -> Trace:
    return pipeline.auditor.audit(problem, steps)
