"""The rows of a Markdown table, as sentences in which each value stands beside its headers."""

import re
from collections.abc import Iterator, Sequence

from stepcot.text.words import YEAR

_RULE = re.compile(r"[|: ]*-[-+|: ]*")
_CLEAR_ROW = re.compile(r"(?=.* \| |\|.*\|.*\|$)[^=\"]*")
_VALUE = re.compile(rf"(?!{YEAR}$)\W*\d[\d.,]*\W*")  # A year names a row or a column.


def may_be_row(line: str) -> bool:
    return "|" in line and ("=" not in line or " | " in line or line.endswith("|"))


def is_table(lines: Sequence[str]) -> bool:
    """A table may lack the rule under its head, which Markdown asks for."""
    return len(lines) > 1 and (
        any(map(_RULE.fullmatch, lines)) or all(map(_CLEAR_ROW.fullmatch, lines))
    )


def row_sentences(lines: Sequence[str]) -> Iterator[str]:
    """Such as "South: 2023 is 28.4, 2024 is 31.0", or "South: 31.0" if there are two columns."""
    ruled = [*(bool(_RULE.fullmatch(line)) for line in lines), False]
    head: list[str] = []
    for place, line in enumerate(lines):
        cells = [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split("|")]
        if ruled[place]:
            continue
        # A rule may also be drawn under a row of values, as above a total.
        heads = ruled[place + 1] and not (head and any(map(_VALUE.fullmatch, cells[1:])))
        if heads or place == 0 and not any(map(_VALUE.fullmatch, cells[1:])):
            head = cells
        elif sentence := _sentence(head if len(head) == len(cells) else [""] * len(cells), cells):
            yield sentence


def _sentence(head: list[str], cells: list[str]) -> str:
    """A row that opens with a value has no label of its own."""
    start = 0 if head[0] and _VALUE.fullmatch(cells[0]) else 1
    pairs = list(zip(head, cells, strict=True))[start:]
    said = ", ".join(
        f"{name} is {cell}" if name and len(pairs) > 1 else cell
        for name, cell in pairs
        if re.search(r"[^-–— ]", cell)
    )
    return f"{cells[0].rstrip(':')}: {said}" if start and cells[0] and said else said
