"""The library's front door."""

import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from stepcot.analysis.masking import Regions
from stepcot.analysis.measurement import Measurement
from stepcot.assembly import assemble
from stepcot.core.images import Images, Pages, load_image
from stepcot.core.problem import pose
from stepcot.core.protocols import Scorer
from stepcot.core.settings import Sampling, Tiles
from stepcot.facts.fact import Fact
from stepcot.facts.saved import corrected
from stepcot.pipeline import Event, Pipeline
from stepcot.text.prose import read_chain
from stepcot.tools.declaration import Tool
from stepcot.trace import Trace
from stepcot.verify.witnesses.finding import Witness

T = TypeVar("T")
Reply = str | Sequence[str]


class Reasoner:
    """Answers questions about images in scored steps. Use one from one thread at a time.

    Args:
        model: A hub name or a folder, by default SmolVLM-500M-Instruct, or the model that an
            `adapter` folder was made for. "HuggingFaceTB/SmolVLM-256M-Instruct" is the fast
            preset. With a server, the name that it serves, if it has several.
        adapter: "auto" is the step adapter that ships for `model`, if any. A folder is an adapter
            or a training run; that of `stepcot train all` also brings its PRM and its tiles. None
            gives prompted steps from the untuned model.
        scorer: "prm" is the process reward model that ships for `model`, or else the fast
            preset's, and a folder is one that was trained. "verifier" checks steps against the
            image's facts. "auto" is the first for its own model's chains, and the second for all
            others. "confidence" is the policy's token probability, and "judge" the chat model.
            An object is a scorer of your own.
        tiles: The most tiles that an image is cut into; 1 is the whole image as one. "auto"
            gives 3 to an image with much small text, and 1 to others. None is "auto" for the
            500M model's adapters, 1 for other adapters, and without one the model's own resolution.
        witnesses: The scorer's outside evidence: some of "arithmetic", "ocr", "shapes" and
            "objects", and any of your own. None is those four, and () turns them off.
        device: A torch device; by default CUDA, MPS or the CPU, whichever comes first.
        server: "ollama", or the address of an OpenAI-compatible server that writes the steps. Its
            key is read from STEPCOT_API_KEY; only OpenAI's own host is sent OPENAI_API_KEY.
        arithmetic: Whether the calculator writes an adapter's results, and is a tool for others.
        tools: What a step may call: some of "find", "tell apart", "count", "look", "read",
            "follow", "look up" and "combine", and any objects of your own. None is those, and ()
            turns them off.
        extra_body: Further fields of each request to a server, such as `reasoning_effort`. A local
            model takes `chat_template_kwargs`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        adapter: str | os.PathLike[str] | None = "auto",
        scorer: str | os.PathLike[str] | Scorer | None = "auto",
        tiles: Tiles | None = None,
        witnesses: Sequence[str | Witness] | None = None,
        device: str | None = None,
        server: str | None = None,
        arithmetic: bool = True,
        tools: Sequence[str | Tool] | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        name, weights = (value and os.fspath(value) for value in (model, adapter))
        chosen = os.fspath(scorer) if isinstance(scorer, os.PathLike) else scorer or "auto"
        self._pipeline = assemble(
            name or None,
            weights or None,
            chosen,
            tiles,
            witnesses,
            device,
            server,
            arithmetic,
            tools,
            extra_body=extra_body,
        )

    def solve(
        self,
        image: Images,
        question: str,
        n: int = Sampling.n,
        seed: int = Sampling.seed,
        *,
        choices: Sequence[str] | None = None,
        page: Pages = None,
        **options: Any,
    ) -> Trace:
        """Sample `n` chains, the first of them greedy, and choose an answer.

        `image` may be a list of up to four, and a PDF with the number of its `page`, from 1. The
        options are `select`, `chain_score`, `temperature` and `strategy`.
        """
        events = self.stream(image, question, n, seed, choices=choices, page=page, **options)
        return _last(events).trace

    def stream(
        self,
        image: Images,
        question: str,
        n: int = Sampling.n,
        seed: int = Sampling.seed,
        *,
        choices: Sequence[str] | None = None,
        page: Pages = None,
        **options: Any,
    ) -> Iterator[Event]:
        """Like `solve`, with an event each time that the chains have grown by a step."""
        options.setdefault("chain_score", "auto")
        sampling = Sampling(n, seed, **options)
        return self._pipeline.stream(pose(image, question, choices, page), sampling)

    def facts(self, image: Images, page: Pages = None) -> list[Fact]:
        """The values of the image's charts, tables and fields, or else the counts of its things.

        They are read by OCR and geometry, and the vision-language model is not asked.
        """
        specialists = self._pipeline.policy.toolbox.specialists
        return list(specialists.evidence(load_image(image, page)).facts)

    def score(
        self, image: Images, question: str, steps: Sequence[str], page: Pages = None
    ) -> list[dict[str, Any]]:
        """Score a chain that someone wrote. A step's kind prefix is optional."""
        return self.audit(image, question, steps, page).nodes if len(steps) else []

    def audit(
        self,
        image: Images,
        question: str,
        reasoning: Reply | Mapping[str, Reply],
        page: Pages = None,
    ) -> Trace:
        """Like `score`, as a trace. A text may be numbered, bulleted or prose.

        A mapping from names to replies gives one trace, in which they are compared.
        """
        replies = reasoning if isinstance(reasoning, Mapping) else {"": reasoning}
        chains = {str(name): read_chain(reply) for name, reply in replies.items()}
        return self._pipeline.auditor.audit_all(pose(image, question, page=page), chains)

    def correct(
        self,
        trace: Trace,
        index: int,
        value: str | None = None,
        row: str | None = None,
        column: str | None = None,
    ) -> Trace:
        """A new trace in which `trace.facts[index]` is corrected, and every chain checked again."""
        facts = corrected(trace.facts, index, value=value, row=row, column=column)
        return self._pipeline.correct(trace, facts)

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
        return _last(self._pipeline.branch(trace, node_id, text, n, seed, **options)).trace

    def mask(
        self, trace: Trace, node_id: int | None = None, regions: Regions = None
    ) -> Measurement:
        """How each step's likelihood and scores change when `regions`, or the image, are hidden.

        The chain is the leading one through the node, or the winner. A region is left, top, right
        and bottom, each from 0 to 1.
        """
        return _last(self._pipeline.mask(trace, node_id, regions))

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
        return _last(self._pipeline.rollouts(trace, node_id, answer, n, seed, temperature))


def pipeline_of(reasoner: Reasoner) -> Pipeline:
    """The rest of the package works through this, which keeps it off the reasoner's public face."""
    return reasoner._pipeline


def _last(items: Iterator[T]) -> T:
    return deque(items, maxlen=1)[0]
