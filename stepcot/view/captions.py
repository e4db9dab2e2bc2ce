"""The wording for steps and chains that the cards, the terminal and the figures share."""

import itertools
from collections.abc import Sequence

from stepcot.core.steps import ANSWER, USER, Step
from stepcot.core.tree import Chain, Node
from stepcot.search.outcome import Group, route_taken
from stepcot.text.remarks import claims_something

FIRST_WRONG = "first likely mistake"
UNCHECKED = "Unchecked: no outside evidence bears on it."
REMARK = "A remark: it claims nothing, and is not counted."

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


def is_neutral(node: Node) -> bool:
    """An answer is judged by the chain as a whole, so it needs no evidence of its own."""
    return node.unchecked and node.step.kind != ANSWER


def rewritten(step: Step) -> str:
    """Who wrote the step in the model's place, if anyone. Every view of the step shows this."""
    if step.author == USER:
        return "Edited: a user wrote this step, not the model."
    return step.replaces and f"Repaired from the image: the model wrote “{step.replaces}”"


def check(node: Node) -> str:
    """What was found for or against the step, or that nothing was; empty if there is no news."""
    found = f"Checked: {node.score.finding}." if node.score.finding else ""
    if is_neutral(node):
        found = REMARK if node.score.remark or not claims_something(node.step) else UNCHECKED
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
