"""The whole search as a tree, from left to right, with pruned branches dimmed."""

import textwrap
from collections.abc import Sequence

from stepcot.core.tree import Node
from stepcot.search.outcome import Outcome
from stepcot.view.cards import escape
from stepcot.view.palette import KIND_COLOURS

_SHOWN_CHARS = 90


def branches(outcome: Outcome) -> str:
    """Identical steps after identical steps are drawn once, with their number."""
    children: dict[int | None, list[Node]] = {}
    for node in outcome.tree:
        children.setdefault(node.parent, []).append(node)
    chosen = {node.id for node in outcome.winner.chains[0].nodes} if outcome.winner else set()

    def below(parents: Sequence[int | None]) -> str:
        alike: dict[str, list[Node]] = {}
        for node in (child for parent in parents for child in children.get(parent, ())):
            alike.setdefault(node.step.line, []).append(node)
        items = []
        for nodes in sorted(alike.values(), key=lambda nodes: -nodes[0].score.reward):
            ids = [node.id for node in nodes]
            items.append(f"<li>{_twig(nodes, not chosen.isdisjoint(ids))}{below(ids)}</li>")
        return f"<ul>{''.join(items)}</ul>" * bool(items)

    return f'<div class="stepcot-tree" tabindex="0" aria-label="Search tree">{below([None])}</div>'


def _twig(nodes: Sequence[Node], chosen: bool) -> str:
    step, pruned = nodes[0].step, all(node.pruned for node in nodes)
    facts = [f"reward {nodes[0].score.reward:.2f}"]
    facts += [f"{len(nodes)} alike"] * (len(nodes) > 1) + ["pruned"] * pruned
    text = textwrap.wrap(step.line if step.kind == "answer" else step.text, _SHOWN_CHARS) or [""]
    return (
        f'<div class="stepcot-twig{" stepcot-pruned" * pruned}{" stepcot-chosen" * chosen}" '
        f'style="--kind:{KIND_COLOURS[step.kind]}" title="{escape(step.line)}">'
        f"{escape(text[0])}{' …' * (len(text) > 1)}<small>{', '.join(facts)}</small></div>"
    )
