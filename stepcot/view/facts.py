"""What was read in the image, as a table."""

from collections.abc import Callable, Sequence

from stepcot.facts.fact import SURE, Fact
from stepcot.view.markup import escape, footnote

_SHOWN = 500


def facts_table(facts: Sequence[Fact], cell: Callable[[str, str], str] | None = None) -> str:
    """`cell` draws a text that a live page lets its user change, from its field's name and it."""
    if not facts:
        return "<p>No chart, table or field was read in this image.</p>"
    names = ["row", *["column"] * any(fact.column for fact in facts), "value"]
    rows = []
    for index, fact in enumerate(facts[:_SHOWN]):
        texts = ((name, getattr(fact, name)) for name in names)
        cells = "".join(f"<td>{cell(*one) if cell else escape(one[1])}</td>" for one in texts)
        box = " ".join(f"{edge:.4f}" for edge in fact.box)
        rows.append(
            f'<tr data-fact="{index}" data-box="{box}">{cells}'
            f"<td><small>{escape(_standing(fact))}</small></td></tr>"
        )
    head = "".join(f"<th>{name}</th>" for name in (*names, "how it was read"))
    cut = f"Only {_SHOWN} of the {len(facts):,} facts are shown." if facts[_SHOWN:] else ""
    table = f"<table><tr>{head}</tr>{''.join(rows)}</table>"
    return f'<div class="stepcot-table">{table}</div>{footnote(cut)}'


def _standing(fact: Fact) -> str:
    if fact.read:
        return f"corrected from “{fact.read}”"
    how = f"measured, ±{fact.error:.2g}" if fact.error else "printed"
    return how if fact.score >= SURE else f"{how}, not sure"
