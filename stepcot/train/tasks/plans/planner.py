"""The ways in which people point at the values of a grid, with the calls that look them up.

A call quotes the question's own words, since the model cannot know which of them are labels. The
real tool answers it. Where that misses the true value, a LookupError drops the question.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from stepcot.facts.fact import Fact
from stepcot.text.words import join, squeeze
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import Question, compare, verdict
from stepcot.train.tasks.content import Grid, amount
from stepcot.train.tasks.grids.readings import HIGH, LOW, NUMERALS, mark
from stepcot.train.tasks.grids.sums import near
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.voice import Voice

_OTHER_NAMES = {
    "Male": "men|males|the male",
    "Female": "women|females",
    "Men": "males",
    "Women": "female",
    "United States": "the US|USA|the U.S.",
    "United Kingdom": "the UK",
    "Democrats": "democrat",
    **{month[:3]: month for month in words.MONTHS},
}
_ORDINALS = ("", "{second|2nd}", "{third|3rd}")
_RELATIONS = {
    "above": "more than|greater than|above|over|higher than|larger than|more then|exceeding",
    "below": "less than|below|under|lower than|smaller than|fewer than",
    "at least": "at least|no less than",
    "at most": "at most|no more than",
    "equal to": "exactly|equal to",
}


@dataclass(frozen=True)
class Line:
    """A row, a column or the whole grid, as a question names it."""

    said: str  # Such as "of the blue line", or nothing.
    sought: tuple[str, ...]  # The words of it that a call quotes.
    names: tuple[str, ...]
    values: tuple[str, ...]
    noun: str  # What its names are.


@dataclass(frozen=True)
class Found:
    said: str
    value: str  # As the tool gave it.


class Planner:
    def __init__(self, grid: Grid, voice: Voice, script: Script) -> None:
        self.grid, self.voice, self.script, self.rng = grid, voice, script, voice.rng

    def say(self, template: str, **slots: object) -> str:
        grid = self.grid
        known = {"k": mark(grid, self.voice), "n": grid.noun, "ns": words.plural(grid.noun)}
        return self.voice.say(template, **known | slots)

    def look(self, sought: Sequence[str], which: str = "") -> Sequence[Fact]:
        quoted = f'"{", ".join(filter(None, sought))}"' if any(sought) else "all values"
        return self.script.look_up(f"{which} of {quoted}" if which else quoted)

    def value(self, cells: Sequence[Fact], true: str) -> str:
        """The true value among the cells, as the tool wrote it."""
        wanted = float(amount(true))
        for cell in cells[:8]:
            given = self.script.number(cell)
            if abs(float(amount(given)) - wanted) <= (0.03 * abs(wanted) if cell.error else 1e-9):
                return given
        raise LookupError(true)

    def named(self, cells: Sequence[Fact], true: Sequence[str]) -> str:
        """The true labels, if they are just those of the cells."""
        for cell, name in zip(cells, true, strict=False):
            if all(fuzz.ratio(squeeze(own), squeeze(name)) < 85 for own in (cell.row, cell.column)):
                raise LookupError(name)
        if len(cells) != len(true) or not 0 < len(true) <= 8:
            raise LookupError(true)
        return join(true)

    def solved(self, type: str, template: str, answer: object, **slots: object) -> Question:
        return self.script.solved(type, self.say(template, **slots).replace(" ,", ","), answer)

    def exceeds(self, a: str, b: str, more: bool) -> str:
        self.script.steps += (*compare(a, b),)
        return verdict(amount(a) > amount(b) if more else amount(a) < amount(b))

    def mention(self, label: str) -> str:
        """The label as someone in a hurry might give it."""
        luck, parts = self.rng.random(), label.replace('"', "").split()
        if label in _OTHER_NAMES and luck < 0.5:
            return self.say(_OTHER_NAMES[label])
        if len(parts) > 2 and luck < 0.35:
            parts = parts[-self.rng.randint(2, len(parts) - 1) :]
        elif len(label) > 7 and label.isalpha() and luck > 0.95:
            slip = self.rng.randrange(3, len(label) - 1)
            return label[:slip] + label[slip + 1 :]
        return " ".join(parts).lower() if 0.2 < luck < 0.45 else " ".join(parts)

    def topic(self, chance: float = 0.5) -> str:
        """By chance, what all the values are of."""
        return self.grid.measure if self.voice.chance(chance) else ""

    def setting(self, chance: float) -> tuple[str, tuple[str, ...]]:
        """By chance, words that might have been in the title, and that name no label."""
        labels = (*self.grid.rows, *self.grid.columns)
        free = [] if any(one[-2:].isdigit() for one in labels) else [self.rng.randint(2005, 2024)]
        free += [] if {*labels} & {*words.COUNTRIES} else self.rng.sample(words.COUNTRIES, 1)  # type: ignore[arg-type]
        own = [str(one) for one in free if self.voice.chance(chance)][::-1]
        return " ".join(f"in {one}" for one in own), (*own,)

    def series(self, column: int) -> tuple[str, str]:
        """A column, by its name or its colour: the phrase, and the words to quote."""
        grid, name = self.grid, self.grid.columns[column]
        colour = grid.colours.get(name) if self.voice.chance(0.12 if grid.single else 0.4) else None
        if colour:
            drawn = "{line|graph}" if grid.form == "line" else "{bar|bars|color bar|graph}"
            return self.say(f"{{the|}} <c> {drawn}", c=colour), colour
        return (said := self.mention(name)), said

    def line(self, across: float = 0.25, whole: float = 0.15) -> Line:
        grid, luck = self.grid, self.rng.random()
        if not grid.single and luck < across:
            row = self.rng.randrange(len(grid.rows))
            said = self.mention(grid.rows[row])
            noun = "year" if grid.columns[0].isdigit() else self.say("category|group|one|answer")
            phrase = self.say("{in|for|of|among} <r>", r=said)
            return Line(phrase, (said,), grid.columns, grid.cells[row], noun)
        if not grid.single and luck > 1 - whole:
            names = tuple(row for row in grid.rows for _ in grid.columns)
            return Line("", (), names, sum(grid.cells, ()), grid.noun)
        column = self.rng.randrange(len(grid.columns))
        said, sought = self.series(column)
        phrase = said and self.say("{of|in|for} <s>", s=said)
        return Line(phrase, (sought,), grid.rows, (*grid.column(column),), grid.noun)

    def cells(self, count: int) -> tuple[list[Found], str]:
        """Named cells of one row or column, and the phrase for what they share."""
        grid, rng = self.grid, self.rng
        across = not grid.single and count <= len(grid.columns) and self.voice.chance(0.45)
        line = self.line(float(across), 0)
        if len(line.names) < count:
            raise LookupError(count)
        found = []
        for place in rng.sample(range(len(line.names)), count):
            said = self.mention(line.names[place])
            cells = self.look([said, *line.sought])
            found.append(Found(said, self.value(cells, line.values[place])))
        return found, line.said

    def cell(self) -> Found:
        (found,), shared = self.cells(1)
        return Found(f"{found.said} {shared}".strip(), found.value)

    def rank(self, line: Line, high: bool, nth: int = 0) -> tuple[str, str, str]:
        """The words for a rank, the pick that finds it, and its true value."""
        order = sorted(dict.fromkeys(line.values), key=amount, reverse=high)
        said = f"{_ORDINALS[nth]} {HIGH if high else LOW}"
        pick = f"{('', 'second ', 'third ')[nth]}{'highest' if high else 'lowest'}"
        return self.say(said), f"the {pick}", order[nth]

    def extreme(self, line: Line | None = None, high: bool | None = None) -> Found:
        nth = self.rng.choice([0] * 10 + [1, 1, 2]) if high is None else 0
        line, high = line or self.line(), self.voice.chance(0.55) if high is None else high
        said, pick, true = self.rank(line, high, nth)
        topic = self.topic(0.3)
        if (
            self.grid.form in ("bar", "grouped")
            and not nth
            and not topic
            and self.voice.chance(0.2)
        ):
            said = self.say("{longest|tallest} bar" if high else "shortest bar")
        else:
            said += " " + (topic or self.say("value|value|<k>|<k> value|data|number|percentage"))
        cells = self.look([topic, *line.sought], pick)
        return Found(f"the {said} {line.said}".strip(), self.value(cells, true))

    def place(self, count: int) -> tuple[str, str, int]:
        """The word for a place among the rows, the pick that finds it, and its index."""
        ways = [("first", "first", 0), ("last", "last", -1), ("second", "second", 1)]
        ways += [("middle", "middle", count // 2)] * (count % 2)
        ways += [("second last", "second last", -2)] * self.voice.chance(0.3)
        if self.grid.noun in words.ORDERED:
            ways += [("{starting|initial|earliest}", "first", 0)]
            ways += [("{latest|final|most recent}", "last", -1)]
        if self.grid.horizontal or not self.grid.chart:
            ways += [("{top|topmost|upper}", "topmost", 0), ("bottom", "bottommost", -1)]
        else:
            ways += [("{leftmost|left}", "leftmost", 0), ("{rightmost|right}", "rightmost", -1)] * 2
        said, pick, index = self.rng.choice(ways)
        return self.say(said), f"the {pick}", index

    def placed(self) -> Found:
        grid, line = self.grid, self.line(0, 0)
        if grid.rows[0] in grid.colours and (grid.form == "pie" or self.voice.chance(0.6)):
            row = self.rng.randrange(len(grid.rows))
            colour = grid.colours[grid.rows[row]]
            said, cells = self.say("the <c> <k>", c=colour), self.look([colour])
        else:
            word, pick, row = self.place(len(grid.rows))
            said = self.say("the <w> {<k>|value|<n>|<k> value} <s>", w=word, s=line.said)
            cells = self.look(line.sought, pick)
        return Found(said, self.value(cells, line.values[row]))

    def bound(self, values: Sequence[str]) -> tuple[str, str]:
        """A condition on values: as a question words it, and as a call does."""
        relation = self.rng.choices(list(_RELATIONS), [8, 5, 2, 1, 2])[0]
        pivot = self.rng.choice(values).lstrip("$").replace(",", "")
        limit = pivot if relation == "equal to" else near(self.voice, amount(pivot))
        if relation == "above" and self.voice.chance(0.12):
            top = near(self.voice, amount(limit) * 2)
            return f"between {limit} and {top}", f"those at least {limit} and at most {top}"
        unit = self.grid.unit if self.voice.chance(0.5) else ""
        return f"{self.say(_RELATIONS[relation])} {limit}{unit}", f"those {relation} {limit}"

    def group(self) -> str:
        """Look several values up, for the next call to combine. Return the phrase for them."""
        grid, luck, line, topic = self.grid, self.rng.random(), self.line(0.3, 0.1), self.topic(0.3)
        things = topic or self.say("values|<k>s|<k>s|data|numbers|<ns>|percentages")
        sought, slots, count = (
            [topic, *line.sought],
            {"t": things, "s": line.said},
            len(line.values),
        )
        if line.names is grid.rows and grid.noun == "year" and count > 3 and luck < 0.3:
            start = self.rng.randrange(count - 2)
            first, last = grid.rows[start], grid.rows[self.rng.randrange(start + 2, count)]
            count = grid.rows.index(last) - start + 1
            cells = self.look([*sought, f"{first} to {last}"])
            span = "{from <a> to <b>|between <a> and <b>|for <a>-<b>|during <a> to <b>}"
            said = self.say(f"<t> <s> {span}", a=first, b=last, **slots)
        elif count > 3 and luck < 0.5:
            count = self.rng.randint(2, min(4, count - 1))
            ends = {"highest": "highest|top|largest|biggest", "lowest": "lowest|smallest|least"}
            if line.names is grid.rows and grid.form != "pie":
                ends |= {"first": "first", "last": "last|last|latest"}
                ends |= {"bottommost": "bottom"} if grid.horizontal else {}
            end, number = self.rng.choice(list(ends)), self.rng.choice([count, NUMERALS[count]])
            cells = self.look(sought, f"the {end} {count}")
            slots |= {"w": self.say(ends[end]), "c": str(number)}
            said = self.say("the {<w> <c>|<w> <c>|<c> <w>} <t> <s>", **slots)
        elif luck < 0.62:
            asked, which = self.bound(line.values)
            count = len(cells := self.look(sought, which))
            said = self.say("{all|the|all the} <t> <s> {|that are|which are} <c>", c=asked, **slots)
        else:
            cells = self.look(sought)
            said = self.say("{all|all the|the|the} <t> <s> {|||in all <ns>|overall}", **slots)
            if line.said and not topic and self.voice.chance(0.3):
                said = self.say("<s> {|data|values}", s=line.said.partition(" ")[2])
        if len(cells) != count or count < 2:
            raise LookupError(said)
        return said

    def statistic(self, names: Sequence[str] = ("mean", "mean", "sum", "sum", "median")) -> Found:
        said, name = self.group(), self.rng.choice(names)
        word = {"mean": "average|average|mean|average value", "sum": "sum|sum|total|sum value"}
        value = self.script.combine(name)
        return Found(f"the {self.say(word.get(name, name))} of {said}", value)

    def pointed(self) -> Found:
        """Any one value."""
        ways = (self.cell, self.extreme, self.placed, self.statistic)
        return self.rng.choices(ways, [3, 4, 2, 2])[0]()

    def pair(self) -> tuple[Found, Found, str]:
        """Two values, and the phrase for what they share."""
        luck = self.rng.random()
        if luck < 0.5:
            (a, b), shared = self.cells(2)
            return a, b, shared
        if luck < 0.72:
            line, first = self.line(), self.voice.chance(0.85)
            ends = [self.rank(line, high) for high in (first, not first)]
            a, b = (Found(s, self.value(self.look(line.sought, p), true)) for s, p, true in ends)
            thing = self.say("value|values|<k>|<k>s|data|<n>")
            second = Found(self.say("{the|} <b> <t>", b=b.said, t=thing), b.value)
            return (
                Found(self.say("the <a> {|||<t>}", a=a.said, t=thing), a.value),
                second,
                line.said,
            )
        return self.pointed(), self.pointed(), ""
