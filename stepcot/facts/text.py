"""The printed text of an image, in rows, and the rows that bear on a few words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from stepcot.facts.fact import Fact
from stepcot.facts.ocr import Line
from stepcot.facts.things import enclose, region, shared
from stepcot.text.words import squeeze

_ALIKE = 80
_ROW_CHARS = 90
_NUMBER = re.compile(r"\d[\d.,:]*\d")


@dataclass(frozen=True)
class Passage:
    """Printed words that are read together: a line, the lines that stand level, or a block."""

    text: str
    box: tuple[float, float, float, float]  # In pixels.


def as_passage(line: Line) -> Passage:
    return Passage(line.text, enclose([(x, y, x, y) for x, y in line.corners]))


def merged(rows: Sequence[Passage]) -> Passage:
    text = " ".join(" ".join(row.text for row in rows).replace('"', "'").split())
    # A number that is cut short would be another number.
    end = next(
        (n.start() for n in _NUMBER.finditer(text) if n.start() < _ROW_CHARS < n.end()), None
    )
    return Passage(
        text[: _ROW_CHARS if end is None else end].rstrip(), enclose([row.box for row in rows])
    )


def in_rows(lines: Sequence[Line]) -> list[Passage]:
    """In reading order. Lines that stand level are one row, on a tilted or upturned page too."""
    way = -1 if 2 * sum(n.corners[1][0] < n.corners[0][0] - 20 for n in lines) > len(lines) else 1
    long = [n.corners for n in lines if way * (n.corners[1][0] - n.corners[0][0]) > 40]
    slopes = sorted((b[1] - a[1]) / (b[0] - a[0]) for a, b, _, _ in long) or [0.0]
    tilt = slopes[len(slopes) // 2]

    def level(line: Line) -> float:
        return way * sum(y - tilt * x for x, y in line.corners) / 4

    rows: list[list[Line]] = []
    for line in sorted(lines, key=level):
        last = rows[-1] if rows else []
        if last and level(line) - level(last[0]) < 0.55 * min(line.thickness, last[0].thickness):
            last.append(line)
        else:
            rows.append([line])
    return [merged(sorted(map(as_passage, row), key=lambda one: way * one.box[0])) for row in rows]


def about(rows: Sequence[Passage], queries: Sequence[str]) -> list[Passage]:
    """The rows that hold one of the queries. A label that stands alone brings the row below it."""
    found = []
    for index, row in enumerate(rows):
        held = [query for query in queries if likeness(query, row.text) >= _ALIKE]
        if not held:
            continue
        rest = re.sub(re.escape(held[0]), "", row.text, flags=re.IGNORECASE)
        bare = not re.search(r"\d|\b(on|off|no)\b", rest, re.IGNORECASE) and len(squeeze(rest)) < 3
        found.append(merged(rows[index : index + 2]) if bare else row)
    return found


def likeness(query: str, text: str) -> float:
    """From 0 to 100, whether the text holds the query. Digits and short words must be exact."""
    wanted, printed = squeeze(query), squeeze(text)
    if len(wanted) < 5 or re.search(r"\d", wanted):
        parts = map(re.escape, re.findall(r"[^\W_]+", query))
        spelled = (
            r"(?<![^\W\d])" + r"\W*".join(parts) + (r"(?!\d)" if wanted[-1:].isdigit() else "")
        )
        return 100.0 if wanted and re.search(spelled, text, re.IGNORECASE) else 0.0
    return (fuzz.partial_ratio if len(printed) >= len(wanted) else fuzz.ratio)(wanted, printed)


def as_corrected(line: Line, fact: Fact, size: tuple[int, int]) -> Line:
    """What was misread is no longer taken to be printed."""
    if not fact.read or not shared(region(as_passage(line).box, size), fact.box):
        return line
    misread = fact.read.rpartition(": ")[2]
    return replace(line, text=line.text.replace(misread, fact.value))
