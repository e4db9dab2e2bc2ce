"""How close each step of a chain is, in meaning, to where the chain ends."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stepcot.analysis.measurement import Measurement
from stepcot.analysis.sources import Reasoning, Source, lines_of, steps_of
from stepcot.core.errors import StepcotError
from stepcot.core.intervals import estimate
from stepcot.core.settings import whole
from stepcot.models.sentences import embed_sentences
from stepcot.trace import Trace
from stepcot.view.similarity import by_name, similarity_plot

MAX_POINTS = 100

_BATCH = 64
_SPELLED = 6  # The most lines for which single chains are listed.


def similarity(
    chains: Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]],
    reference: Trace | str | Sequence[str] | None = None,
    points: int | None = None,
) -> Measurement:
    """Each step's cosine similarity, times 100, to its chain's conclusion, averaged over chains.

    Args:
        chains: Traces, chains as texts or lists of steps, or paths of traces, runs, files of
            replies or text files. There is a line for each model or file, or each name of a
            mapping.
        reference: A chain. Each step is then compared with the closest step of this one.
        points: The common length that chains are resampled to; by default the longest one's.
    """
    *_, last = compare(lines_of(chains), reference, points)
    return last


def compare(
    lines: Mapping[str, Sequence[Reasoning]],
    reference: Trace | str | Sequence[str] | None = None,
    points: int | None = None,
) -> Iterator[Measurement]:
    """Progress, and then the result."""
    lines = {name: [one for one in own if one.steps] for name, own in lines.items()}
    if not lines or not all(lines.values()):
        empty = next((f" of {name[:60]!r}" for name, own in lines.items() if not own), "")
        raise StepcotError(f"No chain{empty} has a step before its conclusion.")
    every = [one for own in lines.values() for one in own]
    longest = min(max(2, *(len(one.steps) for one in every)), MAX_POINTS)
    count = longest if points is None else whole("The number of points", points, 2, MAX_POINTS)
    targets = [step.text for step in steps_of(reference)] if reference is not None else []
    wanted = {*targets, *(text for one in every for text in (*one.steps, one.conclusion))}
    texts = sorted(wanted, key=lambda text: (len(text), text))
    vectors: dict[str, np.ndarray] = {}
    for start in range(0, len(texts), _BATCH):
        yield Measurement([], f"Embedding sentence {start + 1} of {len(texts)}…")
        batch = texts[start : start + _BATCH]
        vectors |= dict(zip(batch, embed_sentences(batch), strict=True))

    def cosines(one: Reasoning) -> np.ndarray:
        own, aims = ([vectors[t] for t in ts] for ts in (one.steps, targets or [one.conclusion]))
        return (np.stack(own) @ np.stack(aims).T).max(1)

    def curve(one: Reasoning) -> np.ndarray:
        return np.interp(np.linspace(0, 1, count), np.linspace(0, 1, len(one.steps)), cosines(one))

    rows = []
    for name, own in lines.items():
        images, curves = [one.image for one in own], np.stack([curve(one) for one in own])
        for position, column in zip(np.linspace(0, 100, count), curves.T, strict=True):
            spread = estimate(column.tolist(), images, -1)
            if len(set(images)) == 1:  # One image says nothing of how images differ.
                spread = {"mean": spread["mean"]}
            row = {"name": name, "chains": len(own), "position": round(float(position), 2)}
            rows.append(row | {key: round(100 * value, 2) for key, value in spread.items()})
    found = _present(rows, "the closest step of the reference" if targets else "the conclusion")
    for name, (first, *more) in lines.items() if len(lines) <= _SPELLED else ():
        if not more:  # A single chain is shown step by step.
            aim = "the reference" if targets else first.conclusion
            values = enumerate(zip(first.steps, cosines(first), strict=True), 1)
            steps = [[f"{n}. {text}", "", f"{100 * value:.1f}", ""] for n, (text, value) in values]
            found = replace(found, table=[*found.table, [f"{name}, to: {aim}", "", "", ""], *steps])
    yield found


def _present(rows: list[dict[str, Any]], target: str) -> Measurement:
    table: list[list[object]] = [["line", "chains", "first step", "last step"]]
    for name, own in by_name(rows).items():
        table.append([name, own[0]["chains"], f"{own[0]['mean']:.1f}", f"{own[-1]['mean']:.1f}"])
    plot = similarity_plot(rows, target)
    return Measurement(rows, plot.note, table, plot)
