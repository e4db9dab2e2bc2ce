"""How much of a trace is drawn. All of it still votes, and all of it is saved."""

from stepcot.core.settings import MAX_CHAINS
from stepcot.search.outcome import Group, Outcome

MAX_DRAWN_STEPS = 1000


def drawn_groups(outcome: Outcome) -> tuple[list[Group], str]:
    """The leading distinct chains, and a sentence that says so if others are left out."""
    groups, steps = outcome.groups(), 0
    for place, group in enumerate(groups):
        steps += len(group.chain.nodes)
        if place == MAX_CHAINS or (place and steps > MAX_DRAWN_STEPS):
            return groups[:place], (
                f"Only {place} of the {len(groups):,} distinct chains are shown. The vote and "
                "the saved trace leave none out."
            )
    return groups, ""
