"""What the app does with the model. Each action checks its input at once, and starts a job."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcot.analysis.measurement import Measurement
from stepcot.analysis.sources import by_writer, gather, reasoning
from stepcot.app import fields
from stepcot.app.documents import image_of
from stepcot.app.drawing import DEFAULT, chain_name
from stepcot.app.imports import read_imports
from stepcot.app.limits import PRIVATE, Limits
from stepcot.app.offers import MAX_OFFERS, Offer, offers_at
from stepcot.app.state import (
    Change,
    Click,
    Job,
    Notice,
    State,
    answered,
    idle,
    revised,
    sharing,
    start,
)
from stepcot.app.turns import Spare
from stepcot.app.uploads import uploaded
from stepcot.app.worker import Lend, Wanted, Worker
from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.core.settings import whole
from stepcot.core.steps import Steps
from stepcot.core.tree import Tree
from stepcot.facts.saved import corrected
from stepcot.pipeline import Pipeline
from stepcot.text.prose import read_chain
from stepcot.trace import Trace, chain_of, node_of, outcome_of, picture_of, side_by_side, tree_of
from stepcot.view.captions import counted

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

Changes = Generator[Change, None, None]

LOADING, LOOKING = "Loading the model…", "Looking at the image…"

_EDITS = 100
_CORRECTED = "The fact is corrected, and every chain has been checked again."
_NO_IMAGE = "There is no image: upload one, or pick an example."
_OF_THE_QUESTION = ("truth", "tolerance")  # Settings that hold for a trace's branches too.


class Explorer:
    def __init__(
        self,
        load: Callable[[], "Reasoner"],
        limits: Limits = PRIVATE,
        lend: Lend | None = None,
        offers: Sequence[Offer] = (),
    ) -> None:
        """`offers` are the models that its owner lists."""
        self.limits, self.worker, self.offers = limits, Worker(load, limits.seconds, lend), offers

    def names(self, state: State) -> tuple[str, ...]:
        """Of the further models that a visitor can choose."""
        return tuple(self._offers(state))

    def find_ollama(self) -> None:
        """Offer the models of this machine's Ollama, if it runs."""
        with contextlib.suppress(StepcotError):
            found = offers_at("ollama", attempts=1) if self.limits.addresses else []
            self.offers = [*self.offers, *found]

    def connect(self, state: State, click: Click) -> State:
        if not self.limits.addresses:
            raise StepcotError("This app offers only the models that its owner has listed.")
        address, key, model = (str(click.get(k) or "").strip() for k in ("address", "key", "model"))

        def changes() -> Changes:
            found = offers_at(address or "ollama", key, model)

            def finish(now: State) -> State:
                said = Notice(f"{counted(len(found), 'model')} can now be chosen under Model.")
                now = replace(idle(now, said), fields={**now.fields, "model": found[0].name})
                return sharing(now, offers=(*now.shared.offers, *found)[-MAX_OFFERS:])

            yield finish

        request = address, key, model
        return start(state, self._job("connect", request, "Asking the server…", changes(), False))

    def ask(self, state: State, _: Click) -> State:
        sampling, names = fields.sampling(state.fields, self.limits), [state.fields["model"]]
        if (rival := state.fields["rival"]) not in ("", names[0] or DEFAULT):
            names.append(rival)
        models, (problem, picture) = [self._offer(state, n) for n in names], self._posed(state)

        def changes() -> Changes:
            full, traces = self._full(problem, state), {}
            for model in models:
                name = model.name if model else DEFAULT
                for event in self.worker.run(model, sampling.n, Pipeline.stream, full, sampling):
                    traces[name] = trace = replace(event.trace, _picture=picture)
                    if not trace.done:
                        progress = f"{name} is reasoning…" if models[1:] else "Reasoning…"
                        yield partial(replace, growing=trace, progress=progress)
            if models[1:]:
                served = next(filter(None, models))
                (trace,) = self.worker.run(served, 0, _compared, full, traces)
            yield partial(answered, trace=trace, limits=self.limits)

        empty = Trace(problem.question, problem.choices, {}, {}, Tree(), picture, "", done=False)
        request = problem.question, problem.choices, sampling, models
        job = self._job("ask", request, LOOKING, changes(), None in models)
        return _scrolled(start(state, job, empty))

    def audit(self, state: State, _: Click) -> State:
        chains = {name: read_chain(text) for name, text in fields.replies(state.fields).items()}
        problem, picture = self._posed(state)
        self.limits.check_steps(max(map(len, chains.values())))

        def changes() -> Changes:
            (trace,) = self.worker.run(None, 0, _audit, self._full(problem, state), chains)
            trace = replace(trace, _picture=picture)
            yield lambda now: _scrolled(answered(now, trace, self.limits))

        request, count = (problem.question, problem.choices, chains), sum(map(len, chains.values()))
        progress = f"Checking {counted(count, 'step')}…"
        return start(state, self._job("audit", request, progress, changes()))

    def correct(self, state: State, click: Click) -> State:
        if not state.clicked(click):
            return state
        before = state.needed().trace
        facts = before.facts
        for edit in click.get("edits", ())[:_EDITS]:  # With those that a running job has.
            texts = {name: edit.get(name) for name in ("row", "column", "value")}
            facts = corrected(facts, edit.get("fact"), **texts)
        for chain in tree_of(before).chains():
            self._checked(before, chain.nodes[-1].id)

        def changes() -> Changes:
            (trace,) = self.worker.run(None, 0, Pipeline.correct, before, facts)
            trace = replace(trace, _picture=picture_of(before))
            yield lambda now: revised(idle(now, Notice(_CORRECTED)), trace, self.limits)

        job = self._job("correct", facts, "Checking every chain again…", changes())
        return start(state, job)

    def branch(self, state: State, click: Click) -> State:
        if not state.clicked(click):
            return state
        before, options = state.needed().trace, asdict(fields.sampling(state.fields, self.limits))
        del options["select"], options["chain_score"]  # The trace keeps its own.
        request = self._checked(before, click.get("node")), click.get("text")
        model = self._offer(state, state.fields["model"])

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
            events = self.worker.run(
                model, options["n"], Pipeline.branch, before, *request, **options
            )
            for event in events:
                count = len(tree_of(event.trace).nodes) - len(tree_of(before).nodes)
                yield _progress(f"Going on from that step: {counted(count, 'new step')}…")
            yield partial(finish, grown=event.trace)

        job = self._job(
            "branch", (request, options), "Going on from that step…", changes(), not model
        )
        return start(state, job)

    def mask(self, state: State, click: Click) -> State:
        if not state.clicked(click):
            return state
        result = state.needed()
        request = self._checked(result.trace, result.leaf), click.get("regions")
        found = self.worker.run(None, 0, Pipeline.mask, result.trace, *request)
        changes = _measure(found, "masked", f"{chain_name(result)}. ")
        return start(state, self._job("masked", request, "Masking…", changes))

    def roll_out(self, state: State, _: Click) -> State:
        result, sampling = state.needed(), fields.sampling(state.fields, self.limits)
        count = whole("The number of rollouts", state.fields["rollouts"], 1, self.limits.chains)
        leaf = self._checked(result.trace, result.leaf)
        request = leaf, state.fields["truth"], count, sampling.seed, sampling.temperature
        chains = count * len(chain_of(result.trace, leaf).nodes)
        model = self._offer(state, state.fields["model"])
        found = self.worker.run(model, chains, Pipeline.rollouts, result.trace, *request)
        changes = _measure(found, "rolled", f"{chain_name(result)}. ")
        progress = "Rolling out from the question…"
        return start(state, self._job("rolled", request, progress, changes, not model))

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
        progress, waits = "Loading the sentence model…", self.worker.loading
        return start(state, self._job("compared", request, progress, changes, waits))

    def head_start(self, state: State) -> Spare | None:
        """What can be done for the image while its visitor types. A fork's caches do not last."""
        picture, uploads = state.picture, state.uploads
        if picture is None or self.worker.forks or state.fields["model"]:
            return None
        return partial(self.worker.prepare, lambda: image_of(uploads) if uploads else picture.image)

    def _job(
        self, kind: str, request: object, progress: str, changes: Changes, own: bool = True
    ) -> Job:
        """`own` is whether it needs the app's own model."""

        def run(wanted: Wanted) -> Changes:
            if self.worker.reasoner is None and own:
                yield _progress(LOADING)
                self.worker.ready(wanted)
            yield _progress(progress)
            with self.worker.limited(wanted):
                yield from changes

        return Job(kind, request, run)

    def _offers(self, state: State) -> dict[str, Offer]:
        return {offer.name: offer for offer in (*self.offers, *state.shared.offers)}

    def _offer(self, state: State, name: str) -> Offer | None:
        """None is the app's own model."""
        if name not in ("", DEFAULT, *(offers := self._offers(state))):
            raise StepcotError(
                f"{name[:80]} is no longer offered: choose a model, or add it again."
            )
        return offers.get(name)

    def _posed(self, state: State) -> tuple[Problem, Picture]:
        if state.picture is None:
            raise StepcotError(state.refusal or _NO_IMAGE)
        question, choices = state.fields["question"], fields.choices(state.fields)
        self.limits.check_question(question, choices)
        return pose(state.picture.image, question, choices), state.picture

    def _full(self, problem: Problem, state: State) -> Problem:
        """With all the upload's pixels, unless a fork would send them back with every event."""
        if not state.uploads:
            return problem
        full = image_of(state.uploads)
        return (
            problem
            if self.worker.forks and full.size != problem.image.size
            else replace(problem, image=full)
        )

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


def _audit(pipeline: Pipeline, problem: Problem, chains: Mapping[str, Steps]) -> Trace:
    return pipeline.auditor.audit_all(problem, chains)


def _compared(pipeline: Pipeline, problem: Problem, traces: Mapping[str, Trace]) -> Trace:
    """All models' chains are scored by the verifier, so that their scores can be compared."""
    return side_by_side({n: pipeline.auditor.rescored(problem, t) for n, t in traces.items()})
