"""From a record, in whatever layout, to the questions that it asks."""

import re
from dataclasses import dataclass, replace
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.problem import MAX_QUESTION_CHARS
from stepcot.core.steps import KINDS, MAX_CHAIN_STEPS, MAX_STEP_CHARS, Steps, parse_step
from stepcot.data.cells import MISSING, is_blank, is_error, listed, parsed, text_of
from stepcot.data.columns import Columns
from stepcot.data.conversations import Exchange, read_conversation, with_thinking, without_markers
from stepcot.data.marks import MarkedSteps, read_marks
from stepcot.data.truths import Truth, names_a_choice, read_choices, read_truths
from stepcot.text.answers import short_answer
from stepcot.text.questions import choices_for
from stepcot.text.turns import without_thinking

_STEP_KEYS = (
    *("text", "content", "description", "explanation", "thought", "reasoning", "step_text", "step"),
)
_MARK_KEYS = ("label", "correct", "is_correct", "rating")
_BRIEF = 60  # A longer turn of a conversation holds reasoning as well as its answer.


@dataclass(frozen=True)
class Entry:
    """A question as its record gives it. The rest of the file settles its image and answers."""

    question: str
    type: str
    model: str
    id: str = ""
    truths: tuple[Truth, ...] = ()
    choices: tuple[str, ...] = ()
    steps: Steps = ()
    marks: tuple[bool | None, ...] = ()
    errors: tuple[tuple[str, ...], ...] = ()
    reasoning: str = ""


def read_entries(
    fields: dict[str, Any], columns: Columns, replies: bool
) -> tuple[list[Entry], list[Any]]:
    """One for each of a conversation's questions, and the images within it.

    With `replies`, what a conversation answers is to be judged, and is not the truth.
    """
    exchanges, shown = _exchanges(fields, columns)
    exchanges, marked = _judged(exchanges, fields, columns)
    kind, model = (label(columns.value(fields, field)) for field in ("type", "model"))
    entries = []
    for number, exchange in enumerate(exchanges, 1):
        if not (question := without_markers(exchange.question)):
            raise StepcotError("It has no question.")
        entry = Entry(f"{label(fields.get('hint'))}\n{question}".strip(), kind, model)
        own = fields if number == len(exchanges) else {}  # Its columns are about its last question.
        if not marked or replies:
            entry = _answered(entry, own, columns, exchange.reply, replies)
        if marked:
            entry = replace(entry, question=entry.question[-MAX_QUESTION_CHARS:], reasoning="")
            entries.append(replace(entry, **marked._asdict()))
        else:
            entries.append(_with_steps(entry, columns.value(own, "steps"), replies))
    return entries, shown


def _exchanges(fields: dict[str, Any], columns: Columns) -> tuple[list[Exchange], list[Any]]:
    """A row with both a question and a conversation takes its reply from the second."""
    asked = columns.value(fields, "question")
    if chat := read_conversation(asked):
        return chat
    if isinstance(asked, list) and len(asked) == 1:
        asked = asked[0]
    beside = read_conversation(fields.get("messages") or fields.get("conversations"))
    reply, shown = (beside[0][-1].reply, beside[1]) if beside else ("", [])
    return [Exchange(asked if isinstance(asked, str) else "", reply)], shown


def label(value: Any) -> str:
    """A value that only names a row, and so is no reason to refuse it."""
    try:
        return text_of(value, "label", ("name",)) if value != MISSING else ""
    except StepcotError:
        return ""


def image_cells(fields: dict[str, Any], columns: Columns) -> list[Any]:
    name, value = columns.find(fields, "image")
    if "image" in columns.chosen:
        return [value]
    numbered = r"image_?[2-9]" if name else r"image_?\d"
    return [value, *(cell for key, cell in fields.items() if re.fullmatch(numbered, key))]


def _answered(
    entry: Entry, fields: dict[str, Any], columns: Columns, turn: str, replies: bool
) -> Entry:
    """`turn` is what the conversation replied: the truth, unless it is the reply to be judged."""
    choices = read_choices(columns.value(fields, "choices"), fields)
    column, answer = columns.find(fields, "answer")
    source, cell = columns.find(fields, "reasoning")
    reasoning, final = _reply(source, cell, replies), columns.reply_after(fields)
    if source == "reasoning" and isinstance(final, str):
        reasoning = with_thinking(reasoning, final)
    if thinking := label(columns.value(fields, "thinking")):
        reasoning = with_thinking(thinking, reasoning or label(final))
    if replies and turn and reasoning in ("", turn):
        reasoning, turn = turn, ""
    if answer is None and turn:
        turn = without_thinking(turn)
        brief = len(turn) <= _BRIEF and not re.search(r"(?i)\n|answer|\\boxed", turn)
        answer = turn if brief else short_answer(turn)
    elif answer is None and re.search(r"<answer>|\A\S+\Z", str(fields.get("solution"))):
        answer = fields.get("solution")  # As in R1-V's sets. Elsewhere it is a worked solution.
    if error := next(filter(is_error, (entry.question, *choices)), None):
        raise StepcotError(f"Its question or a choice is a spreadsheet's error, {error}.")
    truths = read_truths(answer, column, choices)
    own = choices_for(entry.question, choices)
    if choices or all(names_a_choice(truth, own) for truth in truths):  # Else they are no options.
        choices = own
    return replace(entry, truths=truths, choices=choices, reasoning=reasoning)


def _reply(column: str, value: Any, needed: bool) -> str:
    if isinstance(value, str) and not re.match(r"""\s*\[\s*["'{]""", value):
        return value.strip()
    if chat := read_conversation(value):
        return chat[0][-1].reply
    try:
        parts = [text_of(one, "reply", _STEP_KEYS) for one in listed(value)]
        if len(parts) > 1 and column != "reasoning":
            raise StepcotError(
                f"It has {len(parts)} replies: choose one with --column reasoning={column}.0; or "
                f"if they are steps, give --column steps={column}."
            )
    except StepcotError:
        if needed:
            raise
        return ""
    return "\n".join(parts)


def _judged(
    exchanges: list[Exchange], fields: dict[str, Any], columns: Columns
) -> tuple[list[Exchange], MarkedSteps | None]:
    """The questions, and the steps and marks if the record marks its steps in any known way."""
    column, cell = columns.find(fields, "steps")
    objects = [step for step in listed(cell) if isinstance(step, dict)]
    texts = list(map(_step_line, objects))
    labels: list[Any] = []
    question, divided, first = exchanges[0].question.partition("### Solution Process:")
    if divided and all(exchange.reply in ("+", "-") for exchange in exchanges):  # VisualPRM400K
        texts = [first, *(exchange.question for exchange in exchanges[1:])]
        labels = [exchange.reply for exchange in exchanges]
        exchanges = [Exchange(question.replace("### Question:", ""), "")]
    elif column == "steps_with_score" and objects:
        # Its score is the share of rollouts that ended well. Its makers call any above 0 right.
        scores = [step.get("score") for step in objects]
        labels = [score > 0 if isinstance(score, int | float) else score for score in scores]
    elif key := next((k for k in _MARK_KEYS if any(_is_mark(s.get(k)) for s in objects)), None):
        labels = [step.get(key) for step in objects]
    if labels:
        fields = {"completions": texts, "labels": labels}
    elif objects:
        fields = fields | {"steps": texts}
    marked = read_marks(fields)
    return exchanges[-1:] if marked else exchanges, marked


def _is_mark(value: Any) -> bool:
    return str(value).casefold() in ("true", "false", "1", "0", "-1", "+", "-")


def _step_line(step: Any) -> str:
    text = text_of(step, "step", _STEP_KEYS)
    if not isinstance(step, dict):
        return text
    if text.isdigit() and text == str(step.get("step")) and step.keys() - {"step", *_MARK_KEYS}:
        text = text_of(
            {key: one for key, one in step.items() if key != "step"}, "step", ("output",)
        )
    elif not is_blank(step.get("output")):
        text = f"{text} {text_of(step['output'], 'step')}"
    kind = str(step.get("kind") or step.get("type")).casefold()
    return f"{kind.capitalize()}: {text}" if kind in KINDS else text


def _with_steps(entry: Entry, cell: Any, replies: bool) -> Entry:
    value = parsed(cell)
    if isinstance(value, dict) and value.keys().isdisjoint(_STEP_KEYS):  # By their numbers.
        value = list(value.values())
    lines = list(filter(None, map(_step_line, listed(value, "\n"))))
    if replies and (len(lines) > MAX_CHAIN_STEPS or any(len(s) > MAX_STEP_CHARS for s in lines)):
        return replace(entry, reasoning=entry.reasoning or "\n".join(lines))  # It is cut later.
    if len(lines) > MAX_CHAIN_STEPS:
        raise StepcotError(f"It has more steps than the limit of {MAX_CHAIN_STEPS}.")
    return replace(entry, steps=tuple(map(parse_step, lines)))
