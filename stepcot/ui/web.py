"""The explorer's page."""

import functools
import signal
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from stepcot.core.errors import StepcotError
from stepcot.core.settings import MAX_TEMPERATURE, STRATEGIES, Sampling
from stepcot.figures.records import Record
from stepcot.trace import Trace
from stepcot.ui import controls, edits
from stepcot.ui.examples import write_examples
from stepcot.ui.handlers import Explorer
from stepcot.ui.lens import lens, vote_controls
from stepcot.ui.limits import Limits
from stepcot.ui.page import Page
from stepcot.ui.results import results
from stepcot.ui.uploads import GuardedBlocks
from stepcot.ui.visit import WELCOME
from stepcot.view import cards

_HEADING = (
    '<h1 style="margin:0">stepcot</h1>'
    '<p style="margin:0">Ask about an image, and see each step of the reasoning scored.</p>'
)
# It waits a moment, so that an update that was already on its way does not land after it.
_MARK_STOPPED = """async (cards, status) => {
  await new Promise((resolve) => setTimeout(resolve, 300));
  const stopped = '<span>Stopped.</span><button data-act="close">Close</button>';
  return [
    cards.replace(/(role="status">)[^<]*…/, "$1Stopped."),
    status.replace(/<span>[^<]*…<.span>.*<.button>/, stopped),
  ];
}"""
_SHOW_ANSWER = """() => {
  const top = document.querySelector("#cards");
  if (!document.querySelector("#status .stepcot-error")) top.scrollIntoView({ behavior: "smooth" });
}"""


def build(explorer: Explorer, examples: dict[Path, Trace], runs: Sequence[Record]) -> gr.Blocks:
    with GuardedBlocks(
        title="stepcot", analytics_enabled=False, delete_cache=(600, 3600)
    ) as blocks:
        gr.HTML(_HEADING)
        with gr.Tabs(elem_id="pages"):
            with gr.Tab("Explore"):
                _explore(Page(explorer.limits), explorer, examples)
            with gr.Tab("Results") as tab:
                results(tab, runs)
    return blocks.queue(max_size=explorer.limits.queue, api_open=False)


def _explore(page: Page, explorer: Explorer, examples: dict[Path, Trace]) -> None:
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            image = gr.Image(
                type="filepath",
                image_mode=None,
                format="png",
                label="Image",
                sources=["upload", "clipboard"],
                height=320,
                buttons=["fullscreen"],
                elem_id="image",
            )
            question = gr.Textbox(label="Question", max_lines=5, elem_id="question")
            with gr.Row():
                ask = gr.Button("Ask", variant="primary", scale=3, min_width=90, elem_id="ask")
                stop = gr.Button("Stop", scale=1, min_width=70, elem_id="stop")
            files = [[str(file)] for file in examples]
            gallery = gr.Examples(files, image, cache_examples=False, elem_id="examples").dataset
            settings = _settings(explorer.limits)
            with gr.Accordion("Audit reasoning, or open a trace", open=False):
                label = "Reasoning about this image and question: numbered, bulleted or prose"
                pasted = gr.Textbox(label=label, lines=4, elem_id="pasted")
                audit = gr.Button("Score its steps", elem_id="audit")
                saved = gr.UploadButton("Open a saved trace", elem_id="open")
        with gr.Column(scale=3, min_width=300):
            welcome = cards.frame(cards.message(WELCOME))
            lead = page.html("lead", welcome, controls.CARDS_JS, id="cards")
            wire_lens = lens(page, explorer, settings)
    others = page.html("others", script=controls.CARDS_JS)
    status = page.html("status", script=controls.STATUS_JS)

    asked = [ask.click, question.submit]
    public: dict[str, Any] = {"api_name": "ask", "api_visibility": "public"}
    page.on(asked, explorer.ask, [image, question, *settings], slow=True, **public)
    wire_lens()
    page.on([lead.select, others.select], edits.select_card, clicked=True)
    page.on([lead.like, others.like], edits.mark, clicked=True)
    replacing = [
        page.on([lead.submit, others.submit], explorer.branch, settings, slow=True, clicked=True),
        page.on([audit.click], explorer.audit, [image, question, pasted], slow=True),
    ]
    page.parts |= {"image": image, "question": question}  # Only opening a trace changes these.
    replacing.append(page.on([saved.upload], edits.load, [saved]))
    recorded = functools.partial(edits.open_example, traces=list(examples.values()))
    page.on([gallery.select], recorded, clicked=True, cancels=page.slow)
    for event in replacing:
        event.success(None, js=_SHOW_ANSWER)
    both = [lead, status]
    gr.on([stop.click, status.stop], None, both, both, js=_MARK_STOPPED, cancels=page.slow)


def _settings(limits: Limits) -> list[Any]:
    with gr.Accordion("Settings", open=False):
        strategies = [(title, name) for name, title in STRATEGIES.items()]
        parts = [
            gr.Slider(
                1, limits.chains, Sampling.n, step=1, precision=0, label="Chains", elem_id="chains"
            ),
            *vote_controls("auto"),
            gr.Slider(
                0,
                MAX_TEMPERATURE,
                Sampling.temperature,
                step=0.1,
                label="Temperature",
                elem_id="temperature",
            ),
            gr.Number(Sampling.seed, precision=0, label="Seed"),
            gr.Radio(strategies, value=Sampling.strategy, label="Search", elem_id="strategy"),
        ]
        gr.HTML(f"<small>{limits}</small>")
    return parts


def serve(
    explorer: Explorer,
    host: str | None = None,
    port: int | None = None,
    runs: Sequence[Record] = (),
) -> None:
    """Run the app until it is interrupted. The page opens while the model loads.

    Without a host or a port, Gradio's environment variables decide, as they do on a Space.
    """
    theme = gr.themes.Default(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    )
    with tempfile.TemporaryDirectory(prefix="stepcot-") as folder:
        blocks = build(explorer, write_examples(Path(folder)), runs)
        try:
            _, url, _ = blocks.launch(
                server_name=host,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                theme=theme,
                css=cards.CSS + controls.CSS,
                max_file_size=explorer.limits.file_bytes,
                footer_links=[],
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
            )
        except OSError as error:
            raise StepcotError(
                f"The app cannot listen on {host or 'its address'}: choose another --port."
            ) from error
        print(f"stepcot is running at {url}", flush=True)
        threading.Thread(target=explorer.worker.warm_up, daemon=True).start()
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that files are cleaned up.
        blocks.block_thread()
