"""The one renderer of cards, for the app, notebooks and saved pages. It uses no network."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.resources import files

from stepcot.core.picture import Picture
from stepcot.core.steps import Region, Step
from stepcot.core.tree import MEANINGS, Node, Score
from stepcot.search.outcome import Group, Outcome
from stepcot.view import captions
from stepcot.view.palette import KIND_COLOURS

CSS = files("stepcot.view").joinpath("cards.css").read_text("utf-8")

_TEMPLATE_SIGNS = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}`\\"})
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PAGE_CSS = ":root{color-scheme:light dark}body{max-width:1000px;margin:24px auto;padding:0 14px}"
_MARKS = {True: "marked right", False: "marked wrong"}

Tools = Callable[[Node], str]
"""The controls that a live page puts in an opened card."""


def escape(text: object) -> str:
    """Text that stays text in HTML, and in any template that the HTML passes through."""
    return html.escape(str(text)).translate(_TEMPLATE_SIGNS)


def frame(*parts: str, picture: Picture | None = None) -> str:
    """With a `picture`, the cards inside draw their evidence on it."""
    style = ""
    if picture:
        ratio = picture.image.width / picture.image.height
        style = f' data-picture style="--picture:url({picture.preview_url});--ratio:{ratio:.4f}"'
    # The other classes keep a notebook from reading two prices as a formula.
    return f'<div class="stepcot tex2jax_ignore mathjax_ignore"{style}>{"".join(parts)}</div>'


def page(title: str, body: str) -> str:
    """A whole document, which may run no script and load nothing."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_PAGE_CSS}{CSS}</style></head>\n"
        f"<body>{body}</body></html>\n"
    )


def message(text: str, error: bool = False) -> str:
    style, role = (" stepcot-error", "alert") if error else ("", "status")
    return f'<div class="stepcot-message{style}" role="{role}">{escape(text)}</div>'


def problem(question: str, choices: tuple[str, ...], image_url: str | None) -> str:
    image = f'<img src="{escape(image_url)}" alt="The image asked about">' if image_url else ""
    options = f"<br><small>Choices: {escape(' | '.join(choices))}</small>" if choices else ""
    return f'<div class="stepcot-problem">{image}<p>{escape(question)}{options}</p></div>'


def table_row(cells: Sequence[object], tag: str) -> str:
    return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = "".join(f"<tr>{table_row(cells, 'td')}</tr>" for cells in rows)
    lines = f"<tr>{table_row(header, 'th')}</tr>{lines}"
    return f'<div class="stepcot-table"><table>{lines}</table></div>'


def lead(
    outcome: Outcome, note: str, status: str = "Reasoning…", tools: Tools | None = None
) -> str:
    """The verdict, or `status` while there is none; the leading chain; and what scores mean."""
    top = _verdict(outcome) if outcome.done else message(status)
    chain = "".join(_chain(group, outcome, tools) for group in outcome.groups()[:1])
    return f'{top}{chain}<p class="stepcot-note">{escape(note)}</p>'


def others(outcome: Outcome, tools: Tools | None = None) -> str:
    """The chains that differ from the leading one."""
    chains = "".join(_chain(group, outcome, tools) for group in outcome.groups()[1:])
    return f'<div class="stepcot-chains">{chains}</div>'


def _verdict(outcome: Outcome) -> str:
    if outcome.winner is None:
        return message(captions.NO_ANSWER if len(outcome.voters) != 1 else captions.UNSTATED)
    rows = "".join(
        f"<span>{escape(candidate.answer)}</span>{bar(outcome.share(candidate))}"
        f"<small>{captions.votes(candidate)}</small>"
        for candidate in outcome.candidates
    )
    moved = captions.moved(outcome)
    return (
        '<div class="stepcot-verdict" role="status"><div><div class="stepcot-kind">Final '
        "answer</div>"
        f'<div class="stepcot-answer">{escape(outcome.winner.answer)}</div>'
        + f'<div class="stepcot-moved">{escape(moved)}</div>'
        * bool(moved)
        + f"<small>{captions.rule(outcome)}</small></div><div "
        f'class="stepcot-tally">{rows}</div></div>'
    )


def _chain(group: Group, outcome: Outcome, tools: Tools | None) -> str:
    tags = "".join(f'<span class="stepcot-tag">{tag}</span>' for tag in captions.tags(group))
    nodes, doubtful = group.chain.nodes, group.chain.first_doubtful
    new = [node for node in nodes if 0 < outcome.vote_from <= node.id]
    steps = "".join(_card(node, node is doubtful, node in new[:1], tools) for node in nodes)
    style = " stepcot-winner" * group.winner + " stepcot-idle" * (not group.voting)
    return (
        f'<section class="stepcot-chain{style}" data-leaf="{nodes[-1].id}"><header>'
        f"<b>{captions.chains(group)}</b>{tags}<small>{captions.totals(group.chain)}</small></header>"
        f"{steps}</section>"
    )


def _card(node: Node, doubtful: bool, edited: bool, tools: Tools | None) -> str:
    step, score = node.step, node.score
    dimensions = _meters(score.dimensions, MEANINGS if len(score.dimensions) > 2 else {})
    flag = f'<span class="stepcot-flag">{captions.doubt(node)}</span>' * doubtful
    notes = ["branched here"] * edited + ([] if node.mark is None else [_MARKS[node.mark]])
    flag += "".join(f' <span class="stepcot-tag">{note}</span>' for note in notes)
    return (
        f'<details class="stepcot-step{" stepcot-doubtful" * doubtful}" data-node="{node.id}" '
        f'style="--kind:{KIND_COLOURS[step.kind]}"><summary><div>'
        f'<div class="stepcot-kind">{step.kind}</div>{flag}'
        f'<div class="stepcot-text">{_text(step)}</div></div>'
        f"{_meters({'reward': score.reward, 'confidence': score.confidence}, {})}</summary>"
        f'<div class="stepcot-detail">{dimensions}{_evidence(score)}'
        f"{tools(node) if tools else ''}</div></details>"
    )


def _meters(values: Mapping[str, float], meanings: Mapping[str, str]) -> str:
    rows = "".join(
        f'<small title="{meanings.get(name, "")}">{escape(name)}</small>'
        f"{bar(value)}<small>{value:.2f}</small>"
        for name, value in values.items()
    )
    return f'<div class="stepcot-meters">{rows}</div>'


def boxes(regions: Iterable[Region]) -> str:
    return "".join(
        f'<i style="inset:{top:.1%} {1 - right:.1%} {1 - bottom:.1%} {left:.1%}"></i>'
        for left, top, right, bottom in regions
    )


def _evidence(score: Score) -> str:
    caption = f"<small>Evidence from: {escape(', '.join(score.evidence))}</small>"
    figure = f'<figure class="stepcot-evidence"><div>{boxes(score.regions)}</div>{caption}</figure>'
    return figure * bool(score.regions)


def _text(step: Step) -> str:
    parts, done = [], 0
    for start, stop in step.computed:
        result = f'<span class="stepcot-computed">{escape(step.text[start:stop])}</span>'
        parts += [escape(step.text[done:start]), result]
        done = stop
    tag = ' <small class="stepcot-tag" title="Worked out exactly by stepcot">computed</small>'
    return "".join(parts) + escape(step.text[done:]) + tag * bool(parts)


def bar(share: float) -> str:
    return (
        f'<div class="stepcot-bar"><i style="width:{100 * min(max(share, 0), 1):.0f}%"></i></div>'
    )
