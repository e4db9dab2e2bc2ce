"""Cutting reasoning that someone pasted into steps. It may be numbered, bulleted or prose."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from stepcot.core.errors import StepcotError
from stepcot.core.steps import (
    ANSWER,
    MAX_CHAIN_STEPS,
    MAX_STEP_CHARS,
    Step,
    Steps,
    guess_kind,
    parse_step,
)
from stepcot.text.clauses import CONNECTIVE, is_number
from stepcot.text.conclusions import concludes, is_definite
from stepcot.text.expressions import formula_key
from stepcot.text.markup import LABEL, is_labelled, read_lines
from stepcot.text.references import STEP_LABEL
from stepcot.text.remarks import is_remark
from stepcot.text.sentences import Sentence
from stepcot.text.statements import Statement, find_statement, reply_sentences
from stepcot.text.turns import split_thinking, without_thinking

__all__ = ["read_chain", "settle_conclusion", "split_steps", "without_thinking"]

_READ_CHARS = MAX_CHAIN_STEPS * MAX_STEP_CHARS
_ANSWER_CHARS = MAX_STEP_CHARS // 2
_UNFINISHED = re.compile(r"(?:[?,=(]| [-+×]| (?:the|an?|of|to|and|is|are|at|in|for|by|we|I))$")
# "Japan is 43." reads a value off the image: a chain that stops there has not answered.
_READING = re.compile(r"(?!The |There |It |That |This |So )[A-Z][\w']+(?: \w+)? is \W?\d[\d.,%]*")


def read_chain(
    reasoning: str | Sequence[str], most: int = MAX_CHAIN_STEPS, *, shorten: bool = False
) -> Steps:
    """The steps of a text, or of a list with one step in each place. Only the last may answer.

    Where reasoning ends on no step that only answers, its last step carries its `conclusion`.
    Reasoning past the limits is refused, or with `shorten` cut to its first steps and its last.
    """
    if not isinstance(reasoning, Sequence):
        raise StepcotError("The reasoning must be a text, or a list of steps.")
    if isinstance(reasoning, str) and not shorten and len(reasoning) > most * MAX_STEP_CHARS:
        raise StepcotError(
            f"The reasoning is longer than the limit of {most * MAX_STEP_CHARS} characters."
        )
    lines, found = _read_text(reasoning, most) if isinstance(reasoning, str) else (reasoning, None)
    if shorten:
        lines = [line[:MAX_STEP_CHARS] for line in (*lines[:-1][: most - 1], *lines[-1:])]
    if len(lines) > most:
        raise StepcotError(f"There are {len(lines)} steps, which is more than the limit of {most}.")
    if not lines:
        raise StepcotError("The reasoning is empty: paste at least one step.")
    if not isinstance(reasoning, str):
        lines, found = _read_list(lines)
    *body, last = map(_typed if isinstance(reasoning, str) else parse_step, lines)
    if found is None:
        last = _unanswering(last)
    elif last.kind != ANSWER:
        answer = found.answer[:_ANSWER_CHARS]
        last = replace(last, conclusion=f"Answer: {answer}" if found.marked else answer)
    return (*map(_unanswering, body), last)


def settle_conclusion(steps: Steps, choices: Sequence[str]) -> Steps:
    """The steps, without a conclusion from which neither a choice nor a value can be read."""
    text = steps[-1].conclusion
    if text is None or choices or LABEL.match(text):
        return steps
    if is_definite(text) or concludes(text) or formula_key(text.lower()):
        return steps
    return (*steps[:-1], replace(steps[-1], conclusion=None))


def split_steps(text: str) -> list[str]:
    """A list's item is one step, with the lines that go on from it. So is a sentence of prose.

    So is a table's row, while the chain has room for it, and thinking gives steps too.
    An answer that the reply marks is the last step, wherever it stood.
    """
    return _read_text(text, MAX_CHAIN_STEPS)[0]


def _read_text(text: str, most: int) -> tuple[list[str], Statement | None]:
    thinking, reply = split_thinking(text)
    sentences = reply_sentences(reply, _READ_CHARS)
    prose = [one for one in sentences if not one.row]
    found, ending = _answer(prose), []
    if found and found.alone:
        sentences = [one for one in sentences if one is not prose[found.place]]
        ending = [_as_answer(prose[found.place].text[:_ANSWER_CHARS], found)]
    elif found and found.marked and not is_labelled(prose[found.place].text):
        ending = [f"Answer: {found.answer[:_ANSWER_CHARS]}"]
    thoughts = reply_sentences(thinking, _READ_CHARS)
    steps = [*_steps(thoughts), *_steps(sentences)]
    rows = [place for place, (_, row) in enumerate(steps) if row]
    spare = set(rows[::-1][: max(0, len(steps) + len(ending) - most)])
    return [*(text for place, (text, _) in enumerate(steps) if place not in spare), *ending], found


def _read_list(lines: Sequence[str]) -> tuple[list[str], Statement | None]:
    """Every place stays a step, since a label or a score may belong to it."""
    typed = [parse_step(line) for line in lines]
    plain = [" ".join(one.text + "." * one.row for one in read_lines(line)) for line in lines]
    plain = [re.sub(rf"^(?:{STEP_LABEL}) ?", "", line) for line in plain]
    plain = [
        new if _past_label(new) and len(new) <= MAX_STEP_CHARS else old
        for new, old in zip(plain, lines, strict=True)
    ]
    if typed[-1].kind == ANSWER and LABEL.match(plain[-1]):
        return plain, Statement(len(lines) - 1, typed[-1].text)
    sentences = reply_sentences(without_thinking("\n\n".join(lines)), _READ_CHARS)
    found = _answer(sentences := [one for one in sentences if not one.row])
    if found and found.alone and sentences[found.place].text.endswith(plain[-1]):
        plain[-1] = _as_answer(plain[-1][:_ANSWER_CHARS], found)
    return plain, found


def _answer(sentences: Sequence[Sentence]) -> Statement | None:
    found = find_statement(sentences)
    if found is None or not _past_label(found.answer):
        return None
    if found.marked:
        return found
    sentence, text = sentences[found.place], sentences[found.place].text
    if LABEL.match(text) or _UNFINISHED.search(text[-9:]) or is_remark(text):
        return None
    if sentence.bold or concludes(text) or "=" in text:
        return found
    previous = sentences[found.place - 1].text if found.place else ""
    alike = is_number(previous) and previous.split()[:2] == text.split()[:2]
    return None if alike or _READING.fullmatch(text) else found


def _as_answer(sentence: str, found: Statement) -> str:
    """The sentence in its own words, unless those would be read as another answer or kind."""
    again = find_statement([Sentence(sentence)])
    if not again or is_labelled(sentence) or again.answer.rstrip(".") != found.answer.rstrip("."):
        return f"Answer: {found.answer[:_ANSWER_CHARS]}"
    labelled = LABEL.match(sentence) or guess_kind(sentence) == ANSWER
    return sentence if labelled else f"Answer: {sentence}"


def _typed(line: str) -> Step:
    """A formula with letters in it is a calculation too, and a conclusion is no perception."""
    step = parse_step(line)
    algebra = re.search(r"[\w)°] ?[-+−×*/÷^] ?[\w(√].*=|= [^=]*[\w)°] ?[+−×*/÷^] ?[\w(√]", line)
    if step.kind != "perception" or LABEL.match(line):
        return step
    if algebra:
        return replace(step, kind="calculation")
    return replace(step, kind="inference") if CONNECTIVE.match(line) else step


def _past_label(text: str) -> str:
    return LABEL.sub("", re.sub(r"[*_]", "", text)).strip()


def _unanswering(step: Step) -> Step:
    return Step("inference", step.text) if step.kind == ANSWER else step


def _steps(sentences: Sequence[Sentence]) -> list[tuple[str, bool]]:
    """Each step, and whether it is from a table."""
    steps: list[tuple[str, bool]] = []
    for (item, row), group in itertools.groupby(sentences, lambda one: (one.item, one.row)):
        texts = [sentence.text for sentence in group]
        whole = " ".join(texts)
        texts = [whole] if item is not None and len(whole) <= MAX_STEP_CHARS else texts
        steps += [(part, row) for text in texts for part in textwrap.wrap(text, MAX_STEP_CHARS)]
    return [(part, row) for part, row in steps if _past_label(part)]
