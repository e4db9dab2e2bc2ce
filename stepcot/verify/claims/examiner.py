"""The steps of one question, read sentence by sentence and held against one image's facts."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepcot.core.steps import ANSWER, Step, Steps
from stepcot.facts.fact import is_year
from stepcot.facts.lookup.labels import terms
from stepcot.facts.lookup.table import Scope, Table
from stepcot.text.references import without_references
from stepcot.text.sentences import split_sentences
from stepcot.text.words import values
from stepcot.verify.claims.answers import check_answer
from stepcot.verify.claims.checks import check_claims
from stepcot.verify.claims.claim import Context, Outcome
from stepcot.verify.claims.reader import ASKS, NUMBERS, Reading, read_sentence
from stepcot.verify.claims.sides import text_of

_MAX_SENTENCES = 12  # Of a step.
_OPERANDS = 8  # The latest numbers from which a new one might have been worked out.
FIT = 0.5  # How surely a claim must name its facts, to be contradicted by them.


@dataclass(frozen=True, eq=False)
class Examined:
    """A step, and what the facts say of it."""

    step: Step
    before: tuple["Examined", ...]
    sentences: tuple[str, ...]
    readings: tuple[Reading, ...]
    outcomes: tuple[Outcome, ...]
    answer: Outcome | None  # Of the answer, if the step gives one and the facts bear on it.
    context: tuple[Scope, ...]  # What was named up to here, the latest first.

    @property
    def remark(self) -> bool:
        return self.step.answer is None and all(one.kind == "remark" for one in self.readings)

    @property
    def stated(self) -> set[float]:
        """The values that it says the image has."""
        words = (word for one in self.readings for word in one.words if word.role == "value")
        return {value for word in words for value in values(word.text)}

    @property
    def meaning(self) -> np.ndarray:
        return np.mean([one.meaning for one in self.readings or (read_sentence(""),)], axis=0)

    @functools.cached_property
    def refuted(self) -> list[Outcome]:
        """The claims that name sure facts and differ from them, the surest first."""
        false = [one for one in (*self.outcomes, self.answer) if one and one.agrees is False]
        return sorted((one for one in false if one.sure and one.fit >= FIT), key=lambda o: -o.fit)


class Examiner:
    def __init__(self, table: Table, question: str) -> None:
        self.table, self.question = table, question
        # The last sentence is the question proper; those before it set the scene.
        sentences = ["", *split_sentences(question)]
        asked = max(reversed(sentences), key=lambda one: "?" in one).rstrip("?. ")
        self.asked = read_sentence(f"{ASKS} {asked}?")
        self.scope = table.scope(asked)
        # A word problem brings quantities of its own, and its answer is no reading of the image.
        self._quantities = _quantities(table, question, self.asked)
        self._plain = not self._quantities and table.scope(question) == self.scope
        self._known: dict[tuple[tuple[str, str | None], ...], Examined] = {}

    def examine(self, steps: Steps) -> Examined:
        """The chain's last step. Each prefix is examined once."""
        before: tuple[Examined, ...] = ()
        for depth in range(1, len(steps) + 1):
            key = tuple((step.text, step.answer) for step in steps[:depth])
            if key not in self._known:
                self._known[key] = self._examine(steps[depth - 1], before)
            before = (*before, self._known[key])
        return before[-1]

    def _examine(self, step: Step, before: Sequence[Examined]) -> Examined:
        context = before[-1].context if before else (self.scope,) * self._plain
        text = "" if step.kind == ANSWER else without_references(step.text)
        sentences = split_sentences(text)[:_MAX_SENTENCES]
        readings, outcomes = tuple(map(read_sentence, sentences)), []
        gives = functools.partial(follows, self.question, [one.step for one in before])
        for reading in readings:
            names = [word for word in reading.words if word.role not in (*NUMBERS, "limit")]
            context = (self.table.scope(text_of(names)), *context)
            if reading.kind not in ("remark", "question"):
                outcomes += check_claims(
                    self.table, reading.words, Context(context, gives, self._quantities)
                )
        answer = check_answer(self.table, self.asked.words, step.answer) if step.answer else None
        if answer and not answer.agrees and not self._plain:
            answer = None
        return Examined(step, (*before,), (*sentences,), readings, (*outcomes,), answer, context)


def _quantities(table: Table, question: str, asked: Reading) -> frozenset[float]:
    """The question's numbers, less those that name or pick something, or are its title's."""
    roles = [word.role for word in asked.words]
    bounded = roles[0] in ("count", "name", "polar") or {"above", "below"} & {*roles}
    picking = ("few", "nth", "limit", "value") if bounded else ("few", "nth")
    naming = [word.text for word in asked.words if word.role in picking]
    scope, titles = table.scope(question), [line for line in table.lines if len(line.split()) > 4]
    texts = (*naming, *scope.rows, *scope.columns, *titles, table.heading)
    known = {abs(value) for text in texts for value in values(text)}
    own = {abs(value) for value in values(question) if not is_year(f"{abs(value):g}")}
    return frozenset(
        own - known - {float(t) % 100 for text in texts for t in terms(text) if is_year(t)}
    )


def follows(question: str, steps: Sequence[Step], number: float) -> bool:
    """Whether a number was asked or calculated, or one operation gives it from stated ones."""
    # Among the many numbers that a tool quotes, some two would give almost any other.
    texts = [step.text for step in steps if not step.call]
    stated = [value for text in (question, *texts) for value in values(text)][-_OPERANDS:]
    made = [*values(question), sum(stated)]
    made += [value for text in texts if "=" in text for value in values(text.rpartition("=")[2])]
    for a, b in itertools.permutations(stated, 2):
        made += [a + b, a - b, a * b, a / (b or 1), (a + b) / 2]
    return any(abs(number - one) < 0.006 for one in made)
