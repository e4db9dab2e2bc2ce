"""Chains for the plot of similarity, from traces, runs, files of replies and texts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.steps import ANSWER, MAX_STEP_CHARS, Step
from stepcot.data.options import ReadOptions
from stepcot.data.records import decode
from stepcot.data.replies import read_replies, read_reply, reply_of
from stepcot.runs import Run
from stepcot.text.answers import short_answer
from stepcot.text.prose import read_chain
from stepcot.trace import FORMAT, Trace, chain_of, outcome_of, picture_of

MAX_STEPS = 500

_SENTENCE_WORDS = 4
_TABLES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
_TEXT_BYTES = 4 * MAX_STEPS * MAX_STEP_CHARS

Source = Trace | os.PathLike[str] | str | Sequence[str]
"""A trace, a path, or one chain as a text or a list of steps.

A path is that of a trace, an evaluation, an audit, a data file of replies, or one chain's text.
"""


@dataclass(frozen=True)
class Reasoning:
    steps: tuple[str, ...]  # Without the conclusion.
    conclusion: str
    image: str  # Chains about one image are resampled together.
    writer: str = "chains"  # Its model, or else its file.
    file: Path | None = None  # Keeps apart the chains of files that are named alike.


def lines_of(
    chains: Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]],
) -> dict[str, list[Reasoning]]:
    """A line for each name of a mapping, or else for each writer, if there are several."""
    if isinstance(chains, Mapping):
        return {str(name): gather(sources) for name, sources in chains.items()}
    lines = by_writer(found := gather(chains))
    return lines if len(lines) > 1 else {"chains": found}


def by_writer(chains: Sequence[Reasoning]) -> dict[str, list[Reasoning]]:
    groups: dict[tuple[str, Path | None], list[Reasoning]] = {}
    for one in chains:
        groups.setdefault((one.writer, one.file), []).append(one)
    lines: dict[str, list[Reasoning]] = {}
    for number, ((writer, _), own) in enumerate(groups.items(), 1):
        lines[f"{writer} ({number})" if writer in lines else writer] = own
    return lines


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


def steps_of(chain: Trace | str | Sequence[str]) -> Sequence[Step]:
    return chain_of(chain).steps if isinstance(chain, Trace) else read_chain(chain, MAX_STEPS)


def _read(source: Source) -> Iterator[Reasoning]:
    if isinstance(source, os.PathLike):
        place = Path(source).expanduser()
        for file in Run(place).traces() if place.is_dir() else [place]:
            yield from _read_file(file)
    elif isinstance(source, Trace):
        picture, writer = picture_of(source), _writer(source)
        image = str(hash(picture.url)) if picture else source.question
        for chain in (outcome := outcome_of(source)).voters:
            found = reasoning(chain.steps, source.question, image)
            yield replace(found, writer=outcome.writer(chain) or writer)
    else:
        yield reasoning(steps_of(source))


def _writer(trace: Trace) -> str:
    model, adapter = trace.settings.get("model", "audited"), trace.settings.get("adapter")
    return str(model).rpartition("/")[2][:60] + (f", {str(adapter)[:40]}" if adapter else "")


def _read_file(file: Path) -> Iterator[Reasoning]:
    try:
        with file.open("rb") as opened:
            start = opened.read(_TEXT_BYTES + 1)
    except OSError as error:
        raise StepcotError(f"{file} cannot be read: {error.strerror}.") from error
    if FORMAT.encode() in start.replace(b"\0", b"") or file.suffix.lower() in (".html", ".htm"):
        trace = Trace.load(file)
        named = "model" in trace.settings or file.parent.name == "traces"
        for one in _read(trace):
            own = named or one.writer != _writer(trace)
            yield one if own else replace(one, writer=file.stem, file=file)
    elif file.suffix.lower() in _TABLES:
        for item in read_replies(file, ReadOptions(images=False))[0]:
            if steps := read_reply(reply_of(item))[0]:
                found = reasoning(steps, item.question, item.image_key)
                yield replace(found, writer=item.model or file.stem, file=file)
    else:
        yield text_reasoning(file)


def text_reasoning(file: Path) -> Reasoning:
    """The chain in a text file, with the file's name as its writer."""
    if file.stat().st_size > _TEXT_BYTES:
        raise StepcotError(f"{file.name} is larger than the limit of 2 MB for a chain.")
    text = decode(file.read_bytes())
    if "\0" in text:
        raise StepcotError(f"{file.name} is not text: give a chain as a text file or a trace.")
    return replace(reasoning(steps_of(text)), writer=file.stem, file=file)
