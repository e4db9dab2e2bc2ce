"""Record the app's examples with the shipped weights, into `assets/examples`.

No weights were fitted to these images. The questions are chosen to show the parts at work, and are
no measure. Each trace keeps the true answer, so that the page can say whether it is right. The
photo is Rachel Michetti's (CC0), and is taken from its trace. The others show made-up figures.
"""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import drawings
from facts_pages import browser, photograph
from matplotlib.figure import Figure

from stepcot import Reasoner, Trace
from stepcot.evaluate.figures.shipped import ASSETS

EXAMPLES = ASSETS / "examples"
ASKED = {
    "1-line-chart": ("How many more rides than walks were there in 2022?", "14"),
    "2-report": ("By how much did service revenue grow from 2023 to 2024?", "1388"),
    "3-screenshot": ("How much do Photos and Mail take up together?", "24.1"),
    "4-photo": ("How many cups are there?", "1"),
    "5-balls": ("How many red balls are in the image?", "4"),
}
TRIPS = {"Rides": (31, 38, 52, 61, 58, 73), "Walks": (44, 57, 49, 47, 36, 41)}
REPORT = """<body style="font:15px/1.5 'DejaVu Serif',serif;margin:44px 56px;color:#222">
<style>td,th{padding:5px 8px;text-align:right}:is(td,th):first-child{text-align:left}</style>
<small>Annual report 2024</small><h2>4. Revenue</h2>
<p>Demand for maintenance stayed firm through the year, while sales of equipment slowed in the
second half. The table gives revenue by source, in thousands of euros.</p>
<table style="width:100%;border-collapse:collapse;border-block:2px solid">
<tr style="border-bottom:1px solid"><th>Source<th>2024<th>2023<th>2022
<tr><td>Equipment<td>18,406<td>19,732<td>17,958<tr><td>Service<td>9,653<td>8,265<td>7,841
<tr><td>Spare parts<td>3,187<td>3,094<td>2,876<tr><td>Licences<td>1,529<td>1,163<td>948
<tr style="border-top:1px solid;font-weight:700"><td>Total<td>32,775<td>32,254<td>29,623</table>
<p>Licences remain the smallest source, but have grown in each of the last three years.</p>"""
STORAGE = {"Photos": 18.4, "Apps": 12.9, "Messages": 8.3, "Mail": 5.7, "Music": 3.6, "Other": 1.2}


def draw(folder: Path) -> None:
    chart, report, screenshot, photo, balls = (folder / f"{name}.png" for name in ASKED)
    drawings.scatter(balls, "balls", ["red"] * 4 + ["blue"] * 3, random.Random(3))
    axes = Figure((7, 4.6), layout="constrained").add_subplot(title="Trips to work, thousands")
    for name, values in TRIPS.items():
        axes.plot(years := range(2019, 2025), values, "o-", label=name)
        for point in zip(years, values, strict=True):
            axes.annotate(point[1], point, (-7, 8), textcoords="offset points")
    axes.set_ylim(20, 80)
    axes.legend(loc="upper left")
    axes.figure.savefig(chart)
    rows = "".join(
        "<p style='display:flex;justify-content:space-between;margin:6px 0;padding:14px;"
        f"border-radius:10px;background:#26262b'><span>{name}</span><span>{size} GB</span></p>"
        for name, size in STORAGE.items()
    )
    style = "font:17px 'DejaVu Sans',sans-serif;margin:18px;background:#111;color:#eee"
    with browser() as chromium:
        report.write_bytes(photograph(chromium, REPORT, (760, 560), 1.4))
        screen = f'<body style="{style}"><small>‹ Settings</small><h2>Storage</h2>{rows}'
        screenshot.write_bytes(photograph(chromium, screen, (390, 480), 2))
    Trace.load(EXAMPLES / "4-photo.json").image.save(photo)


def main(folder: Path) -> None:
    draw(folder)
    reasoner = Reasoner()
    for name, (question, truth) in ASKED.items():
        trace = reasoner.solve(folder / f"{name}.png", question)
        replace(trace, settings={**trace.settings, "truth": truth}).save(EXAMPLES / f"{name}.json")
        print(f"{name}: {question} {trace.answer}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
