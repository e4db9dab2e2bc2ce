"""Facts as a trace keeps them, as a user corrects them, and as a spreadsheet takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.nodes import read_region, typed
from stepcot.core.problem import well_formed
from stepcot.core.settings import whole
from stepcot.facts.fact import Fact, amount
from stepcot.text.spreadsheets import csv_text

MAX_FACTS = 5000
MAX_CHARS = 200  # Of a correction.


def fact_dict(fact: Fact) -> dict[str, Any]:
    row = {key: value for key, value in asdict(fact).items() if value is not None}
    return {key: [*map(float, v)] if isinstance(v, tuple) else v for key, v in row.items()}


def read_facts(rows: list[Mapping[str, Any]]) -> tuple[Fact, ...]:
    """The rows may come from anyone. A value of the wrong type raises KeyError with its key."""
    if len(rows) > MAX_FACTS:
        raise StepcotError(f"The trace has more facts than the limit of {MAX_FACTS:,}.")
    return tuple(map(_fact, rows))


def corrected(facts: Sequence[Fact], index: object, **texts: str | None) -> tuple[Fact, ...]:
    """With another `row`, `column` or `value` for one fact, which is then sure."""
    if not facts:
        raise StepcotError("The trace has no facts to correct.")
    place, changes = whole("The fact's index", index, 0, len(facts) - 1), dict[str, Any]()
    for name, text in ((name, text) for name, text in texts.items() if text is not None):
        if not isinstance(text, str) or len(text) > MAX_CHARS:
            raise StepcotError(f"A fact's {name} must be a text of at most {MAX_CHARS} characters.")
        changes[name] = " ".join(well_formed(text).split())
    if changes.get("value") == "":
        raise StepcotError("A fact's value cannot be empty.")
    old = facts[place]
    if changes.get("value", old.value) != old.value:
        changes |= {"number": amount(changes["value"]), "error": 0.0}
    new = replace(old, **changes, score=1.0, read=old.read or old.sentence)
    return (*facts[:place], new, *facts[place + 1 :])


def facts_csv(facts: Sequence[Fact]) -> str:
    lines = [
        [f.row, f.column, f.value, f.number, f.error, round(f.score, 2), f.read] for f in facts
    ]
    return csv_text([["row", "column", "value", "number", "error", "score", "read as"], *lines])


def _fact(row: Mapping[str, Any]) -> Fact:
    def number(key: str, value: Any) -> float:
        if type(value) not in (int, float) or not abs(value) < 1e100:
            raise KeyError(key)
        return float(value)

    colour = tuple(number("colour", one) for one in typed(row, "colour", list, []))
    if len(colour) not in (0, 3) or not all(0 <= channel <= 255 for channel in colour):
        raise KeyError("colour")
    return Fact(
        typed(row, "row", str),
        typed(row, "column", str),
        typed(row, "value", str),
        None if row.get("number") is None else number("number", row["number"]),
        number("error", row["error"]),
        read_region(row["box"]),
        number("score", row["score"]),
        typed(row, "kind", str, "table"),
        typed(row, "heading", str, ""),
        colour or None,
        read_region(row["row_box"]) if row.get("row_box") else None,
        typed(row, "read", str, ""),
    )
