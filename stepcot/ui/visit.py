"""What the app remembers of one visitor, and how that looks on the page."""

from dataclasses import dataclass, field, replace
from typing import Any

import gradio as gr

from stepcot.core.errors import StepcotError
from stepcot.core.tree import Chain, Node
from stepcot.data.marks import labels_text
from stepcot.trace import Trace, chain_of, marked_of, note_of, outcome_of, picture_of
from stepcot.ui import controls
from stepcot.ui.limits import PRIVATE
from stepcot.view import captions, cards, votes
from stepcot.view.branches import branches
from stepcot.view.chart import score_chart

WELCOME = "Upload or paste an image, or pick an example, and press Ask."
RECORDED = "Recorded example: the model gave this trace earlier. Press Ask to run it now."

Changes = dict[str, Any]
"""New values or updates for parts of the page, by their names."""


@dataclass
class Visit:
    label_bytes: int = PRIVATE.label_bytes
    shown: Trace | None = None
    leaf: int | None = None  # Of the selected chain.
    number: int = 0  # Counts questions, so that labels from earlier ones are kept.
    labels: dict[int, str] = field(default_factory=dict)

    @property
    def trace(self) -> Trace:
        if self.shown is None:
            raise StepcotError("There is no trace, or the page was idle too long: ask again.")
        return self.shown

    @property
    def chain(self) -> Chain:
        return chain_of(self.trace, self.leaf)

    @property
    def chain_name(self) -> str:
        groups = outcome_of(self.trace).groups()
        group = next((one for one in groups if one.chain.nodes[-1].id == self.leaf), None)
        return captions.chains(group) if group else "A pruned chain"

    def keep(self, trace: Trace) -> None:
        """Hold a new state of the current question."""
        labels = {**self.labels, self.number: labels_text([marked_of(trace)])}
        if sum(map(len, labels.values())) > self.label_bytes:
            raise StepcotError(
                f"Your labels have reached the limit of {self.label_bytes // 10**6} MB: download "
                "them, and reload the page to start another file."
            )
        self.shown, self.labels = trace, {key: text for key, text in labels.items() if text}

    def begin(self, trace: Trace) -> None:
        """Hold the trace of a new question."""
        chain_of(trace)  # Refuses one without steps.
        self.number += 1
        picture = picture_of(trace)
        self.keep(replace(trace, _picture=picture and picture.bounded()))


def everything(visit: Visit, before: Trace | None = None) -> Changes:
    """The page for a finished trace."""
    if visit.shown is None:
        return {"lead": cards.frame(cards.message(WELCOME)), "others": ""}
    outcome = outcome_of(visit.trace)
    count = len(outcome.eligible)
    return voted(visit, before) | {
        "lens": gr.update(visible=True),
        "voters": gr.update(value=max(1, len(outcome.voters)), maximum=max(2, count)),
        "rule": outcome.rule,
        "chain_score": outcome.chain_score,
        **dict.fromkeys(("status", "masked", "rolled", "compared"), ""),
        **dict.fromkeys(("rollout_plot", "similarity_plot"), gr.update(value=None, visible=False)),
    }


def voted(visit: Visit, before: Trace | None) -> Changes:
    """The parts that depend on the vote. The leading chain becomes the selected one."""
    trace, outcome = visit.trace, outcome_of(visit.trace)
    visit.leaf = chain_of(trace).nodes[-1].id
    why = f"<p>{cards.escape(trace.explain(before))}</p>"
    return (
        marked(visit)
        | selected(visit)
        | {
            "chart": score_chart(outcome),
            "ballots": cards.frame(why, votes.ballots(outcome)),
            "tree": cards.frame(branches(outcome)),
        }
    )


def selected(visit: Visit, node: Node | None = None) -> Changes:
    text = (
        f"{visit.chain_name}, with the answer “{visit.chain.answer}”"
        if visit.chain.answer
        else visit.chain_name
    )
    line = cards.frame(
        f"<small>Selected: {cards.escape(text[:200])}. Click a card to select its chain.</small>"
    )
    lines = dict.fromkeys(("mask_chain", "rollout_chain", "similarity_chain"), line)
    return lines | {"pad": controls.mask_pad(picture_of(visit.trace), node)}


def marked(visit: Visit) -> Changes:
    """The parts that show marks."""
    trace, outcome = visit.trace, outcome_of(visit.trace)
    lead = cards.lead(outcome, note_of(trace), "Unfinished.", controls.card_tools)
    if trace.settings.get("recorded"):
        lead = f'<p class="stepcot-recorded">{RECORDED}</p>{lead}'
    count = len(visit.labels)
    words = (
        f"Steps of {count} question{'s' if count > 1 else ''} are marked."
        if count
        else "No step is marked."
    )
    return {
        "lead": cards.frame(lead, picture=picture_of(trace)),
        "others": cards.frame(
            cards.others(outcome, controls.card_tools), picture=picture_of(trace)
        ),
        "label_count": cards.frame(
            f"<p>{words} Open a card and press Right or Wrong, then train with "
            "<code>stepcot train prm --data labels.jsonl --out RUN</code>.</p>"
        ),
    }


def growing(trace: Trace) -> Changes:
    outcome = outcome_of(trace)
    lead = cards.lead(outcome, note_of(trace))
    return {"lead": cards.frame(lead), "others": cards.frame(cards.others(outcome))}
