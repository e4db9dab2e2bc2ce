"""The parts of the page by name, and the wiring from events to actions."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import gradio as gr

from stepcot.core.errors import StepcotError
from stepcot.ui import controls
from stepcot.ui.limits import Limits
from stepcot.ui.visit import Changes, Visit

Part = TypeVar("Part")
Action = Callable[..., Iterator[Changes]]


class Page:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.parts: dict[str, Any] = {}
        self.visit = gr.State(Visit(limits.label_bytes), time_to_live=limits.idle_seconds)
        self.slow: list[Any] = []  # The events that Stop cancels.

    def __getitem__(self, name: str) -> Any:
        return self.parts[name]

    def add(self, name: str, part: Part) -> Part:
        """Make a part one that actions can change."""
        self.parts[name] = part
        return part

    def html(self, name: str, value: str = "", script: str | None = None, id: str = "") -> Any:
        part = gr.HTML(value, elem_id=id or name, apply_default_css=False, js_on_load=script)
        return self.add(name, part)

    def on(
        self,
        triggers: Sequence[Any],
        action: Action,
        inputs: Sequence[Any] = (),
        slow: bool = False,
        clicked: bool = False,
        **options: Any,
    ) -> Any:
        """Call `action` with the visit, then a script's data if `clicked`, then the inputs.

        Slow actions wait for each other, and can be stopped. An error is shown in the status bar.
        """

        def run(event: gr.EventData, visit: Visit | None, *values: Any) -> Iterator[Any]:
            visit, data = visit or Visit(self._limits.label_bytes), [event._data] if clicked else []  # noqa: SLF001
            try:
                for changes in action(visit, *data, *values):
                    named = {self.parts[name]: value for name, value in changes.items()}
                    yield named | {self.visit: visit}
            except StepcotError as error:
                failed = {self["status"]: controls.notice(str(error), error=True)}
                yield failed | {self["download"]: ""}

        status = self["status"]
        if slow:  # It comes first, because the listeners of one event run in turn.
            waiting = json.dumps(controls.progress("Waiting for the model…"))
            gr.on(list(triggers), None, None, status, js=f"() => {waiting}")
        # The default trigger mode ignores the first press after a Stop.
        defaults = {"trigger_mode": "multiple", "api_visibility": "private"}
        listener = gr.on(
            list(triggers),
            run,
            [self.visit, *inputs],
            [self.visit, *self.parts.values()],
            show_progress="hidden",
            concurrency_id="model" if slow else "quick",
            concurrency_limit=1,
            **defaults | options,
        )
        if slow:
            self.slow.append(listener)
            failed = controls.notice("The app is busy or out of reach: try again.", error=True)
            listener.failure(None, None, status, js=f"() => {json.dumps(failed)}")
        return listener
