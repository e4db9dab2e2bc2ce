"""Questions in people's words whose answer is a label, a colour or a trend."""

import itertools
from collections.abc import Callable, Sequence
from fractions import Fraction

from stepcot.text.arithmetic import meets
from stepcot.train.tasks import words
from stepcot.train.tasks.chains import Question, verdict
from stepcot.train.tasks.content import amount
from stepcot.train.tasks.plans.planner import Planner

_WHICH = "{Which|Which|What|which}"


def extreme(plan: Planner) -> Question | None:
    line, topic, high = plan.line(0.25, 0.08), plan.topic(), plan.voice.chance(0.6)
    nth, (setting, set_in) = plan.rng.choice([0] * 9 + [1]), plan.setting(0.15)
    word, pick, true = plan.rank(line, high, nth)
    if line.values.count(true) > 1:
        return None
    name = plan.named(
        plan.look([topic, *line.sought, *set_in], pick), [line.names[line.values.index(true)]]
    )
    most = "second " * nth + ("most" if high else "{least|fewest}")
    noun = f"{{{line.noun}|{line.noun}|{line.noun}|category|one|place|type}}"
    templates = [
        f"{_WHICH} {noun} {{has|had|shows|recorded|has got|saw}} the <w> <m> <s>?",
        f"{_WHICH} {noun} {{has|had|got}} the {most} <t> <s>?",
        f"{{In which|For which|In what}} {noun} {{is|was}} the <m> <s> {{the|at its|}} <w>?",
        f"{{Name|What is|What is the name of}} the {noun} with the <w> {{<m>|<t> <k>}} <s>?",
        f"{{Who|Where}} {{has|had|is}} the {most} <t> <s>?",
    ]
    if not nth:
        best = (
            "leading|most popular|largest|main|top|best" if high else "least popular|worst|rarest"
        )
        length = "{longest|tallest}" if high else "shortest"
        templates += [f"What {{is|was}} the {{{best}}} {noun} {{by <m>|for <m>}} <s>?"]
        templates += [f"{_WHICH} {noun} has the {length} <t> bar <s>?"] * plan.grid.chart
        templates += [f"{_WHICH} {noun} is {most} likely to {{have|show}} <m> <s>?"]
        if line.noun in words.ORDERED:
            turn = "{peak|peak|reach its maximum}" if high else "{bottom out|hit its low}"
            templates += [f"{{When|What {line.noun}}} did the <m> <s> {turn}?"] * 2
    slots = {"w": word, "m": topic or "value", "t": topic, "s": f"{line.said} {setting}"}
    if plan.voice.chance(0.1):
        guess = name if plan.voice.chance(0.5) else plan.rng.choice(line.names)
        template = "{Does|Did} <a> have the <w> <m> <s>?|Is <a> the <w> {|in <m>} <s>?"
        return plan.solved("yes or no", template, verdict(guess == name), a=guess, **slots)
    return plan.solved("extreme's label", plan.rng.choice(templates), name, **slots)


def of_two(plan: Planner) -> Question | None:
    line, more = plan.line(0.3, 0), plan.voice.chance(0.65)
    two = plan.rng.sample(range(len(line.names)), 2)
    a, b = (plan.mention(line.names[place]) for place in two)
    winner = (max if more else min)(two, key=lambda place: amount(line.values[place]))
    cells = plan.look([a, b, *line.sought], "the highest" if more else "the lowest")
    word = "{greater|more|larger|higher}" if more else "{less|smaller|lower}"
    template = (
        f"{{Which|Who}} {{is|has|had}} {word} <s>, <a> or <b>?"
        f"|{{Between|Of|Among}} <a> and <b>, which {{is|one is|was}} {word} <s>?"
    )
    name = plan.named(cells, [line.names[winner]])
    return plan.solved("comparison", template, name, a=a, b=b, s=line.said)


def where(plan: Planner) -> Question:
    line, topic = plan.line(0.25, 0), plan.topic(0.3)
    asked, which = plan.bound(line.values)
    if plan.voice.chance(0.5):
        limit = plan.rng.choice(line.values).lstrip("$").replace(",", "")
        asked, which = limit + plan.grid.unit * plan.voice.chance(0.5), f"those equal to {limit}"
    pairs = zip(line.names, line.values, strict=True)
    true = [name for name, value in pairs if meets(amount(value), which)]
    cells = plan.look([topic, *line.sought], which)
    noun = words.plural(line.noun) if true[1:] and plan.voice.chance(0.6) else line.noun
    template = (
        f"{_WHICH} {{<o>|<o>|category}} {{has|had|shows|have}} {{a|the|}} <m> {{of|}} <c> <s>?"
        "|{In|For} which <o> {is|was} the <m> <s> <c>?"
    )
    if true[1:] and line.noun in words.ORDERED and line.names is plan.grid.rows:
        cells, true = plan.script.look_up("the first of them"), true[:1]
        template = "{When|In which <n>} {was|did} the <m> <s> first {go|get|} <c>?"
    slots = {"o": noun, "m": topic or "value", "c": asked, "s": line.said}
    return plan.solved("label", template, plan.named(cells, true), **slots)


def at_place(plan: Planner) -> Question | None:
    word, pick, row = plan.place(len(plan.grid.rows))
    name = plan.named(plan.look([], pick)[:1], [plan.grid.rows[row]])
    template = (
        f"{_WHICH} <n> {{is shown in|is represented by|is at|does it show in}} the <w> <k>?"
        "|What is the <w> <n>{| shown}?|What does the <w> <k> {show|represent}?"
    )
    return None if plan.grid.form == "pie" else plan.solved("label", template, name, w=word)


def colour(plan: Planner) -> Question:
    grid, luck = plan.grid, plan.rng.random()
    name, shown = plan.rng.choice(list(grid.colours.items()))
    drawn = "line" if grid.form == "line" else "<k>"
    if name and luck < 0.55:
        template = (
            f"What does {{the <c> {drawn}|the <c> color|<c>}} "
            "{represent|indicate|show|stand for}?"
            f"|Which {{<n>|category|group|country}} is {{represented|shown|indicated}} {{by|in}} "
            f"{{<c>|the <c> {drawn}|<c> color {drawn}}}?"
            f"|Which {{<n>|category|one}} does the <c> {{{drawn}|color}} {{represent|indicate}}?"
        )
        return plan.solved("colour", template, plan.named(plan.look([shown])[:1], [name]), c=shown)
    if name and luck < 0.7:
        said = plan.say("highest|lowest")
        plan.look([], f"the {said}")
        template = f"Which {{color|colour}} {{|{drawn}}} {{has|represents|shows}} the <a> value?"
    else:
        plan.look([said := plan.mention(name)])
        said = said or plan.say(f"the {drawn}|all the {drawn}s|the graph")
        template = (
            "What {color|colour} {is|represents|is used for} <a>?"
            "|What is the {color|colour} of <a>?|Which color {shows|indicates|denotes} <a>?"
        )
    answer = plan.script.call("They are drawn in").rstrip(".").capitalize()
    return plan.solved("colour", template, answer, a=said)


def _best(plan: Planner, how: str, sizes: dict[str, Fraction], high: bool) -> str:
    plan.script.call(f"Their {how} are")
    cells = plan.script.look_up(f"the {'highest' if high else 'lowest'} of them")
    return plan.named(cells, [(max if high else min)(sizes, key=sizes.__getitem__)])


def _reduced(
    names: Sequence[str], lines: Sequence[Sequence[str]], rule: Callable[[list[Fraction]], Fraction]
) -> dict[str, Fraction]:
    return {name: rule([*map(amount, line)]) for name, line in zip(names, lines, strict=True)}


def moved(plan: Planner) -> Question | None:
    """Which rose or fell, or did so most."""
    grid, up, sought = plan.grid, plan.voice.chance(0.55), ("",)
    columns = [grid.column(number) for number in range(len(grid.columns))]
    if grid.columns[0].isdigit():
        lines = [[c for _, c in sorted(zip(grid.columns, row, strict=True))] for row in grid.cells]
        sizes, noun, said = _reduced(grid.rows, lines, lambda v: v[-1] - v[0]), grid.noun, ""
    elif grid.noun not in words.ORDERED:
        return None
    elif not grid.single and plan.voice.chance(0.4):
        sizes, noun, said = _reduced(grid.columns, columns, lambda v: v[-1] - v[0]), "one", ""
    else:
        line = plan.line(0, 0)
        sizes = _reduced(grid.rows[1:], [*itertools.pairwise(line.values)], lambda v: v[1] - v[0])
        noun, said, sought = grid.noun, line.said, line.sought  # type: ignore[assignment]
    plan.look(sought)
    verb = "{rose|grew|went up|increased|improved}" if up else "{fell|dropped|went down|declined}"
    move = "{increase|rise|jump|growth|gain}" if up else "{decrease|fall|drop|decline}"
    if plan.voice.chance(0.55):
        template = (
            f"{_WHICH} <o> {{saw|had|shows}} the {{biggest|largest|sharpest|highest}} {move} <s>?"
            f"|{_WHICH} <o> <s> {verb} {{the most|most|fastest}}?"
        )
        return plan.solved("change", template, _best(plan, "changes", sizes, up), o=noun, s=said)
    plan.script.call("Their changes are")
    cells = plan.script.look_up(f"those {'above' if up else 'below'} 0 of them")
    true = [name for name, size in sizes.items() if size and (size > 0) == up]
    if plan.voice.chance(0.3):
        template = f"How many {{<os>|times}} <s> {{{verb}|saw a {move}}}?"
        return plan.solved("change", template, len(cells), os=words.plural(noun), s=said)
    template = f"{_WHICH} <o> <s> {{{verb}|{verb}|saw a {move}}}{{|| over time| from before}}?"
    return plan.solved("change", template, plan.named(cells, true), o=noun, s=said)


def across(plan: Planner) -> Question | None:
    """Which row has the widest gap or the greatest total, or which series is the highest."""
    grid, high, luck = plan.grid, plan.voice.chance(0.6), plan.rng.random()
    if grid.single or grid.columns[0].isdigit():
        return None
    plan.look([])
    word = "{largest|highest|maximum|biggest}" if high else "{smallest|lowest|least|minimum}"
    if len(grid.columns) == 2 and luck < 0.5:
        sizes = _reduced(grid.rows, grid.cells, lambda v: max(v) - min(v))
        between = "between {the two {<k>s|lines|groups}|<a> and <b>}"
        template = (
            f"{{When|In which <n>}} {{is|was|does}} the {{gap|difference}} {between} {word}?"
            f"|Which <n> {{has|shows}} the {word} {{gap|difference}} {between}?"
        )
        name = _best(plan, "gaps", sizes, high)
        return plan.solved("gap", template, name, a=grid.columns[0], b=grid.columns[1])
    if luck < 0.7 and grid.form != "line":
        template = f"Which <n> has the {word} {{total|combined value|sum|value in all groups}}?"
        name = _best(plan, "totals", _reduced(grid.rows, grid.cells, sum), high)  # type: ignore[arg-type]
        return plan.solved("total", template, name)
    columns = [grid.column(number) for number in range(len(grid.columns))]
    name = _best(plan, "means", _reduced(grid.columns, columns, sum), high)  # type: ignore[arg-type]
    noun = "country" if grid.columns[0] in words.COUNTRIES else "{group|one|series|answer|type}"
    template = (
        f"Which {noun} {{has|had|has had}} the {word} <m> "
        "{overall|over the years|on average|in general|across all <ns>|throughout}?"
    )
    return plan.solved("mean", template, name, m=plan.topic() or "value")


def trend(plan: Planner) -> Question | None:
    if plan.grid.noun not in words.ORDERED:
        return None
    line, up, luck = plan.line(0, 0), plan.voice.chance(0.5), plan.rng.random()
    verb = "{increase|rise|grow|go up}" if up else "{decrease|fall|decline|go down}"
    slots = {"m": plan.topic() or "value", "s": line.said}
    if luck < 0.35:
        plan.look(line.sought)
        plan.script.call("Their changes are")
        against = plan.script.look_up(f"those {'below' if up else 'above'} 0 of them")
        template = f"{{Does|Did}} the <m> <s> {{only {verb}|always {verb}|{verb} every <n>}}?"
        return plan.solved("trend", template, verdict(not against), **slots)
    last = plan.value(plan.look(line.sought, "the last"), line.values[-1])
    first = plan.value(plan.look(line.sought, "the first"), line.values[0])
    if luck < 0.65:
        answer = "Increasing" if plan.exceeds(last, first, True) == "Yes" else "Decreasing"
        template = "Is the <m> <s> increasing or decreasing{| overall| over the years}?"
        return plan.solved("trend", template, answer, **slots)
    template = f"{{Does|Did}} the <m> <s> {verb} {{over time|overall|over the years}}?"
    return plan.solved("trend", template, plan.exceeds(last, first, up), **slots)
