"""The quantities that one side of a claim may stand for: "Japan", "the sum of the top three"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from stepcot.facts.fact import Fact
from stepcot.facts.lookup.table import COLUMN, ROW, Scope, Table, is_whole, label_of, number_of
from stepcot.text.numbers import WORDS
from stepcot.text.words import join
from stepcot.verify.claims.amounts import (
    Quantity,
    Stated,
    name_of,
    quantity_of,
    stated_at,
    worked_out,
)
from stepcot.verify.claims.reader import PICKS, TOTALS, Word

_ORDINALS = "first second third fourth fifth sixth".split()  # noqa: SIM905
_TOTALS: dict[str, Callable[[list[float]], float]] = {"sum": sum, "mean": fmean, "median": median}


@dataclass(frozen=True)
class Pick:
    """Such as "the second highest", or "the last three"."""

    end: str
    skip: int = 0
    count: int = 1

    @property
    def words(self) -> str:
        rank = f"{_ORDINALS[self.skip]} " if self.skip else ""
        return f"the {rank}{self.end}{f' {self.count}' if self.count > 1 else ''}"

    def ranked(self, facts: Sequence[Fact]) -> list[Fact]:
        if self.end in ("highest", "lowest"):
            return sorted(facts, key=number_of, reverse=self.end == "highest")
        return list({"last": facts[::-1], "middle": facts[len(facts) // 2 :]}.get(self.end, facts))

    def of(self, facts: Sequence[Fact]) -> list[Fact]:
        return self.ranked(facts)[self.skip : self.skip + self.count]


@dataclass(frozen=True)
class Side:
    text: str
    scope: Scope
    picks: tuple[Pick, ...] = ()
    total: str = ""
    limit: Stated | None = None  # A number that values are held against.
    obscure: bool = False  # Whether it works something out in a way that is not checked.
    foreign: bool = False  # Whether it has a proper name that the image does not print.


def pick_at(words: Sequence[Word], place: int) -> Pick:
    skip, count = 0, 1
    for word in words[max(place - 2, 0) : place + 2]:
        text = word.text.lower()
        if word.role == "nth":
            skip = _ORDINALS.index(text) if text in _ORDINALS else _small(text[:1]) - 1
        elif word.role == "few":
            count = _small(text)
    return Pick(words[place].role, min(max(skip, 0), len(_ORDINALS) - 1), count)


def _small(text: str) -> int:
    return max(WORDS.get(text) or (int(text) if text.isdecimal() and len(text) < 3 else 1), 1)


def text_of(words: Sequence[Word]) -> str:
    """With a space wherever the sentence has anything between two of them."""
    ends = [-1, *(word.stop for word in words)]
    return "".join(
        " " * (w.start != end) + w.text for w, end in zip(words, ends, strict=False)
    ).strip()


def side_of(table: Table, words: Sequence[Word], places: Sequence[int]) -> Side:
    own = [words[place] for place in places]
    text = text_of([w for w in own if w.role not in ("value", "gap", "limit", "few", "nth")])
    scope = table.scope(text)
    # "Total" and "Top 10" may be labels, and then they work nothing out.
    labels = " ".join(scope.rows + scope.columns).lower().split()
    cues = [place for place in places if words[place].text.lower() not in labels]
    picks = tuple(pick_at(words, place) for place in cues if words[place].role in PICKS)
    total = next((words[place].role for place in cues if words[place].role in TOTALS), "")
    limit = next(
        (stated_at(words, place) for place in places if words[place].role == "limit"), None
    )
    foreign = table.names_unknown(text_of([word for word in own if not word.role]))
    return Side(text, scope, picks, total, limit, any(w.role == "other" for w in own), foreign)


def lines_of(table: Table, cells: Sequence[Fact]) -> list[list[Fact]]:
    """The ways to take some cells as one list: all of them, and each series among them."""
    found = [list(cells)]
    if len({fact.row for fact in cells}) > 1 and len({fact.column for fact in cells}) > 1:
        found += [[f for f in cells if f.column == c] for c in table.axes[COLUMN].labels]
    for axis in (ROW, COLUMN):
        found += [[f for f in own if not is_whole(label_of(f, axis))] for own in found]
    return [own for place, own in enumerate(found) if own and own not in found[:place]]


def quantities(table: Table, side: Side, summed: bool = False) -> list[Quantity]:
    """The likeliest comes first. With `summed`, several cells stand for their sum."""
    cells = table.cells(side.scope)
    if len(cells) < 2 or not (side.picks or side.total or summed):
        return list(map(quantity_of, cells))
    total, found = side.total or "sum" * summed, []
    for scope in dict.fromkeys((table.spanned(side.scope), side.scope)):
        for line in lines_of(table, table.cells(scope)):
            if side.limit and side.total:
                line = [fact for fact in line if passes(fact, side.limit)]
            chosen = [fact for pick in side.picks for fact in pick.of(line)] or line
            if total and len(chosen) > 1:
                found.append(_total(total, chosen))
            elif side.picks:
                found += [_picked(side.picks[0], fact, line) for fact in chosen]
    return found


def passes(fact: Fact, limit: Stated) -> bool:
    gap = (number_of(fact) - limit.number) * (-1 if limit.hedge == "below" else 1)
    if limit.hedge in ("above", "below"):
        return gap > 0 or limit.inclusive and gap == 0
    return bool(limit.agrees(quantity_of(fact)))


def _picked(pick: Pick, fact: Fact, line: Sequence[Fact]) -> Quantity:
    """It rests on every value that it was picked from."""
    name = f"{pick.words}, {name_of(fact)}," if pick.count == 1 else name_of(fact)
    return replace(quantity_of(fact), name=name, facts=(fact, *(f for f in line if f is not fact)))


def _total(total: str, facts: Sequence[Fact]) -> Quantity:
    names = join([fact.value for fact in facts]) if len(facts) < 7 else f"the {len(facts)} values"
    work = _TOTALS[total]
    number, error = work(list(map(number_of, facts))), work([fact.error for fact in facts])
    return worked_out(f"the {total} of {names}", number, error, facts)
