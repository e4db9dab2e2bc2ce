"""An image's facts as a table, and the cells that some words name."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcot.facts import colours
from stepcot.facts.fact import Colour, Fact, is_year
from stepcot.facts.lookup.labels import Axis, Named, is_number, is_slight, likeness, terms
from stepcot.text.words import FIGURE, content, figure_value, values

ROW, COLUMN = AXES = 0, 1

_COLOUR = re.compile(rf"\b(?:(dark|light|navy) ?)?({colours.NAMES})\b")
_MONTHS = terms(
    "january february march april may june july august september october november december"
)
_WHOLE = frozenset(terms("total net world average global other others subtotal sum"))
_GENERIC = frozenset(
    terms("""another further other only remaining say said think believe people respondents percent
    percentage share proportion rate amount level point line segment slice section category group
    data corresponding indicated represent representing axis x y intersection year quantity count
    relevant specific given""")
)


@dataclass(frozen=True)
class Scope:
    """The rows and the columns that a claim is about. None named on an axis means any."""

    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    fit: float = 1.0
    stray: bool = False  # Whether it also names something that is not among the labels.
    painted: bool = False  # Whether a colour named one of them.

    @property
    def named(self) -> bool:
        return bool(self.rows or self.columns)

    def on(self, axis: int) -> tuple[str, ...]:
        return self.columns if axis else self.rows

    def having(self, axis: int, labels: Sequence[str]) -> "Scope":
        return replace(self, columns=tuple(labels)) if axis else replace(self, rows=tuple(labels))

    def within(self, other: "Scope", trust: float = 1.0) -> "Scope":
        """With the labels of `other` on each axis that has none."""
        filled = replace(self, rows=self.rows or other.rows, columns=self.columns or other.columns)
        return self if filled == self else replace(filled, fit=trust * min(self.fit, other.fit))


def label_of(fact: Fact, axis: int) -> str:
    return fact.column if axis else fact.row


def number_of(fact: Fact) -> float:
    """A time of day counts as `figure_value` has it."""
    return figure_value(fact.value) if fact.number is None else float(fact.number)


def is_whole(label: str) -> bool:
    """Whether it is a total or a remainder, which a ranking may leave out."""
    return bool(_WHOLE & set(terms(label)))


def has_hue(colour: Colour, name: str) -> bool:
    return any(colours.fits(colour, f"{shade} {name}") for shade in ("", "dark", "light"))


def date_of(label: str) -> tuple[int, int] | None:
    own = terms(label)
    year = next((int(term) for term in own if is_year(term)), 0)
    named = (n for t in own for n, month in enumerate(_MONTHS, 1) if month.startswith(t) and t[2:])
    months = list(named) if len(own) < 4 else []
    quarters = [int(b[0]) for a, b in itertools.pairwise(own) if a == "q" and is_number(b)]
    return (year, [*months, *quarters, 0][0]) if year or months or quarters else None


class Table:
    def __init__(self, facts: Sequence[Fact], lines: Sequence[str], worded: bool = False) -> None:
        """`lines` are all the text of the image. Cells that hold words are kept if `worded`."""
        self.facts = [
            f for f in facts if worded or f.number is not None or re.fullmatch(FIGURE, f.value)
        ]
        self.axes = [Axis([label_of(fact, axis) for fact in self.facts]) for axis in AXES]
        self.lines, labels = lines, [label for axis in self.axes for label in axis.labels]
        self.heading = " ".join({fact.heading for fact in self.facts})
        self.printed = {abs(value) for line in lines for value in values(line)}
        self._terms = {term for text in (*lines, *labels) for term in terms(text)}
        dates = [date_of(self.axes[a].labels[0]) for a in AXES if self.is_dated(a)]
        self._has_years = any(date and date[0] for date in dates)
        self._letters = " ".join("".join(terms(text)) for text in (*lines, *labels))

    def prints(self, term: str) -> bool:
        if term in self._terms or is_number(term):
            return term in self._terms
        joined = len(term) > 4 and term in self._letters  # OCR drops spaces, and adds some.
        return joined or any(likeness(printed, term) for printed in self._terms)

    @functools.cached_property
    def coded(self) -> bool:
        """Whether it is a table whose rows are numbers, other than years."""
        rows = [fact.row for fact in self.facts if fact.kind == "table"]
        bare = [row for row in rows if not content(row) and not date_of(row)]
        return len(bare) > len(rows) / 2

    @functools.cached_property
    def unplaced(self) -> set[float]:
        """The numbers that are printed, and are neither a fact's nor on a scale."""
        rest = sorted(self.printed - {abs(number_of(fact)) for fact in self.facts})
        steps = Counter(round(b - a, 9) for a, b in itertools.pairwise(rest))
        step, count = [*steps.most_common(1), (1, 0)][0]
        return {n for n in rest if count < 2 or abs(n / step - round(n / step)) > 1e-6}

    def varies(self, axis: int) -> bool:
        return len(self.axes[axis].labels) > 1

    def cells(self, scope: Scope) -> list[Fact]:
        rows, columns = set(scope.rows), set(scope.columns)
        return [
            fact
            for fact in self.facts
            if (not rows or fact.row in rows) and (not columns or fact.column in columns)
        ]

    def in_order(self, axis: int) -> list[str]:
        """By date if all the labels have one, and else as they are drawn."""
        labels, dated = self.axes[axis].labels, self.is_dated(axis)
        return sorted(labels, key=lambda label: dated and date_of(label) or ())

    def is_dated(self, axis: int) -> bool:
        return self.varies(axis) and all(map(date_of, self.axes[axis].labels))

    def spanned(self, scope: Scope) -> Scope:
        """Two dates, taken as the ends of a period."""
        for axis in AXES:
            if len(scope.on(axis)) == 2 and self.is_dated(axis):
                order = self.in_order(axis)
                start, stop = sorted(map(order.index, scope.on(axis)))
                return scope.having(axis, order[start : stop + 1])
        return scope

    def scope(self, text: str) -> Scope:
        said = terms(text)
        named = [
            self.axes[axis].named(said) if self.varies(axis) or len(self.facts) == 1 else Named()
            for axis in AXES
        ]
        for axis in AXES:  # A word does not name both a row and a column.
            own, other = named[axis], named[1 - axis]
            worse = (own.fit, len(own.used)) < (other.fit, len(other.used))
            if own.used and own.used <= other.used and worse:
                named[axis] = Named()
        used = named[ROW].used | named[COLUMN].used
        scope = Scope(named[ROW].labels, named[COLUMN].labels, min(one.fit for one in named))
        for shade, name in _COLOUR.findall(text.lower()):
            if not used & set(terms(name)):
                painted = self.painted(shade, name)
                filled = scope.within(painted or Scope(), 0.9)
                lost = not painted and not scope.named
                scope = replace(filled, stray=lost, painted=filled != scope)
        digits = terms(re.sub(r"[^\W\d]", " ", text))  # "The three regions" names no label.
        loose = [term for term in digits if term not in used]
        stray = any(is_year(term) and self._has_years or not self.prints(term) for term in loose)
        return replace(scope, stray=True) if stray else scope

    def lacks(self, text: str) -> bool:
        """Whether it names a year before the first or after the last, which is printed nowhere."""
        years = [date[0] for axis in self.axes for one in axis.labels if (date := date_of(one))]
        said = [int(term) for term in terms(text) if is_year(term) and not self.prints(term)]
        return self._has_years and any(not min(years) <= year <= max(years) for year in said)

    def painted(self, shade: str, name: str) -> Scope | None:
        """The one series, or else the one row, whose marks might be called by this colour."""
        axis = COLUMN if self.varies(COLUMN) else ROW
        paints = {label_of(fact, axis): fact.colour for fact in self.facts if fact.colour}
        if len(set(paints.values())) == 1:
            return Scope()
        found = [label for label, colour in paints.items() if has_hue(colour, name)]
        found.sort(key=lambda label: sum(paints[label]))
        if shade and len(found) > 1:
            found = found[-1:] if shade == "light" else found[:1]
        elif shade == "light" or len(found) > 1:
            # What `fits` calls brown is always dark.
            fitting = [one for one in found if colours.fits(paints[one], f"{shade} {name}")]
            found = [] if name == "brown" else fitting
        return Scope().having(axis, found) if len(found) == 1 else None

    def names_unknown(self, text: str) -> bool:
        """Whether it has a proper name that the image does not print."""
        return any(word.capitalize() in text for word in self.unknown(text))

    def unknown(self, text: str) -> set[str]:
        """The words that say what a text is about, and that the image does not print."""
        said = (term for word in content(text) for term in terms(word))
        return {t for t in said if not (is_slight(t) or is_number(t) or self.prints(t))} - _GENERIC
