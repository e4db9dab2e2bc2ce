"""Ways to spend N chains. Each grows the trees of many searches, and yields after each round."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from stepcot.core.protocols import Policy
from stepcot.core.settings import CHAIN_SCORES, Sampling
from stepcot.core.steps import ANSWER
from stepcot.search.growth import Search, Tip, advance, complete
from stepcot.search.select import tally
from stepcot.search.stopping import settled, waves

_KEPT = 0.25  # The share of N that pruning leaves.


def sample(policy: Policy, searches: Sequence[Search], sampling: Sampling) -> Iterator[None]:
    """Independent chains. The first k of a large sample are those of a sample of k."""
    return complete(policy, _roots(searches, range(sampling.n)), sampling)


def first_step(policy: Policy, searches: Sequence[Search], sampling: Sampling) -> Iterator[None]:
    """N first steps, of which only the best go on."""
    tips = advance(policy, _roots(searches, range(sampling.n)), sampling)
    kept = []
    for search in searches:
        ranked = _ranked(search, tips, sampling)
        kept += ranked[: _width(sampling)]
        _prune(search, ranked[_width(sampling) :])
    yield
    yield from complete(policy, kept, sampling)


def beam(policy: Policy, searches: Sequence[Search], sampling: Sampling) -> Iterator[None]:
    """After each round the best distinct prefixes share out the places of all unfinished chains."""
    tips = _roots(searches, range(sampling.n))
    while tips:
        grown, tips = advance(policy, tips, sampling), []
        for search in searches:
            ranked = _ranked(search, grown, sampling)
            distinct: dict[tuple[str, ...], Tip] = {}
            for tip in ranked:
                distinct.setdefault(tuple(step.line for step in tip.chain.steps), tip)
            kept = list(distinct.values())[: _width(sampling)]
            _prune(search, [tip for tip in ranked if tip not in kept])
            tips += [replace(kept[index % len(kept)], index=index) for index in range(len(ranked))]
        yield


def adaptive(policy: Policy, searches: Sequence[Search], sampling: Sampling) -> Iterator[None]:
    """The chains of `sample`, in waves, until the vote is settled."""
    # Under "soft" any one vote is a wide lead in weight, so the votes themselves must settle it.
    rule = "majority" if sampling.chain_score == "soft" else sampling.select
    for wave in waves(sampling.n):
        yield from complete(policy, _roots(searches, wave), sampling)
        searches = [
            search
            for search in searches
            if not settled(
                tally(search.chains(), sampling.select, sampling.chain_score, search.choices),
                rule,
            )
        ]


def grow(policy: Policy, searches: Sequence[Search], sampling: Sampling) -> Iterator[None]:
    """Run the strategy that `sampling` names. A search that starts at an answer is finished."""
    open_ = [
        search
        for search in searches
        if search.start is None or search.tree.chain_to(search.start).steps[-1].kind != ANSWER
    ]
    return _STRATEGIES[sampling.strategy](policy, open_, sampling)


def _roots(searches: Sequence[Search], indexes: range) -> list[Tip]:
    return [tip for search in searches for tip in search.tips(indexes)]


def _width(sampling: Sampling) -> int:
    return math.ceil(_KEPT * sampling.n)


def _ranked(search: Search, tips: Sequence[Tip], sampling: Sampling) -> list[Tip]:
    """The search's own tips, best first."""
    score = CHAIN_SCORES[sampling.chain_score]
    own = [tip for tip in tips if tip.search is search]
    return sorted(own, key=lambda tip: -score([node.score.reward for node in tip.chain.nodes]))


def _prune(search: Search, tips: Sequence[Tip]) -> None:
    search.tree = search.tree.change({tip.node for tip in tips}, pruned=True)


_STRATEGIES: dict[str, Callable[[Policy, Sequence[Search], Sampling], Iterator[None]]] = {
    "sample": sample,
    "beam": beam,
    "first-step": first_step,
    "adaptive": adaptive,
}
