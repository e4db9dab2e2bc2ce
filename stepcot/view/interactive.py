"""Plots as plotly figures, one for each panel, so that they wrap on a narrow page."""

import html
import textwrap

from plotly.colors import hex_to_rgb
from plotly.graph_objects import Figure

from stepcot.view.palette import BAR_OPACITY, FAINT, NEUTRAL
from stepcot.view.plot import Panel, Plot, Series

_TOOLBAR, _LINE, _AXIS = 28, 20, 56  # Heights, in pixels.
_CLEAR = "rgba(0,0,0,0)"
_TITLE_CHARS = 40  # What fits a phone.


def figures(plot: Plot) -> list[Figure]:
    return [_figure(panel, plot.colours) for panel in plot.panels]


def laid_out(figure: Figure, height: int, title_lines: int, legend_lines: int) -> Figure:
    """For either theme, with rows of their own for the toolbar, the title and the legend."""
    top, bottom = _TOOLBAR + _LINE * title_lines + 18, _AXIS + _LINE * legend_lines
    return figure.update_layout(
        template="none",
        height=top + height + bottom,
        showlegend=legend_lines > 0,
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
        font={"color": NEUTRAL},
        margin={"l": 44, "r": 12, "t": top, "b": _AXIS},
        modebar={"bgcolor": _CLEAR, "color": NEUTRAL, "activecolor": NEUTRAL},
        paper_bgcolor=_CLEAR,
        plot_bgcolor=_CLEAR,
    )


def _figure(panel: Panel, colours: dict[str, str]) -> Figure:
    figure = Figure()
    for series in panel.series:
        _draw(figure, series, colours[series.name])
    ticks = list(panel.x_ticks) or None
    figure.update_xaxes(title=plain(panel.x_label), showgrid=False, linecolor=FAINT, tickvals=ticks)
    figure.update_xaxes(type="log" if panel.log_x else None, zeroline=False, automargin=True)
    figure.update_yaxes(title=plain(panel.y_label), gridcolor=FAINT, zeroline=False)
    figure.update_yaxes(range=panel.y_range, automargin=True)
    title = textwrap.wrap(panel.title, _TITLE_CHARS)
    figure.update_layout(
        title={"text": "<br>".join(map(plain, title)), "font_size": 14, "x": 0.02},
        title_y=1,
        title_yanchor="top",
        title_pad_t=_TOOLBAR + 14,
    )
    # On a phone each entry of the legend may take a line of its own.
    return laid_out(figure, 230, len(title), len(panel.series) if len(panel.series) > 1 else 0)


def _draw(figure: Figure, series: Series, colour: str) -> None:
    name, x = plain(series.name), [plain(x) if isinstance(x, str) else x for x in series.x]
    ends = list(zip(series.y, series.low, series.high, strict=False))
    shared = {"x": x, "y": list(series.y), "name": name, "legendgroup": name}
    shared["hovertext"] = [f" ({low:.1f} to {high:.1f})" for _, low, high in ends] or [""] * len(x)
    shared["hovertemplate"] = "%{x}: %{y:.3~g}%{hovertext}"
    whiskers = {"array": [h - y for y, _, h in ends], "arrayminus": [y - lo for y, lo, _ in ends]}
    errors = whiskers | {"color": NEUTRAL, "thickness": 1.6, "visible": bool(ends)}
    if series.style == "bars":
        fill = f"rgba{(*hex_to_rgb(colour), BAR_OPACITY)}"  # A solid bar would hide its whisker.
        outline = {"color": colour, "width": 2}
        figure.add_bar(**shared, marker={"color": fill, "line": outline}, error_y=errors)
    elif series.style == "points" or len(x) == 1:
        marker = {"color": colour, "size": 10}
        figure.add_scatter(**shared, mode="markers", marker=marker, error_y=errors)
    else:
        if ends:
            band = {"x": [*x, *x[::-1]], "y": [*series.high, *series.low[::-1]], "fill": "toself"}
            quiet = {"mode": "none", "hoverinfo": "skip", "showlegend": False, "legendgroup": name}
            figure.add_scatter(**band, **quiet, fillcolor=colour, opacity=0.13)
        line = {"color": colour, "dash": "dash" if series.style == "dashed" else None}
        mode = "lines" if series.style == "curve" else "lines+markers"
        figure.add_scatter(**shared, mode=mode, line=line)


def plain(text: str) -> str:
    """Text that plotly will not read as markup."""
    return html.escape(text, quote=False).replace("\n", " ")
