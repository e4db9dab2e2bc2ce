"""The tabs under an answer, which look closer at its trace."""

from typing import Any

import gradio as gr

from stepcot.app import controls
from stepcot.app.limits import Limits
from stepcot.app.wiring import Wiring
from stepcot.core.settings import CHAIN_SCORES, RULES, Sampling

_DOWNLOADS = {"trace.html": "Save as a page", "trace.json": "Save as JSON"}


def vote_fields(wiring: Wiring, rule: str, score: str, *more: str) -> None:
    """`more` are other chain scores, to list first."""
    rules, scores = [(title, name) for name, title in RULES.items()], [*more, *CHAIN_SCORES]
    wiring.field(rule, gr.Radio, rules, value=Sampling.select, label="Choose the answer by")
    wiring.field(score, gr.Radio, scores, value=scores[0], label="Score a chain's rewards by")


def count_field(wiring: Wiring, name: str, label: str, most: int, **options: Any) -> None:
    wiring.field(name, gr.Slider, 1, most, step=1, precision=0, label=label, **options)


def lens(wiring: Wiring, limits: Limits) -> None:
    with wiring.add("lens", gr.Column(visible=False)), gr.Tabs(elem_id="lens"):
        with gr.Tab("What stepcot read"):
            wiring.html("facts")
        with gr.Tab("Scores"):
            _plot(wiring, "chart", visible=True)
        with gr.Tab("Vote"):
            count_field(wiring, "voters", "Chains that vote", limits.chains, value=Sampling.n)
            vote_fields(wiring, "rule", "chain_score")
            wiring.html("ballots")
        with gr.Tab("Tree"):
            wiring.html("tree")
        with gr.Tab("Mask"):
            wiring.html("mask_chain")
            wiring.html("pad", script=controls.PAD_JS)
            wiring.html("masked")
        with gr.Tab("Rollouts"):
            _rollouts(wiring, limits)
        with gr.Tab("Similarity"):
            _similarity(wiring)
        with gr.Tab("Save"):
            with gr.Row():
                for name, text in _DOWNLOADS.items():
                    wiring.on([gr.Button(text).click], "save", value=name)
            wiring.html("label_count")
            wiring.on([gr.Button("Download the labels").click], "save", value=controls.LABELS_FILE)


def _rollouts(wiring: Wiring, limits: Limits) -> None:
    wiring.html("rollout_chain")
    with gr.Row():
        hint = "The chain's own, if empty"
        truth = wiring.field("truth", gr.Textbox, label="True answer", placeholder=hint)
        count_field(wiring, "rollouts", "Rollouts from each step", limits.chains)
    roll = gr.Button("Find where it went wrong", elem_id="roll")
    _plot(wiring, "rollout_plot")
    wiring.html("rolled")
    wiring.on([roll.click, truth.submit], "roll")


def _similarity(wiring: Wiring) -> None:
    wiring.html("similarity_chain")
    with gr.Accordion("Compare with other chains", open=False):
        label = "A reference chain, in place of the conclusion"
        wiring.field("reference", gr.Textbox, label=label, lines=3)
        label = "Saved traces, files of replies, or text files of one chain each"
        files = gr.File(label=label, file_count="multiple", interactive=True, elem_id="imports")
        label = "Names for those files, one on each line"
        hint = "Files of one name share a curve. Empty: the file's or its model's"
        wiring.field("names", gr.Textbox, label=label, placeholder=hint, lines=2)
    compare = gr.Button("Plot each step's similarity", elem_id="compare")
    _plot(wiring, "similarity_plot")
    wiring.html("compared")
    wiring.on([compare.click], "compare", files)


def _plot(wiring: Wiring, name: str, visible: bool = False) -> None:
    wiring.add(name, gr.Plot(show_label=False, visible=visible, container=False, elem_id=name))
