"""Questions about a chart or a table that need no arithmetic."""

from stepcot.tasks import words
from stepcot.tasks.facts import Grid, amount
from stepcot.tasks.questions import readings
from stepcot.tasks.questions.readings import HIGH, LOW
from stepcot.tasks.questions.voice import Question, Voice, calculate, join, question, step, verdict

_HERE = "{|||| in the {chart|graph}| shown| here}"


def value(grid: Grid, voice: Voice) -> Question:
    row, column = voice.rng.randrange(len(grid.rows)), voice.rng.randrange(len(grid.columns))
    cell = readings.cell(grid, voice, row, column)
    template = (
        f"What is the {{value|<m>|<m>|figure}} {{of|for|in}} <a>{_HERE}?"
        "|What was the <m> {of|for|in} <a>{|| in <place>| as of <year>}?"
        "|How {much|many} {is|was|for} <a>?|{Find|Give|Tell me|Read} the {value|<m>} {of|for} <a>."
        "|What is <a>{'s <m>| value|}?"
        "|How many <things> {were there|are there|were recorded} in <a>?"
        "|~Which {number|figure} goes with <a>?|~I need the <m> listed against <a>."
    )
    if grid.unit == "%" and voice.chance(0.5):
        template = (
            "What {percentage|percent|share} of {people|respondents|adults|<things>} "
            "{chose|said|prefer|are in|were from|belong to|answered} <a>{|| in <year>| in <place>}?"
            "|How many {people|respondents} {say|said|chose} <a>?"
            "|What is the percentage {value|share|} {of|for} <a>?|~<a> comes to what per cent?"
        )
    text = voice.say(
        template,
        a=cell.phrase,
        m=grid.measure,
        things=voice.rng.choice(words.ACTIVITIES)[0],
        place=voice.rng.choice(words.COUNTRIES) if grid.noun != "country" else "the survey",
        year="that year"
        if grid.noun == "year" or not grid.single
        else voice.rng.randint(2010, 2024),
    )
    choices = voice.options(cell.value, grid.column(column), 0.05)
    return question("look-up", text, cell.steps, cell.value, choices)


def read_out(grid: Grid, voice: Voice) -> Question:
    """Several look-ups at once: the most practice in reading for the fewest tokens."""
    parts = readings.cells(grid, voice, voice.rng.choice([3, 4, 4, 5]))
    text = voice.say(
        "{Read|List|Give|~Quote} {the values of|} <a>.", a=join([part.phrase for part in parts])
    )
    steps = [part.steps[0] for part in parts]
    return question("look-up", text, steps, ", ".join(part.value for part in parts))


def pointed_value(grid: Grid, voice: Voice) -> Question:
    found = readings.single(grid, voice)
    text = voice.say(
        f"What {{is|is|was}} {{the value of|}} <a>{_HERE}?|{{Find|Give}} <a>.|~Report <a>, please.",
        a=found.phrase,
    )
    return question("extreme or place", text, found.steps, found.value)


def extreme_label(grid: Grid, voice: Voice) -> Question | None:
    rng, high = voice.rng, voice.chance(0.6)
    column, row = rng.randrange(len(grid.columns)), rng.randrange(len(grid.rows))
    if not grid.single and voice.chance(0.3):
        names, values, noun = grid.columns, list(grid.cells[row]), "{category|group|one}"
        asked, suffix = f"in {grid.rows[row]}", f" for {grid.rows[row]}"
    else:
        names, values, noun = grid.rows, grid.column(column), "{<n>|<n>|<n>|category|one}"
        asked, suffix = readings.scope(grid, voice, column)
    rank = int(grid.chart and voice.chance(0.1))
    best = sorted(values, key=amount, reverse=high)[rank]
    if values.count(best) > 1:
        return None
    name, word = names[values.index(best)], "{second|2nd} " * rank + (HIGH if high else LOW)
    most = "{second|2nd} " * rank + ("most" if high else "{least|fewest}")
    template = (
        f"{{Which|What}} {noun} {{has|had|shows|recorded}} the {word} {{value|<m>|<m>}} <s>?"
        f"|{{Which|What}} {noun} {{has|had}} the {most} {{<m>|}} <s>?"
        f"|{{In which|For which|In what}} {noun} {{is|was}} the {{value|<m>}} <s> {word}?"
        f"|{{Name|What is}} the {noun} with the {word} {{<k>|<m>}} <s>"
        f"|~Where do we find the {word} <m> <s>?"
    )
    if high and not rank and grid.chart:
        template += f"|Which {noun} has the {{longest|tallest}} bar <s>?" * (grid.form == "bar")
        template += f"|What {{is|was}} the {{leading|most popular|largest}} {noun} <s>?"
        template += "|When did the <m> <s> peak?" * (
            names is grid.rows and grid.noun in words.ORDERED
        )
    if grid.noun == "person" and names is grid.rows:
        template += f"|Who {{has|had|got}} the {most} <m> <s>?" * 3
    text = voice.say(template, n=grid.noun, m=grid.measure, s=asked, k=readings.mark(grid, voice))
    level = "second " * rank + ("highest" if high else "lowest")
    steps = [step("comparison", f"The {level} one{suffix} is {name}")]
    if not grid.chart:
        pairs = ", ".join(f"{n} is {v}" for n, v in zip(names, values, strict=True))
        lead = f"F{suffix[2:]}: " if suffix else ""
        found, best = calculate(f"{'max' if high else 'min'}({', '.join(values)})", "comparison")
        steps = [
            step("perception", lead + pairs),
            found,
            step("inference", f"{best} belongs to {name}"),
        ]
    choices = voice.options(name, names, 0.08 if grid.chart else 0.7)
    return question("extreme's label", text, steps, name, choices)


def label_of_value(grid: Grid, voice: Voice) -> Question | None:
    row, column = voice.rng.randrange(len(grid.rows)), voice.rng.randrange(len(grid.columns))
    cell = grid.cells[row][column]
    if not grid.labelled or grid.column(column).count(cell) > 1:
        return None
    text = voice.say(
        "{Which|What} {<n>|<n>|category} {has|had|shows} {a value of|the value|} <v> <s>?"
        "|{In|For} which <n> {is|was} the {value|<m>} <s> <v>?"
        "|What does <v> <s> {represent|stand for}?"
        "|~<v> <s> is the figure of which <n>?",
        n=grid.noun,
        m=grid.measure,
        v=cell + grid.unit * voice.chance(0.5),
        s="" if grid.single else f"for {grid.columns[column]}",
    )
    found = step("localization", f"{cell} belongs to {grid.rows[row]}")
    return question("label", text, [found], grid.rows[row])


def label_of_place(grid: Grid, voice: Voice) -> Question | None:
    row, word, found = readings.position(grid, voice)
    text = voice.say(
        "{Which|What} <n> is {shown in|represented by|at} the <w> <k>?"
        "|What is the <w> <n>{| shown}?"
        "|What does the <w> <k> {show|represent}?|~Name the <n> in the <w> position.",
        n=grid.noun,
        w=word,
        k=readings.mark(grid, voice) if grid.chart else "row",
    )
    return None if grid.form == "pie" else question("label", text, [found], grid.rows[row])


def colour(grid: Grid, voice: Voice) -> Question:
    name, shown = voice.rng.choice(list(grid.colours.items()))
    drawn = "line" if grid.form == "line" else readings.mark(grid, voice)
    if name in grid.rows and voice.chance(0.3):
        values, high = grid.column(0), voice.chance(0.6)
        name = grid.rows[values.index((max if high else min)(values, key=amount))]
        word = HIGH if high else LOW
        text = voice.say(
            f"{{Which|What}} color {{has|represents|shows}} the {word} {{value|<k>}}?", k=drawn
        )
        steps = [
            step("comparison", f"The {'highest' if high else 'lowest'} one is {name}"),
            step("perception", f"{name} is drawn in {grid.colours[name]}"),
        ]
        return question("colour", text, steps, grid.colours[name].capitalize())
    if not name or voice.chance(0.4):
        text = voice.say(
            "What {color|colour} {is|represents|is used for} <a>?|What is the color of <a>?"
            "|Which color {shows|indicates} <a>?|~<a> is drawn in what shade?",
            a=name or f"the {drawn}",
        )
        found = step("perception", f"{name or 'The data'} is drawn in {shown}")
        return question("colour", text, [found], shown.capitalize())
    text = voice.say(
        "What does {the <c> <k>|the <c> color|<c>} {represent|indicate|show|stand for|refer to}?"
        "|Which {<n>|category} {is represented by|is shown in|is indicated by} {<c>|the <c> <k>}?"
        "|Which {<n>|category} does the <c> <k> represent?|~In this figure, <c> means what?",
        c=shown,
        k=drawn,
        n=grid.noun if grid.single else "group",
    )
    return question("colour", text, [step("localization", f"{shown} stands for {name}")], name)


def how_many_parts(grid: Grid, voice: Voice) -> Question:
    names, things, lead = grid.rows, f"{{{words.plural(grid.noun)}|categories}}", "The labels are"
    if not grid.single and voice.chance(0.5):
        names, lead = grid.columns, "The series are"
        things = (
            "{lines|colors}"
            if grid.form == "line"
            else "{colors|series}"
            if grid.chart
            else "series"
        )
        things = f"{{{things}|countries}}" if names[0] in words.COUNTRIES else things
    elif grid.single and grid.chart:
        things = f"{{{things}|{readings.mark(grid, voice)}s}}"
        things = f"{{{things}|colors}}" if grid.rows[0] in grid.colours else things
    text = voice.say(
        f"How many {things} {{are there|are shown|are compared|are included|are used}}{_HERE}?"
        f"|What is the number of {things}{_HERE}?|~Count the {things}."
    )
    steps = [step("counting", f"There are {len(names)} {lead.split()[1]}")]
    if len(names) <= 6:
        steps.insert(0, step("perception", f"{lead} {', '.join(names)}"))
    return question("count", text, steps, len(names))


def is_extreme(grid: Grid, voice: Voice) -> Question | None:
    column, high = voice.rng.randrange(len(grid.columns)), voice.chance(0.6)
    values = grid.column(column)
    best = (max if high else min)(values, key=amount)
    name = grid.rows[values.index(best)]
    guess = name if voice.chance(0.4) else voice.rng.choice(grid.rows)
    asked, suffix = readings.scope(grid, voice, column)
    word = HIGH if high else LOW
    text = voice.say(
        f"{{Does|Did}} <a> have the {word} {{value|<m>}} <s>?|Is <a> the {word} <s>?"
        f"|~Would it be right to call <a> the {word} <s>?",
        a=guess,
        m=grid.measure,
        s=asked,
    )
    found = step("comparison", f"The {'highest' if high else 'lowest'} one{suffix} is {name}")
    return (
        None
        if values.count(best) > 1
        else question("yes or no", text, [found], verdict(guess == name))
    )


def trend(grid: Grid, voice: Voice) -> Question | None:
    column, up = voice.rng.randrange(len(grid.columns)), voice.chance(0.5)
    first, last = grid.cells[0][column], grid.cells[-1][column]
    if grid.noun not in words.ORDERED or first == last:
        return None
    rose = amount(last) > amount(first)
    slots = {"m": grid.measure, "s": "" if grid.single else f"of {grid.columns[column]}"}
    steps = [
        readings.read(grid, -1, column),
        readings.read(grid, 0, column),
        *readings.compare(last, first),
    ]
    if voice.chance(0.4):
        text = voice.say("Is the <m> <s> increasing or decreasing{| overall| over time}?", **slots)
        return question("trend", text, steps, "Increasing" if rose else "Decreasing")
    verb = "{increase|rise|grow}" if up else "{decrease|fall|decline}"
    text = voice.say(f"{{Does|Did}} the <m> <s> {verb} {{over time|overall|~in the end}}?", **slots)
    return question("trend", text, steps, verdict(rose == up))


def absent(grid: Grid, voice: Voice) -> Question | None:
    missing = [
        name
        for name in words.labels(voice.rng, grid.noun, 4)
        if not any(name[:3] == known[:3] for known in (*grid.rows, *grid.columns))
    ]
    if not missing or len(grid.rows) > 6:
        return None
    name = voice.rng.choice(grid.rows) if voice.chance(0.3) else missing[0]
    steps = [
        step("perception", f"The labels are {', '.join(grid.rows)}"),
        step("inference", f"{name} is {'not ' * (name not in grid.rows)}among them"),
    ]
    if name not in grid.rows and voice.chance(0.4):
        text = voice.say("What is the value of <a>, if it is {shown|listed|~given}?", a=name)
        return question("absent", text, steps, "Not shown")
    text = voice.say("Is <a> {shown|included|listed|~mentioned}{| here| in the image}?", a=name)
    return question("absent", text, steps, verdict(name in grid.rows))


def describe(grid: Grid, voice: Voice) -> Question:
    name = grid.sort
    steps = [step("perception", f"This is a {name}" + f' titled "{grid.title}"' * bool(grid.title))]
    if grid.form != "stem" and len(grid.rows) <= 6:
        steps.append(step("perception", f"The labels are {', '.join(grid.rows)}"))
    about = f" of {grid.title[0].lower()}{grid.title[1:]}" if grid.title and grid.chart else ""
    return question("open", voice.say(OPEN), steps, f"A {name}{about}")


OPEN = (
    "What is this{| image| picture}?|Describe {the|this} {image|picture}."
    "|What does {this|the image} show?"
    "|What {do you see|is shown here|is in the image}?|~Tell me about this picture."
)
