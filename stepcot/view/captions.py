"""The wording that the cards, the terminal and the chart share."""

from stepcot.core.tree import Chain
from stepcot.search.outcome import Group, Outcome
from stepcot.search.select import RULES, Candidate

NO_ANSWER = "No chain reached an answer."


def chains(group: Group) -> str:
    return f"Chain{'s' * (len(group.numbers) > 1)} {', '.join(map(str, group.numbers))}"


def tags(group: Group) -> list[str]:
    alike = [f"{len(group.numbers)} identical"] * (len(group.numbers) > 1)
    return ["winner"] * group.winner + alike + ["before the edit"] * (not group.voting)


def totals(chain: Chain) -> str:
    return f"total reward {chain.total_reward:.2f}, mean confidence {chain.mean_confidence:.2f}"


def votes(candidate: Candidate) -> str:
    return f"{candidate.votes} vote{'s' * (candidate.votes > 1)}, weight {candidate.weight:.2f}"


def rule(outcome: Outcome) -> str:
    count = len(outcome.voters)
    return f"by {RULES[outcome.rule]} over {count} chain{'s' * (count > 1)}"
