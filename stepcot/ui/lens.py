"""The tabs under an answer, which look closer at its trace."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from stepcot.core.settings import CHAIN_SCORES, RULES, Sampling
from stepcot.ui import controls, edits
from stepcot.ui.handlers import Explorer
from stepcot.ui.page import Page

_ROLLOUTS = 16
_DOWNLOADS = {"trace.html": "Save as a page", "trace.json": "Save as JSON"}
_DOWNLOAD = """(text) => {
  if (text) {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text]));
    link.download = "NAME";
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }
  return "";
}"""


def vote_controls(*more: str) -> list[gr.Radio]:
    """`more` are other chain scores. The first of all is chosen."""
    scores = [*more, *CHAIN_SCORES]
    rules = [(title, name) for name, title in RULES.items()]
    return [
        gr.Radio(rules, value=Sampling.select, label="Choose the answer by"),
        gr.Radio(scores, value=scores[0], label="Score a chain's rewards by"),
    ]


def lens(page: Page, explorer: Explorer, settings: Sequence[Any]) -> Callable[[], None]:
    """Lay the tabs out. The result wires them, once all parts of the page exist."""
    most = explorer.limits.chains
    with page.add("lens", gr.Column(visible=False)), gr.Tabs(elem_id="lens"):
        with gr.Tab("Scores"):
            _plot(page, "chart", visible=True)
        with gr.Tab("Vote"):
            vote: list[Any] = [
                _count("Chains that vote", Sampling.n, most, "voters"),
                *vote_controls(),
            ]
            page.parts |= zip(("voters", "rule", "chain_score"), vote, strict=True)
            page.html("ballots")
        with gr.Tab("Tree"):
            page.html("tree")
        with gr.Tab("Mask"):
            page.html("mask_chain")
            pad = page.html("pad", script=controls.PAD_JS)
            page.html("masked")
        with gr.Tab("Rollouts"):
            page.html("rollout_chain")
            with gr.Row():
                truth = gr.Textbox(
                    label="True answer",
                    placeholder="The chain's own, if empty",
                    elem_id="truth",
                )
                count = _count("Rollouts from each step", _ROLLOUTS, most, "rollouts")
            roll = gr.Button("Find where it went wrong", elem_id="roll")
            _plot(page, "rollout_plot")
            page.html("rolled")
        with gr.Tab("Similarity"):
            page.html("similarity_chain")
            with gr.Accordion("Compare with other chains", open=False):
                reference = gr.Textbox(
                    label="A reference chain, in place of the conclusion",
                    lines=3,
                    elem_id="reference",
                )
                label = "Saved traces, or text files of one chain each"
                files = gr.File(label=label, file_count="multiple", elem_id="imports")
                names = gr.Textbox(
                    label="Names for those files, one on each line",
                    placeholder="Files of one name share a curve. Empty: the file's or its model's",
                    lines=2,
                    elem_id="names",
                )
            compare = gr.Button("Plot each step's similarity", elem_id="compare")
            _plot(page, "similarity_plot")
            page.html("compared")
        with gr.Tab("Save"):
            with gr.Row():
                saves = {name: gr.Button(text) for name, text in _DOWNLOADS.items()}
            page.html("label_count")
            saves["labels.jsonl"] = gr.Button("Download the labels")
    download = page.add("download", gr.Textbox(visible="hidden"))

    def wire() -> None:
        page.on([part.input for part in vote], edits.revote, vote, trigger_mode="always_last")
        page.on([pad.submit], explorer.mask, slow=True, clicked=True)
        page.on([roll.click, truth.submit], explorer.roll_out, [truth, count, *settings], slow=True)
        page.on([compare.click], explorer.compare, [reference, files, names], slow=True)
        for name, button in saves.items():
            saving = page.on([button.click], functools.partial(edits.save, name=name))
            saving.then(None, download, download, js=_DOWNLOAD.replace("NAME", name))

    return wire


def _plot(page: Page, name: str, visible: bool = False) -> None:
    page.add(name, gr.Plot(show_label=False, visible=visible, container=False, elem_id=name))


def _count(label: str, value: int, most: int, id: str) -> gr.Slider:
    return gr.Slider(1, most, value, step=1, precision=0, label=label, elem_id=id)
