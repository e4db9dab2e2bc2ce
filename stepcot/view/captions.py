"""The wording that the cards, the terminal and the chart share."""

from stepcot.core.tree import QUALITIES, Chain, Node
from stepcot.search.outcome import Group, Outcome
from stepcot.search.select import RULES, Candidate

MEANINGS = {
    "correctness": "Is the claim true of this image, and is its arithmetic right?",
    "relevance": "Does it bear on this question?",
    "coherence": "Does it follow from the steps before it?",
    "informativeness": "Does it add anything?",
    "confidence": "How likely is the right answer from here?",
}
NO_ANSWER = "No chain reached an answer."


def chains(group: Group) -> str:
    return f"Chain{'s' * (len(group.numbers) > 1)} {', '.join(map(str, group.numbers))}"


def tags(group: Group) -> list[str]:
    alike = [f"{len(group.numbers)} identical"] * (len(group.numbers) > 1)
    return ["winner"] * group.winner + alike + ["before the edit"] * (not group.voting)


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
    count = len(outcome.voters)
    return f"by {RULES[outcome.rule]} over {count} chain{'s' * (count > 1)}"
