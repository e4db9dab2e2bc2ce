"""Questions about the special tables of school mathematics, and about schedules."""

from stepcot.core.steps import Step
from stepcot.language.times import duration, minutes
from stepcot.tasks import words
from stepcot.tasks.facts import Grid, amount
from stepcot.tasks.questions import readings, sums
from stepcot.tasks.questions.voice import Question, Voice, calculate, question, step, verdict


def _stems(grid: Grid, first: int, last: int) -> Step:
    """Each leaf is joined to its stem as it is read: a small model garbles them if it waits."""
    stems = range(max(first, int(grid.rows[0])), min(last, int(grid.rows[-1])) + 1)
    parts = [f"stem {s} has {', '.join(_joined(grid, s, s)) or 'none'}" for s in stems]
    return step("perception", "; ".join(parts))


def _joined(grid: Grid, first: int, last: int) -> list[str]:
    """The values of some stems."""
    return [value for value in grid.column(0) if first <= int(value) // 10 <= last]


def stem_extreme(grid: Grid, voice: Voice) -> Question:
    high = voice.chance(0.5)
    stem, (value,) = grid.rows[-high], grid.cells[-high]
    text = voice.say(
        f"What is the {readings.HIGH if high else readings.LOW} {{number of <m>|value}}?",
        m=grid.measure,
    )
    values = ", ".join(_joined(grid, int(stem), int(stem)))
    steps = [
        step("localization", f"The {'last' if high else 'first'} one is stem {stem}"),
        _stems(grid, int(stem), int(stem)),
        calculate(f"{'max' if high else 'min'}({values})", "comparison")[0],
    ]
    return question("stem and leaf", text, steps, value)


def stem_count(grid: Grid, voice: Voice) -> Question:
    values = [int(value) for value in grid.column(0)]
    low = voice.rng.choice([voice.rng.choice(values), voice.rng.randint(values[0], values[-1])])
    low = max(low // 10 * 10, 1) if voice.chance(0.3) else low
    high = low + voice.rng.randint(5, 30)
    high = high // 10 * 10 + 10 if low % 10 == 0 else high
    least, below = f"at least {low}", "{fewer|less} than"
    conditions = [
        (
            f"{least} {{<m>|}} {{but|and}} {below} {high}",
            f"{least} and below {high}",
            range(low, high),
        ),
        (f"exactly {low}", f"equal to {low}", range(low, low + 1)),
        (least, least, range(low, 100)),
        (f"{below} {low}", f"below {low}", range(low)),
    ]
    asked, stated, span = voice.rng.choices(conditions, [2, 2, 1, 1])[0]
    text = voice.say(
        f"{{How many|~Count which}} <n> {{had|have}} {asked} <m>?",
        n=words.plural(grid.noun),
        m=grid.measure,
    )
    stems = span[0] // 10, max(span[-1] // 10, int(grid.rows[0]))
    steps = [_stems(grid, *stems), sums.count_step(stated, _joined(grid, *stems))]
    return question("stem and leaf", text, steps, sum(value in span for value in values))


def frequency(grid: Grid, voice: Voice) -> Question | None:
    asked, stated, test = sums.condition(voice, voice.rng.choice(grid.rows))
    done, _ = words.VERBS[grid.measure]
    who = "{people|students|members|children|players}"
    if voice.chance(0.2):
        text = voice.say(
            f"How many {who} {{are there|took part|were counted}} {{in all|in total|~altogether}}?"
        )
        added, result = calculate(f"sum({', '.join(grid.column(0))})")
        return question("frequency", text, [readings.listing(grid, 0, ""), added], result)
    rows = [row for row, label in enumerate(grid.rows) if test(amount(label))]
    if not rows:
        return None
    text = voice.say(f"How many {who} {done} {asked} {grid.measure}?")
    values = [grid.cells[row][0] for row in rows]
    steps = [
        step("localization", f"The rows {stated} are {', '.join(grid.rows[row] for row in rows)}"),
        step(
            "perception", ", ".join(f"{grid.name(row, 0)} is {grid.cells[row][0]}" for row in rows)
        ),
    ]
    if len(rows) == 1:
        return question("frequency", text, steps, values[0])
    added, result = calculate(f"sum({', '.join(values)})")
    return question("frequency", text, [*steps, added], result)


def time_of(grid: Grid, voice: Voice) -> Question | None:
    if len(grid.columns) > 2:
        return None
    row, column = voice.rng.randrange(len(grid.rows)), voice.rng.randrange(len(grid.columns))
    time, name = grid.cells[row][column], grid.rows[row]
    verb = voice.say(
        "{arrive|stop} at|{depart from|leave}"
        if grid.single
        else ("begin|start", "end|finish")[column]
    )
    if voice.chance(0.55):
        subject = f"the {grid.measure} {verb} {name}" if grid.single else f"the {name} {verb}"
        text = voice.say("{When|What time|At what time|~At which hour} does <s>?", s=subject)
        choices = voice.options(time, [cell for cells in grid.cells for cell in cells], 0.8)
        return question("schedule", text, [readings.read(grid, row, column)], time, choices)
    template = (
        "{At which stop|Where} {is|~do we find} the <v> at <t>?"
        if grid.single
        else "{Which|What} event <w>s at <t>?"
    )
    text = voice.say(
        template, v=grid.measure, w=verb.replace("sh", "she"), t=time.replace(":", voice.say(":|."))
    )
    found = step("localization", f"{time} belongs to {name}")
    return question("schedule", text, [found], name, voice.options(name, grid.rows, 0.8))


def time_between(grid: Grid, voice: Voice) -> Question:
    rng = voice.rng
    row = rng.randrange(len(grid.rows) - 1)
    slots = {"a": grid.rows[row], "v": grid.measure, "p": rng.choice(words.PEOPLE)}
    if grid.noun == "event":
        text = voice.say("How long {is the <a>|does the <a> {last|take|~go on}}?", **slots)
        steps, (start, stop) = (
            [readings.read(grid, row, 0), readings.read(grid, row, 1)],
            grid.cells[row],
        )
    elif grid.single or voice.chance(0.4):
        other = min(row + rng.randint(1, 2), len(grid.rows) - 1)
        text = voice.say(
            "How long {does it take to get|is the ride|~is it} from <a> to <b>?",
            b=grid.rows[other],
            **slots,
        )
        steps = [readings.read(grid, row, 0), readings.read(grid, other, 0)]
        start, stop = grid.cells[row][0], grid.cells[other][0]
    else:
        run = rng.randrange(len(grid.columns) - 1)
        start, stop = grid.cells[row][run : run + 2]
        text = voice.say(
            "<p> {just missed|was too late for} the <t> <v> at <a>. "
            "How long {is the wait for|does <p> have to wait until|~before} the next {one|<v>}?",
            t=start.replace(":", voice.say(":|.")),
            **slots,
        )
        steps = [
            step("perception", f"The values for {grid.rows[row]} are {', '.join(grid.cells[row])}")
        ]
    length = minutes(stop) - minutes(start)
    pool = [duration(length + shift) for shift in (-30, -15, 15, 30, 45) if length + shift > 0]
    steps.append(calculate(f"{stop} - {start}")[0])
    return question(
        "schedule", text, steps, duration(length), voice.options(duration(length), pool, 0.8)
    )


def is_function(grid: Grid, voice: Voice) -> Question:
    labels, repeated = ", ".join(grid.rows), len(set(grid.rows)) < len(grid.rows)
    found, commonest = calculate(f"mode({labels})")
    counted = sums.count_step(f"equal to {commonest}", grid.rows)
    steps = [step("perception", f"The labels are {labels}"), found, counted]
    text = voice.say(
        "Is {this|the} relation a function?|{Does the table show|~Do these pairs form} a function?"
    )
    return question("function", text, steps, verdict(not repeated))


def is_linear(grid: Grid, voice: Voice) -> Question | None:
    if len(set(grid.rows)) < len(grid.rows):
        return None
    xs, ys = grid.rows, grid.column(0)
    steps = [step("perception", f"The labels are {', '.join(xs)}"), readings.listing(grid, 0, "")]
    slopes = []
    for i in range(1, len(xs)):
        worked, slope = calculate(f"({ys[i]} - {ys[i - 1]}) / ({xs[i]} - {xs[i - 1]})")
        steps.append(worked)
        slopes.append(slope)
    steps.append(calculate(f"range({', '.join(slopes)})", "comparison")[0])
    answer = "linear" if len(set(slopes)) == 1 else "nonlinear"
    text = voice.say(
        "{The table shows a function.|} Is {the function|it|~this rule} linear or nonlinear?"
    )
    return question("function", text, steps, answer, ("linear", "nonlinear") * voice.chance(0.8))


def pattern(grid: Grid, voice: Voice) -> Question:
    each, count = (
        grid.cells[0][0],
        voice.rng.choice([len(grid.rows)] * 2 + [voice.rng.randint(2, 12)]),
    )
    text = voice.say(
        "{Each|Every|One} <n> {has|holds} <e> <m>. How many <m> {are in|are there in|~fill} <c> "
        "<ns>?",
        n=grid.noun,
        ns=words.plural(grid.noun),
        e=each,
        m=grid.measure,
        c=count,
    )
    worked, result = calculate(f"{each} × {count}")
    return question("pattern", text, [worked], result)


def market(grid: Grid, voice: Voice) -> Question | None:
    row = voice.rng.randrange(len(grid.rows))
    demand, supply = grid.cells[row]
    text = voice.say(
        "{At a price of|If the price is|~Priced at} <p>, is there a shortage or a surplus?",
        p=grid.rows[row],
    )
    steps = [
        readings.read(grid, row, 0),
        readings.read(grid, row, 1),
        *readings.compare(demand, supply),
    ]
    answer = "shortage" if amount(demand) > amount(supply) else "surplus"
    choices = ("shortage", "surplus") * voice.chance(0.8)
    return None if demand == supply else question("market", text, steps, answer, choices)


def probability(grid: Grid, voice: Voice) -> Question:
    row, column = voice.rng.randrange(2), voice.rng.randrange(2)
    names = voice.rng.sample([grid.rows[row].lower(), grid.columns[column].lower()], 2)
    text = voice.say(
        "What is the {probability|chance|~likelihood} that a {randomly {selected|chosen}|random} "
        "{case|person|item} "
        "is <a> and <b>? {Simplify any fractions.|Give a fraction.|}",
        a=names[0],
        b=names[1],
    )
    values = ", ".join(cell for cells in grid.cells for cell in cells)
    added, whole = calculate(f"sum({values})")
    fraction = f"{grid.cells[row][column]}/{whole}"
    divided, result = calculate(fraction)
    steps = [
        step("perception", f"The values are {values}"),
        added,
        readings.read(grid, row, column),
        divided,
    ]
    return question("probability", text, steps, result if "/" in result else fraction)
