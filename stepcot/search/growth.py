"""Growing trees by sampling whole chains, one step of every chain at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from stepcot.core.protocols import Policy, Request, Scoring
from stepcot.core.steps import ANSWER
from stepcot.core.tree import Tree


@dataclass
class Search:
    """One problem's tree as it grows."""

    context: Any
    scoring: Scoring
    tree: Tree = field(default_factory=Tree)
    tokens: int = 0


def sample(
    policy: Policy,
    searches: Sequence[Search],
    n: int,
    seed: int,
    temperature: float,
    start: int | None = None,
) -> Iterator[None]:
    """Grow `n` chains below the node `start` of every search, and yield after each round.

    The first chain is greedy. Each other has random numbers of its own, so the first k chains
    of a large sample are those of a sample of k.
    """
    tips = [(search, index, start) for search in searches for index in range(n)]
    while tips:
        requests = []
        for search, index, tip in tips:
            path = () if tip is None else search.tree.chain_to(tip).path
            heat = temperature if index else 0.0
            requests.append(Request(search.context, path, heat, f"{seed}/{index}/{len(path)}"))
        rounds = list(zip(tips, requests, policy.propose(requests), strict=True))
        tips = []
        for search in searches:
            own = [(index, tip, r.path, p) for (s, index, tip), r, p in rounds if s is search]
            scores = search.scoring.score([(*path, new.step) for _, _, path, new in own])
            for (index, tip, _, new), score in zip(own, scores, strict=True):
                search.tree = search.tree.add(tip, new.step, score)
                search.tokens += new.tokens
                if new.step.kind != ANSWER:
                    tips.append((search, index, search.tree.nodes[-1].id))
        yield
