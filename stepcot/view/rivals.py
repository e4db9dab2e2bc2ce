"""How a trace's chains are laid out: by their answers, and from the step where they part."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.core.tree import Chain
from stepcot.search.outcome import Group, Outcome
from stepcot.search.select import Candidate


@dataclass(frozen=True)
class Side:
    """The distinct chains that give one answer, the leading one first."""

    candidate: Candidate | None  # None for chains that give none, or that do not vote.
    groups: tuple[Group, ...]


def sides(outcome: Outcome, groups: Sequence[Group]) -> list[Side]:
    """In the order of the tally. While chains grow, each is a side of its own."""
    found, left = [], {id(group): group for group in groups}
    for candidate in outcome.candidates if outcome.done else ():
        places = {chain.nodes[-1].id: place for place, chain in enumerate(candidate.chains)}
        own = [group for group in left.values() if group.chain.nodes[-1].id in places]
        own.sort(key=lambda group: (not group.winner, places[group.chain.nodes[-1].id]))
        if own:
            found.append(Side(candidate, tuple(left.pop(id(group)) for group in own)))
    return found + [Side(None, (group,)) for group in left.values()]


def shared_steps(one: Chain, other: Chain) -> int:
    """How many first steps they have alike, in words and verdicts. Each keeps its last."""
    pairs = zip(one.nodes[:-1], other.nodes[:-1], strict=False)
    alike = (
        (a.step.line, a.step.replaces, a.verdict) == (b.step.line, b.step.replaces, b.verdict)
        for a, b in pairs
    )
    return sum(itertools.takewhile(bool, alike))
