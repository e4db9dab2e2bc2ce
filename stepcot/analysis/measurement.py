"""What an analysis returns."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from plotly.graph_objects import Figure

from stepcot.core.picture import Picture
from stepcot.view import cards, interactive, static
from stepcot.view.plot import Plot


@dataclass(frozen=True, repr=False)
class Measurement:
    """Numbers in `rows`, and what they say in `summary`. It displays itself in a notebook."""

    rows: list[dict[str, Any]]
    summary: str
    _table: Sequence[Sequence[object]] = ()  # A header, then lines.
    _plot: Plot | None = None
    _picture: Picture | None = None

    @property
    def figure(self) -> Figure | None:
        """A plotly figure, if the analysis has one."""
        return interactive.figures(self._plot)[0] if self._plot else None

    def _html(self, image_url: str | None = None) -> str:
        url = self._picture.preview_url if self._picture else image_url
        image = f'<img class="stepcot-figure" src="{url}" alt="">' * bool(url)
        table = cards.table(self._table[0], self._table[1:]) if self._table else ""
        return cards.frame(f"<p>{cards.escape(self.summary)}</p>", table, image)

    def _repr_html_(self) -> str:
        png = static.encode(static.render(self._plot), dpi=90) if self._plot else b""
        data = base64.b64encode(png).decode()
        return f"<style>{cards.CSS}</style>{self._html(data and f'data:image/png;base64,{data}')}"

    def __repr__(self) -> str:
        return f"Measurement({self.summary!r}, rows={len(self.rows)})"
