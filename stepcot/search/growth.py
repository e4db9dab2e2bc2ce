"""Growing trees by one scored step of every chain at a time. Strategies are built from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from stepcot.core.protocols import Policy, Request, Scoring
from stepcot.core.steps import ANSWER
from stepcot.core.tree import Chain, Tree
from stepcot.settings import Sampling


@dataclass(eq=False)
class Search:
    """One problem's tree as it grows."""

    context: Any
    scoring: Scoring
    choices: tuple[str, ...] = ()
    tree: Tree = field(default_factory=Tree)
    start: int | None = None  # The node that chains go on from.
    greedy: bool = True  # Whether the first chain is.
    tokens: int = 0
    old: int = field(init=False)  # The last id that the tree came with.

    def __post_init__(self) -> None:
        self.old = self.tree.last_id

    def tips(self, indexes: range) -> list["Tip"]:
        return [Tip(self, index, self.start) for index in indexes]

    def chains(self) -> list[Chain]:
        """Those that this search has grown."""
        return [chain for chain in self.tree.chains() if chain.nodes[-1].id > self.old]


@dataclass(frozen=True)
class Tip:
    """The end of a growing chain. Its index gives it random numbers of its own."""

    search: Search
    index: int
    node: int | None

    @property
    def chain(self) -> Chain:
        return Chain(()) if self.node is None else self.search.tree.chain_to(self.node)


def advance(policy: Policy, tips: Sequence[Tip], sampling: Sampling) -> list[Tip]:
    """Add a step at each tip, and return the new tips of the chains that have not answered."""
    requests = []
    for tip in tips:
        search, path = tip.search, tip.chain.path
        heat = 0.0 if search.greedy and not tip.index else sampling.temperature
        # A later branch of one tree must not repeat the draws of an earlier one.
        seed = f"{sampling.seed}/{tip.index}/{len(path)}" + f"/{search.old}" * bool(search.old)
        requests.append(Request(search.context, path, heat, seed))
    rounds = list(zip(tips, requests, policy.propose(requests), strict=True))
    grown = []
    for search in dict.fromkeys(tip.search for tip in tips):
        own = [(tip, request.path, new) for tip, request, new in rounds if tip.search is search]
        scores = search.scoring.score([(*path, new.step) for _, path, new in own])
        for (tip, _, new), score in zip(own, scores, strict=True):
            search.tree = search.tree.add(tip.node, new.step, score)
            search.tokens += new.tokens
            if new.step.kind != ANSWER:
                grown.append(replace(tip, node=search.tree.last_id))
    return grown


def complete(policy: Policy, tips: Sequence[Tip], sampling: Sampling) -> Iterator[None]:
    """Grow each tip to an answer, and yield after each round."""
    while tips:
        tips = advance(policy, tips, sampling)
        yield
