"""When a vote is settled, so that more chains would be wasted."""

import math
from collections.abc import Iterator, Sequence

from stepcot.search.select import Candidate

_CERTAINTY = 0.95
_LEAD = 0.5


def waves(n: int) -> Iterator[range]:
    """The indexes of N chains: two, and then as many again as there have been."""
    done = 0
    while done < n:
        yield range(done, done := min(n, max(2, 2 * done)))


def settled(candidates: Sequence[Candidate], rule: str) -> bool:
    """`candidates` has the winner first."""
    if not candidates:
        return False
    first, rest = candidates[0], candidates[1:]
    if rule != "majority" and first.weight - max((c.weight for c in rest), default=0) >= _LEAD:
        return True
    return ahead(first.votes, max((c.votes for c in rest), default=0)) >= _CERTAINTY


def ahead(first: int, second: int) -> float:
    """The chance that the answer with `first` votes is the likelier one, from a uniform prior."""
    total = first + second + 1
    return sum(math.comb(total, k) for k in range(first + 1)) / 2**total
