"""How close each step of a chain is, in meaning, to where the chain ends."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from stepcot.analysis.measurement import Measurement
from stepcot.core.errors import StepcotError
from stepcot.core.intervals import estimate
from stepcot.core.settings import whole
from stepcot.core.steps import ANSWER, Step
from stepcot.engine.sentences import embed_sentences
from stepcot.language.answers import short_answer
from stepcot.language.prose import read_chain
from stepcot.runs import Run
from stepcot.trace import Trace, chain_of, outcome_of, picture_of
from stepcot.view.similarity import by_name, similarity_plot

MAX_STEPS = 500
MAX_POINTS = 100

_BATCH = 64
_SENTENCE_WORDS = 4

Source = Trace | os.PathLike[str] | str | Sequence[str]
"""A trace, its file, an evaluation's folder, or one chain as a text or a list of steps."""


@dataclass(frozen=True)
class Reasoning:
    steps: tuple[str, ...]  # Without the conclusion.
    conclusion: str
    image: str  # Chains about one image are resampled together.


def similarity(
    chains: Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]],
    reference: Trace | str | Sequence[str] | None = None,
    points: int | None = None,
) -> Measurement:
    """Each step's cosine similarity, times 100, to its chain's conclusion, averaged over chains.

    Args:
        chains: Traces, paths of traces or evaluations, or chains as texts or lists of steps. A
            mapping gives one line for each name.
        reference: A chain. Each step is then compared with the closest step of this one.
        points: The common length that chains are resampled to; by default the longest one's.
    """
    named = chains if isinstance(chains, Mapping) else {"chains": chains}
    lines = {str(name): gather(sources) for name, sources in named.items()}
    *_, last = compare(lines, reference, points)
    return last


def gather(sources: Source | Sequence[Source]) -> list[Reasoning]:
    single = isinstance(sources, Trace | os.PathLike | str) or not isinstance(sources, Sequence)
    listed: Sequence[Any] = [sources] if single else sources  # type: ignore[assignment]
    return [one for source in listed for one in _read(source)]


def reasoning(path: Sequence[Step], question: str = "", image: str = "") -> Reasoning:
    """The conclusion is the last step, made a full sentence if it is a bare answer."""
    last, conclusion = path[-1], path[-1].text
    if last.kind == ANSWER or len(last.text.split()) < _SENTENCE_WORDS:
        subject = f"The answer to the question “{question}”" if question else "The answer"
        conclusion = f"{subject} is {short_answer(last.text)}."
    steps = tuple(step.text for step in path[:-1])
    return Reasoning(steps, conclusion, image or "\n".join(steps))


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
    targets = [step.text for step in _path(reference)] if reference is not None else []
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
    first, *more = next(iter(lines.values()))
    if not more:  # A single chain is shown step by step.
        values = zip(first.steps, cosines(first), strict=True)
        table = [
            [f"{n}. {text}", f"{100 * value:.1f}"] for n, (text, value) in enumerate(values, 1)
        ]
        aim = "the reference" if targets else first.conclusion
        found = replace(found, table=[["step", f"similarity to: {aim}"], *table])
    yield found


def _present(rows: list[dict[str, Any]], target: str) -> Measurement:
    table: list[list[object]] = [["line", "chains", "first step", "last step"]]
    for name, own in by_name(rows).items():
        table.append([name, own[0]["chains"], f"{own[0]['mean']:.1f}", f"{own[-1]['mean']:.1f}"])
    plot = similarity_plot(rows, target)
    return Measurement(rows, plot.note, table, plot)


def _path(chain: Trace | str | Sequence[str]) -> Sequence[Step]:
    return chain_of(chain).steps if isinstance(chain, Trace) else read_chain(chain, MAX_STEPS)


def _read(source: Source) -> Iterator[Reasoning]:
    if isinstance(source, os.PathLike):
        place = Path(source).expanduser()
        for file in Run(place).traces() if place.is_dir() else [place]:
            yield from _read(Trace.load(file))
    elif isinstance(source, Trace):
        picture = picture_of(source)
        image = str(hash(picture.url)) if picture else source.question
        for chain in outcome_of(source).voters:
            yield reasoning(chain.steps, source.question, image)
    else:
        yield reasoning(_path(source))
