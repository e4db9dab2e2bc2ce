"""The explorer's page."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.routing import Route

from stepcot.app import controls, fields
from stepcot.app.api import add_ask_route
from stepcot.app.drawing import DEFAULT, NO_RIVAL, WELCOME
from stepcot.app.examples import recorded
from stepcot.app.handlers import Explorer
from stepcot.app.lens import count_field, lens, vote_fields
from stepcot.app.limits import Limits
from stepcot.app.results import results
from stepcot.app.rows import FILTERS, Rows
from stepcot.app.site import ROUTE, Site
from stepcot.app.stage import image_box
from stepcot.app.uploads import GuardedBlocks
from stepcot.app.wiring import Wiring
from stepcot.core.errors import StepcotError
from stepcot.core.files import cache_folder
from stepcot.core.settings import MAX_TEMPERATURE, STRATEGIES
from stepcot.evaluate.figures.records import Record
from stepcot.view import cards

_HEADING = "<h1>stepcot</h1><p>See where a model's reasoning about an image goes wrong.</p>"
_EXPIRY_SECONDS = 60
_EXIT_SECONDS = 1.5
_SPARE_CALLS = 40  # Gradio must let in more calls than the queue holds, or it would be the queue.


def build(site: Site, runs: Sequence[Record] = ()) -> gr.Blocks:
    limits, wiring = site.explorer.limits, Wiring()
    with GuardedBlocks(
        title="stepcot", analytics_enabled=False, delete_cache=(600, 3600)
    ) as blocks:
        gr.HTML(_HEADING, elem_id="heading", apply_default_css=False)
        wiring.html("fetching")
        with gr.Tabs(elem_id="pages"):
            with gr.Tab("Explore"):
                _explore(wiring, site)
            with gr.Tab("Results") as tab:
                results(tab, wiring, runs, site.runs_of)
        wiring.html("status")
        wiring.link(limits)
        add_ask_route(wiring, site)
    return blocks.queue(max_size=limits.queue + _SPARE_CALLS, api_open=False)


def _explore(wiring: Wiring, site: Site) -> None:
    with gr.Row(elem_id="explore"):
        with gr.Column(scale=2, min_width=300, elem_id="stage"):
            wiring.html("image", image_box(None))
        with gr.Column(scale=3, min_width=300, elem_id="work"):
            if site.rows:
                _rows(wiring)
            _form(wiring)
            wiring.html("earlier")
            wiring.html("lead", cards.frame(cards.message(WELCOME)), controls.CARDS_JS, id="cards")
            lens(wiring, site.explorer.limits)
            gr.HTML(controls.examples(site.examples), elem_id="examples", apply_default_css=False)
            wiring.html("recent")
            _settings(wiring, site.explorer.limits)


def _form(wiring: Wiring) -> None:
    bare: dict[str, Any] = {"container": False, "show_label": False}
    hint = "Your question about the image"
    question = wiring.field("question", gr.Textbox, label="Question", placeholder=hint, **bare)
    with gr.Tabs(elem_id="ways"):
        with gr.Tab("Ask a model"), gr.Row():
            menu = bare | {"allow_custom_value": True, "min_width": 150}
            wiring.field("model", gr.Dropdown, [(DEFAULT, "")], label="Model", scale=3, **menu)
            none = [(NO_RIVAL, "")]
            wiring.field(
                "rival", gr.Dropdown, none, label="Compare with", visible=False, scale=3, **menu
            )
            ask = gr.Button("Ask", variant="primary", scale=2, min_width=90, elem_id="ask")
            stop = gr.Button("Stop", scale=1, min_width=70, elem_id="stop")
        with gr.Tab("Check a reply"):
            for number, name in enumerate(fields.REPLIES, 1):
                hint = "Paste any chat model's reply" if number == 1 else "Another, to compare"
                box = {"placeholder": hint, "lines": 3 if number == 1 else 2, "max_lines": 6}
                wiring.field(
                    name, gr.Textbox, label=f"Reply {number}", visible=number == 1, **bare | box
                )
            audit = gr.Button("Check", variant="primary", elem_id="audit")
    wiring.on([ask.click, question.submit], "ask")
    wiring.on([stop.click], "stop")
    wiring.on([audit.click], "audit")


def _rows(wiring: Wiring) -> None:
    with gr.Accordion("Rows of the run", elem_id="run"):
        kinds = [(title, name) for name, title in FILTERS.items()]
        wiring.field("filter", gr.Radio, kinds, label="Show", container=False)
        hint = "Search questions, answers, ids and models"
        wiring.field("search", gr.Textbox, label="Search", placeholder=hint, container=False)
        wiring.html("rows")


def _settings(wiring: Wiring, limits: Limits) -> None:
    with gr.Accordion("Settings, other models and saved traces", open=False):
        hint = "If it has any: one on each line, or separated by |"
        wiring.field(
            "choices", gr.Textbox, label="The question's choices", placeholder=hint, lines=2
        )
        if limits.addresses:
            gr.HTML(controls.server_form(), elem_id="server", apply_default_css=False)
        saved = gr.UploadButton("Open a saved trace", elem_id="open")
        wiring.on([saved.upload], "load", saved)
        count_field(wiring, "n", "Chains", limits.chains, elem_id="chains")
        vote_fields(wiring, "select", "score", "auto")
        wiring.field("temperature", gr.Slider, 0, MAX_TEMPERATURE, step=0.1, label="Temperature")
        wiring.field("seed", gr.Number, precision=0, label="Seed")
        strategies = [(title, name) for name, title in STRATEGIES.items()]
        wiring.field("strategy", gr.Radio, strategies, label="Search")
        gr.HTML(f"<small>{limits}</small>")


def launch(
    site: Site, host: str | None, port: int | None, runs: Sequence[Record] = ()
) -> gr.Blocks:
    """Start the app, and return at once."""
    limits, blocks = site.explorer.limits, build(site, runs)
    theme = gr.themes.Default(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    )
    try:
        blocks.launch(
            server_name=host,
            server_port=port,
            share=False,
            prevent_thread_lock=True,
            quiet=True,
            theme=theme,
            css=cards.CSS + controls.CSS,
            max_file_size=limits.file_bytes,
            max_threads=limits.queue + _SPARE_CALLS,
            app_kwargs={"routes": [Route(ROUTE, site.respond, methods=["POST"])]},
            footer_links=[],
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
        )
    except OSError as error:
        raise StepcotError(
            f"The app cannot listen on {host or 'its address'}: choose another --port."
        ) from error
    return blocks


def serve(
    explorer: Explorer,
    host: str | None = None,
    port: int | None = None,
    runs: Sequence[Record] = (),
    folders: Sequence[Path] = (),
) -> None:
    """Run the app until it is interrupted. The page opens while the model loads.

    Without a host or a port, Gradio's environment variables decide, as they do on a Space.
    The charts of `runs` are drawn, and the rows of the runs in `folders` can be opened.
    """
    site = Site(explorer, recorded(), Rows(folders), cache_folder(explorer.limits.folder))
    site.visits.expire()
    blocks = launch(site, host, port, runs)
    with contextlib.suppress(KeyboardInterrupt):
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        print(f"stepcot is running at {blocks.local_url}", flush=True)
        explorer.worker.warm_up()
        explorer.find_ollama()
        while True:
            time.sleep(_EXPIRY_SECONDS)
            site.visits.expire()
    # All work is on disk by now. An open connection or a download must not hold the process.
    (last_resort := threading.Timer(_EXIT_SECONDS, os._exit, [0])).daemon = True
    last_resort.start()
    explorer.worker.close(_EXIT_SECONDS)
    blocks.close(verbose=False)  # This deletes Gradio's copies of the uploads.
