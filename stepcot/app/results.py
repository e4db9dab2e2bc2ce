"""The Results tab: charts of the shipped runs, the operator's, and any that a visitor uploads."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from stepcot.app.wiring import Wiring
from stepcot.core.errors import StepcotError
from stepcot.evaluate.figures.catalogue import PLOTS, draw, shipped_similarity
from stepcot.evaluate.figures.records import FILES, Record
from stepcot.evaluate.figures.shipped import shipped_records
from stepcot.view import cards
from stepcot.view.interactive import figures
from stepcot.view.similarity import similarity_plot

_PANELS = 12
_SIMILARITY = "similarity"


def results(
    tab: gr.Tab, wiring: Wiring, given: Sequence[Record], runs_of: Callable[[str], Sequence[Record]]
) -> None:
    """`runs_of` gives a visitor's uploads, by their key."""
    shipped = functools.cache(lambda chart: shipped_records(chart) if chart in PLOTS else [])

    def known(chart: str, uploaded: Sequence[Record]) -> dict[str, Record]:
        named: dict[str, Record] = {}
        for record in (*uploaded, *given, *shipped(chart)):
            name = record.name
            while name in named:
                name += "′"
            named[name] = replace(record, name=name)
        return named

    def show(chart: str, chosen: Sequence[str], key: str) -> list[Any]:
        drawn, uploaded = [], runs_of(key)
        try:
            records = known(chart, uploaded)
            if chart == _SIMILARITY:
                plot = shipped_similarity()
            else:
                plot = draw(chart, [records[name] for name in chosen if name in records])
            drawn = figures(plot)
            text = plot.note if drawn else "None of the chosen runs has this chart."
            if len(drawn) > _PANELS:
                text += f" The first {_PANELS} panels are shown."
            note = f"<p>{cards.escape(text)}</p>"
        except StepcotError as error:
            note = cards.message(str(error), error=True)
        shown = [*drawn, *[None] * _PANELS][:_PANELS]
        return [cards.frame(note), *(gr.update(value=f, visible=f is not None) for f in shown)]

    def offer(chart: str, key: str) -> list[Any]:
        """The runs that have this chart. Where the visitor's own do, only they are chosen."""
        uploaded = runs_of(key)
        try:
            records, count = known(chart, uploaded), len(uploaded) + len(given)
        except StepcotError:
            return [gr.skip(), *show(chart, [], key)]  # That names the missing run.
        own = [name for name in list(records)[:count] if _has(chart, records[name])]
        names = own + list(records)[count:]
        chosen = own or names
        menu = gr.update(choices=names, value=chosen, visible=chart != _SIMILARITY)
        return [menu, *show(chart, chosen, key)]

    def added(chart: str, key: str) -> list[Any]:
        """With a chart that the latest upload has."""
        latest = runs_of(key)[:1]
        chart = next((n for record in latest for n in (chart, *PLOTS) if _has(n, record)), chart)
        return [chart, *offer(chart, key)]

    titles = [(plot([]).title, name) for name, plot in PLOTS.items()]
    titles.append((similarity_plot([]).title, _SIMILARITY))
    chart = gr.Radio(titles, value=titles[0][1], show_label=False, container=False, elem_id="plot")
    runs = gr.Dropdown(multiselect=True, label="Runs", elem_id="runs")
    note = gr.HTML(apply_default_css=False, elem_id="plot_note")
    with gr.Row(elem_id="panels"):
        panels = [
            gr.Plot(show_label=False, visible=False, container=False, min_width=330)
            for _ in range(_PANELS)
        ]
    label = f"Add a run: choose its {', '.join(FILES[:-1])} and {FILES[-1]}"
    upload = gr.UploadButton(label, file_count="multiple", size="md", elem_id="add_run")
    wiring.on([upload.upload], "add_run", upload)
    uploaded = wiring.add("uploaded", gr.Textbox(visible="hidden"))
    quiet: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private"}
    quiet["trigger_mode"], shown = "always_last", [note, *panels]
    # The page puts the visitor's key in the place of the last input.
    quiet["js"] = "(...given) => [...given.slice(0, COUNT), window.stepcot.key]"
    one, two = (quiet | {"js": quiet["js"].replace("COUNT", count)} for count in "12")
    gr.on([tab.select, chart.input], offer, [chart, uploaded], [runs, *shown], **one)
    runs.input(show, [chart, runs, uploaded], shown, **two)
    uploaded.change(added, [chart, uploaded], [chart, runs, *shown], **one)


def _has(chart: str, record: Record) -> bool:
    try:
        return chart in PLOTS and bool(draw(chart, [record]).panels)
    except StepcotError:
        return True  # Choosing it shows what is wrong with it.
