"""What the notebook's widgets share."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from stepcot.core.errors import StepcotError
from stepcot.view import cards


class Widget(widgets.VBox):
    """Controls above a block of cards, and a line between them for progress and errors."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self.status, self.cards = widgets.HTML(), widgets.HTML()

    def arrange(self, *rows: Sequence[widgets.Widget]) -> None:
        wrapping = {"flex_flow": "row wrap", "align_items": "center"}
        lines = [widgets.HBox(list(row), layout=wrapping) for row in rows]
        style = widgets.HTML(f"<style>{cards.CSS}</style>", layout={"display": "none"})
        self.children = [style, *lines, self.status, self.cards]

    def guarded(self, action: Callable[[], None]) -> Callable[[Any], None]:
        """A callback. A notebook would hide its error, so that is shown in the panel."""

        def call(_: Any) -> None:
            try:
                action()
                self.status.value = ""
            except StepcotError as error:
                self.status.value = cards.frame(cards.message(str(error), error=True))
            except KeyboardInterrupt:
                self.say("Stopped.")

        return call

    def say(self, text: str) -> None:
        self.status.value = cards.frame(cards.message(text))

    def __repr__(self) -> str:
        return f"[{self._name}: run the notebook to use it.]"
