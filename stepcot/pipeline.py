"""A policy, a scorer and a search, joined. The rest of the package works through this."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from PIL import Image

from stepcot.analysis.masking import Regions, masking
from stepcot.analysis.measurement import Measurement
from stepcot.analysis.prefixes import roll_out
from stepcot.auditor import Auditor, rescore
from stepcot.core.errors import Failure, StepcotError
from stepcot.core.known import knowing
from stepcot.core.nodes import check_size, node_dict
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.core.protocols import Policy, Scorer
from stepcot.core.settings import MAX_CHAINS, OF_FACTS, PRUNING, Sampling, whole
from stepcot.core.steps import USER, Step, Steps, check_length, parse_step
from stepcot.core.tree import Chain, Tree
from stepcot.facts.fact import Fact
from stepcot.search.growth import Search
from stepcot.search.strategies import grow
from stepcot.tools.calculator import recalculated
from stepcot.trace import Trace, chain_of, node_of, picture_of, tree_of

DROPPED = "of the chains gave no vote."
_NO_PRUNING = "This model cannot go on from a partial reply, so whole chains were sampled, not {}."


@dataclass(frozen=True)
class Event:
    """Progress on a question. The last event's trace is done, and holds the answer."""

    nodes: list[dict[str, Any]]  # Those that are new.
    trace: Trace


@dataclass(frozen=True)
class Pipeline:
    """Each slow action is a generator, which reports its progress and can be dropped midway."""

    policy: Policy
    scorer: Scorer
    settings: dict[str, Any]  # For traces, which are shared: no key, address or folder's place.
    chain_score: str = "product"  # The one that "auto" stands for.
    verifier: Auditor | None = None  # For others' chains, if the scorer knows only the policy's.

    @property
    def auditor(self) -> Auditor:
        settings = self.settings | {"chain_score": self.chain_score}
        return self.verifier or Auditor(self.scorer, settings, self.policy)

    def stream(self, problem: Problem, sampling: Sampling) -> Iterator[Event]:
        return self._grow(problem, Picture(problem.image), sampling)

    def prepare(self, image: Image.Image) -> None:
        """Do now what every question about the image begins with. The caches keep it."""
        problem = Problem(image, "")
        self.policy.prepare(problem)
        self.scorer.prepare(problem)

    def anticipate(self, image: Image.Image) -> None:
        """After `prepare`, do what only some questions need, such as the finer tiles."""
        self.policy.anticipate(Problem(image, ""))

    def load(self) -> None:
        """Load every model now, and not when a question first needs it."""
        self.policy.load()

    def branch(
        self, trace: Trace, node_id: int, text: str | None, n: int, seed: int, **options: Any
    ) -> Iterator[Event]:
        old, tree = node_of(trace, node_id), tree_of(trace)
        kept = {k: trace.settings[k] for k in ("select", "chain_score") if k in trace.settings}
        if "select" not in kept:  # An audit's way of scoring a chain was that of its own scorer.
            kept["chain_score"] = "auto"
        kept.setdefault("chain_score", "auto")
        sampling = Sampling(n, seed, **kept | options)
        steps = tree.chain_to(old.id).steps[:-1]
        edit = () if text is None else (parse_step(text, old.step.kind),)
        check_length((*steps, *edit))
        problem, picture = _posed(trace)
        search = self.search(problem, tree=tree, start=old.parent, greedy=bool(edit))
        if edit:
            steps = (*steps, self._edited(search, steps, old.step, *edit))
            if self.scorer.needs_probabilities:
                steps = self.policy.read(search.context, steps)
            search.tree = search.tree.add(old.parent, steps[-1], search.scoring.score([steps])[0])
            search.start = search.tree.last_id
        moved: dict[str, Any] = {
            "vote_from": search.old + 1,
            "answer_before": chain_of(trace, old.id).answer or "",
        }
        moved |= {"writers": trace.settings["writers"]} if "writers" in trace.settings else {}
        yield from self._grow(problem, picture, sampling, search, **moved)

    def _edited(self, search: Search, steps: Steps, old: Step, new: Step) -> Step:
        """A result that the edit leaves alone is worked out again. One that it changes stands."""
        new = replace(new, route=old.route, author=USER)
        new = self.policy.calls(search.context).stated(steps, new, old)
        if new.call or not self.policy.arithmetic or not _keeps_result(old, new):
            return new
        return recalculated(new)

    def correct(self, trace: Trace, facts: tuple[Fact, ...]) -> Trace:
        """Every step is scored again, by the kind of scorer that scored it before.

        A tool's words stay as they were, beside what the tool gives now.
        """
        trace = replace(trace, facts=facts)
        problem, nodes = _posed(trace)[0], []
        calls = self.policy.toolbox.start(problem.image)
        chains: dict[int | None, Steps] = {None: ()}
        for node in tree_of(trace):
            before, step = chains[node.parent], node.step
            reads = step.call and step.call.tool in OF_FACTS
            again = calls.again((*before, step)) if reads else None
            nodes.append(replace(node, step=replace(step, call=again.call)) if again else node)
            chains[node.id] = (*before, nodes[-1].step)
        trace = replace(trace, _tree=Tree(tuple(nodes)))
        if trace.settings.get("scorer") == self.scorer.name:
            return replace(trace, _tree=rescore(self.scorer, problem, tree_of(trace)))
        return replace(self.auditor.rescored(problem, trace), facts=trace.facts)

    def mask(self, trace: Trace, node_id: int | None, regions: Regions) -> Iterator[Measurement]:
        if not self.policy.reads_any_chain:
            raise StepcotError("A server cannot weigh a given chain: masking needs a local model.")
        problem, chain = _problem_and_chain(trace, node_id)
        return masking(self.policy, self.scorer, problem, regions, chain)

    def rollouts(
        self, trace: Trace, node_id: int | None, answer: str | None, n: int, seed: int, heat: float
    ) -> Iterator[Measurement]:
        sampling = Sampling(whole("The number of rollouts", n, 1, MAX_CHAINS), seed, heat)
        problem, chain = _problem_and_chain(trace, node_id)
        return roll_out(self.policy, self.scorer, problem, chain, answer, sampling)

    def use_disk_cache(self) -> None:
        self.policy.use_disk_cache()
        self.scorer.use_disk_cache()

    def possible(self, sampling: Sampling) -> Sampling:
        """What will be run. A policy that cannot go on from a step leaves nothing to prune."""
        if sampling.chain_score == "auto":
            sampling = replace(sampling, chain_score=self.chain_score)
        prunes = sampling.strategy in PRUNING and not self.policy.stepwise
        return replace(sampling, strategy="sample") if prunes else sampling

    def search(self, problem: Problem, **state: Any) -> Search:
        context, scoring = self.policy.start(problem), self.scorer.start(problem)
        return Search(context, scoring, problem.choices, **state)

    def _grow(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        search: Search | None = None,
        **more: Any,
    ) -> Iterator[Event]:
        started, asked, sampling = time.perf_counter(), sampling.strategy, self.possible(sampling)
        more |= {"asked_strategy": asked} if asked != sampling.strategy else {}
        search = search or self.search(problem)
        shown = sum(node.id <= search.old for node in search.tree)

        def event(done: bool) -> Event:
            seconds = time.perf_counter() - started
            trace = self.trace(problem, picture, sampling, search, seconds, done, **more)
            return Event([node_dict(node) for node in search.tree.nodes[shown:]], trace)

        for _ in grow(self.policy, [search], sampling):
            yield event(done=False)
            shown = len(search.tree.nodes)
        check_size(search.tree)  # So that whatever is returned can be saved and opened again.
        yield event(done=True)

    def trace(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        search: Search,
        seconds: float,
        done: bool = True,
        **more: Any,
    ) -> Trace:
        """A question whose chains were all dropped is a `Failure`."""
        if done and search.failures and all(c.answer is None for c in search.chains()):
            raise Failure(search.failures[0])
        settings = self.settings | asdict(sampling) | more
        usage = {"generated_tokens": search.tokens, "seconds": round(seconds, 3)}
        usage |= {"failed_chains": len(search.failures)} if search.failures else {}
        notes = [self.scorer.note, self.policy.note(search.context)]
        if "asked_strategy" in more:
            notes.append(_NO_PRUNING.format(more["asked_strategy"]))
        for cause, count in Counter(search.failures).items():
            notes.append(f"{count} {DROPPED} {cause}")
        note = " ".join(filter(None, notes))
        asked, facts = (problem.question, problem.choices), tuple(self.scorer.facts(problem))
        return Trace(*asked, settings, usage, search.tree, picture, note, done, facts)


def _keeps_result(old: Step, new: Step) -> bool:
    """Whether an edit left the result to the engine. One that changes it states its own."""
    if not old.computed:
        return new.text.endswith(("=", ":"))
    result = old.text[slice(*old.computed[-1])].rstrip(".")
    return new.text.endswith(("=", ":")) or new.text.rstrip(".").endswith(f" {result}")


def _posed(trace: Trace) -> tuple[Problem, Picture]:
    if (picture := picture_of(trace)) is None:
        raise StepcotError("The trace holds no image, so the model cannot go on with it.")
    image = knowing(picture.image, facts=trace.facts) if trace.facts else picture.image
    return pose(image, trace.question, trace.choices), picture


def _problem_and_chain(trace: Trace, node_id: int | None) -> tuple[Problem, Chain]:
    chain = chain_of(trace, node_id)
    check_length(chain.steps)
    return _posed(trace)[0], chain
