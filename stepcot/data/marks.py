"""Steps marked right or wrong, as in VisualProcessBench and in TRL's stepwise format."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from stepcot.core.errors import StepcotError
from stepcot.core.steps import MAX_CHAIN_STEPS, MAX_STEP_CHARS, Step, parse_step
from stepcot.core.tree import Tree
from stepcot.data.cells import parsed

FORMAT = "stepcot.labels"
VERSION = 2

_RIGHT, _WRONG = ("true", "1", "1.0", "+", "yes"), ("false", "-1", "-1.0", "-", "no")
_UNKNOWN = ("none", "null", "")

Lines = tuple[str, ...]
"""A step and those before it. Identical samples share them, and so share a mark."""


@dataclass(frozen=True)
class Marked:
    """A question, with the marks on its steps. None is a mark that was taken back."""

    text: str
    image_url: str | None
    marks: Mapping[Lines, bool | None]


class MarkedSteps(NamedTuple):
    steps: tuple[Step, ...]
    marks: tuple[bool | None, ...]  # None marks a neutral step.
    errors: tuple[tuple[str, ...], ...]  # The kinds of error in each step, where the row has them.


def read_marks(fields: dict[str, Any]) -> MarkedSteps | None:
    """The steps and their marks, or None if the row has no marks.

    Steps past the limit of a chain are dropped with their marks, and so are empty ones.
    """
    if fields.get("format") == FORMAT and str(fields.get("version")) not in ("1", str(VERSION)):
        raise StepcotError(
            f"Its labels have format version {str(fields.get('version'))[:10]}, and this stepcot "
            f"reads up to version {VERSION}: upgrade stepcot."
        )
    response = parsed(fields.get("response"))
    own = response if isinstance(response, dict) else fields
    if "process_correctness" in own:
        texts, marks, zero = own.get("steps"), own["process_correctness"], None
    elif parsed(fields.get("labels")) and (
        steps := fields.get("completions") or fields.get("steps")
    ):
        texts, marks, zero = steps, fields["labels"], False
    elif "completions" in fields:
        raise StepcotError("It has completions but no labels.")
    else:
        return None
    texts, marks = parsed(texts), parsed(marks)
    if not isinstance(texts, list) or not isinstance(marks, list):
        raise StepcotError("Its steps and its labels must be two lists.")
    if len(texts) != len(marks):
        raise StepcotError(f"It has {len(texts)} steps and {len(marks)} labels.")
    zero = None if any(str(mark).startswith("-1") for mark in marks) else zero
    errors = parsed(own.get("errors"))
    if not isinstance(errors, list) or len(errors) != len(texts):  # A column about something else.
        errors = [None] * len(texts)
    kept = [
        (step, _mark(mark, zero), _kinds(error))
        for text, mark, error in zip(texts, marks, errors, strict=True)
        if (step := _step(text))
    ][:MAX_CHAIN_STEPS]
    if all(mark is None for _, mark, _ in kept):
        raise StepcotError("None of its steps is marked right or wrong.")
    return MarkedSteps(*zip(*kept, strict=True))


def marks_of(tree: Tree) -> dict[Lines, bool]:
    return {
        tuple(step.line for step in chain.steps[:depth]): node.mark
        for chain in tree.chains()
        for depth, node in enumerate(chain.nodes, 1)
        if node.mark is not None
    }


def labels_text(questions: Iterable[Marked]) -> str:
    """JSON Lines that `read_marks` reads. An image stands only in the first row that uses it.

    Its id is a digest of it, so files of labels may be joined and shuffled.
    """
    lines, written = [], set()
    for question in questions:
        for steps, labels in _labelled_chains(question.marks):
            row: dict[str, Any] = {"format": FORMAT, "version": VERSION, "prompt": question.text}
            row |= {"completions": steps, "labels": labels}
            if url := question.image_url:
                row["image_id"] = hashlib.sha256(url.encode()).hexdigest()[:16]
                row |= {} if url in written else {"image": url}
                written.add(url)
            lines.append(json.dumps(row) + "\n")
    return "".join(lines)


def _labelled_chains(marks: Mapping[Lines, bool | None]) -> Iterator[tuple[Lines, list[Any]]]:
    """A step that several chains share is labelled in the first."""
    left = {lines: mark for lines, mark in marks.items() if mark is not None}
    inner = {lines[:depth] for lines in left for depth in range(1, len(lines))}
    for lines in [lines for lines in left if lines not in inner]:
        yield lines, [left.pop(lines[:depth], None) for depth in range(1, len(lines) + 1)]


def _step(text: object) -> Step | None:
    """A step that is too long loses its middle, since its conclusion is at its end."""
    if not isinstance(text, str | int | float):
        raise StepcotError("One of its steps is not text.")
    line, half = " ".join(str(text).split()), MAX_STEP_CHARS // 2 - 1
    if len(line) > MAX_STEP_CHARS:
        line = f"{line[:half]} {line[-half:]}"
    try:
        return parse_step(line)
    except StepcotError:  # Nothing, or a kind's label alone.
        return Step("inference", line) if line else None


def _kinds(errors: object) -> tuple[str, ...]:
    names = errors if isinstance(errors, list) else [errors]
    return tuple(
        name.strip().casefold() for name in names if isinstance(name, str) and name.strip()
    )


def _mark(value: object, zero: bool | None) -> bool | None:
    word = str(value).strip().casefold()
    if word in ("0", "0.0"):
        return zero
    if word not in (*_RIGHT, *_WRONG, *_UNKNOWN):
        raise StepcotError(f"Its label {word[:20]!r} is none of true, false, 1, 0 and -1.")
    return None if word in _UNKNOWN else word in _RIGHT
