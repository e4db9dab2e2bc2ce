"""The library's front door: a policy, a scorer and a search, joined."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

from stepcot.analysis.masking import Regions, hide, masking
from stepcot.analysis.measurement import Measurement
from stepcot.analysis.prefixes import roll_out
from stepcot.assembly import assemble
from stepcot.core.errors import StepcotError
from stepcot.core.images import ImageSource
from stepcot.core.nodes import check_size, node_dict
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.core.prose import read_chain
from stepcot.core.protocols import score_every_step
from stepcot.core.steps import Step, check_length, parse_step
from stepcot.core.tree import Chain, Tree
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.search.growth import Search
from stepcot.search.strategies import grow
from stepcot.settings import MAX_CHAINS, PRUNING, Sampling, Tiles, whole
from stepcot.trace import Trace

T = TypeVar("T")


@dataclass(frozen=True)
class Event:
    """Progress on a question. The last event's trace is done, and holds the answer."""

    nodes: list[dict[str, Any]]  # Those that are new.
    trace: Trace


class Reasoner:
    """Answers questions about images in scored steps. Use one from one thread at a time.

    Args:
        model: A hub name or a folder, by default SmolVLM-500M-Instruct, or the model that an
            `adapter` folder was made for. "HuggingFaceTB/SmolVLM-256M-Instruct" is the fast
            preset. With a server, the name that it serves, if it has several.
        adapter: "auto" is the step adapter that ships for `model`, if any. A folder is an adapter
            or a training run. None gives prompted steps from the untuned model.
        scorer: "auto" or "prm" is the process reward model that ships for `model`, or else
            the fast preset's. A folder is one that was trained. "confidence" is the policy's
            token probability, and "judge" the served model.
        tiles: The most tiles that an image is cut into; 1 is the whole image as one. "auto"
            gives 3 to an image with much small text, and 1 to others. None is "auto" for the
            500M model, and 1 for the rest.
        witnesses: The PRM's outside evidence: some of "arithmetic", "ocr" and "shapes". None is
            all of them, and () turns them off.
        device: A torch device; by default CUDA, MPS or the CPU, whichever comes first.
        server: The address of an OpenAI-compatible server that writes the steps. Its key is read
            from STEPCOT_API_KEY or OPENAI_API_KEY.
        arithmetic: Whether the engine writes the result after an equals sign.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        adapter: str | os.PathLike[str] | None = "auto",
        scorer: str | os.PathLike[str] | None = "auto",
        tiles: Tiles | None = None,
        witnesses: Sequence[str] | None = None,
        device: str | None = None,
        server: str | None = None,
        arithmetic: bool = True,
    ) -> None:
        name, weights = (value and os.fspath(value) for value in (model, adapter))
        parts = assemble(
            name or None,
            weights or None,
            os.fspath(scorer or "auto"),
            *(tiles, witnesses, device, server, arithmetic),
        )
        self._policy, self._scorer, self._settings = parts.policy, parts.scorer, parts.settings
        self._chain_score = parts.chain_score

    def solve(
        self,
        image: ImageSource,
        question: str,
        n: int = Sampling.n,
        seed: int = Sampling.seed,
        *,
        choices: Sequence[str] | None = None,
        **options: Any,
    ) -> Trace:
        """Sample `n` chains, the first of them greedy, and choose an answer.

        The options are `select`, `chain_score`, `temperature` and `strategy`.
        """
        return _last(self.stream(image, question, n, seed, choices=choices, **options)).trace

    def stream(
        self,
        image: ImageSource,
        question: str,
        n: int = Sampling.n,
        seed: int = Sampling.seed,
        *,
        choices: Sequence[str] | None = None,
        **options: Any,
    ) -> Iterator[Event]:
        """Like `solve`, with an event each time that the chains have grown by a step."""
        options.setdefault("chain_score", "auto")
        sampling = Sampling(n, seed, **options)
        problem = pose(image, question, choices)
        return self._grow(problem, Picture(problem.image), sampling)

    def score(
        self, image: ImageSource, question: str, steps: Sequence[str]
    ) -> list[dict[str, Any]]:
        """Score a chain that someone wrote. A step's kind prefix is optional."""
        return self.audit(image, question, steps).nodes if len(steps) else []

    def audit(self, image: ImageSource, question: str, reasoning: str | Sequence[str]) -> Trace:
        """Like `score`, as a trace. A text may be numbered, bulleted or prose."""
        path, problem, started = read_chain(reasoning), pose(image, question), time.perf_counter()
        tree = self._score(problem, path)
        settings = {name: self._settings[name] for name in ("scorer", "witnesses")}
        usage = {"generated_tokens": 0, "seconds": round(time.perf_counter() - started, 3)}
        picture = Picture(problem.image)
        return Trace(problem.question, (), settings, usage, tree, picture, self._scorer.note)

    def branch(
        self,
        trace: Trace,
        node_id: int,
        text: str | None = None,
        n: int = 4,
        seed: int = 0,
        **options: Any,
    ) -> Trace:
        """A new trace in which `text` stands beside the node, with `n` chains that go on from it.

        Without a text, each chain samples that step afresh. The old nodes stay. Only the new chains
        vote, so the answer shows what the edit led to.
        """
        return _last(self._branch(trace, node_id, text, n, seed, **options)).trace

    def mask(
        self, trace: Trace, node_id: int | None = None, regions: Regions = None
    ) -> Measurement:
        """How each step's likelihood and scores change when `regions`, or the image, are hidden.

        The chain is the leading one through the node, or the winner. A region is left, top, right
        and bottom, each from 0 to 1.
        """
        return _last(self._mask(trace, node_id, regions))

    def rollouts(
        self,
        trace: Trace,
        node_id: int | None = None,
        answer: str | None = None,
        n: int = 16,
        seed: int = 0,
        temperature: float = Sampling.temperature,
    ) -> Measurement:
        """How often `n` chains from each prefix reach the chain's answer, or a true `answer`."""
        return _last(self._rollouts(trace, node_id, answer, n, seed, temperature))

    def _branch(
        self, trace: Trace, node_id: int, text: str | None, n: int, seed: int, **options: Any
    ) -> Iterator[Event]:
        old = trace._node(node_id)
        kept = {k: trace.settings[k] for k in ("select", "chain_score") if k in trace.settings}
        kept.setdefault("chain_score", "auto")
        sampling = Sampling(n, seed, **kept | options)
        edit = () if text is None else (parse_step(text, old.step.kind),)
        path = (*trace._tree.chain_to(old.id).path[:-1], *edit)
        check_length(path)
        problem, picture = _posed(trace)
        search = self._search(problem, tree=trace._tree, start=old.parent, greedy=bool(edit))
        if edit:
            path = self._policy.read(search.context, path)
            search.tree = search.tree.add(old.parent, path[-1], search.scoring.score([path])[0])
            search.start = search.tree.last_id
        moved = {"vote_from": search.old + 1, "answer_before": trace.answer or ""}
        yield from self._grow(problem, picture, sampling, search, **moved)

    def _mask(self, trace: Trace, node_id: int | None, regions: Regions) -> Iterator[Measurement]:
        if not self._policy.reads_any_chain:
            raise StepcotError("A server cannot weigh a given chain: masking needs a local model.")
        problem, chain = _chain_of(trace, node_id)
        return masking(self._policy, self._scorer, problem, hide(problem.image, regions), chain)

    def _rollouts(
        self, trace: Trace, node_id: int | None, answer: str | None, n: int, seed: int, heat: float
    ) -> Iterator[Measurement]:
        sampling = Sampling(whole("The number of rollouts", n, 1, MAX_CHAINS), seed, heat)
        return roll_out(self._policy, *_chain_of(trace, node_id), answer, sampling)

    def _score(self, problem: Problem, path: tuple[Step, ...]) -> Tree:
        if self._scorer.needs_probabilities:
            context: Any = self._policy.start(problem)
            path = self._policy.read(context, path)
        scores = score_every_step(self._scorer, problem, path)
        tree = Tree()
        for depth, (step, score) in enumerate(zip(path, scores, strict=True)):
            tree = tree.add(depth or None, step, score)
        return tree

    def _use_disk_cache(self) -> None:
        self._policy.use_disk_cache()
        if isinstance(self._scorer, PrmScorer):
            self._scorer.use_disk_cache()

    def _possible(self, sampling: Sampling) -> Sampling:
        """What will be run. A policy that writes whole chains leaves nothing to prune."""
        if sampling.chain_score == "auto":
            sampling = replace(sampling, chain_score=self._chain_score)
        prunes = sampling.strategy in PRUNING and not self._policy.stepwise
        return replace(sampling, strategy="sample") if prunes else sampling

    def _search(self, problem: Problem, **state: Any) -> Search:
        context, scoring = self._policy.start(problem), self._scorer.start(problem)
        return Search(context, scoring, problem.choices, **state)

    def _grow(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        search: Search | None = None,
        **more: Any,
    ) -> Iterator[Event]:
        started, sampling = time.perf_counter(), self._possible(sampling)
        search = search or self._search(problem)
        shown = sum(node.id <= search.old for node in search.tree)

        def event(done: bool) -> Event:
            seconds = time.perf_counter() - started
            trace = self._trace(problem, picture, sampling, search, seconds, done, **more)
            return Event([node_dict(node) for node in search.tree.nodes[shown:]], trace)

        for _ in grow(self._policy, [search], sampling):
            yield event(done=False)
            shown = len(search.tree.nodes)
        check_size(search.tree)  # So that whatever is returned can be saved and opened again.
        yield event(done=True)

    def _trace(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        search: Search,
        seconds: float,
        done: bool = True,
        **more: Any,
    ) -> Trace:
        settings = self._settings | asdict(sampling) | more
        usage = {"generated_tokens": search.tokens, "seconds": round(seconds, 3)}
        note = f"{self._scorer.note} {self._policy.note}".strip()
        return Trace(
            problem.question, problem.choices, settings, usage, search.tree, picture, note, done
        )


def _posed(trace: Trace) -> tuple[Problem, Picture]:
    if trace._picture is None:
        raise StepcotError("The trace holds no image, so the model cannot go on with it.")
    return pose(trace._picture.image, trace.question, trace.choices), trace._picture


def _chain_of(trace: Trace, node_id: int | None) -> tuple[Problem, Chain]:
    chain = trace._chain(node_id)
    check_length(chain.path)
    return _posed(trace)[0], chain


def _last(items: Iterator[T]) -> T:
    return deque(items, maxlen=1)[0]
