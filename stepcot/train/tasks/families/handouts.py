"""Food labels, timetables and lists with words in them, with the questions of daily life."""

from stepcot.text.times import minutes
from stepcot.train.tasks import words
from stepcot.train.tasks.canvas import Backgrounds
from stepcot.train.tasks.chains import Question
from stepcot.train.tasks.content import Grid
from stepcot.train.tasks.families.table_painter import paint_table
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.task import Task
from stepcot.train.tasks.voice import Voice

_NUTRIENTS = {"Fat": "g", "Salt": "mg", "Carbohydrate": "g", "Fibre": "g", "Sugars": "g"}
_NUTRIENTS |= {"Protein": "g", "Sodium": "mg", "Calcium": "mg", "Cholesterol": "mg"}
_TIMES = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}
_COLUMNS = {  # A column of words, and its values.
    "Status": "Open|Closed|Full|Late|Pending|Sold out|Ready|Moved",
    "Room": "A1|B2|C7|D4|E9|F3|G5|H8",
    "Host": "|".join(words.PEOPLE),
    "City": "Oslo|Lima|Accra|Perth|Kyoto|Quito|Turin|Delhi",
    "Size": "Small|Medium|Large|Tiny|Huge|Mini|Giant|Regular",
    "Gate": "2|4|5|8|11|12|17|21",
}


def food_label(voice: Voice, _: Backgrounds) -> Task:
    rng = voice.rng
    amounts = {"Calories": str(rng.randrange(60, 420, 5))}
    for name in rng.sample(list(_NUTRIENTS), rng.randint(3, 6)):
        amounts[name] = f"{rng.randint(1, 30) * (10 if _NUTRIENTS[name] == 'mg' else 1)}"
    servings, size = rng.choice([2, 2.5, 3, 4, 6, 8, 12, 15]), rng.choice([25, 30, 45, 50, 100])
    holder = voice.say("container|container|pack|package|bag")
    count = voice.say(
        "<c> servings per <h>:|Servings per <h>:<c>|About <c> servings per <h>:",
        c=servings,
        h=holder,
    )
    body = [count.split(":"), ["Serving size", f"{size} g"], ["Amount per serving", ""]]
    body += [[name, own + _NUTRIENTS.get(name, "")] for name, own in amounts.items()]
    grid = Grid(
        "table", (), (), title=voice.say("Nutrition Facts|Nutrition|Nutritional information")
    )
    image = paint_table(rng, grid, [], body, voice.held_out)
    return Task("food labels", image, (amounts, servings, size), {_ask_label: 1}, most=7)


def _ask_label(label: tuple[dict[str, str], float, int], voice: Voice, script: Script) -> Question:
    (amounts, servings, size), luck, times = label, voice.rng.random(), voice.rng.randint(2, 6)
    name = voice.rng.choice(["Calories", *amounts])
    what = voice.say("<w> <n>", w="many" if name == "Calories" else "much", n=name.lower())
    quoted = f'"{name.lower()}"' + ' or "serving"' * (luck < 0.6)
    if amounts[name] not in script.call(f"I read the lines about {quoted}:"):
        raise LookupError(name)
    grams, whole = size * times, "{the whole|the entire|a full} {container|pack|bag|tub|thing|jar}"
    if luck < 0.45:
        script.say("inference", f"There are {servings} servings of {amounts[name]} each")
        answer = script.calculate(f"{servings} × {amounts[name]}")
        template = (
            f"How <w> {{is|are}} in {whole}?|I {{ate|had|polished off}} {whole}. How <w> was that?"
            f"|If I eat {{all of it|the lot|{whole}}}, how <w> do I get?|How <w> in total?"
        )
    elif luck < 0.6:
        script.say("inference", f"A serving of {size} g has {amounts[name]}")
        answer = script.calculate(f"{grams} / {size} × {amounts[name]}")
        template = "How <w> {is|are} in <g> {g|grams}?|I had <g> g. How <w> is that?"
    elif luck < 0.85:
        answer = script.calculate(f"{times} × {amounts[name]}")
        template = "How <w> {is in|in|do I get from} <t> {servings|portions|helpings}?"
    else:
        answer, template = amounts[name], "How <w> {is in a|per|in one} {serving|portion}?"
    said = voice.rng.choice([times, _TIMES[times]])
    return script.solved("per serving", voice.say(template, w=what, g=grams, t=said), answer)


def timetable(voice: Voice, _: Backgrounds) -> Task:
    rng, vehicle = voice.rng, voice.say("bus|train|tram|ferry|shuttle")
    stops = tuple(words.labels(rng, voice.say("stop|city"), rng.randint(3, 6)))
    starts, offsets = (sorted(rng.sample(range(top), k)) for top, k in ((400, 4), (90, len(stops))))
    first, runs = rng.randint(330, 900), rng.randint(2, 4)
    cells = tuple(
        tuple("{:02}:{:02}".format(*divmod(first + start + offset, 60)) for start in starts[:runs])
        for offset in offsets
    )
    name = voice.say("<v>|Service|Trip|Run", v=vehicle.capitalize())
    columns = tuple(f"{name} {voice.say('<a>', a=n + 1)}" for n in range(runs))
    grid = Grid("schedule", stops, cells, columns, f"{vehicle.capitalize()} times", "stop", vehicle)
    body = [[stop, *times] for stop, times in zip(stops, cells, strict=True)]
    image = paint_table(rng, grid, ["Stop", *columns], body, voice.held_out)
    return Task("timetables", image, grid, {_ask_times: 1}, most=8)


def _ask_times(grid: Grid, voice: Voice, script: Script) -> Question:
    (a, b), luck = sorted(voice.rng.sample(range(len(grid.rows)), 2)), voice.rng.random()
    run = voice.rng.randrange(len(grid.columns))
    slots = {"a": grid.rows[a], "b": grid.rows[b], "r": grid.columns[run], "v": grid.measure}

    def find(words: str, row: int, column: int) -> str:
        if script.look_up(voice.say(words, **slots))[0].value != grid.cells[row][column]:
            raise LookupError(words)
        return grid.cells[row][column]

    if luck < 0.2:
        answer = find('"<r>, <a>"', a, run)
        template = "{When|What time} does <r> {leave|get to|reach|stop at} <a>?"
    elif luck < 0.45:
        slots["w"] = voice.say("first|last")
        answer = find('the <w> of "<a>"', a, 0 if slots["w"] == "first" else -1)
        template = "{When|What time} {is the <w> <v> {from|at|to}|does the <w> <v> reach} <a>?"
    elif luck < 0.65:
        slots["t"] = "{:02}:{:02}".format(*divmod(minutes(grid.cells[a][run]) - 1, 60))
        answer = find('those above <t> of "<a>"', a, run)
        template = "{I get to <a> at <t>|It's <t> and I'm at <a>}. When is the next {<v>|one}?"
    else:
        start, stop = find('"<a>, <r>"', a, run), find('"<b>, <r>"', b, run)
        answer = script.calculate(f"{stop} - {start}")
        template = "How long {is it|is the ride|does it take} from <a> to <b> {on|with} <r>?"
    return script.solved("timetable", voice.say(template, **slots), answer)


def roster(voice: Voice, _: Backgrounds) -> Task:
    rng = voice.rng
    noun, pool = rng.choice([("event", words.EVENTS), ("item", words.GOODS)])
    rows = tuple(name.capitalize() for name in rng.sample(pool, rng.randint(3, 6)))
    columns = tuple(rng.sample(list(_COLUMNS), rng.randint(2, 3)))
    cells = tuple(
        zip(*(rng.sample(_COLUMNS[c].split("|"), len(rows)) for c in columns), strict=True)
    )
    grid = Grid("schedule", rows, cells, columns, noun=noun)
    body = [[row, *own] for row, own in zip(rows, cells, strict=True)]
    image = paint_table(rng, grid, [noun.capitalize(), *columns], body, voice.held_out)
    return Task("rosters", image, grid, {_ask_roster: 1}, most=5)


def _ask_roster(grid: Grid, voice: Voice, script: Script) -> Question:
    row, column = voice.rng.randrange(len(grid.rows)), voice.rng.randrange(len(grid.columns))
    name, head, value = grid.rows[row], grid.columns[column].lower(), grid.cells[row][column]
    if value.isalpha() and voice.chance(0.45):
        cells, answer = script.look_up(f'"{value.lower()}"'), name
        template = "{Which|What} {<n>|one} {is|has <h>|is marked|is listed as} <v>?"
    else:
        cells, answer = script.look_up(f'"{head}, {name.lower()}"'), value
        template = "{Which|What} <h> {is|for|do I need for} the <a>?|What is the <h> of the <a>?"
    if all(cell.value != value for cell in cells):
        raise LookupError(value)
    slots = {"n": grid.noun, "h": head, "v": value.lower(), "a": name.lower()}
    return script.solved("look-up", voice.say(template, **slots), answer)
