"""Plots as images, for documents and for notebooks that are read without being run."""

import functools
import io
import math
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.ticker import MaxNLocator

from stepcot.view.palette import MUTED, WHISKER_INK
from stepcot.view.plot import Panel, Plot

_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.axisbelow": True,
    "svg.hashsalt": "stepcot",  # So that one figure always gives the same file.
}
_COLUMNS = 3
_METADATA: dict[str, Any] = {"png": {"Software": None}, "svg": {"Creator": None, "Date": None}}

P = ParamSpec("P")
T = TypeVar("T")


def styled(function: Callable[P, T]) -> Callable[P, T]:
    """Run it in stepcot's style, in which a dollar sign is text, and leave the user's as it is."""

    @functools.wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> T:
        with mpl.rc_context(_STYLE):
            return function(*arguments, **options)

    return run


@styled
def encode(figure: Figure, kind: str = "png", dpi: int = 110) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, metadata=_METADATA[kind])
    return buffer.getvalue()


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """A blank figure to draw on in inches, from its top left."""
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    return figure, axes


def panel_box(
    axes: Axes, x: float, y: float, width: float, height: float, colour: str, edge: bool = False
) -> None:
    """A rounded box, tinted as a card is."""
    colours: Any = {"facecolor": (colour, 0.12), "edgecolor": colour if edge else "none"}
    axes.add_patch(
        FancyBboxPatch((x, y), width, height, "round,pad=0,rounding_size=0.06", **colours)
    )


@styled
def render(plot: Plot) -> Figure:
    columns = 2 if len(plot.panels) == 4 else min(_COLUMNS, len(plot.panels))
    rows, width = math.ceil(len(plot.panels) / columns), {1: 7.0, 2: 10.0}.get(columns, 12.6)
    note = textwrap.wrap(plot.note, round(14.5 * width))
    figure = Figure((width, 3.1 * rows + 1 + 0.17 * len(note)))
    figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
    figure.suptitle(plot.title, fontweight="bold")
    grid = figure.add_gridspec(2, height_ratios=[3.1 * rows + 0.6, 0.17 * len(note) + 0.1])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    handles: dict[str, Any] = {}
    for number, panel in enumerate(plot.panels, 1):
        axes = top.add_subplot(rows, columns, number)
        _draw(axes, panel, plot.colours)
        handles = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True)) | handles
    if len(handles) > 1:
        names = [name for name in plot.colours if f" {name}" in handles]
        across = max(1, int(12 * width / (6 + max(map(len, names)))))
        marks = [handles[f" {name}"] for name in names]
        top.legend(marks, names, loc="outside lower center", ncols=across, frameon=False)
    bottom.text(0.5, 0.5, "\n".join(note), ha="center", va="center", size=8.5, color=MUTED)
    return figure


def _draw(axes: Axes, panel: Panel, colours: dict[str, str]) -> None:
    bars = [series for series in panel.series if series.style == "bars"]
    shade = min(0.1, 0.35 / len(panel.series))
    for series in panel.series:
        x, y, colour = np.array(series.x), np.array(series.y), colours[series.name]
        label = f" {series.name}"  # A label that starts with "_" would be left out of the legend.
        errors = np.abs([y - series.low, series.high - y]) if series.low else None
        if series.style == "bars":
            places, width = np.arange(len(x)), 0.8 / len(bars)
            shift = (bars.index(series) + 0.5) * width - 0.4
            axes.bar(
                places + shift, y, width, color=colour, label=label, yerr=errors, ecolor=WHISKER_INK
            )
            axes.set_xticks(places, x)
            if series.low:
                for place, value, high in zip(places + shift, y, series.high, strict=True):
                    axes.text(place, high, f"{value:.1f}", ha="center", va="bottom", size=9)
                axes.margins(y=0.1)
        elif series.style == "points" or len(x) == 1:
            axes.errorbar(
                x, y, errors, fmt="D", color=colour, label=label, ms=5, elinewidth=1, ecolor=MUTED
            )
        else:
            form = {"line": "o-", "dashed": "o--", "curve": "-"}[series.style]
            axes.plot(x, y, form, color=colour, label=label, ms=3.5, linewidth=1.6)
            if series.low:
                axes.fill_between(
                    x, series.low, series.high, color=colour, alpha=shade, linewidth=0
                )
    every = [x for series in panel.series for x in series.x]
    if names := {x for x in every if isinstance(x, str)}:
        if len(names) * max(len(line) for name in names for line in name.split("\n")) > 44:
            for tick in axes.get_xticklabels():
                tick.set(rotation=35, ha="right", rotation_mode="anchor")
    elif all(isinstance(x, int) for x in every):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if panel.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
    if panel.x_ticks:
        axes.set_xticks(panel.x_ticks)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label, ylim=panel.y_range)
    axes.grid(axis="y", color="#e3e3e3")
