"""Questions about price lists and receipts."""

from stepcot.tasks import words
from stepcot.tasks.facts import Grid, amount
from stepcot.tasks.questions import readings
from stepcot.tasks.questions.voice import Question, Voice, calculate, join, question, step, verdict

_COST = (
    "How much {money|} {does|will} <p> need {to buy|for} <a>?"
    "|What is the total {cost|price} {of|for} <a>?"
    "|<p> {buys|wants to buy|orders|bought} <a>. {What is the total cost|How much {will|does} "
    "<he> {spend|pay}}?"
    "|How much {do|would|will} <a> cost{| together| in all}?"
    "|If <p> buys <a>, how much {does <he> owe|is the bill}?"
    "|~<p> puts <a> in the cart. What does that come to?|~Work out the price of <a>."
)


def _buyer(voice: Voice) -> dict[str, str]:
    return {"p": voice.rng.choice(words.PEOPLE), "he": voice.say("he|she")}


def _pick(grid: Grid, voice: Voice, count: int) -> list[int]:
    return voice.rng.sample(range(len(grid.rows) - (grid.form == "receipt")), count)


def _one(grid: Grid, row: int) -> str:
    if grid.form == "rates":
        return f"a {'kilogram' if 'k' in grid.unit else 'pound'} of {grid.rows[row]}"
    return words.indefinite(grid.rows[row].lower())


def price(grid: Grid, voice: Voice) -> Question:
    (row,) = _pick(grid, voice, 1)
    text = voice.say(
        "How much {is|for} <a>?|{How much|What} does <a> cost?|What is the price of <a>?"
        "|~<a> sells for what?",
        a=_one(grid, row),
    )
    if grid.form == "receipt" and voice.chance(0.4):
        row, text = (
            -1,
            voice.say("What is the total{| amount| on the receipt}?|How much was {paid|~due}?"),
        )
    return question("look-up", text, [readings.read(grid, row, 0)], grid.cells[row][0])


def basket(grid: Grid, voice: Voice) -> Question:
    rows = _pick(grid, voice, voice.rng.choice([2] * 6 + [3]))
    added, result = calculate(" + ".join(grid.cells[row][0] for row in rows))
    text = voice.say(_COST, a=join([_one(grid, row) for row in rows]), **_buyer(voice))
    return question("sum", text, [*(readings.read(grid, row, 0) for row in rows), added], result)


def quantities(grid: Grid, voice: Voice) -> Question:
    rows, phrases, terms = _pick(grid, voice, voice.rng.choice([1, 1, 1, 2, 2, 3])), [], []
    for row in rows:
        count = factor = str(voice.rng.randint(2, 9))
        phrase = f"{count} {words.plural(grid.rows[row].lower())}"
        if grid.form == "rates":
            part = voice.rng.choice(["1/2", "1/4", "3/4", "1/5", "2/5", "4/5", "3/10"])
            count, factor = voice.rng.choice(
                [
                    *[(count, count)] * 3,
                    ("1", "1"),
                    (part, part),
                    (f"{count} {part}", f"({count} + {part})"),
                    (f"{count}.{voice.rng.randint(1, 9)}",) * 2,
                ]
            )
            one = _one(grid, row)
            many = one[2:].replace(" of", "s of" if count != "1" else " of", 1)
            phrase = f"{part} of {one}" if count == part else f"{count} {many}"
        elif len(rows) > 1 and voice.chance(0.2):
            phrase, factor = _one(grid, row), "1"
        phrases.append(phrase)
        terms.append(f"{factor} × {grid.cells[row][0]}")
    worked, result = calculate(" + ".join(terms))
    text = voice.say(_COST, a=join(phrases), **_buyer(voice))
    steps = [*(readings.read(grid, row, 0) for row in rows), worked]
    return question("price times quantity", text, steps, result)


def dearer(grid: Grid, voice: Voice) -> Question | None:
    a, b = _pick(grid, voice, 2)
    first, second = grid.cells[a][0], grid.cells[b][0]
    if amount(first) < amount(second) and voice.chance(0.8):
        a, b, first, second = b, a, second, first
    more = amount(first) > amount(second)
    text = voice.say(
        f"How much {'more' if more else 'less'} does <a> cost than <b>?"
        f"|How much {'more expensive' if more else 'cheaper'} is <a> than <b>?"
        "|What is the {difference in price|price difference} between <a> and <b>?"
        "|~What separates the price of <a> from that of <b>?",
        a=_one(grid, a),
        b=_one(grid, b),
    )
    gap, result = calculate(f"|{first} - {second}|")
    steps = [readings.read(grid, a, 0), readings.read(grid, b, 0), gap]
    return None if first == second else question("difference", text, steps, result)


def purse(grid: Grid, voice: Voice) -> Question:
    """What is left after buying, or whether the money is enough."""
    rows, enough = _pick(grid, voice, voice.rng.choice([1, 2, 2, 2, 2])), voice.chance(0.5)
    prices = [grid.cells[row][0] for row in rows]
    steps, cost = [readings.read(grid, row, 0) for row in rows], prices[0]
    if len(rows) > 1:
        added, cost = calculate(" + ".join(prices))
        steps.append(added)
    held = float(amount(cost)) * voice.rng.uniform(*((0.7, 1.3) if enough else (1.05, 2.2)))
    cash = f"${held:,.2f}" if "." in cost and amount(cost) < 150 else f"${int(held) + 1:,}"
    slots = {"a": join([_one(grid, row) for row in rows]), "c": cash, **_buyer(voice)}
    if enough:
        text = voice.say(
            "<p> has <c>. {Does <he> have enough {money|} {to buy|for}|Can <he> afford|Is that "
            "enough for"
            "|~Will it cover} <a>?",
            **slots,
        )
        choices = ("Yes", "No") * voice.chance(0.5)
        steps += readings.compare(cash, cost)
        return question("enough money", text, steps, verdict(amount(cash) >= amount(cost)), choices)
    text = voice.say(
        "<p> has <c>. How much {money|} {will <p> have left|is left|remains} {if <he> buys|after "
        "buying} <a>?"
        "|<p> pays for <a> with <c>. {How much change does <he> get|~What comes back}?",
        **slots,
    )
    left, result = calculate(f"{cash} - {cost}")
    return question("money left", text, [*steps, left], result)


def dearest(grid: Grid, voice: Voice) -> Question | None:
    count, high = len(grid.rows) - (grid.form == "receipt"), voice.chance(0.5)
    prices = grid.column(0)[:count]
    best = (max if high else min)(prices, key=amount)
    name = grid.rows[prices.index(best)]
    word = "{the most expensive|dearest}" if high else "{the cheapest|least expensive}"
    text = voice.say(
        f"{{Which|What}} {{item|one|~article}} {{is {word}|costs the "
        f"{'most' if high else 'least'}}}?"
    )
    found, result = calculate(f"{'max' if high else 'min'}({', '.join(prices)})", "comparison")
    pairs = ", ".join(f"{row} is {cell}" for row, cell in zip(grid.rows, prices, strict=False))
    steps = [step("perception", pairs), found, step("inference", f"{result} belongs to {name}")]
    choices = voice.options(name, grid.rows[:count], 0.3)
    return (
        None if prices.count(best) > 1 else question("extreme's label", text, steps, name, choices)
    )


def discount(grid: Grid, voice: Voice) -> Question:
    (row,), percent = _pick(grid, voice, 1), voice.rng.choice([5, 10, 20, 25, 50])
    text = voice.say(
        "{What is|How much is|~Work out} <d>% of the price of <a>?", d=percent, a=_one(grid, row)
    )
    worked, result = calculate(f"{percent}% of {grid.cells[row][0]}")
    return question("per cent", text, [readings.read(grid, row, 0), worked], result)
