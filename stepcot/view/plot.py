"""What a chart shows, apart from how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stepcot.core.intervals import Estimate
from stepcot.view.palette import SERIES_COLOURS

Style = Literal["line", "dashed", "curve", "points", "bars"]
"""A line has markers, and a curve has too many points for them."""


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float | str]
    y: Sequence[float]
    style: Style = "line"
    low: Sequence[float] = ()
    high: Sequence[float] = ()

    @classmethod
    def of(
        cls, name: str, x: Sequence[float | str], found: Sequence[Estimate], style: Style = "line"
    ) -> "Series":
        """Estimates, times 100, with their intervals."""
        y, low, high = ([100 * float(one[k]) for one in found] for k in ("mean", "low", "high"))
        return cls(name, x, y, style, low, high)


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_ticks: Sequence[float] = ()
    log_x: bool = False
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Plot:
    title: str
    note: str  # What is needed to read it: the sample, and what the intervals are.
    panels: Sequence[Panel]

    @property
    def colours(self) -> dict[str, str]:
        """By name, so that a series has one colour in all panels."""
        names = dict.fromkeys(series.name for panel in self.panels for series in panel.series)
        return {name: SERIES_COLOURS[i % len(SERIES_COLOURS)] for i, name in enumerate(names)}
