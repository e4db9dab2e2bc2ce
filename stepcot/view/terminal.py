"""The cards as text."""

import re

from stepcot.core.tree import Chain, Node
from stepcot.search.outcome import Outcome
from stepcot.view import captions, verdict
from stepcot.view.limits import drawn_groups
from stepcot.view.palette import KIND_COLOURS


def printable(text: str) -> str:
    """`text` without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def render(outcome: Outcome, note: str, colour: bool) -> str:
    groups, left_out = drawn_groups(outcome)
    lines = [printable(f"Question: {outcome.question}"), ""]
    for group in groups:
        name = printable(outcome.writer(group.chain)) or captions.chains(group)
        tags = "".join(f" [{printable(tag)}]" for tag in captions.tags(group))
        lines.append(f"{name}{tags}: {captions.totals(group.chain)}")
        lines.append(f"  {'kind':<12}  reward  confidence  verdict")
        lines += [*(_step(group.chain, node, colour) for node in group.chain.nodes), ""]
    lines += [printable(text) for text in (left_out, note) if text]
    return "\n".join([*lines, "", *map(printable, _verdict(outcome))])


def _step(chain: Chain, node: Node, colour: bool) -> str:
    mark, false = f"{captions.mark(chain, node):<19}", node.verdict == "contradicted"
    step, kind, text = node.step, f"{node.step.kind:<12}", ""
    if colour:
        rgb = ";".join(map(str, bytes.fromhex(KIND_COLOURS[step.kind][1:])))
        kind = f"\x1b[38;2;{rgb}m▌\x1b[0m{kind}"
        mark = f"\x1b[1;97;41m{mark}\x1b[0m" if false else mark
    for piece, by_tool in captions.pieces(step):
        words = printable(piece)
        if by_tool and colour:
            words = f"\x1b[1;4m{words}\x1b[0m"
        elif by_tool and step.call:  # A computed result needs no mark: it follows the "=".
            words = f"«{words}»"
        text += words
    flag = captions.FIRST_WRONG * (node is chain.first_wrong), node.score.finding if false else ""
    labels = [captions.tool(step), captions.rewritten(step), ": ".join(filter(None, flag))]
    text += "".join(f" [{printable(label)}]" for label in labels if label)
    scores = f"{node.score.reward:6.2f}  {node.score.confidence:10.2f}"
    return f"{' ' * (2 - colour)}{kind}  {scores}  {mark}  {text}"


def _verdict(outcome: Outcome) -> list[str]:
    """The answer comes last, where a script looks for it."""
    candidates, rest = verdict.tally(outcome)
    rows = [f"{one.answer}: {verdict.support(outcome, one)}" for one in candidates]
    rows += filter(None, (rest, verdict.pruned(outcome)))
    lines = [f"Tally, {verdict.rule(outcome)}:", *(f"  {row}" for row in rows), ""]
    if (winner := outcome.winner) is None:
        return [*lines, verdict.no_answer(outcome)]
    return [*lines, *verdict.remarks(outcome, winner), f"Answer: {winner.answer}"]
