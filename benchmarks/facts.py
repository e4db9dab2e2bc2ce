"""Measure the facts that are read from charts and tables against their true tables.

Run `python benchmarks/facts.py DATA WORK`. DATA has the folders `chart-tables`, `tabmwp` and
`table-questions`, and WORK keeps the images that are drawn. The test part's figures go to
`benchmarks/results/facts.json`. With `--part tune` they are only printed.
"""

import argparse
import json
import platform
import random
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from facts_pages import Table, browser, draw_chart, draw_page
from rapidfuzz import fuzz
from sets import part_of, read

from stepcot.core.files import write_bytes, write_text
from stepcot.core.images import load_image
from stepcot.text.words import squeeze

RESULTS = Path(__file__).parent / "results" / "facts.json"
SAMPLE = {"tabmwp": 100, "pages": 40, "screenshots": 24, "generated": 60}  # Images of each part.
LIBRARIES = ("matplotlib", "plotly", "vega")
TOLERANCE = 0.03  # Of the table's largest value, for a value that is not printed.
UNIT = re.compile(r"\(.*\)|.{0,12}(million|thousand|000).{0,2}|[A-Z]{0,3}[$€£%].?", re.I)
BANDS = (0.0, 0.8, 0.9, 0.95, 1.01)  # Of the facts' scores.


@dataclass(frozen=True)
class Case:
    image: Path
    table: Table
    headers: int = 1  # How many of the table's rows are headers.
    printed: bool = True


@dataclass(frozen=True)
class Cell:
    row: str
    headers: tuple[str, ...]
    value: str


def cases(data: Path, work: Path, part: str) -> Iterator[tuple[str, Case]]:
    for row in read(data / "chart-tables" / "tables.jsonl"):
        if part_of(row["image"]) == part:
            printed = "vistext" not in row["image"]
            case = Case(Path(row["image"]), row["table"], printed=printed)
            yield "printed charts" if printed else "vistext", case
    tables = {r["image"]: r["table"] for r in read(data / "tabmwp" / "items.jsonl")}
    for image in [image for image in tables if part_of(image) == part][: SAMPLE["tabmwp"]]:
        table = [[cell.strip() for cell in line.split("|")] for line in tables[image].split("\n")]
        yield "tabmwp", Case(Path(image), table, int(not re.match(r"\$\d|\d+:", table[0][-1])))
    yield from _drawn(data, work, part)


def _drawn(data: Path, work: Path, part: str) -> list[tuple[str, Case]]:
    lines = (data / "table-questions" / "tables.jsonl").read_text("utf-8").splitlines()
    reports = [(f"report-{n}.png", json.loads(line)["table"]) for n, line in enumerate(lines)]
    reports = [(name, table) for name, table in reports if part_of(name) == part]
    kinds = ["pages"] * SAMPLE["pages"] + ["screenshots"] * SAMPLE["screenshots"]
    found = []
    with browser() as chromium:
        for kind, (name, table) in zip(kinds, reports, strict=False):
            case = Case(work / kind / name, table, header_rows(table))
            if not case.image.exists():
                rng, screen = random.Random(name), kind == "screenshots"
                write_bytes(case.image, draw_page(chromium, table, case.headers, rng, screen))
            found.append((kind, case))
        for number in range(SAMPLE["generated"]):
            file = work / "generated" / f"{part}-{number}.json"
            if not file.exists():
                rng = random.Random(file.stem)
                image, *truth = draw_chart(chromium, LIBRARIES[number % 3], rng)
                write_bytes(file.with_suffix(".png"), image)
                write_text(file, json.dumps(truth))
            table, printed = json.loads(file.read_text("utf-8"))
            found.append(("generated", Case(file.with_suffix(".png"), table, printed=printed)))
    return found


def header_rows(table: Table) -> int:
    """Those above the first labelled row with an amount, less any that only name a section."""
    amounts = (
        n
        for n, row in enumerate(table)
        if n and row[0] and any(_number(c) is not None and not _is_year(c) for c in row[1:])
    )
    count = next(amounts, 1)
    while count > 1 and not any(table[count - 1][1:]):
        count -= 1
    return count


def _is_year(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text.strip()))


def _number(text: str) -> float | None:
    """Written apart from the product's reader, so that the two do not share a fault."""
    bare = re.sub(r"[\s$€£,%]", "", text).replace("−", "-")
    found = re.fullmatch(r"(\()?([-+]?\d*\.?\d+)\)?", bare)
    return None if found is None else float(found[2]) * (-1 if found[1] else 1)


def cells(case: Case) -> list[Cell]:
    """Those with a row label and a value. A dash is no value."""
    heads, body = case.table[: case.headers], case.table[case.headers :]
    return [
        Cell(row[0], _headers(heads, n), value)
        for row in body
        for n, value in enumerate(row[1:], 1)
        if squeeze(row[0]) and squeeze(value) not in ("", "nan")
    ]


def _headers(heads: Table, column: int) -> tuple[str, ...]:
    """The column's lowest header that is no unit, and then the others that stand over it.

    The sets give a header that spans several columns in the first of them alone.
    """
    own = [row[column] for row in heads if squeeze("".join(row[column : column + 1]))]
    named = [text for text in own if not UNIT.fullmatch(text.strip()) or "20" in text] or own
    if heads and not named and column > 1:
        return *_headers(heads, column - 1), ""
    return *named[-1:], *(next(filter(None, row[column:0:-1]), "") for row in heads)


def _alike(said: str, true: str) -> bool:
    """A slip of a letter is allowed, and none of a digit. A label may be drawn cut short."""
    a, b = squeeze(said), squeeze(true)
    b = b[: len(a)] if said.endswith(("..", "…")) and len(a) > 8 else b
    return re.sub(r"\D", "", a) == re.sub(r"\D", "", b) and fuzz.ratio(a, b) >= 85


def _is_at(fact: Any, cell: Cell, columns: set[tuple[str, ...]]) -> bool:
    """A row may follow its section's name. A header must fit no other column better."""
    if not any(_alike(row, cell.row) for row in (fact.row, fact.row.partition(": ")[2])):
        return False

    def fit(headers: tuple[str, ...]) -> tuple[int, int]:
        column = squeeze(fact.column)
        held = [len(h) if h in column else _holds(column, h) for h in map(squeeze, headers or [""])]
        return held[0], sum(held)

    return len(columns) == 1 or (1, 0) <= fit(cell.headers) == max(map(fit, columns))


def _holds(text: str, part: str) -> bool:
    digits = all(number in text for number in re.findall(r"\d+", part))
    return digits and len(text) > 0.8 * len(part) and fuzz.partial_ratio(part, text) >= 88


def _says(fact: Any, cell: Cell, slack: float, fractions: bool) -> bool:
    true = _number(cell.value) if ", " not in cell.value else None
    if true is None or fact.number is None:
        return _alike(fact.value, cell.value)
    number = fact.number * (100 if fractions and "%" in cell.value and "%" not in fact.value else 1)
    return abs(number - true) <= slack + 1e-9


def grade(case: Case, facts: Sequence[Any]) -> tuple[list[Cell], list[bool]]:
    """The cells that were missed, and whether each fact is true.

    A printed cell is found only by its exact value. A measured fact is true within the tolerance.
    """
    missed = cells(case)
    open_cells, columns = list(missed), {cell.headers for cell in missed}
    slack = TOLERANCE * max((abs(_number(cell.value) or 0) for cell in missed), default=0)
    truths = []
    for fact in facts:
        own = slack if fact.error else 0
        placed = (cell for cell in open_cells if _is_at(fact, cell, columns))
        cell = next((c for c in placed if _says(fact, c, own, not case.printed)), None)
        truths.append(cell is not None)
        if cell:
            open_cells.remove(cell)
            if not case.printed or _says(fact, cell, 0, False):
                missed.remove(cell)
    return missed, truths


def share(counts: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Of each image's part and whole, with a 95% interval from resampling the images."""
    pairs = np.array(counts, float)
    drawn = pairs[np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))].sum(1)
    interval = np.quantile(drawn[:, 0] / drawn[:, 1].clip(1e-9), (0.025, 0.975))
    part, whole = pairs.sum(0)
    value = round(part / max(whole, 1e-9), 3)
    return {"value": value, "interval": interval.round(3).tolist(), "n": round(whole)}


def measure(data: Path, work: Path, part: str) -> dict[str, Any]:
    from stepcot.facts.ocr import Ocr
    from stepcot.facts.store import Specialists

    specialists, results = Specialists(Ocr()), []
    for number, (name, case) in enumerate(cases(data, work, part)):
        image = load_image(case.image)
        if not number:  # The first reading loads the models.
            specialists.ocr.read(image.rotate(1))
        start = time.process_time()
        specialists.ocr.read(image)
        middle = time.process_time()
        facts = specialists.evidence(image).facts
        seconds = time.process_time() - middle, middle - start
        missed, truths = grade(case, facts)
        found = len(cells(case)) - len(missed), len(cells(case))
        results.append((name, found, list(zip(facts, truths, strict=True)), seconds))

    def summary(own: list) -> dict[str, Any]:
        return {
            "images": len(own),
            "found": share([found for _, found, _, _ in own]),
            "false": share([(sum(not t for _, t in facts), len(facts)) for _, _, facts, _ in own]),
            "time over OCR's": share([seconds for *_, seconds in own]) | {"n": len(own)},
            "OCR seconds": round(float(np.mean([seconds[1] for *_, seconds in own])), 2),
        }

    def band(low: float, high: float) -> dict[str, Any]:
        kept = [
            [(f.score, t) for f, t in facts if low <= f.score < high] for *_, facts, _ in results
        ]
        scores = [score for own in kept for score, _ in own] or [0]
        true = share([(sum(t for _, t in own), len(own)) for own in kept])
        return {"from": low, "mean score": round(float(np.mean(scores)), 3), "true": true}

    names = dict.fromkeys(name for name, *_ in results)
    sets = {name: summary([one for one in results if one[0] == name]) for name in names}
    sets["all but generated"] = summary([one for one in results if one[0] != "generated"])
    return {
        "part": part,
        "hardware": f"one {platform.machine()} core",
        "sets": sets,
        "calibration": [band(*edges) for edges in zip(BANDS, BANDS[1:], strict=False)],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--part", choices=("tune", "test"), default="test")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    report = json.dumps(measure(arguments.data, arguments.work, arguments.part), indent=1)
    print(report)
    if arguments.part == "test":
        write_text(RESULTS, report + "\n")
