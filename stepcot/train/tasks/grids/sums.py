"""Questions about a chart or a table that combine several of its values."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from stepcot.core.steps import Step
from stepcot.text.arithmetic import decimal
from stepcot.text.words import join
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import (
    Question,
    calculate,
    call,
    compare,
    counted,
    listing,
    question,
    read,
    verdict,
    worked_out,
)
from stepcot.train.tasks.content import Grid, amount
from stepcot.train.tasks.grids import readings
from stepcot.train.tasks.grids.readings import Reference
from stepcot.train.tasks.voice import Voice

_WHAT = "{What is|What is|What is|What was|Find|Calculate|~Work out|~Tell me}"
_MORE = "{greater|more|larger|higher|bigger}"
_LESS = "{less|smaller|lower}"


def _steps(parts: Sequence[Reference]) -> list[Step]:
    return [step for part in parts for step in part.steps]


def _activity(grid: Grid) -> dict[str, str]:
    done, do = words.VERBS.get(grid.measure, ("had", "have"))
    return {"m": grid.measure, "done": done, "do": do}


def total(grid: Grid, voice: Voice) -> Question:
    parts = readings.cells(grid, voice, 3) if voice.chance(0.15) else readings.pair(grid, voice)
    template = (
        f"{_WHAT} the {{sum|sum|total|sum value|combined value|total <m>|sum of the values}} of "
        "<a>?"
        "|{Add|Add up|Sum} <a>.|What do <a> {add up to|make together|total}?"
        "|How {much|many} {is|are|for} <a> {together|combined|in total|altogether}?"
        "|What do we get if we add <a>?|~Taken together, how much are <a>?"
        "|~If <a> are put together, what is the result?"
    )
    if not grid.chart and voice.chance(0.6):
        template = (
            "How many <m> {in total|in all|~between them} {did <a> <do>|were there {in|for} <a>}?"
        )
    text = voice.say(template, a=join([part.phrase for part in parts]), **_activity(grid))
    return worked_out("sum", text, _steps(parts), " + ".join(part.value for part in parts))


def difference(grid: Grid, voice: Voice) -> Question | None:
    a, b = readings.pair(grid, voice)
    template = (
        f"{_WHAT} the {{difference|difference|gap|difference in <m>}} {{between|between|of|in}} "
        "<a> and <b>?"
        "|By how much do <a> and <b> differ?|~How far apart are <a> and <b>?"
    )
    if voice.chance(0.45 if grid.chart else 0.8):
        more = amount(a.value) > amount(b.value)
        word, many = (_MORE, "more") if more else (_LESS, "fewer")
        template = (
            f"{{How much|By how much}} {word} is <a> than <b>?|How much {word} than <b> is <a>?"
            f"|How many {many} <m> {{does|did}} <a> {{have|<do>}} than <b>?"
            f"|How many {many} {{<m>|}} {{are|were}} there {{in|for|on}} <a> than {{in|}} <b>?"
            f"|~<a> is {'above' if more else 'below'} <b> by what amount?"
        )
        if more:
            template += "|What is <a> minus <b>?|Subtract <b> from <a>."
            template += "|By how much does <a> exceed <b>?"
    text = voice.say(template, a=a.phrase, b=b.phrase, **_activity(grid))
    if text.find(b.phrase) < text.find(a.phrase):
        a, b = b, a
    if a.value == b.value:
        return None
    return worked_out("difference", text, _steps([a, b]), f"|{a.value} - {b.value}|")


def ratio(grid: Grid, voice: Voice) -> Question:
    a, b = readings.pair(grid, voice)
    kind, sign = ("product", "×") if voice.chance(0.2) else ("ratio", "/")
    template = (
        f"{_WHAT} the ratio {{of <a> to|of <a> and|between <a> and}} <b>?"
        f"|{{What is <a> divided|Divide <a>}} by <b>?"
        "|How many times {is <a> {greater than|as large as}|~does <a> contain} <b>?"
    )
    if kind == "product":
        template = (
            f"{_WHAT} the product of <a> and <b>?|Multiply <a> {{by|and}} <b>."
            "|What is <a> times <b>?"
        )
    worked, result = calculate(f"{a.value} {sign} {b.value}")
    return question(
        kind, voice.say(template, a=a.phrase, b=b.phrase), [*_steps([a, b]), worked], result
    )


def mean_of_named(grid: Grid, voice: Voice) -> Question:
    parts = readings.cells(grid, voice, 3) if voice.chance(0.2) else readings.pair(grid, voice)
    text = voice.say(
        f"{_WHAT} the {{average|average|mean}} {{|value|<m>}} {{of|of|for}} <a>?",
        a=join([part.phrase for part in parts]),
        m=grid.measure,
    )
    mean = call("mean", [part.value for part in parts])
    return worked_out("mean of two or three", text, _steps(parts), mean)


def change(grid: Grid, voice: Voice) -> Question | None:
    if grid.noun not in words.ORDERED:
        return None
    column, start = voice.rng.randrange(len(grid.columns)), voice.rng.randrange(len(grid.rows) - 1)
    rate = voice.chance(0.15 if grid.chart else 0.7) and (
        grid.noun != "year" or int(grid.rows[1]) - int(grid.rows[0]) == 1
    )
    stop = start + 1 if rate else voice.rng.randrange(start + 1, len(grid.rows))
    before, after = grid.cells[start][column], grid.cells[stop][column]
    span, expression = "<s> {between <a> and <b>|from <a> to <b>}", f"{after} - {before}"
    measured = "rate of change" if rate else "change"
    template = f"{{According to the {{table|data}}, what was|{_WHAT}}} the {measured} {span}?"
    if not rate and voice.chance(0.6):
        rose = amount(after) > amount(before)
        verb = "{increase|rise|grow|~climb}" if rose else "{decrease|fall|drop|~sink}"
        template = f"{{By how|How}} much did the <m> {verb} {span}?"
        expression = f"|{before} - {after}|"
    text = voice.say(
        template,
        a=grid.rows[start],
        b=grid.rows[stop],
        m=grid.measure,
        s="" if grid.single else f"for {grid.columns[column]}",
    )
    order = (start, stop) if expression.startswith("|") else (stop, start)
    return worked_out("change", text, [read(grid, row, column) for row in order], expression)


def _statistic(grid: Grid, voice: Voice, names: Sequence[str]) -> tuple[str, Reference] | None:
    found, name = readings.group(grid, voice), voice.rng.choice(names)
    counts = sorted(found.values.count(value) for value in set(found.values))
    if name == "mode" and (counts[-1] == 1 or counts[-2:-1] == counts[-1:]):
        return None
    mean = "average|mean|average" if grid.chart else "average|mean"
    word = {"mean": mean, "sum": "sum|total"}.get(name, name)
    worked, result = calculate(call(name, found.values))
    return name, Reference(
        f"the {voice.say(word)} of {found.phrase}", (*found.steps, worked), (result,)
    )


def statistic(grid: Grid, voice: Voice) -> Question | None:
    names = ["mean", "median", "mode", "mode", "range", "sum"]
    if grid.chart:
        names += ["mean", "sum"] * 2
    if (picked := _statistic(grid, voice, names)) is None:
        return None
    name, found = picked
    return question(
        f"{name} of a list", voice.say(f"{_WHAT} <a>?", a=found.phrase), found.steps, found.value
    )


def line_total(grid: Grid, voice: Voice) -> Question | None:
    """The total of a row, asked without naming its parts."""
    if grid.single:
        return None
    row = voice.rng.randrange(len(grid.rows))
    text = voice.say(
        "How many <m> {did <r> <do>|are there {at|in|for} <r>} {in all|in total|altogether||}?"
        "|What is the total {<m>|} {for|in|of} <r>?|~Across all series, how much has <r>?",
        r=grid.rows[row],
        **_activity(grid),
    )
    values = grid.cells[row]
    return worked_out("sum of a list", text, [listing(values, grid.rows[row])], call("sum", values))


def line_gap(grid: Grid, voice: Voice) -> Question | None:
    """The difference within a row of two, asked without naming them."""
    if len(grid.columns) != 2:
        return None
    row = voice.rng.randrange(len(grid.rows))
    text = voice.say(
        f"{_WHAT} the {{difference|gap}} {{between the {{two|}} {{values|groups|<k>s}}|}} "
        f"{{in|for}} <r>?",
        r=grid.rows[row],
        k=readings.mark(grid, voice),
    )
    steps = [read(grid, row, 0), read(grid, row, 1)]
    return worked_out("difference", text, steps, f"|{' - '.join(grid.cells[row])}|")


def which_of_two(grid: Grid, voice: Voice) -> Question | None:
    (a, b), more = readings.cells(grid, voice, 2), voice.chance(0.65)
    if a.value == b.value or not grid.single:
        return None
    word = _MORE if more else _LESS
    text = voice.say(
        f"Which {{is|was}} {word}, <a> or <b>?"
        f"|Which has {{a|the}} {word} {{value|<m>}}{{,|:}} <a> or <b>?"
        f"|~Of <a> and <b>, pick the {word} one.",
        a=a.phrase,
        b=b.phrase,
        m=grid.measure,
    )
    winner = a if (amount(a.value) > amount(b.value)) == more else b
    steps = [*_steps([a, b]), *compare(a.value, b.value)]
    return question("comparison", text, steps, winner.phrase)


def is_greater(grid: Grid, voice: Voice) -> Question | None:
    luck, kind = voice.rng.random(), "yes or no"
    a, b = readings.pair(grid, voice)
    if luck < 0.3:
        *parts, b = readings.cells(grid, voice, voice.rng.choice([3, 3, 4]))
        values, word = [part.value for part in parts], voice.say("sum|sum|sum value|average")
        worked, result = calculate(
            call("mean", values) if word == "average" else " + ".join(values)
        )
        phrase = f"the {word} of {join([part.phrase for part in parts])}"
        a = Reference(phrase, (*_steps(parts), worked), (result,))
    elif luck < 0.45 and (picked := _statistic(grid, voice, ["mean", "median", "sum"])):
        a, b = picked[1], readings.single(grid, voice)
    else:
        kind = "comparison"
    if voice.chance(0.25):
        limit = near(voice, amount(a.value))
        a = a if kind != "comparison" else readings.single(grid, voice)
        b = Reference(limit, (), (limit,))
    more = voice.chance(0.75)
    word = _MORE if more else _LESS
    text = voice.say(
        f"{{Is|Is|Was}} {{|the value of}} <a> {word} {{than|than|then}} <b>?"
        f"|Does <a> {'exceed' if more else 'fall short of'} <b>?"
        f"|~Would you say that <a> is {word} than <b>?",
        a=a.phrase,
        b=b.phrase,
    )
    gap = amount(a.value) - amount(b.value)
    steps = [*_steps([a, b]), *compare(a.value, b.value)]
    return question(kind, text, steps, verdict((gap > 0) == more)) if gap else None


def near(voice: Voice, value: Fraction) -> str:
    return decimal(
        Fraction(f"{float(value) * voice.rng.uniform(0.7, 1.3):.{voice.rng.choice([1, 2])}g}")
    )


def condition(voice: Voice, limit: str) -> tuple[str, str, Callable[[Fraction], bool]]:
    """A test on a value: how a question words it, how a step does, and the test itself."""
    bound = amount(limit)
    asked, stated, test = voice.rng.choice(
        [
            *[("more than|greater than|above|over|~in excess of", "above", bound.__lt__)] * 2,
            ("less than|fewer than|below|under|~short of", "below", bound.__gt__),
            ("at least", "at least", bound.__le__),
            ("exactly|equal to", "equal to", bound.__eq__),
        ]
    )
    return f"{voice.say(asked)} {limit}", f"{stated} {limit}", test


def count_where(grid: Grid, voice: Voice) -> Question:
    column = voice.rng.randrange(len(grid.columns))
    values = grid.column(column)
    pivot = voice.rng.choice(values)
    asked, stated, test = condition(
        voice, pivot if voice.chance(0.3) else near(voice, amount(pivot))
    )
    narrowed, scope = readings.scope(grid, voice, column)
    text = voice.say(
        "How many {<n>|<n>|<k>s} {have|had|show} {a value|<m>|} <c> <s>?"
        "|How many {values|<k>s} <s> are <c>?"
        "|{In|For} how many <n> {is|was} the <m> <s> <c>?|~Count the <n> that are <c> <s>.",
        n=words.plural(grid.noun),
        k=readings.mark(grid, voice),
        m=grid.measure,
        c=asked,
        s=narrowed,
    )
    kept = [value for value in values if test(amount(value))]
    steps = [listing(values, scope), counted(values, stated)]
    return question("count with a condition", text, steps, len(kept))
