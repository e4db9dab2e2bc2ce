"""One claim of a sentence, and what came of holding it against the facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stepcot.facts.fact import SURE, Fact
from stepcot.facts.lookup.table import COLUMN, ROW, Scope, Table
from stepcot.text.words import content
from stepcot.verify.claims.reader import Links, Word
from stepcot.verify.claims.sides import Side, side_of

CARRIED = 0.85  # The trust in a label that was named earlier, and not by the claim itself.


@dataclass(frozen=True)
class Outcome:
    form: str  # The role of the claim's anchor.
    agrees: bool | None = None  # None if the facts do not settle it.
    fit: float = 0.0  # From 0 to 1, how surely the words name the facts.
    facts: tuple[Fact, ...] = ()  # Those that it rests on.
    found: str = ""
    repair: tuple[int, int, str] | None = None  # A span of the sentence, and what should be there.
    near: bool = False  # Whether it is unsettled only for being nearly right.

    @property
    def sure(self) -> bool:
        return all(fact.score >= SURE for fact in self.facts)


@dataclass(frozen=True)
class Context:
    """What went before a claim."""

    scopes: tuple[Scope, ...] = ()  # The latest first.
    gives: Callable[[float], bool] = lambda _: False  # Whether a number follows from earlier ones.
    asked: frozenset[float] = frozenset()  # The quantities of a word problem.


@dataclass(frozen=True)
class Claim:
    table: Table
    words: Sequence[Word]
    place: int  # Of its anchor.
    subject: Side
    other: Side
    context: Context

    @property
    def anchor(self) -> Word:
        return self.words[self.place]

    @property
    def alone(self) -> bool:
        """Whether its sentence makes no other claim."""
        return sum(bool(word.links) for word in self.words) == 1

    def renamed(self, outcome: Outcome, label: str) -> Outcome:
        """A false outcome, with a repair if the subject is a name that ends the sentence."""
        places = [place for place in self.anchor.links[0][0] if place > self.place]
        names = [
            self.words[place]
            for place in places
            if content(self.words[place].text) or self.words[place].text.isdigit()
        ]
        rest = self.words[places[-1] + 1 :] if places else ()
        if (
            outcome.agrees is not False
            or not (self.alone and names)
            or any(w.text.isalnum() for w in rest)
        ):
            return outcome
        return replace(outcome, repair=(names[0].start, self.words[places[-1]].stop, label))

    def outcome(
        self, agrees: bool | None, fit: float, facts: Sequence[Fact] = (), found: str = ""
    ) -> Outcome:
        """A claim that also speaks of something that the facts lack is not settled by them."""
        if agrees is None or any(s.scope.stray or s.obscure for s in (self.subject, self.other)):
            return Outcome(self.anchor.role, None, fit)
        # The cells of a frequency table or a stem-and-leaf plot are not the data themselves.
        if not agrees and self.table.coded and not self.subject.scope.rows:
            return Outcome(self.anchor.role, None, fit)
        return Outcome(self.anchor.role, agrees, fit * self.anchor.sure, tuple(facts), found)

    def carried(self, side: Side) -> Side:
        """With the row or the column that "it" and "that row" stand for, if it names none."""
        scope, unknown = side.scope, self.table.unknown(side.text)
        if scope.stray or side.foreign:
            return side
        for axis in (ROW, COLUMN):
            latest = next((one for one in self.context.scopes if one.on(axis) or one.stray), None)
            if latest and len(latest.on(axis)) == 1 and not latest.stray:
                filled = scope.within(latest.having(1 - axis, ()), CARRIED ** (1 + len(unknown)))
                # "The highest" of one cell would be no claim.
                if len(self.table.cells(filled)) > bool(side.picks or side.total):
                    scope = filled
        return replace(side, scope=scope)


def claim_at(
    table: Table, words: Sequence[Word], place: int, links: Links, context: Context
) -> Claim:
    subject, other = (side_of(table, words, places) for places in links)
    return Claim(table, words, place, subject, other, context)


def best_of(verdicts: Sequence[bool | None]) -> bool | None:
    """A claim that can be taken in several ways is false only if it is so in all of them."""
    return True if True in verdicts else None if None in verdicts or not verdicts else False
