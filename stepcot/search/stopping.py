"""When a vote is settled, so that more chains would be wasted."""

import math
from collections.abc import Iterator, Sequence

from stepcot.search.select import Candidate

_CERTAINTY = 0.95
# These were chosen on tuning data, for the product of the PRM's rewards.
_LEAD = 0.1
_MANY, _DWARFED = 8, 0.3


def waves(n: int) -> Iterator[range]:
    """The indexes of N chains: waves that end at 2, 4, 8 and 12, and then grow by a third."""
    done = 0
    while done < n:
        yield range(done, done := min(n, done + max(2, min(done, 4), done // 3)))


def settled(candidates: Sequence[Candidate], rule: str) -> bool:
    """`candidates` has the winner first."""
    if not candidates:
        return False
    first, rest = candidates[0], candidates[1:]
    rival, votes = max((c.weight for c in rest), default=0), sum(c.votes for c in candidates)
    if rule != "majority" and (
        first.weight - rival >= _LEAD or (votes >= _MANY and rival <= _DWARFED * first.weight)
    ):
        return True
    return ahead(first.votes, max((c.votes for c in rest), default=0)) >= _CERTAINTY


def ahead(first: int, second: int) -> float:
    """The chance that the answer with `first` votes is the likelier one, from a uniform prior."""
    total = first + second + 1
    return sum(math.comb(total, k) for k in range(first + 1)) / 2**total
