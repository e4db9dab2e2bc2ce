"""Plots as plotly figures, one for each panel, so that they wrap on a narrow page."""

import html

from plotly.graph_objects import Figure

from stepcot.view.palette import FAINT, NEUTRAL
from stepcot.view.plot import Panel, Plot, Series


def figures(plot: Plot) -> list[Figure]:
    return [_figure(panel, plot.colours) for panel in plot.panels]


def _figure(panel: Panel, colours: dict[str, str]) -> Figure:
    figure = Figure()
    for series in panel.series:
        _draw(figure, series, colours[series.name])
    ticks = list(panel.x_ticks) or None
    figure.update_xaxes(
        title=_plain(panel.x_label), showgrid=False, linecolor=FAINT, tickvals=ticks
    )
    figure.update_xaxes(type="log" if panel.log_x else None, zeroline=False, automargin=True)
    figure.update_yaxes(title=_plain(panel.y_label), gridcolor=FAINT, zeroline=False)
    figure.update_yaxes(range=panel.y_range, automargin=True)
    return figure.update_layout(
        template="none",
        height=340,
        title={"text": _plain(panel.title), "font_size": 14, "x": 0.02},
        showlegend=len(panel.series) > 1,
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
        font={"color": NEUTRAL},
        margin={"l": 50, "r": 12, "t": 36, "b": 50},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )


def _draw(figure: Figure, series: Series, colour: str) -> None:
    name, x = _plain(series.name), [_plain(x) if isinstance(x, str) else x for x in series.x]
    ends = list(zip(series.y, series.low, series.high, strict=False))
    shared = {"x": x, "y": list(series.y), "name": name, "legendgroup": name}
    shared["hovertext"] = [f" ({low:.1f} to {high:.1f})" for _, low, high in ends] or [""] * len(x)
    shared["hovertemplate"] = "%{x}: %{y:.3~g}%{hovertext}"
    whiskers = {"array": [h - y for y, _, h in ends], "arrayminus": [y - lo for y, lo, _ in ends]}
    whiskers_style = {"color": NEUTRAL, "thickness": 1.2, "visible": bool(ends)}
    if series.style == "bars":
        figure.add_bar(**shared, marker_color=colour, error_y=whiskers | whiskers_style)
    elif series.style == "points" or len(x) == 1:
        marker = {"color": colour, "size": 10}
        errors = whiskers | whiskers_style | {"color": colour}
        figure.add_scatter(**shared, mode="markers", marker=marker, error_y=errors)
    else:
        if ends:
            band = {"x": [*x, *x[::-1]], "y": [*series.high, *series.low[::-1]], "fill": "toself"}
            quiet = {"mode": "none", "hoverinfo": "skip", "showlegend": False, "legendgroup": name}
            figure.add_scatter(**band, **quiet, fillcolor=colour, opacity=0.13)
        line = {"color": colour, "dash": "dash" if series.style == "dashed" else None}
        mode = "lines" if series.style == "curve" else "lines+markers"
        figure.add_scatter(**shared, mode=mode, line=line)


def _plain(text: str) -> str:
    return html.escape(text, quote=False).replace("\n", " ")
