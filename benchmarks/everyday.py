"""Draw the images of `everyday.toml`, and list its questions.

Run `python benchmarks/everyday.py PHOTOS OUT`, where PHOTOS is COCO's validation images.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from facts_pages import browser
from matplotlib.figure import Figure
from sets import write

from stepcot.runs import Row

_STYLE = "table{border-collapse:collapse;width:100%;font:inherit;color:inherit}td{padding:6px}"


def rows(folder: Path, photos: Path) -> Iterator[Row]:
    folder.mkdir(parents=True, exist_ok=True)
    images = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    with browser() as chromium:
        for name, image in images.items():
            file = photos / image["photo"] if "photo" in image else folder / f"{name}.png"
            if "chart" in image:
                _chart(file, image)
            elif "page" in image:
                with chromium.new_page(device_scale_factor=1.5) as tab:
                    style = f"<style>{_STYLE}body{{padding:16px}}{image['style']}</style>"
                    tab.set_content(style + _markup(image["page"]))
                    tab.locator("body").screenshot(path=file)
            for number, (question, *answers) in enumerate(image["asked"]):
                row = {"id": f"{name}-{number}", "image": str(file.resolve())}
                yield row | {"question": question, "answer": answers}


def _markup(page: str) -> str:
    top, *lines = page.splitlines() if page[0] == "<" else ["", *page.splitlines()]
    weights = ("bold" if line[0] == "#" else "inherit" for line in lines)
    cells = ("<td>".join(["", *line.lstrip("#").split("|")]) for line in lines)
    table = (f"<tr style='font-weight:{w}'>{row}" for w, row in zip(weights, cells, strict=True))
    return f"{top}<table>{''.join(table)}</table>"


def _chart(file: Path, image: dict[str, Any]) -> None:
    figure = Figure((7.5, 5), layout="constrained")
    axes, series = figure.add_subplot(title=image["title"]), image["series"]
    places, width = np.arange(len(image["rows"])), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        if image["chart"] == "pie":
            axes.pie(values, labels=image["rows"], autopct="%.0f%%")
        elif image["chart"] == "bar":
            axes.bar_label(
                axes.bar(places + (number + 0.5) * width - 0.4, values, width, label=name)
            )
        else:
            axes.plot(places, values, "o-", label=name)
            for place, value in zip(places, values, strict=True):
                axes.annotate(value, (place, value), (-9, 7), textcoords="offset points")
    if image["chart"] != "pie":
        axes.set_xticks(places, image["rows"])
        axes.margins(y=0.12)
    if len(series) > 1:
        axes.legend()
    figure.savefig(file)


if __name__ == "__main__":
    photos, out = map(Path, sys.argv[1:3])
    write(out, list(rows(out.with_name("everyday"), photos)))
