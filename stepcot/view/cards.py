"""The one renderer of cards, for the app, notebooks and saved pages. It uses no network."""

import html
from importlib.resources import files

from stepcot.core.steps import Step
from stepcot.core.tree import Node
from stepcot.search.outcome import Group, Outcome
from stepcot.view import captions
from stepcot.view.palette import KIND_COLOURS

CSS = files("stepcot.view").joinpath("cards.css").read_text("utf-8")

_TEMPLATE_SIGNS = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}`\\"})
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PAGE_CSS = ":root{color-scheme:light dark}body{max-width:1000px;margin:24px auto;padding:0 14px}"


def escape(text: object) -> str:
    """Text that stays text in HTML, and in any template that the HTML passes through."""
    return html.escape(str(text)).translate(_TEMPLATE_SIGNS)


def frame(*parts: str) -> str:
    # The other classes keep a notebook from reading two prices as a formula.
    return f'<div class="stepcot tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def page(title: str, body: str, css: str = "") -> str:
    """A whole document, which may run no script and load nothing."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_PAGE_CSS}{CSS}{css}</style></head>\n"
        f"<body>{body}</body></html>\n"
    )


def message(text: str, error: bool = False) -> str:
    style, role = (" stepcot-error", "alert") if error else ("", "status")
    return f'<div class="stepcot-message{style}" role="{role}">{escape(text)}</div>'


def problem(question: str, choices: tuple[str, ...], image_url: str | None) -> str:
    image = f'<img src="{escape(image_url)}" alt="The image asked about">' if image_url else ""
    options = f"<br><small>Choices: {escape(' | '.join(choices))}</small>" if choices else ""
    return f'<div class="stepcot-problem">{image}<p>{escape(question)}{options}</p></div>'


def lead(outcome: Outcome, note: str, status: str = "Reasoning…") -> str:
    """The verdict, or `status` while there is none; the leading chain; and what scores mean."""
    top = _verdict(outcome) if outcome.done else message(status)
    chain = "".join(map(_chain, outcome.groups()[:1]))
    return f'{top}{chain}<p class="stepcot-note">{escape(note)}</p>'


def others(outcome: Outcome) -> str:
    """The chains that differ from the leading one."""
    return f'<div class="stepcot-chains">{"".join(map(_chain, outcome.groups()[1:]))}</div>'


def _verdict(outcome: Outcome) -> str:
    if outcome.winner is None:
        return message(captions.NO_ANSWER)
    rows = "".join(
        f"<span>{escape(candidate.answer)}</span>{_bar(candidate.votes / len(outcome.voters))}"
        f"<small>{captions.votes(candidate)}</small>"
        for candidate in outcome.candidates
    )
    return (
        '<div class="stepcot-verdict" role="status"><div><div class="stepcot-kind">Final '
        "answer</div>"
        f'<div class="stepcot-answer">{escape(outcome.winner.answer)}</div>'
        f"<small>{captions.rule(outcome)}</small></div><div "
        f'class="stepcot-tally">{rows}</div></div>'
    )


def _chain(group: Group) -> str:
    tags = "".join(f'<span class="stepcot-tag">{tag}</span>' for tag in captions.tags(group))
    return (
        f'<section class="stepcot-chain{" stepcot-winner" * group.winner}"><header>'
        f"<b>{captions.chains(group)}</b>{tags}<small>{captions.totals(group.chain)}</small></header>"
        f"{''.join(map(_card, group.chain.nodes))}</section>"
    )


def _card(node: Node) -> str:
    step, score = node.step, node.score
    meters = "".join(
        f"<small>{name}</small>{_bar(value)}<small>{value:.2f}</small>"
        for name, value in (("reward", score.reward), ("confidence", score.confidence))
    )
    return (
        f'<div class="stepcot-step" data-node="{node.id}" style="--kind:{KIND_COLOURS[step.kind]}">'
        f'<div><div class="stepcot-kind">{step.kind}</div><div '
        f'class="stepcot-text">{_text(step)}</div>'
        f'</div><div class="stepcot-meters">{meters}</div></div>'
    )


def _text(step: Step) -> str:
    parts, done = [], 0
    for start, stop in step.computed:
        result = f'<span class="stepcot-computed">{escape(step.text[start:stop])}</span>'
        parts += [escape(step.text[done:start]), result]
        done = stop
    tag = ' <small class="stepcot-tag" title="Worked out exactly by stepcot">computed</small>'
    return "".join(parts) + escape(step.text[done:]) + tag * bool(parts)


def _bar(share: float) -> str:
    return (
        f'<div class="stepcot-bar"><i style="width:{100 * min(max(share, 0), 1):.0f}%"></i></div>'
    )
