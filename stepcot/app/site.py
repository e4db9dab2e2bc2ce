"""The page's one route: it takes an action, if any, and returns what has changed on the page."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from plotly.graph_objects import Figure
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from stepcot.app import drawing, edits
from stepcot.app.handlers import LOADING, LOOKING, Explorer
from stepcot.app.rows import Rows
from stepcot.app.state import Click, Notice, State, idle, sharing, stop, with_picture
from stepcot.app.visit import Tab, Visit, Visits, notice_of
from stepcot.core import downloads
from stepcot.evaluate.figures.records import Record
from stepcot.trace import Trace

ROUTE = "/stepcot/sync"

_KEY = re.compile("[0-9a-f]{32}")
_MAX_BYTES = 1_000_000
_NOT_PASTED = "The browser gave no image: copy one, and press Ctrl+V or ⌘V on this page."
_RUNNING_MS, _WAITING_MS, _LOADING_MS = 150, 600, 1000  # Until the page looks again.


class Site:
    """Without a `folder`, visitors' work is kept in memory alone."""

    def __init__(
        self, explorer: Explorer, examples: Mapping[str, Trace], rows: Rows, folder: Path | None
    ) -> None:
        self.explorer, self.examples, self.rows = explorer, examples, rows
        self.visits = Visits(explorer.limits, folder, explorer.head_start)
        quick: dict[str, Callable[..., State]] = {
            "fill": edits.fill,
            "upload": edits.upload,
            "page": edits.turn_page,
            "add_run": edits.add_run,
            "refuse": edits.refuse,
            "load": edits.load,
            "example": partial(edits.open_example, traces=list(examples.values())),
            "recall": edits.recall,
            "row": rows.open,
            "turn": rows.turn,
            "select": edits.select,
            "mark": edits.mark,
        }
        self._actions: dict[str, Callable[[State, Click], State]] = {
            **{name: partial(action, limits=explorer.limits) for name, action in quick.items()},
            "ask": explorer.ask,
            "audit": explorer.audit,
            "branch": explorer.branch,
            "mask": explorer.mask,
            "roll": explorer.roll_out,
            "compare": explorer.compare,
            "correct": explorer.correct,
            "connect": explorer.connect,
            "stop": lambda state, _: stop(state),
            "close": lambda state, _: state,  # Any action takes the notice away.
            "remove": lambda state, _: with_picture(state, None),
            "unpasted": lambda state, _: replace(state, notice=Notice(_NOT_PASTED, error=True)),
            "unlabel": lambda state, _: sharing(state, labels={}),
        }

    def runs_of(self, key: object) -> tuple[Record, ...]:
        """Those that a visitor has uploaded."""
        return (
            self.visits.of(key).shared.runs if isinstance(key, str) and _KEY.fullmatch(key) else ()
        )

    async def respond(self, request: Request) -> Response:
        body = b""
        try:
            async for chunk in request.stream():
                if len(body := body + chunk) > _MAX_BYTES:
                    return Response(status_code=413)
            message = json.loads(body)
            key, action = message["key"], dict(message.get("action") or {})
            have = dict(message.get("have") or {})
            known = not action or action["do"] in ("save", "forget", *self._actions)
            # Another site's page cannot send this type without asking, and Gradio refuses it then.
            ours = request.headers.get("content-type", "").startswith("application/json")
            if not (
                _KEY.fullmatch(key) and _KEY.fullmatch(tab := message["tab"]) and known and ours
            ):
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError, ClientDisconnect):
            return Response(status_code=400)
        # ZeroGPU looks here for whose quota a job spends, and for the sockets that a fork closes.
        LocalContext.request.set(gr.Request(request))
        LocalContext.blocks.set(request.app.get_blocks())
        address = request.client.host if request.client else ""
        reply = await run_in_threadpool(self.sync, key, tab, action, have, address)
        return Response(reply, media_type="application/json")

    def sync(
        self, key: str, name: str, action: Click, have: Mapping[str, str], address: str = ""
    ) -> str:
        """`key` is the visitor's, and `name` that of their tab."""
        visit, reply = self.visits.of(key), {}
        tab = visit.tab(name)

        def save(state: State) -> State:
            reply["file"] = edits.download(state, action.get("value"))
            return state

        if action.get("do") == "save":
            tab.act(save)
        elif action.get("do") == "forget":
            visit.forget()
        elif action:
            act = self._actions[action["do"]]
            tab.act(lambda state: act(state, action), address, str(action.get("id", ""))[:64])
        try:
            changes = self._changes(visit, tab, have)
        except Exception as error:  # A result that cannot be drawn must not lock its visitor out.
            notice = notice_of(error)
            tab.act(lambda state: replace(idle(state, notice), result=None))
            changes = self._changes(visit, tab, {})
        return json.dumps(changes | reply, default=_plot)

    def _changes(self, visit: Visit, tab: Tab, have: Mapping[str, str]) -> dict[str, Any]:
        state, ahead = tab.look()
        if state.job and not state.progress and tab.has_head_start:
            state = replace(state, progress=LOADING if self.explorer.worker.loading else LOOKING)
        download = downloads.progress()
        wanted = drawing.sections(state, ahead, visit.saved, download)
        wanted["models"] = drawing.models, self.explorer.names(state)
        if self.rows:
            listing = state.fields["filter"], state.fields["search"], state.first_row
            wanted["rows"] = self.rows.draw, *listing
        parts, stamps = drawing.changed(wanted, tab.drawn, have)
        again = _LOADING_MS if download or self.explorer.worker.loading else None
        if state.job:
            again = _RUNNING_MS if state.progress or not ahead else _WAITING_MS
        return {
            "parts": parts,
            "have": stamps,
            "fields": drawing.form(state),
            "scrolls": state.scrolls,
            "again": again,
        }


def _plot(figure: Figure) -> dict[str, str]:
    return {"type": "plotly", "plot": figure.to_json()}
