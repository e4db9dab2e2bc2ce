"""Plots as images, for documents and for notebooks that are read without being run."""

import io
import math
import textwrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stepcot.view.plot import Panel, Plot

_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "axes.axisbelow": True,
}
_COLUMNS = 3


def png(plot: Plot, dpi: int = 110) -> bytes:
    columns = 2 if len(plot.panels) == 4 else min(_COLUMNS, len(plot.panels))
    rows, width = math.ceil(len(plot.panels) / columns), max(7.0, 4.2 * columns)
    note = textwrap.wrap(plot.note, round(14.5 * width))
    with mpl.rc_context(_STYLE):
        figure = Figure((width, 3.1 * rows + 1 + 0.17 * len(note)), dpi, layout="constrained")
        figure.suptitle(plot.title, fontweight="bold")
        grid = figure.add_gridspec(2, height_ratios=[3.1 * rows + 0.6, 0.17 * len(note) + 0.1])
        top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        handles: dict[str, Any] = {}
        for number, panel in enumerate(plot.panels, 1):
            axes = top.add_subplot(rows, columns, number)
            _draw(axes, panel, plot.colours)
            handles |= dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
        if len(handles) > 1:
            names = [name.strip() for name in handles]
            across = max(1, int(11 * width / (6 + max(map(len, names)))))
            top.legend(
                handles.values(), names, loc="outside lower center", ncols=across, frameon=False
            )
        bottom.text(0.5, 0.5, "\n".join(note), ha="center", va="center", size=8.5, color="#555")
        figure.savefig(buffer := io.BytesIO(), format="png", metadata={"Software": None})
    return buffer.getvalue()


def _draw(axes: Axes, panel: Panel, colours: dict[str, str]) -> None:
    bars = [series for series in panel.series if series.style == "bars"]
    for series in panel.series:
        x, y, colour = np.array(series.x), np.array(series.y), colours[series.name]
        label = f" {series.name}"  # A label that starts with "_" would be left out of the legend.
        errors = np.abs([y - series.low, series.high - y]) if series.low else None
        if series.style == "bars":
            places, width = np.arange(len(x)), 0.8 / len(bars)
            shift = (bars.index(series) + 0.5) * width - 0.4
            axes.bar(
                places + shift, y, width, color=colour, label=label, yerr=errors, ecolor="#555"
            )
            slant = 35 if len(x) * max(len(str(name)) for name in x) > 44 else 0
            axes.set_xticks(places, x, rotation=slant, ha="right" if slant else "center")
        elif series.style == "points" or len(x) == 1:
            axes.errorbar(x, y, errors, fmt="D", color=colour, label=label, ms=5, elinewidth=1)
        else:
            form = {"line": "o-", "dashed": "o--", "curve": "-"}[series.style]
            axes.plot(x, y, form, color=colour, label=label, ms=3.5, linewidth=1.6)
            if series.low:
                axes.fill_between(x, series.low, series.high, color=colour, alpha=0.1, linewidth=0)
    if panel.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
    if panel.x_ticks:
        axes.set_xticks(panel.x_ticks)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label, ylim=panel.y_range)
    axes.grid(axis="y", color="#e3e3e3")
