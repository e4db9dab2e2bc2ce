"""Random bar, grouped, stacked, line and pie charts: their content."""

import random

from PIL import Image

from stepcot.train.tasks import words
from stepcot.train.tasks.canvas import Backgrounds
from stepcot.train.tasks.content import Grid
from stepcot.train.tasks.families.chart_painter import (
    HELD_OUT_STYLES,
    PRESS_STYLES,
    STYLES,
    ChartStyle,
    paint_chart,
)
from stepcot.train.tasks.grids import menus
from stepcot.train.tasks.task import Task
from stepcot.train.tasks.voice import Voice

_FORMS = {"bar": 40, "grouped": 16, "stacked": 14, "line": 18, "pie": 12}
_CROWDED_FORMS = {"bar": 24, "grouped": 24, "stacked": 22, "line": 20, "pie": 10}
_CROWDED_ROWS = {"bar": 16, "grouped": 7, "stacked": 8, "line": 14, "pie": 7}
_NOUNS = ["country"] * 5 + ["company", "person", "age group", *words.SETS]
_DISTINCT = ["red", "green", "orange", "purple", "gray", "pink", "brown", "yellow", "blue", "teal"]


def chart(voice: Voice, _: Backgrounds) -> Task:
    rng = voice.rng
    style = rng.choice(HELD_OUT_STYLES if voice.held_out else STYLES)
    form = rng.choices(list(_FORMS), list(_FORMS.values()))[0]
    timed = form == "line" or (form != "pie" and rng.random() < 0.35)
    noun = rng.choice(["year"] * 6 + list(words.ORDERED) if timed else _NOUNS)
    most = {"bar": rng.choice([5, 7, 7, 13]), "line": rng.choice([7, 12]), "pie": 6}.get(form, 6)
    rows = words.labels(rng, noun, rng.randint(4 if form == "line" else 3, most))
    return Task("chart", *_chart(rng, style, form, noun, rows, False), menus.CHART)


def crowded_chart(voice: Voice, _: Backgrounds) -> Task:
    """As the press prints them: more rows and series, and long labels."""
    rng = voice.rng
    form = rng.choices(list(_CROWDED_FORMS), list(_CROWDED_FORMS.values()))[0]
    timed = form == "line" or (form != "pie" and rng.random() < 0.35)
    noun = "year" if timed else rng.choice(["country", "country", "answer", "answer", *words.SETS])
    count = rng.randint(5 if form == "line" else 3, _CROWDED_ROWS[form])
    if noun == "answer":
        noun, rows = "category", rng.sample(words.ANSWERS, min(count, 4 if form == "pie" else 8))
    else:
        rows = words.labels(rng, noun, count)
    style = rng.choice(PRESS_STYLES)
    return Task("chart", *_chart(rng, style, form, noun, rows, True), menus.DRILL_CHART)


def _chart(
    rng: random.Random, style: ChartStyle, form: str, noun: str, rows: list[str], crowded: bool
) -> tuple[Image.Image, Grid]:
    columns, timed = [""], noun in words.ORDERED
    if form in ("grouped", "stacked") or (form == "line" and rng.random() < 0.55):
        most = 4 if crowded or form == "stacked" else 2
        columns = words.series(rng, noun, rng.choice([2, 2, 2, 3, 3, most]))
        rows = rows[: 20 // len(columns)] if form == "grouped" else rows
    labelled = form in ("pie", "stacked") or rng.random() < (0.75 if form == "line" else 0.93)
    share = rng.random() < (0.8 if form == "pie" else 0.7 if crowded else 0.45)
    cells = _cells(rng, form, len(rows), len(columns), share, labelled, timed)
    if not timed and noun != "age group" and rng.random() < 0.55:
        cells.sort(key=lambda row: -float(row[0]))
    measure = rng.choice(words.SHARES if share else words.MEASURES)
    where = rng.choice(["", "", f" in {rng.choice(words.COUNTRIES)}", " worldwide"])
    long = max(map(len, rows)) * len(rows) > 60
    grid = Grid(
        form,
        tuple(rows),
        tuple(map(tuple, cells)),
        tuple(columns),
        title=f"{measure.capitalize()}{where} by {noun}" if rng.random() < style.titled else "",
        noun=noun,
        measure=measure,
        unit=rng.choice(["%", "%", ""] if share else [""] * 8 + [" t", " kg", " million"]),
        horizontal=form not in ("line", "pie") and (long or rng.random() < style.horizontal),
        labelled=labelled,
        colours=_colours(rng, style.palette, form, rows, columns, style.varied),
    )
    return paint_chart(rng, grid, style), grid


def _cells(
    rng: random.Random, form: str, rows: int, columns: int, share: bool, labelled: bool, timed: bool
) -> list[list[str]]:
    scales = [(90, 0), (90, 0), (60, 0), (30, 0), (70, 1), (12, 1), (40, 2)]
    if not share:
        scales += [(900, 0), (400, 0), (300, 1), (9, 2), (6000, 0)]
        if rows * columns < 8:
            scales.append((60000, 0))
    top, places = rng.choice(scales[:6] if rows * columns > 14 else scales)
    floor = 0.3 if form in ("stacked", "pie") else 0.08
    values = [[rng.uniform(floor, 1) for _ in range(columns)] for _ in range(rows)]
    if timed and rng.random() < 0.5:
        for column in range(columns):
            trend = sorted((row[column] for row in values), reverse=rng.random() < 0.35)
            for row, value in zip(values, trend, strict=True):
                row[column] = value
    if form == "line" and columns > 1:  # Bands keep the lines' labels apart.
        bands = rng.sample(range(columns), columns)
        values = [
            [(bands[c] + 0.15 + 0.7 * row[c]) / columns for c in range(columns)] for row in values
        ]
    if share and form == "pie":
        top = int(100 / sum(row[0] for row in values))
    elif share and form == "stacked":
        values, top = [[value / sum(row) for value in row] for row in values], 100
    if not labelled:  # Values that can be read off the axis.
        tick = rng.choice([1, 5, 10] if share else [1, 5, 10, 50, 100])
        return [[str(max(1, round(value * 9)) * tick) for value in row] for row in values]
    return [[f"{round(value * top, places):g}" for value in row] for row in values]


def _colours(
    rng: random.Random,
    palette: tuple[str, ...],
    form: str,
    rows: list[str],
    columns: list[str],
    varied: float,
) -> dict[str, str]:
    each_row = form == "pie" or (form == "bar" and len(rows) < 8 and rng.random() < varied)
    names = rows if each_row else columns
    order = palette or rng.sample(_DISTINCT, len(_DISTINCT))
    spare = [colour for colour in _DISTINCT if colour not in order]
    return dict(zip(names, [*order, *spare], strict=False))
