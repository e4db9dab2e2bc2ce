"""Invoices and till slips, with everyday questions about their sums."""

from dataclasses import dataclass
from decimal import Decimal

from PIL import Image, ImageFilter

from stepcot.train.tasks import words
from stepcot.train.tasks.canvas import (
    Backgrounds,
    Canvas,
    pick_font,
)
from stepcot.train.tasks.chains import Question, step
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.task import Task
from stepcot.train.tasks.voice import Voice

_TOTALS = (
    "Total|Total|Total|Total:|Grand Total|Total Due|Total to pay|Net Total|Total Amount"
    "|Total (incl. <tax>)|Total with <tax>|Total Payable|Amount Due|Balance Due|~Final Total"
)
_BILL = "{the {bill|total|receipt|invoice|order}|this {bill|purchase|receipt}|everything}"
_BILLS = "{bills|receipts|invoices|orders|purchases}"
_READ = (
    "What {is|was} the {total|total|final amount|grand total|total cost|amount to "
    "pay}{||| here| on this receipt}?"
    "|How much {did I spend|do I owe|was I charged|did it all cost|was paid|is "
    f"{_BILL}|must I pay}}{{|| in total| in all}}?"
    f"|What {{does|did}} {_BILL} come to?|{{Read|Find|Give me}} the total.|I need the total for my "
    "expenses. What is it?|~What's the damage?|~What sum do I put in my accounts for this?"
)
# A question, and its sum. <t> is the total.
_SUMS = (
    (
        "{I {paid|pay} with|I hand over|I gave them|The customer {gives|pays with}} "
        "{<big>|a <big> note}. {What is {my|the} change|"
        "How much {change|} do I get back}?|{How much|What} change {do I get|is due|would "
        "I get} from <big>?|"
        "{Suppose|Say|What if} {the customer|she|he|someone} {had paid|paid|handed over} "
        "<big>{| instead}. {What would the change be|How much is returned|What is owed back}?|"
        f"I had <big>. How much is left after {_BILL}?|~Out of <big>, what comes back to me?",
        "<big> - <t>",
    ),
    (
        "{If I add|Add|I want to leave} <small> {for {delivery|the waiter|service}|as "
        "a tip|on top}{. What do I pay|, how much is that}?"
        f"|What would {_BILL} be {{plus|with an extra}} <small>?|~Postage is another "
        "<small>. What then?",
        "<t> + <small>",
    ),
    (
        "{I have|With|Take off} a {voucher|coupon|discount} {of|for|worth} <small>{. What "
        "is left to pay|, what do I owe}?"
        "|What is the total {less|minus} <small>?",
        "<t> - <small>",
    ),
    (
        f"{{<N> {{friends|people|of us}} {{split|share}} {_BILL}{{| equally}}. {{How much "
        "does each pay|What is each share}?"
        f"|Split {_BILL} {{between|among}} <N> people.|~What is it a head, for <N>?}}",
        "<t> ÷ <n>",
    ),
    (
        "{If I {buy|order} {this|the same} <N> times|I buy the same every day for <N> "
        "days}{. What do I spend|, how much is that}?"
        "|{How much|What} would <N> {of these orders|identical purchases|receipts like "
        "this} {be|come to}?|What is <N> times the total?"
        "|<N> {friends|people|of us} each {buy|order|pay} {the same|exactly this}. What is that "
        "{together|in all}?"
        "|{This comes|I pay this|We get one like it} every {week|month}. What do <N> {of them|like "
        "it} {cost|add up to}?"
        f"|I {{pay|get|settle}} {_BILL} <N> times{{| over}}. {{What|How much}} is that {{in all|}}?"
        f"|{{I have|We got|There are}} <N> {{identical|equal}} {_BILLS}. What do they come to?"
        f"|{{How much are|What is the sum of|Price of}} <N> {_BILLS} {{like this|of this size|}}?"
        "|{Multiply the total by <N>.|How much for <N> {copies|lots|rounds} of this order?}",
        "<t> × <n>",
    ),
    (
        "What is {half|one half} of the total?|{We go halves|Two of us share this}. What do I pay?",
        "<t> ÷ 2",
    ),
    ("What is {double|twice} the total?", "<t> × 2"),
    (f"{{What|How much}} is {{a <p>% tip on|<p>% of}} {_BILL}?", "<p>% of <t>"),
)
_WORDS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six"}


@dataclass(frozen=True)
class _Bill:
    shop: str
    date: str
    prices: dict[str, Decimal]
    others: dict[str, Decimal]  # By the word that asks for each.
    total: Decimal
    printed: list[tuple[str, str]]


def bill(voice: Voice, _: Backgrounds) -> Task:
    rng, held_out = voice.rng, voice.held_out
    bill, size = _bill(voice), rng.randint(14, 17)
    width, pitch = rng.randint(330, 420), round(size * rng.uniform(1.45, 1.7))
    height = pitch * (len(bill.printed) + 5)
    canvas = Canvas(
        width, height, rng.choice(["white", "#f4f1e8", "#ececec"]), pick_font(rng, held_out)
    )
    case = str.upper if rng.random() < 0.5 else str
    canvas.text((width / 2, pitch), case(bill.shop), size + 4, anchor="mm", bold=True)
    canvas.text((18, 2.4 * pitch), case(f"Date: {bill.date}"), size)
    for row, (label, amount) in enumerate(bill.printed, 4):
        canvas.text((18, row * pitch), case(label), size, "#222222")
        canvas.text((width - 18, row * pitch), amount, size, "#222222", "rm")
    image = canvas.finish().rotate(
        rng.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor="#dddddd"
    )
    image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.7)))
    return Task("bills", image, bill, {_ask: 1}, most=8)


def _bill(voice: Voice) -> _Bill:
    rng, cent = voice.rng, Decimal("0.01")
    sign, tax = voice.say("|||$|£|EUR_|USD_|CHF_").replace("_", " "), voice.say("Tax|VAT|GST")
    most = rng.choice([600, 1500, 6000])
    prices = {
        name: rng.randint(80, most) * cent for name in rng.sample(words.GOODS, rng.randint(1, 4))
    }
    net = sum(prices.values(), Decimal(0))
    others = {tax.lower(): (net * rng.choice([5, 6, 8, 20]) / 100).quantize(cent)}
    total = net + others[tax.lower()]
    printed: list[tuple[str, object]] = [
        (name.capitalize(), price) for name, price in prices.items()
    ]
    if voice.chance(0.4):
        printed.insert(0, (voice.say("Item   Qty   Price|Description"), "Total"))
    if voice.chance(0.35):
        printed.append((voice.say("Total items|Total Qty|Items total"), str(len(prices))))
    if voice.chance(0.75):
        printed.append(
            (voice.say("Subtotal|Sub Total|Sub-total|Total before <t>|Total excl. <t>", t=tax), net)
        )
    printed.append((voice.say("<t>|<t>|Total <t>", t=tax), others[tax.lower()]))
    if voice.chance(0.2):
        printed.append((voice.say("Total discount|Discount total"), "0.00"))
    if voice.chance(0.25):
        rounded = (total * 20).quantize(Decimal(1)) * 5 * cent
        printed += [
            (voice.say("Total|Total with <t>", t=tax), total),
            ("Rounding", rounded - total),
        ]
        total = rounded
    printed.append((voice.say(_TOTALS, tax=tax), f"{sign}{total}"))
    if voice.chance(0.7):
        others["cash"] = ((total // 10 + rng.randint(1, 3)) * 10).quantize(cent)
        others["change"] = others["cash"] - total
        printed += [
            (voice.say("Cash|Cash|Total cash paid"), others["cash"]),
            ("Change", others["change"]),
        ]
    if voice.chance(0.35):
        summary = (
            (f"Total   {net}", others[tax.lower()]),
            (f"Total includes {tax} of", others[tax.lower()]),
        )
        printed += [(f"{tax} summary", ""), rng.choice(summary)]
    shop = f"{rng.choice(words.PEOPLE)}'s {voice.say('Market|Hardware|Corner Shop|Gifts|Supplies')}"
    date = f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/20{rng.randint(15, 26)}"
    return _Bill(
        shop, date, prices, others, total, [(label, str(value)) for label, value in printed]
    )


def _ask(bill: _Bill, voice: Voice, script: Script) -> Question:
    rng, luck = voice.rng, voice.rng.random()
    if luck < 0.05:
        script.call('I read the lines about "date":')
        return script.solved(
            "read", voice.say("When was this {bought|issued}?|What is the date?"), bill.date
        )
    if luck < 0.22:
        name, value = rng.choice([*bill.prices.items(), *bill.others.items()])
        script.call(f'I read the lines about "{name}":')
        script.say("inference", f"The {name} is {value}")
        asked = (
            "How much {was|is} the <x>?|What {was|is} the <x>?"
            if name in bill.others
            else ("{How much|What} did the <x> cost?|What {was I charged|did I pay} for the <x>?")
        )
        return script.solved("read", voice.say(asked, x=name), value)
    if script.look_up('"total"')[0].number != float(bill.total):
        raise LookupError(bill.total)
    seen = step("perception", f"The total is {bill.total}")
    if luck < 0.42:
        return script.solved("read", voice.say(_READ), bill.total, seen)
    times, big = rng.randint(2, 6), min(n for n in (10, 20, 50, 100, 200, 500) if n > bill.total)
    slots = {
        "t": bill.total,
        "n": times,
        "N": rng.choice([times, *[_WORDS[times]] * 2]),
        "p": rng.choice([10, 15, 20]),
    }
    slots |= {
        "big": big * rng.choice([1, 1, 2]),
        "small": rng.randint(1, min(int(bill.total) + 1, 12)),
    }
    template, expression = rng.choices(_SUMS, [7, 4, 2, 3, 6, 1, 1, 1])[0]
    answer = script.calculate(voice.say(expression, **slots))
    return script.solved("two-step", voice.say(template, **slots), answer, seen, script.steps[-1])
