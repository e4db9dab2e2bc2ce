"""From an image to the facts that are printed or charted in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from stepcot.core.known import known_of, part_of
from stepcot.core.steps import Region
from stepcot.facts.bars import read_bars
from stepcot.facts.cells import is_value, level_rows, with_strays
from stepcot.facts.curves import read_curves
from stepcot.facts.fact import SURE, Fact
from stepcot.facts.fields import is_fields, read_fields
from stepcot.facts.legend import Key, read_keys
from stepcot.facts.marks import PRINTED, Reading
from stepcot.facts.ocr import Ocr
from stepcot.facts.page import Page, blocks, holds
from stepcot.facts.paint import Paint, read_paint
from stepcot.facts.pies import read_pies
from stepcot.facts.tables import read_tables
from stepcot.facts.things import Thing, enclose, region, shared

_DRAWN, _DETECTED = 0.92, 0.8  # How far a count is trusted, by what found the things.


def read_sheet(image: Image.Image, ocr: Ocr) -> list[Fact]:
    """Joined images are read one by one, and a label that several have gets the image's number."""
    if not (parts := known_of(image).parts):
        return read_facts(image, ocr)
    each = [read_facts(part_of(image, part), ocr) for part in parts]
    owners = Counter(place for facts in each for place in {(f.row, f.column) for f in facts})
    found = []
    for number, (facts, part) in enumerate(zip(each, parts, strict=True), 1):
        name = f"Image {number}" * any(owners[fact.row, fact.column] > 1 for fact in facts)
        for fact in facts:
            box, row_box = (own and _within(own, part, image) for own in (fact.box, fact.row_box))
            column = f"{name} {fact.column}".strip()
            found.append(replace(fact, column=column, box=box or fact.box, row_box=row_box))
    return found


def _within(box: Region, part: Sequence[float], sheet: Image.Image) -> Region:
    starts, sides = part[:2], (part[2] - part[0], part[3] - part[1])
    return region([starts[n % 2] + edge * sides[n % 2] for n, edge in enumerate(box)], sheet.size)


def read_facts(image: Image.Image, ocr: Ocr) -> list[Fact]:
    """Charts come first, then tables in what is left, and then fields."""
    if not any(line.text for line in ocr.survey(image)):
        return []
    if not (page := Page(image, ocr)).words:
        return []
    paint = read_paint(page)
    keys = read_keys(page, list({patch.colour for patch in paint.patches})) if paint.patches else []
    charts = _charts(page, paint, keys)
    done = [chart.box for chart in charts]
    columns = {fact.column for chart in charts for fact in chart.facts}
    done += [key.box for key in keys if any(columns) and page.spell(key.words) in columns]
    words = [word for word in page.words if not any(holds(box, word) for box in done)]
    if not charts or sum(map(is_value, words)) > 3:
        words = with_strays(page, words, done)
    rows = level_rows(page, [word for word in words if word.level and (word.text or word.long)])
    cells = [word for row in rows if not is_fields(row) for word in row]
    drawn = [chart.box for chart in charts if chart.facts]
    tables = [t for t in read_tables(page, cells) if not any(shared(t.box, box) for box in drawn)]
    if drawn:  # The labels of a chart that was not made out may look like a poor table.
        tables = [table for table in tables if any(fact.score >= SURE for fact in table.facts)]
    tabled = {word for word in cells if any(holds(table.box, word) for table in tables)}
    rows = [rest for row in rows if (rest := [word for word in row if word not in tabled])]
    facts = _told_apart(page, charts)
    facts += [fact for table in tables for fact in table.facts]
    return [*facts, *read_fields(page, rows, bool(charts))]


def counts(things: Sequence[Thing]) -> list[Fact]:
    """How many there are of each kind. Drawn shapes are told apart by their colours too."""
    kinds: dict[str, list[Thing]] = {}
    for thing in things:
        kinds.setdefault(f"{thing.colour} {thing.name}" if thing.drawn else thing.name, []).append(
            thing
        )
    facts = []
    for name, own in kinds.items():
        score = min(_DRAWN if own[0].drawn else _DETECTED, *(thing.score for thing in own))
        box = enclose([thing.box for thing in own])
        facts.append(Fact(name, "count", str(len(own)), float(len(own)), 0.0, box, score, "count"))
    return facts


def _told_apart(page: Page, charts: Sequence[Reading]) -> list[Fact]:
    """Charts with the same labels are told apart by their titles. A label that still names
    several values, as in the sections of one chart, is not sure."""
    owners = Counter(place for c in charts for place in {(f.row, f.column) for f in c.facts})
    facts = []
    for chart in charts:
        alike = any(owners[fact.row, fact.column] > 1 for fact in chart.facts)
        title = _title(page, chart) if alike else ""
        facts += [replace(f, column=f"{title} {f.column}".strip()) for f in chart.facts]
    repeats = Counter((fact.row, fact.column) for fact in facts)
    return [
        replace(fact, score=min(fact.score, PRINTED))
        if repeats[fact.row, fact.column] > 1
        else fact
        for fact in facts
    ]


def _title(page: Page, chart: Reading) -> str:
    left, top, right, _ = chart.box
    above, columns = (left, top - 3 * page.size, right, top), {fact.column for fact in chart.facts}
    words = [
        w for w in page.words if w.number is None and holds(above, w) and w.text not in columns
    ]
    return page.spell(blocks(words)[-1]) if words else ""


def _charts(page: Page, paint: Paint, keys: Sequence[Key]) -> list[Reading]:
    found = list(read_pies(page, paint, keys))
    for way in (page, page.turned()):
        found += read_bars(way, paint.patches, keys)
    charts: list[Reading] = []
    # Stacked bars also line up the other way, where they give fewer facts.
    for chart in sorted(found, key=lambda chart: -sum(fact.score for fact in chart.facts)):
        boxes = {fact.box for other in charts for fact in other.facts}
        if not any(fact.box in boxes for fact in chart.facts):
            charts.append(chart)
    return charts + list(read_curves(page, paint, [chart.box for chart in charts if chart.facts]))
