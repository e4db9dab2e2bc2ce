"""The one renderer of cards, for the app, notebooks and saved pages. It uses no network."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files

from stepcot.core.picture import Picture
from stepcot.core.tree import MEANINGS, Chain, Node
from stepcot.search.outcome import Group, Outcome
from stepcot.view import captions, grounding, verdict
from stepcot.view.limits import drawn_groups
from stepcot.view.markup import Table, bar, classes, escape, footnote, tag
from stepcot.view.palette import KIND_COLOURS
from stepcot.view.rivals import Side, shared_steps, sides

CSS = "".join(
    files("stepcot.view").joinpath(name).read_text("utf-8")
    for name in ("cards.css", "grounding.css")
)

_PAGE_CSS = ":root{color-scheme:light dark}body{max-width:1360px;margin:24px auto;padding:0 14px}"
_REPLIES = 4  # Chains of different writers that are all shown, though they agree.
_MARKS = {True: "marked right", False: "marked wrong"}

Controls = Callable[[Node], str]
"""The controls that a live page puts in an opened card."""


def frame(*parts: str, picture: Picture | None = None, beside: bool = True) -> str:
    """With a `picture`, the cards inside draw their evidence on it.

    It stands `beside` them, unless the page has a place of its own for the image.
    """
    style = ""
    if picture:
        ratio = picture.image.width / picture.image.height
        style = f' style="--picture:url({picture.preview_url});--ratio:{ratio:.4f}" data-picture'
        style += " data-beside" * beside
    # The other classes keep a notebook from reading two prices as a formula.
    return f'<div class="stepcot tex2jax_ignore mathjax_ignore"{style}>{"".join(parts)}</div>'


def fold(title: str, body: str) -> str:
    return f'<details class="stepcot-fold"><summary>{escape(title)}</summary>{body}</details>'


def page(title: str, body: str, css: str = _PAGE_CSS, script: str = "") -> str:
    """A whole document that loads nothing. With its one `script`, it may show images beside it."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    if script:
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy += f" file: 'self'; script-src 'sha256-{digest}'"
        body += f"\n<script>{script}</script>"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>{escape(title)}</title><style>{CSS}{css}</style></head>\n"
        f"<body>{body}</body></html>\n"
    )


def message(text: str, error: bool = False) -> str:
    style, role = (" stepcot-error", "alert") if error else ("", "status")
    return f'<div class="stepcot-message{style}" role="{role}">{escape(text)}</div>'


def problem(question: str, choices: Sequence[str], image_url: str | None = None) -> str:
    """The question and its image: that at `image_url`, or else the frame's."""
    name = "The image asked about"
    if image_url:
        image = f'<div class="stepcot-image"><img src="{escape(image_url)}" alt="{name}"></div>'
    else:
        image = f'<div class="stepcot-image" role="img" aria-label="{name}"></div>'
    options = f"<br><small>Choices: {escape(' | '.join(choices))}</small>" if choices else ""
    return f'<div class="stepcot-problem"><p>{escape(question)}{options}</p>{image}</div>'


def table(lines: Table) -> str:
    rows = "".join(
        f"<tr>{''.join(f'<{name}>{escape(cell)}</{name}>' for cell in cells)}</tr>"
        for cells, name in zip(lines, ["th", *["td"] * len(lines)], strict=False)
    )
    return f'<div class="stepcot-table"><table>{rows}</table></div>'


def lead(
    outcome: Outcome,
    note: str,
    status: str = "Reasoning…",
    controls: Controls | None = None,
    image_url: str | None = None,
) -> str:
    """The question, its verdict (`status` until then), the chains and the trace's note."""
    heading = problem(outcome.question, outcome.choices, image_url)
    top = _verdict(outcome) if outcome.done else message(status)
    standing = verdict.standing(outcome, outcome.winner) if outcome.winner else "none"
    caveat = f'<p class="stepcot-note stepcot-caveat">{escape(note)}</p>' if note else ""
    body = f'<div class="stepcot-body">{top}{_chains(outcome, controls)}{caveat}</div>'
    return f'<div class="stepcot-lead" data-standing="{standing}">{heading}{body}</div>'


def steps_from(chain: Chain, start: int) -> str:
    """The cards of a chain, without its first `start` steps."""
    return "".join(_card(chain, node, False, None) for node in chain.nodes[start:])


def _verdict(outcome: Outcome) -> str:
    found = ""
    if mistake := verdict.mistake(outcome):
        found = f'<p class="stepcot-mistake">{_mark("contradicted")} {escape(mistake)}</p>'
    if (winner := outcome.winner) is None:
        return message(verdict.no_answer(outcome)) + found
    remarks = "".join(
        f'<p class="stepcot-remark">{escape(text)}</p>' for text in verdict.remarks(outcome, winner)
    )
    return (
        '<div class="stepcot-verdict" role="status"><div>'
        f'<div class="stepcot-kind">{verdict.TITLES[verdict.standing(outcome, winner)]}</div>'
        f'<div class="stepcot-answer">{escape(winner.answer)}</div></div><div>{remarks}'
        f"<small>Chosen {verdict.rule(outcome)}.</small>{footnote(verdict.pruned(outcome))}</div>"
        f"{found}</div>"
    )


def _chains(outcome: Outcome, controls: Controls | None) -> str:
    """The steps that the two leading answers share, and then each answer's chains."""
    groups, left_out = drawn_groups(outcome)
    found = sides(outcome, groups)
    if not found:
        return ""
    first = found[0].groups[0].chain
    alone = outcome.writers or len(found) < 2  # Writers are compared whole.
    shared = 0 if alone else shared_steps(first, found[1].groups[0].chain)
    parts = [_steps(outcome, first, slice(shared), controls)] if shared else []
    for side in found:
        alike = shared_steps(first, side.groups[0].chain) if shared else 0
        parts.append(_side(outcome, side, min(alike, shared), shared, controls))
    return f'<div class="stepcot-chains">{"".join(parts)}</div>{footnote(left_out)}'


def _side(outcome: Outcome, side: Side, start: int, shared: int, controls: Controls | None) -> str:
    leading, *others = side.groups
    head = ""
    if (candidate := side.candidate) and len(outcome.voters) > 1:
        head = (
            f"<h4><span>{escape(candidate.answer)}</span>{bar(outcome.share(candidate))}"
            f"<small>{verdict.support(outcome, candidate)}</small></h4>"
        )
    if 0 < start < shared:
        head += footnote(f"It parts from the steps above after step {start}.")
    shown = [leading, *(others if outcome.writers and len(outcome.voters) <= _REPLIES else ())]
    chains = "".join(_chain(group, outcome, start, controls) for group in shown)
    if hidden := others[len(shown) - 1 :]:
        title = captions.more_chains(hidden)
        chains += fold(title, "".join(_chain(group, outcome, 0, controls) for group in hidden))
    return f"<div {classes('side', chosen=leading.winner)}>{head}{chains}</div>"


def _chain(group: Group, outcome: Outcome, start: int, controls: Controls | None) -> str:
    name = outcome.writer(group.chain) or captions.chains(group)
    return (
        f"<section {classes('chain', winner=group.winner, idle=not group.voting)}>"
        f"<header><b>{escape(name)}</b>{''.join(map(tag, captions.tags(group)))}"
        f"<small>{captions.totals(group.chain)}</small></header>"
        f"{_steps(outcome, group.chain, slice(start, None), controls)}</section>"
    )


def _steps(outcome: Outcome, chain: Chain, part: slice, controls: Controls | None) -> str:
    edited = next((node for node in chain.nodes if 0 < outcome.vote_from <= node.id), None)
    cards = "".join(_card(chain, node, node is edited, controls) for node in chain.nodes[part])
    return f'<div class="stepcot-steps" data-leaf="{chain.nodes[-1].id}">{cards}</div>'


def _mark(verdict: str) -> str:
    icon, word = captions.MARKS[verdict]
    icon = f'<i aria-hidden="true">{icon}</i>'
    return f'<span class="stepcot-mark" data-mark-of="{verdict}">{icon} {word}</span>'


def _card(chain: Chain, node: Node, edited: bool, controls: Controls | None) -> str:
    step, score, said = node.step, node.score, captions.verdict(chain, node)
    first = node is chain.first_wrong
    dimensions = _meters(score.dimensions, MEANINGS if len(score.dimensions) > 2 else {})
    flags = f'<span class="stepcot-flag">{captions.FIRST_WRONG}</span>' if first else ""
    if edited:
        flags += tag("branched here")
    if node.mark is not None:
        flags += tag(_MARKS[node.mark])
    # The boxes are in the summary, since a closed card shows nothing else to a pointer.
    return (
        f'<details {classes("step", doubtful=first)} data-verdict="{said}" data-node="{node.id}" '
        f'style="--kind:{KIND_COLOURS[step.kind]}"><summary><div class="stepcot-line">'
        f'<span class="stepcot-kind">{chain.nodes.index(node) + 1} · {step.kind}</span>'
        f'{_mark(said)}{flags}<small class="stepcot-scores">reward <b>{score.reward:.2f}</b> · '
        f"confidence <b>{score.confidence:.2f}</b></small></div>"
        f'<div class="stepcot-text">{grounding.marked_text(step)}</div>{grounding.crops(step)}'
        f'<small class="stepcot-check">{escape(captions.check(node))}</small>'
        f'{grounding.figure(node)}</summary><div class="stepcot-detail">'
        f"{footnote(captions.MEANINGS.get(said, ''))}{dimensions}"
        f"{controls(node) if controls else ''}</div></details>"
    )


def _meters(values: Mapping[str, float], meanings: Mapping[str, str]) -> str:
    rows = "".join(
        f'<small title="{meanings.get(name, "")}">{escape(name)}</small>'
        f"{bar(value)}<small>{value:.2f}</small>"
        for name, value in values.items()
    )
    return f'<div class="stepcot-meters">{rows}</div>'
