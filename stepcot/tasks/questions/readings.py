"""The parts of a grid that a question can point at, with the steps that read them."""

from dataclasses import dataclass

from stepcot.core.steps import Step
from stepcot.tasks import words
from stepcot.tasks.facts import Grid, amount
from stepcot.tasks.questions.voice import Voice, calculate, step

HIGH = "{highest|highest|largest|maximum|biggest|greatest|top|peak}"
LOW = "{lowest|lowest|smallest|minimum|least}"
NUMERALS = {2: "two", 3: "three", 4: "four"}
MAX_LISTED = 8


@dataclass(frozen=True)
class Reading:
    phrase: str  # How a question refers to it.
    steps: tuple[Step, ...]
    values: tuple[str, ...]

    @property
    def value(self) -> str:
        return self.values[0]


def mark(grid: Grid, voice: Voice) -> str:
    """What a value is drawn as."""
    if not grid.chart:
        return voice.say("number|value")
    return voice.say({"line": "point|data point", "pie": "segment|slice"}.get(grid.form, "bar"))


def scope(grid: Grid, voice: Voice, column: int) -> tuple[str, str]:
    """How a question, and then a step, narrows a claim to one column."""
    if grid.single:
        return "", ""
    name = grid.columns[column]
    if name in grid.colours and voice.chance(0.35):
        colour, drawn = grid.colours[name], "line" if grid.form == "line" else "bar"
        return voice.say("{of|in|for} the <c> {<d>|graph}", c=colour, d=drawn), f" for {colour}"
    return voice.say("{of|in|for|among} <n>", n=name), f" for {name}"


def read(grid: Grid, row: int, column: int) -> Step:
    return step("perception", f"{grid.name(row, column)} is {grid.cells[row][column]}")


def cell(grid: Grid, voice: Voice, row: int, column: int) -> Reading:
    template = "<r>" if grid.single else "<c> {in|for|of} <r>|<c> in <r>|<r> {in|for|} <c>"
    phrase = voice.say(template, r=grid.rows[row], c=grid.columns[column])
    return Reading(phrase, (read(grid, row, column),), (grid.cells[row][column],))


def cells(grid: Grid, voice: Voice, count: int) -> list[Reading]:
    """Named cells of one row or one column. Only the last phrase names what they share."""
    rng = voice.rng
    across = count <= len(grid.columns) and voice.chance(0.5)
    row, column = rng.randrange(len(grid.rows)), rng.randrange(len(grid.columns))
    picks = rng.sample(
        range(len(grid.columns if across else grid.rows)), min(count, len(grid.rows))
    )
    places = [(row, pick) if across else (pick, column) for pick in picks]
    phrases = [(grid.columns if across else grid.rows)[pick] for pick in picks]
    if not grid.single:
        phrases[-1] += (
            f" {voice.say('in|for')} {grid.rows[row] if across else grid.columns[column]}"
        )
    return [
        Reading(phrase, (read(grid, r, c),), (grid.cells[r][c],))
        for phrase, (r, c) in zip(phrases, places, strict=True)
    ]


def listing(grid: Grid, column: int, suffix: str) -> Step:
    return step("perception", f"The values{suffix} are {', '.join(grid.column(column))}")


def extreme(grid: Grid, voice: Voice, column: int, high: bool, rank: int = 0) -> Reading:
    asked, suffix = scope(grid, voice, column)
    value = sorted(grid.column(column), key=amount, reverse=high)[rank]
    phrase = voice.say(
        f"the {'{second|2nd} ' * rank}{HIGH if high else LOW} {{value|value|<k>|<m>}} <s>",
        k=mark(grid, voice),
        m=grid.measure if grid.chart else "number",
        s=asked,
    )
    if mark(grid, voice) == "bar" and not rank and voice.chance(0.2):
        phrase = voice.say(f"the {'{longest|tallest}' if high else 'shortest'} bar <s>", s=asked)
    if grid.chart or rank:
        claim = f"The {'second ' * rank}{'highest' if high else 'lowest'} value{suffix} is {value}"
        return Reading(phrase, (step("comparison", claim),), (value,))
    expression = f"{'max' if high else 'min'}({', '.join(grid.column(column))})"
    found, value = calculate(expression, "comparison")
    return Reading(phrase, (listing(grid, column, suffix), found), (value,))


def position(grid: Grid, voice: Voice) -> tuple[int, str, Step]:
    """A row chosen by its place: its index, a word for the place, and the step that finds it."""
    count, sideways = len(grid.rows), grid.chart and not grid.horizontal
    places = {"first": 0, "last": count - 1}
    if count in (3, 5):
        places["middle"] = count // 2
    place = voice.rng.choice(list(places))
    other = {"first": ("top", "leftmost"), "last": ("bottom", "rightmost")}.get(place)
    word = voice.rng.choice([place, other[sideways]]) if other else place
    return (
        places[place],
        word,
        step("localization", f"The {place} one is {grid.rows[places[place]]}"),
    )


def single(grid: Grid, voice: Voice) -> Reading:
    """One value that is pointed at by its rank, its place or its colour."""
    column, luck = voice.rng.randrange(len(grid.columns)), voice.rng.random()
    if luck < 0.2 and grid.rows[0] in grid.colours:
        row = voice.rng.randrange(len(grid.rows))
        colour = grid.colours[grid.rows[row]]
        found = step("localization", f"{colour} stands for {grid.rows[row]}")
        phrase = f"the {colour} {mark(grid, voice)}"
    elif luck < 0.4 and grid.form != "pie":
        row, word, found = position(grid, voice)
        thing = voice.rng.choice([mark(grid, voice), grid.noun])
        phrase = f"the {word} {thing}" + f" for {grid.columns[column]}" * (not grid.single)
    else:
        return extreme(grid, voice, column, voice.chance(0.55), int(voice.chance(0.12)))
    return Reading(phrase, (found, read(grid, row, column)), (grid.cells[row][column],))


def pair(grid: Grid, voice: Voice) -> list[Reading]:
    luck = voice.rng.random()
    if luck < (0.68 if grid.chart else 0.93):
        return cells(grid, voice, 2)
    if luck < 0.88 or not grid.chart:
        column = voice.rng.randrange(len(grid.columns))
        high, low = (extreme(grid, voice, column, side) for side in (True, False))
        if grid.single and voice.chance(0.6):
            high = Reading(voice.say(f"the {HIGH}"), high.steps, high.values)
            low = Reading(low.phrase.removeprefix("the "), low.steps, low.values)
        return [high, low]
    return [single(grid, voice), single(grid, voice)]


def group(grid: Grid, voice: Voice) -> Reading:
    """Several values: a whole row or column, or the first, last, highest or lowest few."""
    rng, column = voice.rng, voice.rng.randrange(len(grid.columns))
    if not grid.single and voice.chance(0.4):
        row = rng.randrange(len(grid.rows))
        phrase = voice.say(
            "{all|the|all the} {values|<k>s} {in|for|of} <r>", k=mark(grid, voice), r=grid.rows[row]
        )
        claim = f"The values for {grid.rows[row]} are {', '.join(grid.cells[row])}"
        return Reading(phrase, (step("perception", claim),), grid.cells[row])
    asked, suffix = scope(grid, voice, column)
    values = grid.column(column)
    things = voice.say("values|<k>s|<n>|numbers", k=mark(grid, voice), n=words.plural(grid.noun))
    if len(values) <= MAX_LISTED and voice.chance(0.6 if grid.chart else 0.92):
        phrase = voice.say("{all|all the|the|the} <t> <s>", t=things, s=asked)
        if not grid.single and voice.chance(0.4):
            phrase, suffix = (
                voice.say("<c> {|data}", c=grid.columns[column]),
                f" for {grid.columns[column]}",
            )
        return Reading(phrase, (listing(grid, column, suffix),), tuple(values))
    count = rng.randint(2, min(4, len(values) - 1))
    which = rng.choice(["highest", "lowest"] + ["first", "last"] * (grid.form != "pie"))
    if which in ("highest", "lowest"):
        values.sort(key=amount, reverse=which == "highest")
    values = values[-count:] if which == "last" else values[:count]
    word = voice.say(
        {"highest": "highest|top|largest", "lowest": "lowest|smallest"}.get(which, which)
    )
    phrase = voice.say(
        "the {<w> <n>|<w> <d>|<n> <w>} <t> <s>",
        w=word,
        n=NUMERALS[count],
        d=count,
        t=things,
        s=asked,
    )
    claim = f"The {which} {NUMERALS[count]} values{suffix} are {', '.join(values)}"
    kind = "perception" if which in ("first", "last") else "comparison"
    return Reading(phrase, (step(kind, claim),), tuple(values))


def compare(left: str, right: str) -> list[Step]:
    """Steps that settle which of two numbers is greater, by the sign of their difference."""
    gap = amount(left) - amount(right)
    sign, relation = ("above", "more than") if gap > 0 else ("below", "less than")
    claim = f"That is {sign} zero, so {left} is {relation}" if gap else f"{left} is equal to"
    return [calculate(f"{left} - {right}")[0], step("comparison", f"{claim} {right}")]
