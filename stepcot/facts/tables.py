"""Tables, ruled or not: each cell with its row's label and its column's header."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from stepcot.facts.cells import Cells, is_blank, is_value, parts, rules
from stepcot.facts.fact import Fact, amount
from stepcot.facts.marks import CHECKED, DOUBTFUL, PRINTED, Reading
from stepcot.facts.page import Page, Word, around, continues, runs

Column = tuple[float, float]  # Its left and right edges.

_SCALE = r"[A-Z]{0,3} ?[$€£]? ?(?:thousands?|millions?|billions?|['’]?000s?|m|bn)\b"
_UNIT = re.compile(
    rf"\(?(?:[\w .$€£]*\bin )?(?:{_SCALE}(?:(?:,| of| except).*)?|[A-Z]{{0,2}}[$€£%])\)?", re.I
)
_RUN_TOGETHER = re.compile(r"\d\.\d\d \$?\d+\.\d\d")


@dataclass(frozen=True)
class Table:
    head: list[Cells]
    body: list[Cells]  # With the rows that only name a section or go on with a label.
    columns: list[Column]  # Without that of the labels.

    def under(self, word: Word) -> list[int]:
        return [n for n, (a, b) in enumerate(self.columns) if word.box[0] < b and a < word.box[2]]

    def column_of(self, word: Word) -> int | None:
        """None is the labels'."""
        overlaps = [
            min(word.box[2], right) - max(word.box[0], left) for left, right in self.columns
        ]
        first = self.columns[0]
        if word.x < first[0] and (overlaps[0] < 0 or word.box[0] < 2 * first[0] - first[1]):
            return None
        return int(np.argmax(overlaps))


def read_tables(page: Page, words: Sequence[Word]) -> Iterator[Reading]:
    for rows in parts(page, words):
        for table in _tables(page, rows):
            if facts := list(_facts(page, table)):
                yield Reading(facts, around(w for row in table.head + table.body for w in row))


def _has_values(row: Cells) -> bool:
    return any(map(is_value, row[1:]))


def _opens(row: Cells) -> bool:
    """Whether it can be the first row of a body. A header may refer to a footnote, or name a span
    such as "1 year"."""
    plain = [w for w in row if not re.fullmatch(r"\(\d\)|\d+ [a-z ]+", w.text)]
    return _has_values(row[:1] + plain[row[0] in plain :]) or (
        bool(row[1:]) and all(map(is_value, row[1:]))
    )


def _tables(page: Page, rows: list[Cells]) -> Iterator[Table]:
    """A table runs from its header to the prose or the next header that follows its rows."""
    while (first := next((n for n, row in enumerate(rows) if len(row) > 1), None)) is not None:
        start = next((n for n in range(first, len(rows)) if _opens(rows[n])), None)
        if start is None or _is_listed(rows[first:start]):
            start = first + 1
        if start >= len(rows) or len(rows[start]) < 2:
            rows = rows[start:]
            continue
        stop = _end(page, rows, start)
        columns = _columns(page, rows[start:stop])
        if columns:
            table = Table([], rows[start:stop], columns)
            top = start
            while top and _heads(page, table, rows[top - 1], rows[top]):
                top -= 1
            above = rows[top:start]
            sections = next(
                (
                    n
                    for n in range(len(above), 0, -1)
                    if table.column_of(above[n - 1][-1]) is not None
                ),
                0,
            )
            yield Table(above[:sections], above[sections:] + table.body, columns)
        rows = rows[stop:]


def _is_listed(rows: Sequence[Cells]) -> bool:
    """Whether rows with no amounts are too many and too alike to be a header."""
    return len(rows) > 3 and sum(len(row) == len(rows[0]) for row in rows) > max(3, 0.8 * len(rows))


def _end(page: Page, rows: list[Cells], start: int) -> int:
    numeric, stop = _has_values(rows[start]), start + 1
    for n in range(start + 1, len(rows)):
        row, full = rows[n], [r for r in rows[start:stop] if len(r) > 1]
        edge = min(r[1].box[0] for r in full)
        blanks = [b[0].y - a[0].y for a, b in pairwise(rows[start:n])] or [2 * page.size]
        apart = row[0].y - rows[n - 1][0].y > 1.5 * max(blanks)
        prose = (
            len(row) == 1 and row[0].box[0] < edge - 2 * page.size < row[0].box[2] - 4 * page.size
        )
        if prose and (apart or not row[0].long or n > stop) or n - stop > 5:
            break
        if len(row) > 1 and numeric and not _has_values(row):
            dated = sum(bool(re.search(r"(19|20)\d\d", word.text)) for word in row[1:])
            if apart or n > stop or dated == len(row) - 1 > 1 or row[0].box[0] > edge - page.size:
                break
        if len(row) > 1:
            stop = n + 1
    last = rows[stop - 1]
    while (
        stop < len(rows)
        and len(rows[stop]) == 1
        and rows[stop][0].y - rows[stop - 1][0].y < 2.2 * page.size
    ):
        if rows[stop][0].box[2] > last[1].box[0] > rows[stop][0].box[0] + page.size:
            break
        if not (
            continues(rows[stop - 1][0], rows[stop][0])
            or rows[stop][0].y - last[0].y < 0.8 * page.size
        ):
            break
        stop += 1
    return stop


def _columns(page: Page, body: Sequence[Cells]) -> list[Column]:
    """Where the cells after each row's first one lie. Few words near the labels are of them."""
    rows = [row for row in body if len(row) > 1]
    covered = np.zeros(page.grey.shape[1] + 1, bool)
    labels = [row[0] for row in body if not is_value(row[0])]
    # A row's label may be on other lines than its values.
    margin = max(word.box[2] for word in labels) if labels[1:] else math.inf
    cells = [word for row in rows for word in row[row[0].box[0] < margin :]]
    for word in cells:
        covered[max(0, round(word.box[0]) + 2) : round(word.box[2]) - 2] = True
    columns: list[Column] = list(runs(covered))
    while columns:
        own = [word for word in cells if word.x < columns[0][1]]
        crossed = any(w.box[2] - page.size > columns[0][0] > w.box[0] + page.size for w in labels)
        if (
            len(columns) == 1
            or not crossed
            and (len(own) > 0.4 * len(rows) or any(map(is_value, own)))
        ):
            break
        cells, columns = [word for word in cells if word not in own], columns[1:]
    return columns


def _heads(page: Page, table: Table, row: Cells, below: Cells) -> bool:
    """Whether a row above the body belongs to the table. A title or prose runs across it."""
    pitch = median([b[0].y - a[0].y for a, b in pairwise(table.body)] or [page.size])
    labels = [own[0].box[2] for own in table.body if table.column_of(own[0]) is None]
    left, _, right, _ = row[0].box
    across = len(row) == 1 and left < max(labels, default=0) and right > table.columns[0][0]
    return (
        below[0].y - row[0].y
        < max(1.6 * pitch, (4.5 if row[1:] and below is table.body[0] else 2.6) * page.size)
        and not across
    )


def _headers(page: Page, table: Table) -> tuple[list[str], str]:
    """Each column's header, and the unit. Words over several columns are added where they tell
    two columns apart."""
    count = len(table.columns)
    own: list[list[Word]] = [[] for _ in range(count)]
    units = []
    firsts = [row[0] for row in table.body if len(row) > 1]
    labels = around([word for word in firsts if table.column_of(word) is None] or firsts)
    for row in table.head[::-1]:
        words = [w for w in row if w.x > labels[2] and w.box[0] > labels[0] + page.size]
        if all(_UNIT.fullmatch(word.text) for word in words or row):
            units += [word.text for word in words or row]
            if len({word.text for word in words}) < 2:
                continue
        words = row[1:] if len(row) == count + 1 else words
        # Headers that are flush left of figures that are flush right go by their order.
        ordered = len(words) == count and all(
            n in table.under(word) or not table.under(word) for n, word in enumerate(words)
        )
        headers, texts = [page.spell(column) for column in own], [word.text for word in words]
        over_all = count > 1 and bool(words) and words[0].box[0] < table.columns[1][1]
        if (
            over_all
            and all(headers)
            and len(set(headers)) < count
            and 1 < len(set(texts)) == len(words) < count
        ):
            for column, word in zip(own, _spread(table, words, headers), strict=True):
                column.append(word)
            continue
        for number, word in enumerate(words):
            column = own[number if ordered else table.column_of(word) or 0]
            wrapped = not column or words[1:] or continues(word, column[-1])
            if (
                ordered
                or (wrapped and len(table.under(word)) < 2)
                or (not column and 2 * len(words) > count)
            ):
                column.append(word)
    headers = [page.spell(words) for words in own]
    return headers, units[0].strip("()") if len(set(units)) == 1 else ""


def _spread(table: Table, words: Cells, headers: list[str]) -> Cells:
    """For each column, the one of a few words that stands over its group."""
    count = len(headers)
    if headers == headers[: count // len(words)] * len(words):
        return [words[n * len(words) // count] for n in range(count)]
    return [min(words, key=lambda word: abs(word.x - sum(edges) / 2)) for edges in table.columns]


def _records(page: Page, table: Table) -> list[tuple[Cells, Cells]]:
    """The rows with cells, each with the further lines of its text, and its section's name."""
    body = table.body
    full = [n for n, row in enumerate(body) if any(table.column_of(w) is not None for w in row)]
    if any(map(_has_values, body)):
        full = [n for n in full if any(map(is_value, body[n])) or len(body[n]) > len(table.columns)]
    else:
        full = [n for n in full if table.column_of(body[n][0]) is None]
    if not full:
        return []
    ys = [median(word.y for word in row) for row in body]
    left, _, right, _ = around(word for row in body for word in row)
    labelled = [y for y, row in zip(ys, body, strict=True) if table.column_of(row[0]) is None]
    leading = 1.13 * min((b - a for a, b in pairwise(labelled)), default=0) + 0.5
    # Spacing tells a label's lines from a table's rows, unless some rows stand just as close.
    spaced = all(
        not 0.75 * page.size < ys[b] - ys[a] < leading for a, b in pairwise(full) if b == a + 1
    )

    def joins(upper: int) -> bool:
        """Whether the next line goes on with this one."""
        step = ys[upper + 1] - ys[upper]
        if step < 0.75 * page.size:
            return True
        if step > 1.35 * page.size or rules(page, (left, ys[upper], right, ys[upper + 1]), False):
            return False
        if spaced:
            return step < leading
        above, below = (page.spell(row[:1]) for row in body[upper : upper + 2])
        return below[:1].islower() and not above.endswith(":")

    groups = [[0]]
    for n in range(1, len(body)):
        second = n in full and set(groups[-1]) & set(full) and ys[n] - ys[n - 1] > 0.75 * page.size
        if not second and joins(n - 1):
            groups[-1].append(n)
        else:
            groups.append([n])
    records: list[tuple[Cells, Cells]] = []
    section: Cells = []
    for group in groups:
        words = [word for n in group for word in body[n]]
        if set(group) & set(full):
            records.append((words, section))
        else:
            section = words
    return records


def _facts(page: Page, table: Table) -> Iterator[Fact]:
    records, columns = _records(page, table), (None, *range(len(table.columns)))
    grid = [[[w for w in own if table.column_of(w) == n] for n in columns] for own, _ in records]
    if not _is_table(page, table, grid):
        return
    headers, heading = _headers(page, table)
    texts = [[page.spell(cell) for cell in row] for row in grid]
    numbered = all(row[0].rstrip(".") == str(n) for n, row in enumerate(texts, 1))
    if numbered and headers[1:] and all(amount(row[1]) is None for row in texts):
        grid, texts, headers = [r[1:] for r in grid], [r[1:] for r in texts], headers[1:]
    dense = sum(bool(text) for row in texts for text in row) > 0.7 * len(texts) * len(texts[0])
    headed = len(headers) == 1 or sum(map(bool, headers)) >= len(headers) / 2
    best = CHECKED if dense and headed and len(grid) + all(headers) > 2 else PRINTED
    if len(headers) == 1:
        heading, headers = f"{headers[0]} {heading}".strip(), [""]
    elif not headed:
        if any(row[1:] for row in table.head):
            return  # It has headers, but they were not made out.
        headers = [f"column {n + 2}" for n in range(len(headers))]
    for n in range(1, len(headers)):  # A column of shares may be under its neighbour's header.
        if headers[n - 1] and not headers[n] and any("%" in row[n + 1] for row in texts):
            headers[n] = f"{headers[n - 1]} %"
    repeats = Counter(row[0] for row in texts)
    for cells, (label, *values), (_, section) in zip(grid, texts, records, strict=True):
        name = label.rstrip(" .:")
        if repeats[label] > 1 and section:
            name = f"{page.spell(section).rstrip(':')}: {name}"
        for cell, value, header in zip(cells[1:], values, headers, strict=True):
            placed = (
                cells[0] and name and headers.count(header) == 1 and (header or not headers[1:])
            )
            if not placed or is_blank(value) or _RUN_TOGETHER.search(value):
                continue
            if names_leaves(heading):  # Each digit of that plot is a value.
                value = ", ".join(re.findall(r"\d", value))
            legible = all(word.long or word.score > 0.85 for word in cell + cells[0])
            score = min(best, PRINTED if cell[1:] else 1) if legible else DOUBTFUL
            box, row_box = (page.region(around(own)) for own in (cell, cells[0]))
            number = amount(value) if ", " not in value else None
            yield Fact(
                name, header, value, number, 0.0, box, score, "table", heading, None, row_box
            )


def names_leaves(heading: str) -> bool:
    """Whether it is the heading of a stem-and-leaf plot."""
    return heading.lower().rpartition(" ")[2] in ("leaf", "leaves")


def _is_table(page: Page, table: Table, grid: list[list[Cells]]) -> bool:
    """Words that stand level by chance do not also stand in line, nor fill a grid."""
    count, filled = len(table.columns), [cell for row in grid for cell in row[1:] if cell]
    labels = [row[0][0] for row in grid if row[0]]
    worded = any(word.number is None for row in table.head for word in row)
    named = sum(word.number is None for word in labels) > len(labels) / 2
    headed = worded or named and bool(table.head)
    least = 0.45 if headed and named and len(grid) > 2 else 0.7 if headed else 0.9
    if (
        len(labels) < (1 if headed and named and count > 1 else 2)
        or not (worded or named)
        or len(filled) < least * len(grid) * count
    ):
        return False
    if not headed and count > 1 and len(grid) < 3:
        return False
    if sum(is_value(cell[0]) for cell in filled) < 0.2 * len(filled) and (
        len(grid) < 3 or count < 2 and any(word.long for cell in filled for word in cell)
    ):
        return False
    lined = [_in_line(page, [row[n] for row in grid if row[n]]) for n in range(count + 1)]
    return sum(lined[1:]) > 0.75 * len(filled) and lined[0] > 0.3 * len(labels)


def _in_line(page: Page, cells: Sequence[Cells]) -> int:
    """The most cells that share a left edge, a middle or a right edge."""
    boxes = np.array([around(cell) for cell in cells]).reshape(-1, 4)
    edges = np.c_[boxes[:, 0], boxes[:, ::2].mean(1), boxes[:, 2]]
    return int((np.abs(edges[:, None] - edges) < 0.7 * page.size).sum(1).max(initial=0))
