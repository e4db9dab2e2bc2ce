"""The library's front door: a policy, a scorer and a search, joined."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.files import cache_folder
from stepcot.core.images import ImageSource
from stepcot.core.picture import Picture
from stepcot.core.problem import Problem, pose
from stepcot.core.protocols import Scorer
from stepcot.core.steps import ANSWER, MAX_CHAIN_STEPS, Step, parse_step
from stepcot.core.tree import Tree
from stepcot.engine.adapter import find_adapter
from stepcot.engine.model import Model
from stepcot.policies.local import LocalPolicy
from stepcot.scorers.confidence import ConfidenceScorer
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.scorers.prm.weights import load_prm
from stepcot.search.sample import Search, sample
from stepcot.settings import MAX_TILES, MODEL, WITNESSES, Sampling, one_of, whole
from stepcot.trace import Trace, node_dict


@dataclass(frozen=True)
class Event:
    """Progress on a question. The last event's trace is done, and holds the answer."""

    nodes: list[dict[str, Any]]  # Those that are new.
    trace: Trace


class Reasoner:
    """Answers questions about images in scored steps. Use one from one thread at a time.

    Args:
        model: A SmolVLM model's hub name or folder.
        adapter: "auto" is the step adapter that ships for `model`, if any. A folder is an adapter
            or a training run. None gives prompted steps from the untuned model.
        scorer: "auto" or "prm" is the shipped process reward model, and a folder is one that was
            trained. "confidence" is the policy's token probability.
        tiles: The most tiles that an image is cut into; 1 is the whole image as one.
        witnesses: The PRM's outside evidence: some of "arithmetic", "ocr" and "shapes". None is
            all of them, and () turns them off.
        device: A torch device; by default CUDA, MPS or the CPU, whichever comes first.
        server: Must be None: models run in this process.
        arithmetic: Whether the engine writes the result after an equals sign.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = MODEL,
        adapter: str | os.PathLike[str] | None = "auto",
        scorer: str | os.PathLike[str] | None = "auto",
        tiles: int = 1,
        witnesses: Sequence[str] | None = None,
        device: str | None = None,
        server: str | None = None,
        arithmetic: bool = True,
    ) -> None:
        prm = None if scorer == "confidence" else load_prm(os.fspath(scorer or "auto"))
        tiles = whole("The number of tiles", tiles, 1, MAX_TILES)
        if witnesses and not prm:
            raise StepcotError("The confidence scorer takes no witnesses: leave them out.")
        heard = _witnesses(witnesses) if prm else []
        if server is not None:
            raise StepcotError("Servers are not supported: give a local model instead.")
        name = os.fspath(model)
        weights = find_adapter(adapter if adapter is None else os.fspath(adapter), name)
        self._policy = LocalPolicy(Model(name, device), weights, tiles, arithmetic)
        self._scorer: Scorer = ConfidenceScorer()
        if prm:
            self._scorer = PrmScorer(prm, self._policy.model, heard)
            heard = list(self._scorer.senses.panel.witnesses)
        # A trace is shared, so it names a local folder without saying where that is.
        self._settings = {
            "model": Path(name).name if Path(name).is_dir() else name,
            "adapter": weights.name if weights else None,
            "scorer": self._scorer.name,
            "witnesses": heard,
            "tiles": tiles,
            "arithmetic": arithmetic,
        }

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
        return _last(self.stream(image, question, n, seed, choices=choices, **options))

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
        sampling = Sampling(n, seed, **options)
        problem = pose(image, question, choices)
        return self._grow(problem, Picture(problem.image), sampling, Tree())

    def score(
        self, image: ImageSource, question: str, steps: Sequence[str]
    ) -> list[dict[str, Any]]:
        """Score a chain that someone wrote. A step's kind prefix is optional."""
        lines = (
            [line for line in steps.splitlines() if line.strip()]
            if isinstance(steps, str)
            else steps
        )
        if len(lines) > MAX_CHAIN_STEPS:
            raise StepcotError(f"There are more steps than the limit of {MAX_CHAIN_STEPS}.")
        path = tuple(map(parse_step, lines))
        return self._score(pose(image, question), path)

    def branch(
        self, trace: Trace, node_id: int, text: str, n: int = 4, seed: int = 0, **options: Any
    ) -> Trace:
        """A new trace in which `text` stands beside the node, with `n` chains that go on from it.

        The old nodes stay. Only the new chains vote, so the answer shows what the edit led to.
        """
        old = next((node for node in trace._tree if node.id == node_id), None)
        if old is None:
            raise StepcotError(f"The trace has no node {node_id!r}.")
        if trace._picture is None:
            raise StepcotError("The trace holds no image, so it cannot be continued.")
        kept = {k: trace.settings[k] for k in ("select", "chain_score") if k in trace.settings}
        sampling = Sampling(n, seed, **kept | options)
        edit = old.parent, parse_step(text, old.step.kind)
        problem = pose(trace._picture.image, trace.question, trace.choices)
        return _last(self._grow(problem, trace._picture, sampling, trace._tree, edit))

    def _score(self, problem: Problem, path: tuple[Step, ...]) -> list[dict[str, Any]]:
        if isinstance(self._scorer, ConfidenceScorer):  # The only one that needs the policy.
            path = self._policy.read(self._policy.start(problem), path)
        scores = self._scorer.start(problem).score([path[: end + 1] for end in range(len(path))])
        tree = Tree()
        for depth, (step, score) in enumerate(zip(path, scores, strict=True)):
            tree = tree.add(depth or None, step, score)
        return [node_dict(node) for node in tree]

    def _use_disk_cache(self) -> None:
        self._policy.model.vision.folder = cache_folder("features")
        if isinstance(self._scorer, PrmScorer):
            self._scorer.use_disk_cache()

    def _search(self, problem: Problem, tree: Tree) -> Search:
        return Search(self._policy.start(problem), self._scorer.start(problem), tree)

    def _grow(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        tree: Tree,
        edit: tuple[int | None, Step] | None = None,
    ) -> Iterator[Event]:
        started, shown = time.perf_counter(), len(tree.nodes)
        search, start, count = self._search(problem, tree), None, sampling.n
        if edit:
            parent, step = edit
            before = () if parent is None else tree.chain_to(parent).path
            path = self._policy.read(search.context, (*before, step))
            search.tree = tree.add(parent, path[-1], search.scoring.score([path])[0])
            start, count = search.tree.nodes[-1].id, 0 if step.kind == ANSWER else count

        def event(done: bool) -> Event:
            seconds = time.perf_counter() - started
            trace = self._trace(problem, picture, sampling, search, seconds, done, start)
            return Event([node_dict(node) for node in search.tree.nodes[shown:]], trace)

        for _ in sample(self._policy, [search], count, sampling.seed, sampling.temperature, start):
            yield event(done=False)
            shown = len(search.tree.nodes)
        yield event(done=True)

    def _trace(
        self,
        problem: Problem,
        picture: Picture,
        sampling: Sampling,
        search: Search,
        seconds: float,
        done: bool = True,
        vote_from: int | None = None,
    ) -> Trace:
        settings = (
            self._settings | asdict(sampling) | ({"vote_from": vote_from} if vote_from else {})
        )
        usage = {"generated_tokens": search.tokens, "seconds": round(seconds, 3)}
        note = self._scorer.note
        return Trace(
            problem.question, problem.choices, settings, usage, search.tree, picture, note, done
        )


def _witnesses(names: Sequence[str] | None) -> list[str]:
    given = WITNESSES if names is None else [names] if isinstance(names, str) else list(names)
    for name in given:
        one_of("witness", name, WITNESSES)
    return [name for name in WITNESSES if name in given]


def _last(events: Iterator[Event]) -> Trace:
    return deque(events, maxlen=1)[0].trace
