"""The wording that the cards, the terminal and the chart share."""

import itertools
from collections.abc import Sequence

from stepcot.core.settings import RULES
from stepcot.core.tree import QUALITIES, Chain, Node
from stepcot.language.answers import answer_key
from stepcot.search.outcome import Group, Outcome
from stepcot.search.select import Candidate

UNSTATED = "The chain does not end in a stated answer, such as “Answer: 31”."
NO_ANSWER = "No chain reached an answer."


def chains(group: Group) -> str:
    return f"Chain{'s' * (len(group.numbers) > 1)} {numbers(group.numbers)}"


def numbers(rising: Sequence[int]) -> str:
    """As in `1, 2, 5–9`."""
    parts = []
    for _, run in itertools.groupby(enumerate(rising), lambda pair: pair[1] - pair[0]):
        own = [str(number) for _, number in run]
        parts += own if len(own) < 3 else [f"{own[0]}–{own[-1]}"]
    return ", ".join(parts)


def tags(group: Group) -> list[str]:
    alike = [f"{len(group.numbers)} identical"] * (len(group.numbers) > 1)
    idle = ["before the edit" if group.before_edit else "not counted"] * (not group.voting)
    return ["winner"] * group.winner + alike + idle


def doubt(node: Node) -> str:
    """The flag of a chain's first doubtful step, with its weakest dimension."""
    known = {
        name: node.score.dimensions[name] for name in QUALITIES if name in node.score.dimensions
    }
    return "first doubtful step" + (f": {min(known, key=known.__getitem__)}" if known else "")


def totals(chain: Chain) -> str:
    return f"total reward {chain.total_reward:.2f}, mean confidence {chain.mean_confidence:.2f}"


def votes(candidate: Candidate) -> str:
    weight = f"{candidate.weight:.2f}" if candidate.weight >= 0.01 else f"{candidate.weight:.1g}"
    return f"{candidate.votes} vote{'s' * (candidate.votes > 1)}, weight {weight}"


def rule(outcome: Outcome) -> str:
    count, new = len(outcome.voters), " new" * bool(outcome.vote_from)
    return f"by {RULES[outcome.rule]} over {count}{new} chain{'s' * (count > 1)}"


def moved(outcome: Outcome) -> str:
    """What an edit did to the answer."""
    before, winner = outcome.answer_before, outcome.winner
    if before is None or winner is None:
        return ""
    if answer_key(before, outcome.choices) == winner.key:
        return "The edit left the answer as it was."
    return f"The edit moved the answer from {before or 'none'} to {winner.answer}."
