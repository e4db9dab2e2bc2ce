"""Steps marked right or wrong, as in VisualProcessBench and in TRL's stepwise format."""

import ast
import contextlib
import json
from collections.abc import Iterator
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.steps import MAX_CHAIN_STEPS, MAX_STEP_CHARS, Step, parse_step
from stepcot.core.tree import Tree

FORMAT = "stepcot.labels"
VERSION = 1

_RIGHT, _WRONG = ("true", "1", "1.0", "+", "yes"), ("false", "-1", "-1.0", "-", "no")
_UNKNOWN = ("none", "null", "")


def read_marks(fields: dict[str, Any]) -> tuple[tuple[Step, ...], tuple[bool | None, ...]] | None:
    """The steps and their marks, or None if the row has no marks. None marks a neutral step.

    Steps past the limit of a chain are dropped with their marks, and so are empty ones.
    """
    if fields.get("format") == FORMAT and fields.get("version") not in (VERSION, str(VERSION)):
        raise StepcotError(
            f"Its labels have format version {str(fields.get('version'))[:10]}, and this stepcot "
            f"reads version {VERSION}: upgrade stepcot."
        )
    response = _parsed(fields.get("response"))
    own = response if isinstance(response, dict) else fields
    if "process_correctness" in own:
        texts, marks, zero = own.get("steps"), own["process_correctness"], None
    elif _parsed(fields.get("labels")) and (
        steps := fields.get("completions") or fields.get("steps")
    ):
        texts, marks, zero = steps, fields["labels"], False
    elif "completions" in fields:
        raise StepcotError("It has completions but no labels.")
    else:
        return None
    texts, marks = _parsed(texts), _parsed(marks)
    if not isinstance(texts, list) or not isinstance(marks, list):
        raise StepcotError("Its steps and its labels must be two lists.")
    if len(texts) != len(marks):
        raise StepcotError(f"It has {len(texts)} steps and {len(marks)} labels.")
    zero = None if any(str(mark).startswith("-1") for mark in marks) else zero
    pairs = [
        (step, _mark(mark, zero))
        for text, mark in zip(texts, marks, strict=True)
        if (step := _step(text))
    ]
    pairs = pairs[:MAX_CHAIN_STEPS]
    if all(mark is None for _, mark in pairs):
        raise StepcotError("None of its steps is marked right or wrong.")
    return tuple(step for step, _ in pairs), tuple(mark for _, mark in pairs)


def label_rows(tree: Tree, image_url: str | None, question: str) -> Iterator[dict[str, Any]]:
    """Rows that `read_marks` reads. A step that several chains share is labelled in the first."""
    seen = set()
    for chain in tree.chains():
        lines, labels = [step.line for step in chain.steps], []
        for depth, node in enumerate(chain.nodes, 1):
            labels.append(None if tuple(lines[:depth]) in seen else node.mark)
            if node.mark is not None:
                seen.add(tuple(lines[:depth]))
        while labels and labels[-1] is None:
            labels.pop()
        if labels:
            row = {"format": FORMAT, "version": VERSION, "prompt": question}
            yield row | {"completions": lines[: len(labels)], "labels": labels, "image": image_url}


def _parsed(value: Any) -> Any:
    """A table's cell holds a list or an object as JSON or as Python."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with contextlib.suppress(
                ValueError, SyntaxError, TypeError, MemoryError, RecursionError
            ):
                return parse(value.strip())
    return value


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


def _mark(value: object, zero: bool | None) -> bool | None:
    word = str(value).strip().casefold()
    if word in ("0", "0.0"):
        return zero
    if word not in (*_RIGHT, *_WRONG, *_UNKNOWN):
        raise StepcotError(f"Its label {word[:20]!r} is none of true, false, 1, 0 and -1.")
    return None if word in _UNKNOWN else word in _RIGHT
