"""The wording for steps and chains that the cards, the terminal and the figures share."""

import itertools
from collections.abc import Sequence

from stepcot.core.steps import ANSWER, USER, Step
from stepcot.core.tree import Chain, Node
from stepcot.search.outcome import Group, route_taken
from stepcot.text.remarks import claims_something

FIRST_WRONG = "first likely mistake"
MARKS = {
    "supported": ("✓", "Supported"),
    "contradicted": ("✗", "Contradicted"),
    "unchecked": ("?", "Unchecked"),
    "remark": ("–", "Remark"),
    "tainted": ("!", "Follows a mistake"),
}
"""The icon and the word for each verdict, and for an answer after a contradicted step."""
MEANINGS = {
    "unchecked": "No outside evidence bears on this step, so its scores are a guess.",
    "remark": "It claims nothing, and is not counted.",
    "tainted": "An earlier step of this chain is judged false.",
}

_ROUTES = {"tools": "with tools", "sight": "by sight", "plain": "untuned model's plain reply"}
_SHOWN_RUNS = 12


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def chains(group: Group) -> str:
    return f"{'Chains' if len(group.numbers) > 1 else 'Chain'} {numbers(group.numbers)}"


def numbers(rising: Sequence[int]) -> str:
    """As in `1, 2, 5–9`."""
    parts = []
    for _, run in itertools.groupby(enumerate(rising), lambda pair: pair[1] - pair[0]):
        own = [str(number) for _, number in run]
        parts += own if len(own) < 3 else [f"{own[0]}–{own[-1]}"]
    return ", ".join(parts if len(parts) <= _SHOWN_RUNS else [*parts[:_SHOWN_RUNS], "…"])


def route(chain: Chain) -> str:
    return _ROUTES.get(route_taken(chain), "")


def tags(group: Group) -> list[str]:
    found = ["winner" if group.winner else "", route(group.chain)]
    if any(step.replaces for step in group.chain.steps):
        found.append("repaired")
    if len(group.numbers) > 1:
        found.append(f"{len(group.numbers):,} identical")
    if not group.voting:
        found.append("before the edit" if group.before_edit else "not counted")
    return [tag for tag in found if tag]


def totals(chain: Chain) -> str:
    return f"total reward {chain.total_reward:.2f}, mean confidence {chain.mean_confidence:.2f}"


def tool(step: Step) -> str:
    """The label of the words that a tool wrote; empty if the step has none."""
    return "" if not step.computed else step.call.tool if step.call else "computed"


def verdict(chain: Chain, node: Node) -> str:
    """One of `MARKS`."""
    if node.verdict == "unchecked" and not claims_something(node.step):
        return "remark"
    tainted = node.step.kind == ANSWER and chain.first_wrong not in (None, node)
    return "tainted" if tainted and node.verdict == "unchecked" else node.verdict


def mark(chain: Chain, node: Node) -> str:
    return " ".join(MARKS[verdict(chain, node)])


def more_chains(groups: Sequence[Group]) -> str:
    count = sum(len(group.numbers) for group in groups)
    flagged = sum(len(group.numbers) for group in groups if group.chain.first_wrong)
    said = f"{counted(count, 'more chain')} with this answer"
    return f"{said}, {flagged} flagged" if flagged else said


def rewritten(step: Step) -> str:
    """Who wrote the step in the model's place, if anyone. Every view of the step shows this."""
    if step.author == USER:
        return "Edited: a user wrote this step, not the model."
    return step.replaces and f"Repaired from the image: the model wrote “{step.replaces}”"


def check(node: Node) -> str:
    """What was found for or against the step; empty if there is no news."""
    plain = node.verdict == "supported" and node.step.computed  # Its tool's words say it all.
    found = "" if plain or not node.score.finding else f"Found: {node.score.finding}."
    return f"{rewritten(node.step)} {found}".strip()


def pieces(step: Step) -> list[tuple[str, bool]]:
    """The step's text in order, each piece with whether a tool wrote it."""
    ends = [0, *(max(0, end) for span in step.computed for end in span), len(step.text)]
    found = [step.text[start:stop] for start, stop in itertools.pairwise(ends)]
    return [(text, place % 2 == 1) for place, text in enumerate(found) if text]


def score(value: float) -> str:
    """A chain's score or an answer's weight. One too small to read is put in words."""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if value >= 0.001 or value == 0 else "almost 0"
