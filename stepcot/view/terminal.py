"""The cards as text."""

import re

from stepcot.search.outcome import Outcome
from stepcot.view import captions
from stepcot.view.palette import KIND_COLOURS


def printable(text: str) -> str:
    """`text` without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text)


def render(outcome: Outcome, note: str, colour: bool) -> str:
    lines = []
    for group in outcome.groups():
        tags = "".join(f" [{tag}]" for tag in captions.tags(group))
        lines.append(f"{captions.chains(group)}{tags}: {captions.totals(group.chain)}")
        lines.append(f"  {'kind':<12}  reward  confidence")
        for node in group.chain.nodes:
            kind = f"{node.step.kind:<12}"
            if colour:
                rgb = ";".join(map(str, bytes.fromhex(KIND_COLOURS[node.step.kind][1:])))
                kind = f"\x1b[38;2;{rgb}m{kind}\x1b[0m"
            text = printable(node.step.text) + " [computed]" * bool(node.step.computed)
            text += f" [{captions.doubt(node)}]" * (node is group.chain.first_doubtful)
            lines.append(
                f"  {kind}  {node.score.reward:6.2f}  {node.score.confidence:10.2f}  {text}"
            )
        lines.append("")
    lines += [printable(note), "", f"Tally, {captions.rule(outcome)}:"]
    lines += [f"  {printable(c.answer)}: {captions.votes(c)}" for c in outcome.candidates]
    if pruned := sum(node.pruned for node in outcome.tree):
        lines.append(f"  {pruned} unfinished chains were pruned.")
    winner = outcome.winner
    lines += ["", f"Answer: {printable(winner.answer)}" if winner else captions.NO_ANSWER]
    return "\n".join(lines)
