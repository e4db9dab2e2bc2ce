"""Scored steps, linked into chains."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stepcot.core.steps import Region, Step, Steps

QUALITIES = ("correctness", "relevance", "coherence", "informativeness")
DIMENSIONS = (*QUALITIES, "confidence")
VERDICTS = ("supported", "contradicted", "unchecked", "remark")
MEANINGS = {
    "correctness": "Is the claim true of this image, and is its arithmetic right?",
    "relevance": "Does it bear on this question?",
    "coherence": "Does it follow from the steps before it?",
    "informativeness": "Does it add anything?",
    "confidence": "How likely is the right answer from here?",
}


@dataclass(frozen=True)
class Score:
    reward: float
    confidence: float
    dimensions: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, tuple[Region, ...]] = field(default_factory=dict)
    """The parts of the image that each witness relied on."""
    finding: str | None = None
    """What the evidence has in the claim's place: empty if none bears on it, and None from a
    scorer that looks at no evidence."""
    repair: str = field(default="", compare=False)
    """The step's text as the evidence would have it, for a search to try. It is not stored."""
    witness: str = ""
    """Whose `finding` it is, such as "ocr" for the image's facts, or "arithmetic"."""
    remark: bool = False
    """Whether the step is a plan or an aside, which claims nothing."""

    @property
    def correctness(self) -> float:
        return self.dimensions.get("correctness", self.reward)

    @property
    def regions(self) -> list[Region]:
        return [region for regions in self.evidence.values() for region in regions]


@dataclass(frozen=True)
class Node:
    id: int
    parent: int | None
    step: Step
    score: Score
    pruned: bool = False  # A search went no further from here.
    mark: bool | None = None  # Whether a user called the step right.

    @property
    def checked(self) -> bool:
        """Whether any evidence from outside the policy bore on the step.

        A tool's own words are evidence, unless it could not tell or the scorer doubts it.
        """
        call = self.step.call
        doubted = call is not None and (not call.score or self.score.correctness < 0.5)
        return bool(self.score.finding or self.step.computed and not doubted)

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`."""
        if not self.checked:
            return "remark" if self.score.remark else "unchecked"
        return "contradicted" if self.score.correctness < 0.5 else "supported"

    @property
    def unchecked(self) -> bool:
        """Whether the scorer looked for evidence, and found none."""
        return self.score.finding is not None and not self.checked


@dataclass(frozen=True)
class Chain:
    """The nodes from a first step to a leaf."""

    nodes: tuple[Node, ...]

    @property
    def steps(self) -> Steps:
        return tuple(node.step for node in self.nodes)

    @property
    def answer(self) -> str | None:
        return self.nodes[-1].step.answer

    @property
    def first_wrong(self) -> Node | None:
        """The first step that is judged false. A scorer without dimensions judges by its reward.

        A low score on a step that no evidence bears on is a guess, and no judgement.
        """
        judged = (node for node in self.nodes if not node.unchecked)
        return next((node for node in judged if node.score.correctness < 0.5), None)

    @property
    def total_reward(self) -> float:
        return sum(node.score.reward for node in self.nodes)

    @property
    def mean_confidence(self) -> float:
        return sum(node.score.confidence for node in self.nodes) / len(self.nodes)


@dataclass(frozen=True)
class Tree:
    """Nodes in the order they were made, so a parent precedes its children.

    Identical samples are separate nodes, and so keep their own votes.
    """

    nodes: tuple[Node, ...] = ()

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    @property
    def last_id(self) -> int:
        return max((node.id for node in self.nodes), default=0)

    def add(self, parent: int | None, step: Step, score: Score) -> "Tree":
        """A tree with one more node, which is its last."""
        return Tree((*self.nodes, Node(self.last_id + 1, parent, step, score)))

    def change(self, ids: Collection[int | None], **fields: Any) -> "Tree":
        return Tree(tuple(replace(n, **fields) if n.id in ids else n for n in self.nodes))

    def chain_to(self, node_id: int) -> Chain:
        by_id = {node.id: node for node in self.nodes}
        nodes = [by_id[node_id]]
        while nodes[-1].parent is not None:
            nodes.append(by_id[nodes[-1].parent])
        return Chain(tuple(reversed(nodes)))

    def chains(self) -> list[Chain]:
        """One chain for each leaf, in the order in which they were started."""
        chains: list[tuple[Node, ...]] = []
        prefixes: dict[int | None, tuple[Node, ...]] = {None: ()}
        ends: dict[int | None, int] = {}  # The place of the chain that ends at each leaf.
        for node in self.nodes:
            prefixes[node.id] = (*prefixes[node.parent], node)
            place = ends[node.id] = ends.pop(node.parent, len(chains))
            chains[place : place + 1] = [prefixes[node.id]]
        return list(map(Chain, chains))
