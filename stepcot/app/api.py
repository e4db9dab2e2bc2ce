"""The `ask` route, for programs. Each call is a visit of its own, of which nothing is kept."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from stepcot.app import drawing, edits, fields
from stepcot.app.site import Site
from stepcot.app.state import State, stop
from stepcot.app.visit import Visit
from stepcot.app.wiring import Wiring

_INPUTS = ("question", *fields.SETTINGS)
_OUTPUTS = ("lead", "chart", "ballots", "tree", "facts", "status")
_POLL_SECONDS = 0.05


def add_ask_route(wiring: Wiring, site: Site) -> None:
    explorer = site.explorer
    image = gr.Image(type="filepath", image_mode=None, format="png", label="Image", visible=False)

    async def ask(request: gr.Request, file: Any, *values: Any) -> AsyncIterator[list[Any]]:
        def begin(state: State) -> State:
            form = {k: fields.checked(k, v) for k, v in zip(_INPUTS, values, strict=True)}
            state = replace(state, fields=fields.DEFAULTS | form)
            if file:
                state = edits.load_files(state, [Path(file)], explorer.limits)
            return explorer.ask(state, {})

        tab, seen = Visit(request.session_hash or "", site.visits.turns).tab(), None
        try:
            await asyncio.to_thread(tab.act, begin, request.client.host if request.client else "")
            while seen is None or seen.job:
                state, ahead = tab.look()
                if state is not seen:
                    yield await asyncio.to_thread(_outputs, seen := state, ahead)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            tab.act(stop)

    gr.Button(visible=False).click(
        ask,
        [image, *(wiring.parts[name] for name in _INPUTS)],
        [wiring.parts[name] for name in _OUTPUTS],
        api_name="ask",
        concurrency_limit=None,  # The calls wait in the app's own queue.
    )


def _outputs(state: State, ahead: int) -> list[Any]:
    parts, _ = drawing.changed(drawing.sections(state, ahead, saved=True), {}, {})
    return [parts[name] for name in _OUTPUTS]
