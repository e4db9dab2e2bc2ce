"""TAT-QA's tables as images: rows to train on, and rows to measure with.

Run `python benchmarks/reports.py TABLES PART OUT`. The parts `tune` and `test` are report pages and
screenshots by Chromium. The part `train` has other tables in other styles: plain ones, on a page,
and as charts. Its chains come from people's derivations, with the real tools' results.
"""

import itertools
import json
import random
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from derivations import solve
from facts import header_rows
from facts_pages import PROSE, Table, browser, draw_page
from PIL import Image
from sets import part_of, write

from stepcot.core.files import write_bytes
from stepcot.facts.fact import amount, is_year
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.runs import Row
from stepcot.train.tasks.canvas import Canvas
from stepcot.train.tasks.content import Grid
from stepcot.train.tasks.families.chart_painter import STYLES, paint_chart
from stepcot.train.tasks.families.table_painter import paint_table
from stepcot.train.tasks.plans.menus import PLANS
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.task import Task

SIZES = {"test": 40, "tune": 16, "train": 220}  # Tables.
_MEASURED = 64  # The first of the test part, on which `facts.py` measures. None is trained on.
_CELLS = 60  # The most in a table for training.
_MORE = 2  # Generated questions for each.


def tables_of(file: Path, part: str) -> list[tuple[str, Row]]:
    lines = file.read_text("utf-8").splitlines()
    named = [(f"report-{n}.png", json.loads(line)) for n, line in enumerate(lines)]
    test, tune = ([one for one in named if part_of(one[0]) == own] for own in ("test", "tune"))
    rest = [*tune[SIZES["tune"] :], *test[_MEASURED:]]
    small = [one for one in rest if sum(map(len, one[1]["table"])) <= _CELLS]
    small.sort(key=lambda one: -len(one[1]["questions"]))
    return {"test": test, "tune": tune, "train": small}[part][: SIZES[part]]


def truths(asked: Row) -> list[str]:
    """As it is printed; and with a minus sign in place of an accountant's brackets.

    As in TAT-QA's own measure, labels may come in any order. Amounts must keep theirs.
    """
    parts = [*map(str, asked["answer"])] if isinstance(asked["answer"], list) else [asked["answer"]]
    printed = ", ".join(map(str, parts))
    plain = (p if amount(str(p)) is None else f"{amount(str(p)):.12g}" for p in parts)
    labels = all(amount(str(p)) is None or is_year(str(p)) for p in parts)
    orders = itertools.permutations(map(str, parts)) if labels and len(parts) < 5 else ()
    return list(dict.fromkeys((printed, ", ".join(plain), *map(", ".join, orders))))


def measured(file: Path, part: str, out: Path) -> Iterator[Row]:
    with browser() as chromium:
        for number, (name, report) in enumerate(tables_of(file, part)):
            table, rng = report["table"], random.Random(name)
            image = out.with_suffix("").resolve() / name
            write_bytes(image, draw_page(chromium, table, header_rows(table), rng, number % 4 == 3))
            for index, asked in enumerate(report["questions"]):
                row = {"id": f"{image.stem}-{index}", "image": str(image)}
                row |= {"question": asked["question"], "type": asked["answer_type"]}
                yield row | {"answer": truths(asked)}


def taught(file: Path, out: Path) -> Iterator[Row]:
    tools = Specialists(Ocr())
    tools.use_disk_cache()
    out.with_suffix("").mkdir(parents=True, exist_ok=True)
    for name, report in tables_of(file, "train"):
        rng, table = random.Random(name), report["table"]
        grid = _grid(table)
        image, grid = _drawn(table, grid, rng)
        image.save(path := out.with_suffix("").resolve() / name)
        solved = [
            solve(asked, truths(asked), table, header_rows(table), lambda: Script(image, tools))  # noqa: B023
            for asked in report["questions"]
        ]
        if grid:
            solved += Task("reports", image, grid, PLANS, id=name).questions(_MORE, tools=tools)
        for index, one in enumerate(filter(None, solved)):
            row = {"id": f"{path.stem}-{index}", "image": str(path), "question": one.text}
            yield row | {"answer": one.answer, "steps": [step.line for step in one.chain]}


def _grid(table: Table) -> Grid | None:
    """If it has a year over each column, and a number in each cell."""
    headers = header_rows(table)
    heads = (" ".join(row[c] for row in table[:headers]) for c in range(1, len(table[0])))
    years = [re.findall(r"\b20\d\d\b", head) for head in heads]
    body = [row for row in table[headers:] if row[0] and any(row[1:])]
    numbers = [[amount(cell) for cell in row[1:]] for row in body]
    names, columns = tuple(row[0] for row in body), tuple(year[0] for year in years if year)
    unique = all(len({*own}) == len(own) > 1 for own in (names, columns))
    if not unique or len(columns) < len(years) or any(None in row for row in numbers):
        return None
    cells = tuple(tuple(f"{number:.12g}" for number in row) for row in numbers)
    return Grid("prices", names, cells, columns, noun="item", measure="amount")


def _drawn(table: Table, grid: Grid | None, rng: random.Random) -> tuple[Image.Image, Grid | None]:
    sizes = [float(cell) for row in grid.cells for cell in row] if grid else [0]
    if grid and len(sizes) <= 15 and min(sizes) > max(sizes) / 30 and max(sizes) < 10**6:
        rows = tuple("\n".join(textwrap.wrap(row.replace("$", ""), 28)) for row in grid.rows)
        colours = dict(zip(grid.columns, ("blue", "orange", "green", "gray", "red"), strict=False))
        grid = replace(grid, form="grouped", horizontal=True, colours=colours)
        return paint_chart(rng, replace(grid, rows=rows), STYLES[0]), grid
    cells = [[textwrap.shorten(cell, 64, placeholder="") for cell in row] for row in table]
    image = paint_table(rng, Grid("table", (), ()), cells[0], cells[1:], False, tight=True)
    if rng.random() < 0.25:
        page = Canvas(image.width + 120, image.height + 260, "white", "serif", zoom=1)
        for number, line in enumerate(textwrap.wrap(PROSE, image.width // 8)[:4]):
            page.text((60, 50 + 22 * number), line, 16)
        (sheet := page.finish()).paste(image, (60, 160))
        image = sheet
    return image, grid


if __name__ == "__main__":
    tables, part, out = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    write(out, list(taught(tables, out) if part == "train" else measured(tables, part, out)))
