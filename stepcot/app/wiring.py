"""The parts of the page by name, and their wiring to the script that talks to the server.

No listener here calls Python. Gradio's own calls may overtake each other, and forget a visitor on a
reload; `link.js` sends actions one at a time, and is alone in changing the page.
"""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

import gradio as gr

from stepcot.app import controls, fields
from stepcot.app.limits import Limits
from stepcot.app.site import ROUTE

Part = TypeVar("Part")


class Wiring:
    def __init__(self) -> None:
        self.parts: dict[str, Any] = {}

    def add(self, name: str, part: Part) -> Part:
        """Make a part one that the state is drawn in."""
        self.parts[name] = part
        return part

    def html(self, name: str, value: str = "", script: str | None = None, id: str = "") -> Any:
        part = gr.HTML(value, elem_id=id or name, apply_default_css=False, js_on_load=script)
        return self.add(name, part)

    def field(self, name: str, kind: type[Part], *arguments: Any, **options: Any) -> Part:
        """An input whose value is part of the state."""
        if name in fields.DEFAULTS:
            options["value"] = fields.DEFAULTS[name]
        part: Any = kind(*arguments, **{"elem_id": name, "interactive": True} | options)
        _listen([part.change], f"(value) => window.stepcot?.fill({json.dumps(name)}, value)", part)
        return self.add(name, part)

    def on(self, triggers: Sequence[Any], action: str, files: Any = None, value: str = "") -> None:
        data = f"{{ value: {json.dumps(value)}, files }}"
        _listen(triggers, f"(files) => window.stepcot.send({json.dumps(action)}, {data})", files)

    def link(self, limits: Limits) -> None:
        """Call this once all parts exist."""
        named = (*fields.DEFAULTS, *fields.VOTE)
        setup = {
            "route": ROUTE,
            "parts": list(self.parts),
            "fields": {name: self.parts[name].value for name in named if name in self.parts},
            "textChars": fields.MAX_CHARS,
            "fileBytes": limits.file_bytes,
        }
        scripts = "\n".join((controls.FILES_JS, controls.STAGE_JS, controls.LINK_JS))
        script = f"const setup = {json.dumps(setup)};\n{scripts}"
        link: Any = gr.HTML(elem_id="link", apply_default_css=False, js_on_load=script)
        _listen([link.apply], "() => window.stepcot.take()", None, list(self.parts.values()))


def _listen(triggers: Sequence[Any], script: str, inputs: Any, outputs: Any = None) -> None:
    gr.on(
        list(triggers),
        None,
        inputs,
        outputs,
        js=script,
        trigger_mode="multiple",
        show_progress="hidden",
    )
