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

    def guarded(self, action: Callable[[], str | None]) -> Callable[[Any], None]:
        """A callback. What it returns is shown, and so is its error, which a notebook hides."""

        def call(_: Any) -> None:
            try:
                self.say(action() or "")
            except StepcotError as error:
                self.say(str(error), error=True)
            except KeyboardInterrupt:
                self.say("Stopped.")
            except Exception as error:
                self.say(f"{type(error).__name__}: {error}", error=True)
                raise

        return call

    def say(self, text: str, error: bool = False) -> None:
        self.status.value = cards.frame(cards.message(text, error)) if text else ""

    def __repr__(self) -> str:
        return f"[{self._name}: run the notebook to use it.]"
