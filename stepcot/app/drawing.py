"""The page as a function of the state, in sections, of which only the changed ones are drawn."""

import uuid
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from stepcot.analysis.measurement import Measurement
from stepcot.app import controls, fields, labels
from stepcot.app.documents import Upload
from stepcot.app.recent import Entry
from stepcot.app.stage import image_box
from stepcot.app.state import STOPPED, Notice, Result, State
from stepcot.core.picture import Picture
from stepcot.evaluate.figures.records import Record
from stepcot.facts.fact import Fact
from stepcot.trace import Trace, chain_of, note_of, outcome_of, picture_of
from stepcot.view import captions, cards, votes
from stepcot.view.branches import branches
from stepcot.view.chart import score_chart
from stepcot.view.markup import escape

DEFAULT, NO_RIVAL = "This app's model", "No other model"
WELCOME = "Add an image or a PDF and ask about it, check another model's reply, or pick an example."
RECORDED = "Recorded example: {model} gave this trace earlier. Press Ask to run the question now."
EARLIER = "The result below is for the earlier question that it names. Press Ask for the new one."
WAITING = "Waiting for the model…"

Parts = dict[str, Any]
"""Values or updates for parts of the page, by their names."""
Section = tuple[Any, ...]
"""A function that gives some parts, and then all that they depend on, which it is called with."""


def sections(state: State, ahead: int, saved: bool, download: str = "") -> dict[str, Section]:
    result, growing = state.shown, state.growing
    trace = result.trace if result else None
    drawn = growing or trace
    top: Section = (_welcome,)
    if growing:
        top = _growing, growing, (state.progress or WAITING) if state.job else STOPPED
    elif result:
        key = labels.key_of(result.trace)
        top = _cards, result.id, result.trace, {key: state.shared.labels.get(key, {})}
    measured = result.measured if result else {}
    waiting = f"Waiting for the model, behind {ahead}…" if ahead else WAITING
    count = len(labels.questions(state.shared.labels))
    return {
        "image": (_image, state.picture, state.uploads),
        "replies": (_replies, tuple(bool(state.fields[name].strip()) for name in fields.REPLIES)),
        "facts": (_facts, result and result.id, trace and trace.facts),
        "runs": (_runs, len(state.shared.runs), state.shared.runs[:1]),
        "cards": top,
        "earlier": (_earlier, bool(drawn and not fields.asks_the_same(state.fields, drawn))),
        "vote": (_vote, trace, result and result.before),
        "selection": (_selection, result and replace(result, before=None, measured={})),
        "masked": (_measured, measured.get("masked"), "masked", ""),
        "rolled": (_measured, measured.get("rolled"), "rolled", "rollout_plot"),
        "compared": (_measured, measured.get("compared"), "compared", "similarity_plot"),
        "status": (_status, state.job and (download or state.progress or waiting), state.notice),
        "fetching": (_fetching, "" if state.job else download),
        "kept": (_kept, state.shared.recent, result and result.id, count, saved),
    }


def form(state: State) -> dict[str, Any]:
    """What each field should hold."""
    return {**state.fields, **(fields.of_vote(state.shown.trace) if state.shown else {})}


def changed(
    wanted: Mapping[str, Section],
    drawn: MutableMapping[str, tuple[object, str]],
    have: Mapping[str, str],
) -> tuple[Parts, dict[str, str]]:
    """The parts that a page which has the stamps `have` lacks, and the stamps that it then has."""
    parts: Parts = {}
    stamps = {}
    for name, section in wanted.items():
        before, stamp = drawn.get(name, (None, ""))
        stamps[name] = stamp if before == section else uuid.uuid4().hex[:12]
        drawn[name] = section, stamps[name]
        if have.get(name) != stamps[name]:
            draw: Callable[..., Parts] = section[0]
            parts |= draw(*section[1:])
    return parts, stamps


def chain_name(result: Result) -> str:
    groups = outcome_of(result.trace).groups()
    group = next((one for one in groups if one.chain.nodes[-1].id == result.leaf), None)
    return captions.chains(group) if group else "A pruned chain"


def models(names: Sequence[str]) -> Parts:
    own = [(name, name) for name in names]
    return {
        "model": gr.update(choices=[(DEFAULT, ""), *own]),
        "rival": gr.update(choices=[(NO_RIVAL, ""), (DEFAULT, DEFAULT), *own], visible=bool(own)),
    }


def _image(picture: Picture | None, uploads: Sequence[Upload]) -> Parts:
    return {"image": image_box(picture, uploads)}


def _replies(filled: Sequence[bool]) -> Parts:
    """There is always an empty box after the last reply."""
    return {
        name: gr.update(visible=any(filled[place:]))
        for place, name in enumerate(fields.REPLIES[1:])
    }


def _facts(result_id: str | None, facts: Sequence[Fact] | None) -> Parts:
    return {
        "facts": controls.of_result(result_id, controls.facts(facts or ())) if result_id else ""
    }


def _runs(count: int, latest: Sequence[Record]) -> Parts:
    """A change of this text has the Results tab drawn again."""
    return {"uploaded": "".join(f"{count} {id(record)}" for record in latest)}


def _welcome() -> Parts:
    return {"lead": cards.frame(cards.message(WELCOME))}


def _growing(trace: Trace, status: str) -> Parts:
    outcome, picture = outcome_of(trace), picture_of(trace)
    lead = cards.lead(outcome, "", status)
    return {"lead": cards.frame(lead, picture=picture, beside=False)}


def _cards(result_id: str, bare: Trace, marks: labels.Labels) -> Parts:
    trace = labels.marked(marks, bare)
    outcome, picture = outcome_of(trace), picture_of(trace)
    lead = cards.lead(outcome, note_of(trace), "Unfinished.", controls.card_tools)
    if source := _source(trace.settings):
        lead = controls.remark(source[:300], "recorded") + lead
    return {"lead": controls.of_result(result_id, cards.frame(lead, picture=picture, beside=False))}


def _source(settings: Mapping[str, Any]) -> str:
    """Where an opened trace is from."""
    model = str(settings.get("model", "")).rpartition("/")[2]
    recorded = RECORDED.format(model=model) if model and settings.get("recorded") else ""
    return str(settings.get("source") or recorded)


def _earlier(differs: bool) -> Parts:
    return {"earlier": cards.frame(controls.remark(EARLIER, "earlier")) if differs else ""}


def _vote(trace: Trace | None, before: Trace | None) -> Parts:
    if trace is None:
        return {"lens": gr.update(visible=False), "chart": None, "ballots": "", "tree": ""}
    outcome = outcome_of(trace)
    return {
        "lens": gr.update(visible=True),
        "voters": gr.update(maximum=max(2, len(outcome.eligible))),
        "chart": score_chart(outcome),
        "ballots": cards.frame(f"<p>{escape(trace.explain(before))}</p>", votes.ballots(outcome)),
        "tree": cards.frame(branches(outcome)),
    }


def _selection(result: Result | None) -> Parts:
    line = pad = ""
    if result:
        text, trace = chain_name(result), result.trace
        if (chain := chain_of(trace, result.leaf)).answer:
            text += f", with the answer “{chain.answer}”"
        line = cards.frame(
            f"<small>Selected: {escape(text[:200])}. Click a card to select its chain.</small>"
        )
        pad = controls.mask_pad(picture_of(trace), chain, result.node)
        pad = controls.of_result(result.id, pad)
    return dict.fromkeys(("mask_chain", "rollout_chain", "similarity_chain"), line) | {"pad": pad}


def _measured(measurement: Measurement | None, text: str, plot: str) -> Parts:
    parts: Parts = {text: measurement.html() if measurement else ""}
    if plot:
        figure = measurement.figure if measurement else None
        parts[plot] = gr.update(value=figure, visible=figure is not None)
    return parts


def _status(progress: str | None, notice: Notice | None) -> Parts:
    bars = [controls.notice(notice.text, notice.error)] if notice else []
    return {"status": "".join([*bars, controls.progress(progress)] if progress else bars)}


def _fetching(download: str) -> Parts:
    return {"fetching": cards.frame(cards.message(download)) if download else ""}


def _kept(recent: Sequence[Entry], shown_id: str | None, marked: int, saved: bool) -> Parts:
    words = "No step is marked."
    if marked:
        words = f"Steps of {captions.counted(marked, 'question')} are marked."
    return {
        "recent": controls.recent(recent, shown_id, words if marked else "", saved),
        "label_count": cards.frame(
            f"<p>{words} Open a card and press Right or Wrong, then train with "
            "<code>stepcot train prm --data labels.jsonl --out RUN</code>.</p>"
        ),
    }
