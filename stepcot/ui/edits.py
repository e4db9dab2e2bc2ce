"""What the app does at once, without the model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.settings import whole
from stepcot.trace import Trace, json_of, node_of, outcome_of, page_of
from stepcot.ui.imports import read_trace
from stepcot.ui.visit import Changes, Visit, everything, marked, selected, voted


def select_card(visit: Visit, click: dict[str, Any]) -> Iterator[Changes]:
    trace = visit.trace
    node, visit.leaf = node_of(trace, click["node"]), node_of(trace, click["leaf"]).id
    yield selected(visit, node)


def mark(visit: Visit, click: dict[str, Any]) -> Iterator[Changes]:
    visit.keep(visit.trace.mark(click["node"], click.get("right")))
    yield marked(visit)


def revote(visit: Visit, n: int | None, rule: str, chain_score: str) -> Iterator[Changes]:
    before = visit.trace
    most = max(1, len(outcome_of(before).eligible))
    after = before.revote(min(max(n or 1, 1), most), rule, chain_score)
    if outcome_of(after) != outcome_of(before):
        visit.keep(after)
        yield voted(visit, before)


def load(visit: Visit, files: Sequence[str]) -> Iterator[Changes]:
    if files:
        visit.begin(read_trace(Path(files[0])))
        yield everything(visit) | {"image": visit.trace.image, "question": visit.trace.question}


def open_example(visit: Visit, click: dict[str, Any], traces: Sequence[Trace]) -> Iterator[Changes]:
    visit.begin(traces[whole("The example", click.get("index"), 0, len(traces) - 1)])
    yield everything(visit) | {"question": visit.trace.question}


def save(visit: Visit, name: str) -> Iterator[Changes]:
    """The browser writes the file, so the server keeps none."""
    if name.startswith("trace"):
        text = page_of(visit.trace) if name.endswith(".html") else json_of(visit.trace)
    elif not (text := "".join(dict.fromkeys("".join(visit.labels.values()).splitlines(True)))):
        raise StepcotError("No step is marked: open a card, and press Right or Wrong.")
    yield {"download": text}
