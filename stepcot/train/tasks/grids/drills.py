"""Questions that only the drills ask, on crowded charts and wide tables."""

from dataclasses import replace

from stepcot.core.steps import Step
from stepcot.text import claims
from stepcot.train.tasks.chains import (
    Question,
    belongs,
    best,
    call,
    listing,
    question,
    ranked,
    read,
    worked_out,
)
from stepcot.train.tasks.content import Grid, amount
from stepcot.train.tasks.grids import lookups, readings
from stepcot.train.tasks.grids.readings import HIGH, LOW, any_cell, rank_words
from stepcot.train.tasks.grids.sums import condition, difference, near, total
from stepcot.train.tasks.voice import Voice


def _two(grid: Grid, voice: Voice) -> tuple[str, list[str], list[str], list[Step]]:
    """Two cells of one row or column: the name that they share, their own, values and readings."""
    rng = voice.rng
    row, column = any_cell(grid, voice)
    if not grid.single and voice.chance(0.4):
        shared, places = grid.rows[row], [(row, c) for c in rng.sample(range(len(grid.columns)), 2)]
        names = [grid.columns[c] for _, c in places]
    else:
        shared = grid.columns[column]
        places = [(r, column) for r in rng.sample(range(len(grid.rows)), 2)]
        names = [grid.rows[r] for r, _ in places]
    values = [grid.cells[r][c] for r, c in places]
    return shared, names, values, [read(grid, r, c) for r, c in places]


def gap_within(grid: Grid, voice: Voice) -> Question | None:
    """A difference whose shared row or column is named once, before or between the two."""
    if grid.single:
        return None
    shared, (a, b), values, steps = _two(grid, voice)
    more = amount(values[0]) > amount(values[1])
    text = voice.say(
        "{In|On|At|For} <s>, how {much <w>|many <f> <m>} {did|does} <a> {cost|have|get} than <b>?"
        "|How much <w> {money|} did <a> {give to|spend on|earn in|pay for} <s> than <b>?"
        "|How much <h> is the <m> for <s> {on|at|in} <a> than {on|at|in} <b>?"
        "|{In|For} <s>, what is the difference between <a> and <b>?",
        s=shared,
        a=a,
        b=b,
        m=grid.measure,
        w="more" if more else "less",
        f="more" if more else "fewer",
        h="higher" if more else "lower",
    )
    if len(set(values)) < 2:
        return None
    return worked_out("difference", text, steps, f"|{' - '.join(values)}|")


def pick_of_two(grid: Grid, voice: Voice) -> Question | None:
    shared, names, values, steps = _two(grid, voice)
    more = voice.chance(0.6)
    text = voice.say(
        "Which {<n>|one|} {had <h> <m>|has <w> <m>|charges <w>|got <w>} <s>, <a> or <b>?",
        n=grid.noun if names[0] in grid.rows else "",
        m=grid.measure,
        s=shared and voice.say("{in|on|for} <s>", s=shared),
        a=names[0],
        b=names[1],
        h="higher" if more else "lower",
        w="more" if more else "less",
    ).replace(" ,", ",")
    found, value = best(values, more)
    if len(set(values)) < 2 or value not in values:
        return None
    name = names[values.index(value)]
    steps += [found, belongs(value, name)]
    return question("comparison", text, steps, name, voice.options(name, names, 0.7))


def loose_value(grid: Grid, voice: Voice) -> Question:
    """A look-up that names a long label by a few of its words."""
    ask = voice.rng.choice([lookups.value, lookups.value, total, difference])
    asked = ask(grid, voice) or lookups.value(grid, voice)
    text = asked.text
    for label in grid.rows:
        short = " ".join(label.split()[-2:]).lower()
        if sum(short in other.lower() for other in grid.rows) == 1:
            text = text.replace(label, short)
    return replace(asked, text=text)


def wide_extreme(grid: Grid, voice: Voice) -> Question | None:
    """The highest or lowest value of a whole chart or of one row, or the two combined."""
    if grid.single:
        return None
    values, asked, scope = [cell for row in grid.cells for cell in row], "", ""
    if voice.chance(0.45):
        row = voice.rng.randrange(len(grid.rows))
        values, asked, scope = list(grid.cells[row]), f"in {grid.rows[row]}", grid.rows[row]
    ends = {True: max(values, key=amount), False: min(values, key=amount)}
    steps = {end: ranked(claims.RANKED_VALUE, end, scope=scope, value=ends[end]) for end in ends}
    slots = {"k": readings.mark(grid, voice), "m": grid.measure, "s": asked}
    if voice.chance(0.6):
        word = rank_words(high := not voice.chance(0.35))
        sought = f"{{value of the {word} <k>|{word} {{value|value|<m>}}}}"
        text = voice.say(f"What {{is|was}} the {sought} <s>?", **slots)
        return question("extreme or place", text, [steps[high]], ends[high])
    kind, expression = voice.rng.choice(
        [("difference between", "|{} - {}|")] * 2 + [("sum of", "{} + {}")]
    )
    text = voice.say(f"What is the {kind} the {HIGH} and {LOW} {{value|values|<k>}} <s>?", **slots)
    return worked_out(kind.split()[0], text, [*steps.values()], expression.format(*ends.values()))


def total_where(grid: Grid, voice: Voice) -> Question | None:
    column = voice.rng.randrange(len(grid.columns))
    values = grid.column(column)
    asked, stated, test = condition(voice, near(voice, amount(voice.rng.choice(values))))
    if len(values) > readings.MAX_LISTED or sum(test(amount(value)) for value in values) < 2:
        return None
    narrowed, scope = readings.scope(grid, voice, column)
    name = voice.say("sum|sum|mean")
    text = voice.say(
        "{What is|Find} the <w> of {all|the|all the} {values|<k>s} <s> {|that are} <c>?",
        w=voice.say("sum|total" if name == "sum" else "average"),
        k=readings.mark(grid, voice),
        s=narrowed,
        c=asked,
    )
    expression = f"{name}({', '.join(values)}; {stated})"
    return worked_out(f"{name} of a list", text, [listing(values, scope)], expression)


def span_total(grid: Grid, voice: Voice) -> Question | None:
    """The sum or the mean of some years that follow each other."""
    if grid.noun != "year":
        return None
    column = voice.rng.randrange(len(grid.columns))
    count = min(voice.rng.randint(3, 4), len(grid.rows))
    start = voice.rng.randrange(len(grid.rows) - count + 1)
    rows, name = range(start, start + count), voice.say("sum|mean|mean")
    text = voice.say(
        "What {is|was} the <w> {<m>|value|} <s> {from <a> to <b>|between <a> and <b>|in <a>-<b>}?",
        w="total" if name == "sum" else "average",
        m=grid.measure,
        s="" if grid.single else f"of {grid.columns[column]}",
        a=grid.rows[rows[0]],
        b=grid.rows[rows[-1]],
    )
    steps, values = [read(grid, row, column) for row in rows], grid.column(column)[start:][:count]
    return worked_out(f"{name} of a list", text, steps, call(name, values))
