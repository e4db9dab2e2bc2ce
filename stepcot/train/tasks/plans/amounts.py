"""Questions in people's words whose answer is a number, or whether one is the greater."""

from stepcot.text.words import join
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import Question, call, verdict
from stepcot.train.tasks.content import amount
from stepcot.train.tasks.grids.sums import near
from stepcot.train.tasks.plans.planner import Found, Planner

_WHAT = "{What is|What is|What is|What was|What's|Find|Calculate|what is|Tell me|~Work out}"
_HERE = "{||||| in the {chart|graph|table}| shown}"
_MORE, _LESS = "{greater|more|larger|higher|bigger}", "{less|smaller|lower}"
_DEEDS = (
    "said|chose|answered|think|prefer|reported|voted for|rely on|were worried about|picked|named"
)


def value(plan: Planner) -> Question:
    grid, topic, (setting, set_in) = plan.grid, plan.topic(0.6), plan.setting(0.3)
    row, column = plan.rng.randrange(len(grid.rows)), plan.rng.randrange(len(grid.columns))
    name = plan.mention(grid.rows[row])
    series, sought = ("", "") if grid.single else plan.series(column)
    orders = [
        (f"{_WHAT} the <m> {{of|for|in}} <a> <i> <b> <s>{_HERE}?", [topic, name, sought]),
        (f"{_WHAT} the <m> <i> <b> {{of|for|in}} <a> <s>?", [topic, sought, name]),
        ("{What was|What is|How high was|How much is} <a>'s <b> <m> <s>?", [name, sought, topic]),
        ("{In|For} <a>, {what is|how much was} the <m> <i> <b> <s>?", [name, topic, sought]),
        (
            "How {much|many} <t> {did|does} <a> {have|get|report} <i> <b> <s>?",
            [topic, name, sought],
        ),
        ("{<t> of|How about|And|Look up} <a> <i> <b> <s>?", [topic, name, sought]),
    ]
    if grid.unit == "%":
        who = plan.say("people|respondents|adults|users|voters|Americans|students|households")
        share = f"{{What {{percentage|percent|share}} of|How many}} {who}"
        orders += [(f"{share} <i> <b> {{{_DEEDS}}} <a> <s>?", [sought, name])] * 2
        orders += [(f"{share} {{in|from|among}} <a> {{{_DEEDS}}} <b> <s>?", [name, sought])]
    template, quoted = plan.rng.choice(orders)
    found = plan.value(plan.look([*quoted, *set_in]), grid.cells[row][column])
    slots = {"m": topic or plan.say("value|value|figure|number|amount|percentage"), "t": topic}
    slots |= {"i": series and plan.say("in|for|of"), "a": name, "b": series, "s": setting}
    return plan.solved("look-up", template, plan.script.with_scale(found), **slots)


def pointed(plan: Planner) -> Question:
    found = plan.rng.choice([plan.extreme, plan.extreme, plan.placed])()
    template = f"{_WHAT} {{the value of|}} <a>{_HERE}?|How much is <a>?|What does <a> come to?"
    return plan.solved("extreme or place", template, found.value, a=found.said)


def statistic(plan: Planner) -> Question:
    found = plan.statistic(["mean"] * 5 + ["sum"] * 4 + ["median"] * 2 + ["mode", "range"])
    return plan.solved("statistic", f"{_WHAT} <a>{_HERE}?", found.value, a=found.said)


def overall(plan: Planner) -> Question:
    """A statistic of one line, asked without a word for its values."""
    line, topic, name = plan.line(0.5, 0), plan.topic(), plan.rng.choice(["sum", "mean"])
    if len(plan.look([topic, *line.sought])) != len(line.values):
        raise LookupError(line)
    template = {
        "sum": "{How much|How many} <t> {is there|were there|is it} <s> "
        "{in all|altogether|in total}?|What {is|was} the {total|combined|overall} <t> <s>?"
        "|{Add up|Total} {the|all} <t> <s>.",
        "mean": "What {is|was} the {average|mean|typical} <t> <s>{|| over the years| per <n>}?"
        "|On average, {how much|how many} <t> <s>?",
    }[name]
    return plan.solved("statistic", template, plan.script.combine(name), t=topic, s=line.said)


def _several(plan: Planner) -> tuple[list[Found], str]:
    if plan.voice.chance(0.22):
        return plan.cells(3)
    a, b, shared = plan.pair()
    return [a, b], shared


def total(plan: Planner) -> Question:
    parts, shared = _several(plan)
    result = plan.script.calculate(" + ".join(part.value for part in parts))
    template = (
        f"{_WHAT} the {{sum|sum|total|sum value|combined value|addition|total share}} of <a> <s>?"
        "|{Add|Add up|Sum} <a> <s>.|What do <a> <s> {add up to|make together|come to}?"
        "|How {much|many} {is|are|for} <a> {together|combined|in total|altogether} <s>?"
        "|What {do we get|is the value|is the sum}{|,} if we add <a> <s>?|What's the <a> total <s>?"
        "|What {share|percent|number} {chose|went for|is} <o> <s>?"
    )
    names = [part.said for part in parts]
    return plan.solved("sum", template, result, a=join(names), o=" or ".join(names), s=shared)


def mean(plan: Planner) -> Question:
    parts, shared = _several(plan)
    result = plan.script.calculate(call("mean", [part.value for part in parts]))
    template = f"{_WHAT} the {{average|average|mean}} {{|value}} {{of|of|for|between}} <a> <s>?"
    return plan.solved("mean", template, result, a=join([part.said for part in parts]), s=shared)


def difference(plan: Planner) -> Question:
    a, b, shared = plan.pair()
    word, many = (_MORE, "more") if amount(a.value) > amount(b.value) else (_LESS, "fewer")
    usual = f"{_WHAT} the {{difference|difference|gap}} {{between|between|of|in}} <a> and <b> <s>?"
    template = (
        f"{usual}|{usual}|{usual}|By how much do <a> and <b> <s> differ?"
        f"|{{How much|By how much}} {word} is <a> than <b> <s>?|How far apart are <a> and <b> <s>?"
        f"|How many {many} {{does|did}} <a> have {{than|compared to}} <b> <s>?"
        f"|How {{far|many points|much}} is <a> "
        f"{'ahead of' if many == 'more' else 'behind'} <b> <s>?"
    ) + "|What is <a> minus <b> <s>?|By how much does <a> exceed <b> <s>?" * (many == "more")
    result = plan.script.calculate(f"|{a.value} - {b.value}|")
    return plan.solved("difference", template, result, a=a.said, b=b.said, s=shared)


def spread(plan: Planner) -> Question | None:
    """The difference within a row of two, asked without naming them."""
    line = plan.line(1, 0)
    if len(line.values) != 2 or len(plan.look(line.sought)) != 2:
        return None
    template = (
        f"{_WHAT} the {{difference|gap|percentage difference}} "
        "{between {the two|both|the} {values|groups|<k>s|years|genders}|} <s>?"
    )
    return plan.solved("difference", template, plan.script.combine("range"), s=line.said)


def ratio(plan: Planner) -> Question:
    a, b, shared = plan.pair()
    kind, expression, template = plan.rng.choices(_RATIOS, [6, 2, 2, 1])[0]
    result = plan.script.calculate(expression.format(a=a.value, b=b.value))
    return plan.solved(kind, template, result, a=a.said, b=b.said, s=shared)


_RATIOS = (
    (
        "ratio",
        "{a} / {b}",
        f"{_WHAT} the ratio{{||(A:B)}} {{of <a> to|of <a> and|between <a> and}} <b> <s>?"
        "|{What is <a> divided|Divide <a>} by <b> <s>?"
        "|How many times {is <a> {greater than|as large as|bigger than}|more is <a> than} <b> <s>?",
    ),
    ("product", "{a} × {b}", f"{_WHAT} the product of <a> and <b> <s>?|Multiply <a> by <b> <s>."),
    (
        "share",
        "{a} / {b} × 100",
        "What is <a> as a {percentage|per cent|%} of <b> <s>?|<a> is what percent of <b> <s>?",
    ),
    (
        "per cent change",
        "|{a} - {b}| / {b} × 100",
        "By what {percent|percentage} {does <a> differ from|is <a> above or below} <b> <s>?",
    ),
)


def share(plan: Planner) -> Question:
    line = plan.line(0.3, 0)
    place = plan.rng.randrange(len(line.names))
    said = plan.mention(line.names[place])
    part = plan.value(plan.look([said, *line.sought]), line.values[place])
    plan.look(line.sought)
    result = plan.script.calculate(f"{part} / {plan.script.combine('sum')} × 100")
    template = "What {percent|percentage|share} of {the total|the whole|everything} <s> is <a>?"
    return plan.solved("share", template, result, a=said, s=line.said)


def change(plan: Planner) -> Question | None:
    grid = plan.grid
    by_year = grid.columns[0].isdigit()
    if not by_year and grid.noun not in words.ORDERED:
        return None
    line, topic, (setting, _) = plan.line(float(by_year), 0), plan.topic(0.4), plan.setting(0.1)
    places = plan.rng.sample(range(len(line.names)), 2)
    places.sort(key=line.names.__getitem__ if by_year else None)
    a, b = names = [plan.mention(line.names[place]) for place in places]
    after, before = (
        plan.value(plan.look([topic, *line.sought, name]), line.values[place])
        for name, place in zip(names[::-1], places[::-1], strict=True)
    )
    rose, luck = amount(after) > amount(before), plan.rng.random()
    verb = "{increase|rise|grow|go up|gain}" if rose else "{decrease|fall|drop|go down|decline}"
    noun = "{increase|rise|growth}" if rose else "{decrease|fall|drop|decline}"
    span = "<p> {between <a> and <b>|from <a> to <b>|from <a> to <b>|in <b> compared to <a>}"
    subject = "the <m> <s>"
    if luck < 0.25:
        expression = "{a} - {b}"
        template = f"{_WHAT} the {{change|change|rate of change}} in {subject} {span}?"
    elif luck < 0.55:
        expression = "|{a} - {b}|"
        template = f"{{By how|How}} much did {subject} {verb} {span}?"
        template += f"|{_WHAT} the {noun} in {subject} {span}?"
    elif luck < 0.72:
        expression = "({a} - {b}) / {b} × 100"
        template = f"{_WHAT} the {{percentage|percent|%|relative}} change in {subject} {span}?"
    elif luck < 0.88:
        expression = "|{a} - {b}| / {b} × 100"
        template = f"By {{what percent|what percentage|how many %}} did {subject} {verb} {span}?"
        template += f"|{_WHAT} the {{percentage|percent}} {noun} in {subject} {span}?"
    else:
        expression, up = "", plan.voice.chance(0.5)
        template = f"Did {subject} {'{increase|rise|go up}' if up else '{fall|drop}'} {span}?"
    if expression:
        answer = plan.script.calculate(expression.format(a=after, b=before))
    else:
        answer = plan.exceeds(after, before, up)
    return plan.solved(
        "change", template, answer, a=a, b=b, m=topic or "value", s=line.said, p=setting
    )


def is_greater(plan: Planner) -> Question:
    luck, more, shared = plan.rng.random(), plan.voice.chance(0.8), ""
    if luck < 0.3:
        parts, shared = plan.cells(plan.rng.choice([2, 2, 2, 3]))
        values, word = [part.value for part in parts], plan.say("sum|sum|sum value|average")
        made = plan.script.calculate(call("mean", values) if word[0] == "a" else " + ".join(values))
        a = Found(f"the {word} of {join([part.said for part in parts])} {shared}", made)
        b, shared = plan.rng.choice([plan.cell, plan.extreme])(), ""
    elif luck < 0.55:
        a = plan.pointed()
        b = Found(*[near(plan.voice, amount(a.value))] * 2)
    else:
        a, b, shared = plan.pair()
    slots = {"a": a.said, "b": b.said, "s": shared}
    if plan.voice.chance(0.14):
        times, word = plan.rng.choice(
            [(1, ""), (1, ""), (2, "{twice|two times}"), (3, "three times")]
        )
        other = plan.script.calculate(f"{times} × {b.value}") if word else b.value
        plan.exceeds(a.value, other, more)
        template = f"Is <a> {word or '{equal to|the same as}'} <b> <s>?"
        return plan.solved(
            "yes or no", template, verdict(amount(a.value) == amount(other)), **slots
        )
    template = (
        f"{{Is|Is|Was}} {{|the value of}} <a> {_MORE if more else _LESS} "
        "{than|than|then} <b> <s>?"
        f"|Does <a> {'{exceed|beat}' if more else 'stay under'} <b> <s>?"
    )
    return plan.solved("yes or no", template, plan.exceeds(a.value, b.value, more), **slots)


def count_where(plan: Planner) -> Question:
    line, topic = plan.line(0.15, 0.1), plan.topic(0.3)
    asked, which = plan.bound(line.values)
    if plan.voice.chance(0.15):
        plan.look([topic, *line.sought])
        side, name = (
            plan.rng.choice(["above", "below"]),
            plan.rng.choice(["mean", "mean", "median"]),
        )
        which = f"those {side} {plan.script.combine(name)}"
        asked = f"{side} {{the|}} {'average' if name == 'mean' else name}"
    count = len(plan.look([topic, *line.sought], which))
    template = (
        f"How many {{<o>|<o>|<k>s}} {{have|had|show|recorded}} {{a|}} <m> {asked} <s>?"
        f"|How many {{values|<k>s|data points}} {{|of <m>}} <s> are {asked}?"
        f"|{{In|For|On}} how many <o> {{is|was}} the <m> <s> {asked}?"
        f"|How {{many times|often}} {{is|was}} the <m> <s> {asked}?"
    )
    nouns = words.plural(line.noun)
    return plan.solved("count", template, count, o=nouns, m=topic or "value", s=line.said)


def how_many(plan: Planner) -> Question:
    grid, cells = plan.grid, plan.look([])
    if len(cells) != len(grid.rows) * len(grid.columns):
        raise LookupError(cells)
    count, things = len(grid.rows), "{<ns>|<ns>|categories}"
    if grid.single:
        things = f"{{{things}|<k>s{'|colors' * (grid.rows[0] in grid.colours)}}}"
    elif plan.voice.chance(0.6):
        count, things = len(grid.columns), "{lines|colors}" if grid.form == "line" else "colors"
        things = (
            f"{{{things}|countries|countries}}" if grid.columns[0] in words.COUNTRIES else things
        )
    elif grid.form == "grouped" and plan.voice.chance(0.4):
        count, things = len(cells), "bars"
    template = (
        f"How many {things} {{are there|are shown|are compared|are included|are used|does the "
        f"graph represent|have been considered}}{_HERE}?|What is the number of {things}{_HERE}?"
    )
    return plan.solved("count", template, count)


def then_there(plan: Planner) -> Question | None:
    """One series' value, in the row where another has its extreme."""
    grid = plan.grid
    if grid.single:
        return None
    first, second = plan.rng.sample(range(len(grid.columns)), 2)
    (a, sought), (b, other), high = plan.series(first), plan.series(second), plan.voice.chance(0.6)
    values = grid.column(first)
    row = values.index((max if high else min)(values, key=amount))
    word = "highest" if high else "lowest"
    name = plan.named(plan.look([sought], f"the {word}"), [grid.rows[row]])
    found = plan.value(plan.look([other, name]), grid.cells[row][second])
    template = (
        "{In|For} the <n> {where <a> is <w>|with the <w> <a>}, what {is|was} {the value of|} <b>?"
        "|What {is|was} {the value of|} <b> {when|in the <n> in which} <a> {is|was} <w>?"
    )
    return plan.solved("two hops", template, found, a=a, b=b, w=word)
