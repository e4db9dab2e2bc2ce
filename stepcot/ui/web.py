"""The explorer's page."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from stepcot.core.errors import StepcotError
from stepcot.core.images import MAX_BYTES, MAX_PIXELS
from stepcot.core.problem import MAX_QUESTION_CHARS
from stepcot.search.select import CHAIN_SCORES, RULES
from stepcot.settings import MAX_TEMPERATURE, Sampling
from stepcot.ui.examples import write_examples
from stepcot.ui.handlers import MAX_CHAINS, Explorer
from stepcot.ui.uploads import image_input, refuse_urls
from stepcot.view import cards

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

_HEADING = (
    '<h1 style="margin:0">stepcot</h1>'
    '<p style="margin:0">Ask about an image, and see each step of the reasoning scored.</p>'
)
_LIMITS = (
    f"<small>Limits: {MAX_BYTES // 10**6} MB and {MAX_PIXELS // 10**6} megapixels for an image, "
    f"{MAX_QUESTION_CHARS} characters for a question, {MAX_CHAINS} chains.</small>"
)
_WELCOME = "Upload or paste an image, or pick an example, and press Ask."
_CSS = (
    ".gradio-container{max-width:1400px!important;margin:auto}.html-container{padding:0!important}"
)
# It waits a moment, so that an update that was already on its way does not land after it.
_MARK_STOPPED = """async (html) => {
  await new Promise((resolve) => setTimeout(resolve, 300));
  return html.replace(/(role="status">)[^<]*…/, "$1Stopped.");
}"""


def build(explorer: Explorer, examples: dict[Path, str]) -> gr.Blocks:
    with gr.Blocks(title="stepcot", analytics_enabled=False, delete_cache=(600, 3600)) as blocks:
        gr.HTML(_HEADING)
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                image = image_input(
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
                _examples(examples, image, question)
                settings = _settings()
            with gr.Column(scale=3, min_width=300):
                result = gr.HTML(
                    cards.frame(cards.message(_WELCOME)), elem_id="cards", apply_default_css=False
                )
                chart = gr.Plot(show_label=False, visible=False, container=False, elem_id="chart")
        others = gr.HTML(elem_id="others", apply_default_css=False)

        def answer(*inputs: Any) -> Iterator[tuple[str, str, Any]]:
            for lead, rest, figure in explorer.ask(*inputs):
                yield lead, rest, gr.update(value=figure, visible=figure is not None)

        asking = gr.on(
            [ask.click, question.submit],
            answer,
            [image, question, *settings],
            [result, others, chart],
            show_progress="hidden",
            concurrency_id="model",
            concurrency_limit=1,
            api_name="ask",
            trigger_mode="multiple",  # The default ignores the first press after a Stop.
        )
        stop.click(None, result, result, js=_MARK_STOPPED, cancels=[asking])
    refuse_urls(blocks)
    return blocks.queue(max_size=16, api_open=False)


def _examples(examples: dict[Path, str], image: gr.Image, question: gr.Textbox) -> None:
    questions = {file.name: text for file, text in examples.items()}
    gr.Examples(
        [[str(file)] for file in examples],
        image,
        question,
        lambda path: questions.get(Path(path or "").name, ""),
        cache_examples=False,
        run_on_click=True,
        elem_id="examples",
    )


def _settings() -> list[Any]:
    with gr.Accordion("Settings", open=False):
        rules = [(title, name) for name, title in RULES.items()]
        controls = [
            gr.Slider(
                1, MAX_CHAINS, Sampling.n, step=1, precision=0, label="Chains", elem_id="chains"
            ),
            gr.Radio(rules, value=Sampling.select, label="Choose the answer by"),
            gr.Radio(
                list(CHAIN_SCORES), value=Sampling.chain_score, label="Score a chain's rewards by"
            ),
            gr.Slider(
                0,
                MAX_TEMPERATURE,
                Sampling.temperature,
                step=0.1,
                label="Temperature",
                elem_id="temperature",
            ),
            gr.Number(Sampling.seed, precision=0, label="Seed"),
        ]
        gr.HTML(_LIMITS)
    return controls


def serve(load: Callable[[], "Reasoner"], host: str, port: int | None) -> None:
    """Run the app until it is interrupted. The page opens while the model loads."""
    explorer = Explorer(load)
    theme = gr.themes.Default(
        primary_hue="blue",
        neutral_hue="slate",
        font=["system-ui", "sans-serif"],
        font_mono=["monospace"],
    )
    with tempfile.TemporaryDirectory(prefix="stepcot-") as folder:
        blocks = build(explorer, write_examples(Path(folder)))
        try:
            _, url, _ = blocks.launch(
                server_name=host,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                theme=theme,
                css=cards.CSS + _CSS,
                max_file_size=MAX_BYTES,
                footer_links=[],
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
            )
        except OSError as error:
            raise StepcotError(
                f"The app cannot listen on {host}: choose another --port."
            ) from error
        print(f"stepcot is running at {url}", flush=True)
        threading.Thread(target=explorer.warm_up, daemon=True).start()
        blocks.block_thread()
