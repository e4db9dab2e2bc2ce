"""Cutting reasoning that someone pasted into steps. It may be numbered, bulleted or prose."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.steps import (
    ANSWER,
    KINDS,
    MAX_CHAIN_STEPS,
    MAX_STEP_CHARS,
    Step,
    Steps,
    parse_step,
)

_MARKER = re.compile(
    r"(?:(?:step ?\d{1,3}(?: ?[:)–—-]|\.(?!\d)|$| (?=[A-Z]))|\(\d{1,3}\)|\d{1,3}\)|"
    r"\d{1,3}\.(?= \D| \d.*[=a-z]|[A-Z][a-z])|\(?[a-h]\)(?= )|[-*+–](?= )|[•◦▪●‣·]) ?)+",
    re.IGNORECASE,
)
_INLINE = re.compile(r"(?:^|(?<=[^-+*/×÷=(,] ))(?:[Ss]tep (\d{1,3})[:.]|\(?(\d{1,3})[.)]) (?=\S)")
_SENTENCE = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"'”)])) (?=[\"'“(]?[A-Z\d$€£])|(?<=[。！？])")
_SHORTENED = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|approx|Mr|Mrs|Ms|Dr|St|No|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|"
    r"\b[A-Z]\.[A-Z])\.$"
)
_LABEL = re.compile(rf"(final )?({'|'.join(KINDS)}) ?:", re.IGNORECASE)
_PLAIN: tuple[tuple[str, Any], ...] = (
    (r"</?(?:think|thinking|reasoning)>", "\n"),
    (r"<answer>([^<]*)</answer>", r"\nAnswer: \1\n"),
    (r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
    (r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", lambda m: f"{_term(m[1])} / {_term(m[2])}"),
    (r"\\(?:times|cdot)\b", "×"),
    (r"\\div\b", "÷"),
    (r"\\approx\b", "≈"),
    (r"(?m)^[ \t]*(?:```\w*|[-=_*]{3,})[ \t]*$|^[ \t]*(?:#{1,6}|>) ", ""),
    (r"\*\*|__|`|\$\$|\\[()\[\],]|\\(?=[$%])|\\(?:left|right)\b|[\ufeff\u200b]", ""),
)
_BOXED = re.compile(r"\\boxed\{([^{}]*)\}")


def without_thinking(text: str) -> str:
    """What a reply says outside its thinking: nothing, if it was cut off while it thought."""
    after = re.split(r"</think(?:ing)?>", text)[-1]
    return re.split(r"<think(?:ing)?>", after)[0].strip()


def read_chain(
    reasoning: str | Sequence[str], most: int = MAX_CHAIN_STEPS, *, shorten: bool = False
) -> Steps:
    """The steps of a text, or of a list with one step in each place. Only the last may answer.

    Reasoning past the limits is refused, or with `shorten` cut to its first steps and its last.
    """
    if not isinstance(reasoning, Sequence):
        raise StepcotError("The reasoning must be a text, or a list of steps.")
    if isinstance(reasoning, str) and not shorten and len(reasoning) > most * MAX_STEP_CHARS:
        raise StepcotError(
            f"The reasoning is longer than the limit of {most * MAX_STEP_CHARS} characters."
        )
    lines = split_steps(reasoning) if isinstance(reasoning, str) else reasoning
    if shorten:
        lines = [line[:MAX_STEP_CHARS] for line in (*lines[:-1][: most - 1], *lines[-1:])]
    if len(lines) > most:
        raise StepcotError(f"There are {len(lines)} steps, which is more than the limit of {most}.")
    if not lines:
        raise StepcotError("The reasoning is empty: paste at least one step.")
    *body, last = map(parse_step, lines)
    return (*(Step("inference", s.text) if s.kind == ANSWER else s for s in body), last)


def split_steps(text: str) -> list[str]:
    """A list's item is one step, with the lines that go on from it. So is a sentence of prose."""
    for pattern, plain in _PLAIN:
        text = re.sub(pattern, plain, text)
    boxed = _BOXED.findall(text)
    lines = [" ".join(line.split()) for line in _BOXED.sub(r"\1", text).splitlines()]
    if sum(map(bool, lines)) == 1:
        lines = _unfold("".join(lines))
    blocks: list[tuple[str, bool]] = []  # Each text, and whether it is an item of a list.
    after_gap = True
    for line in lines:
        marker = _MARKER.match(line)
        last, listed = blocks[-1] if blocks else ("", False)
        if not line:
            pass
        elif marker:
            blocks.append((line[marker.end() :], True))
        elif blocks and not _LABEL.match(line) and _goes_on(last, line, after_gap):
            blocks[-1] = f"{last} {line}".strip(), listed
        else:
            blocks.append((line, bool(_LABEL.match(line))))
        after_gap = not line
    steps = [step for block in blocks for step in _cut(*block)]
    # A lead-in such as "Let us work it out:" claims nothing.
    steps = [step for step in steps if re.search(r"\w", step) and not step.endswith(":")] or [
        step for step in steps if re.search(r"\w", step) and not _LABEL.fullmatch(step)
    ]
    if boxed and boxed[-1].strip() and steps and parse_step(steps[-1]).kind != ANSWER:
        steps.append(f"Answer: {boxed[-1][: MAX_STEP_CHARS // 2]}")
    return steps


def _term(text: str) -> str:
    return text if re.fullmatch(r"[\w.,]+", text) else f"({text})"


def _goes_on(last: str, line: str, after_gap: bool) -> bool:
    """Whether `line` is the rest of the text before it, as when a paragraph is wrapped."""
    if not last or last.endswith((":", "=")):
        return True
    ended = after_gap or last[-1] in ".!?"
    wrapped = len(last) > 50 and (last[-1].isalpha() or last[-1] in ",+-")
    return not ended and (line[0].islower() and len(last) > 30 or line[0] == "=" or wrapped)


def _unfold(line: str) -> list[str]:
    """The items of a numbered list that stands in one line."""
    starts: list[int] = []
    for found in _INLINE.finditer(line):
        if int(found[1] or found[2]) == len(starts) + 1:
            starts.append(found.start())
    if len(starts) < 2 or not (starts[0] == 0 or line[: starts[0]].rstrip().endswith(":")):
        return [line]
    return [line[a:b].strip() for a, b in itertools.pairwise([0, *starts, len(line)])]


def _cut(block: str, listed: bool) -> list[str]:
    if listed and len(block) <= MAX_STEP_CHARS:
        return [block]
    sentences: list[str] = []
    for piece in filter(None, _SENTENCE.split(block)):
        if sentences and _SHORTENED.search(sentences[-1][-10:]):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return [part for sentence in sentences for part in textwrap.wrap(sentence, MAX_STEP_CHARS)]
