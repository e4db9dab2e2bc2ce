"""From one of TAT-QA's questions and its derivation, to a chain that looks its values up.

Plans are tried in turn, and the first that the real tools carry to the true answer is kept.
"""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from facts_pages import Table

from stepcot.facts.fact import amount
from stepcot.facts.lookup.labels import is_slight, likeness, terms
from stepcot.runs import Row
from stepcot.text.grading import is_right
from stepcot.text.words import join
from stepcot.train.tasks.chains import Question
from stepcot.train.tasks.script import Script

Plan = Callable[[Script], object]
Place = tuple[int, int]

_YEAR = r"(?<!\d)20\d\d(?!\d)"
_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_FORMS = {
    2: (
        *("{0} - {1}", "({0} - {1}) / {1} × 100", "mean({0}, {1})", "{0} + {1}", "{0} / {1}"),
        *("{0} / {1} × 100", "{0} × {1}", "|{0} - {1}|", "|{0} - {1}| / {1} × 100"),
    ),
    3: ("mean({0}, {1}, {2})", "{0} + {1} + {2}", "({0} + {1}) / {2} × 100", "{0} - {1} - {2}"),
    4: ("mean({0}, {1}) - mean({2}, {3})", "{0} + {1} + {2} + {3}", "{0} / {1} - {2} / {3}"),
}


def solve(
    asked: Row, truths: Sequence[str], table: Table, headers: int, start: Callable[[], Script]
) -> Question | None:
    sheet = _Sheet(table, headers, asked["question"].strip())
    for plan in itertools.islice(sheet.plans(asked), 60):
        with contextlib.suppress(LookupError, ZeroDivisionError):
            answer = str(plan(script := start()))
            distinct = len({*script.steps}) == len(script.steps) < 8
            if distinct and is_right(answer, truths, tolerance=0.005):
                return script.solved(asked["answer_type"], sheet.question, answer)
    return None


class _Sheet:
    def __init__(self, table: Table, headers: int, question: str) -> None:
        self.table, self.headers, self.question = table, headers, question
        self.years = re.findall(_YEAR, question)

    def plans(self, asked: Row) -> Iterator[Plan]:
        spans = asked["answer"] if isinstance(asked["answer"], list) else []
        if asked["answer_type"] == "arithmetic":
            yield from self._sums(asked["derivation"])
        elif spans and all(self._places(span) for span in spans):
            places = [self._places(span)[0] for span in spans]
            yield lambda script: ", ".join(self._value(script, place) for place in places)
        yield from self._choices(asked["answer_type"] == "count")

    def _sums(self, derivation: str) -> Iterator[Plan]:
        bare = re.sub(r"[/*] ?(100|[2-5])(?![\d.,])|- ?1 *$", "", derivation)
        numbers = re.findall(_NUMBER, bare)
        numbers = numbers if len(numbers) == 4 else list(dict.fromkeys(numbers))
        places = [self._places(number)[0] for number in numbers if self._places(number)]
        rows = {row for row, _ in places}
        if len(rows) == 1 and len(self.years) < len(places):
            span = [" to ".join(sorted(self.years))] * (len(self.years) == 2)
            for how in ("mean", "sum") if not self.years or span else ():
                yield (
                    lambda s, how=how: (
                        s.look_up(_quoted(self._row(*rows), *span)) and s.combine(how)
                    )
                )
        for order, form in itertools.product((1, -1), _FORMS.get(len(places), ())):
            yield lambda s, order=order, form=form: s.calculate(
                form.format(*(self._value(s, place) for place in places[::order]))
            )

    def _choices(self, counted: bool) -> Iterator[Plan]:
        """Which years, or which rows: all of them, an extreme one, or those within a bound."""
        question = self.question.lower()
        which = []
        if bound := re.search(rf"(less|below|under)?[a-z ]*? \$?(?!{_YEAR})({_NUMBER})", question):
            side = "below" if re.search("less|below|under|lower|smaller", question) else "above"
            if re.search("than|above|below|under|over|exceed", question):
                which.append(f"those {side} {bound[2].replace(',', '')} of ")
        if re.search("larg|high|great|most|more|bigg", question):
            which.append("the highest of ")
        if re.search("small|low|least|less", question):
            which.append("the lowest of ")
        rows = sorted(map(self._row, range(self.headers, len(self.table))), key=len)
        for pick, sought in itertools.product(
            [*which, ""], (rows[-1], " ".join(self.years[:1]), "")
        ):
            for axis in ("column", "row"):

                def plan(
                    script: Script, words: str = pick + _quoted(sought), axis: str = axis
                ) -> object:
                    labels = [getattr(cell, axis) for cell in script.look_up(words)]
                    names = [*dict.fromkeys([*re.findall(_YEAR, one), one][0] for one in labels)]
                    if not names or any(name not in script.steps[-1].text for name in names):
                        raise LookupError(words)
                    return len(labels) if counted else join(names)

                yield plan

    def _places(self, text: str) -> list[Place]:
        """The cells with this number, those that the question names best first."""
        wanted = amount(text)
        found = [
            (r, c)
            for r, row in enumerate(self.table[self.headers :], self.headers)
            for c, cell in enumerate(row[1:], 1)
            if wanted is not None and abs(amount(cell) or 0) == abs(wanted) and cell
        ]
        return sorted(found, key=lambda at: -len(self._row(at[0]) + self._asked(self._head(at[1]))))

    def _value(self, script: Script, place: Place) -> str:
        row, column = place
        head = self._head(column)
        years = re.findall(_YEAR, head)
        said = self._asked(
            re.sub(_YEAR + r"|(?i:years?|ended|fiscal|december)|\b\d\d?\b", "", head)
        )
        sought = self._row(row)
        cells = script.look_up(_quoted(sought, said * (said not in sought), *years[:1]))
        wanted = abs(amount(self.table[row][column]) or 0)
        return script.number([cell for cell in cells[:6] if abs(cell.number or 0) == wanted][0])

    def _head(self, column: int) -> str:
        return " ".join(row[column] for row in self.table[: self.headers])

    def _row(self, row: int) -> str:
        """The question's words for the row, and for the section that it is in."""
        above = (one[0] for one in self.table[row::-1] if one[0] and not any(one[1:]))
        own = self._asked(self.table[row][0])
        wider = self._asked(f"{next(above, '')} {self.table[row][0]}")
        return wider if own in wider and len(wider) < len(own) + 30 else own

    def _asked(self, label: str) -> str:
        """The run of the question's words that has most of the label's."""
        own = [term for term in terms(label) if not is_slight(term) and term != "fiscal"]
        runs: list[list[int]] = []
        words = list(re.finditer(r"[\w’'&/-]+", self.question))
        for number, word in enumerate(words):
            if any(likeness(a, b) for a in own for b in terms(word[0])):
                if runs and number - runs[-1][-1] <= 3:
                    runs[-1].append(number)
                else:
                    runs.append([number])
        run = max(runs, key=len, default=None)
        return self.question[words[run[0]].start() : words[run[-1]].end()] if run else ""


def _quoted(*words: str) -> str:
    joined = ", ".join(filter(None, words)).replace('"', "")
    return f'"{joined}"' if joined else "all values"
