"""Claims of a number: a value, a difference, a ratio or a count."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

from stepcot.facts.fact import Fact, is_year
from stepcot.facts.lookup.table import AXES, COLUMN, ROW, is_whole, label_of
from stepcot.text.arithmetic import NUMBER
from stepcot.text.words import figure_value, join
from stepcot.verify.claims.amounts import Quantity, Stated, quantity_of, shown, worked_out
from stepcot.verify.claims.claim import CARRIED, Claim, Outcome, best_of
from stepcot.verify.claims.reader import ASKS
from stepcot.verify.claims.sides import Side, lines_of, passes, quantities

_LISTED = 6  # The most values of a row that a finding quotes.
_PAIRS, _LONGEST = 64, 24
_COPY = 0.6  # The share of a list that must be right, for it to be a copy of some values.
_PARTLY, _UNNAMED = 0.7, 0.4  # The fit of words that name only one axis of two, and neither.


def against(claim: Claim, stated: Stated, expected: Sequence[Quantity], fit: float) -> Outcome:
    table = claim.table
    verdicts = [stated.agrees(one, table.heading) for one in expected]
    if (agrees := best_of(verdicts)) is None:
        return replace(claim.outcome(None, fit), near=bool(verdicts))
    own = expected[verdicts.index(agrees)]
    if agrees:
        return claim.outcome(True, fit, own.facts, own.shown)
    if _is_missed(claim, stated, own):
        return claim.outcome(None, fit)
    return claim.outcome(False, fit, own.facts, f"{own.shown}, not {stated.shown}")


def _is_missed(claim: Claim, stated: Stated, expected: Quantity) -> bool:
    """A number that is printed, and is no fact's, shows that the facts miss some of the image."""
    printed = abs(stated.number) in claim.table.unplaced and not expected.error
    return printed and not any(stated.agrees(quantity_of(fact)) for fact in claim.table.facts)


def check_value(claim: Claim, stated: Stated) -> Outcome | None:
    table, own = claim.table, claim.subject
    if is_year(stated.text) and table.scope(stated.text).named:
        return None
    side = claim.carried(own)
    expected, cells = quantities(table, side), table.cells(side.scope)
    worked = bool(side.picks or side.total) and len(cells) > 1
    # It is whole if each label that it names has one value.
    named = [{label_of(f, axis) for f in cells} for axis in AXES if side.scope.on(axis)]
    whole = worked or len(cells) in map(len, named) or len(table.facts) == 1
    fit = side.scope.fit * (1 if whole else _PARTLY if side.scope.named else _UNNAMED)
    found = against(claim, stated, expected, fit)
    if whole and not worked and len(cells) > 1 and _is_of_each(claim):
        each = [against(claim, stated, [one], fit) for one in expected]
        found = next((one for one in each if one.agrees is False), found)
    elif stated.hedge in ("above", "below") and not whole:  # It is an end of their range.
        found = against(claim, replace(stated, hedge="about"), expected, _UNNAMED)
        return found if found.agrees else claim.outcome(None, fit)
    if found.agrees is not False:
        return found
    if _may_be_worked_out(claim, side, stated):
        return claim.outcome(None, fit)
    if not whole:
        if claim.anchor.text == ASKS or not side.scope.named or len(cells) > _LISTED:
            return claim.outcome(None, fit)
        names, values = join(side.scope.rows + side.scope.columns), join([*map(shown, cells)])
        return claim.outcome(False, fit, cells, f"{names} has {values}, not {stated.shown}")
    if side != own and any(stated.agrees(one, table.heading) for one in quantities(table, own)):
        return replace(found, fit=found.fit * CARRIED)  # The topic may have moved on unsaid.
    if len({one.text for one in expected}) > 1 or stated.hedge:
        return found
    span = claim.anchor.start, claim.anchor.stop
    return replace(found, repair=(*span, _bare(expected[0], stated)))


def _bare(quantity: Quantity, stated: Stated) -> str:
    """The number, to stand where the stated one did."""
    if ":" in quantity.text:
        return quantity.text
    printed = re.search(rf"-?(?:{NUMBER})", quantity.text)
    plain = printed and figure_value(printed[0]) == quantity.number
    digits = printed[0] if printed and plain else f"{quantity.number:.10g}"
    return re.sub(rf"-?(?:{NUMBER})", digits, stated.text, count=1)


def check_list(claim: Claim, stated: Sequence[Stated], stop: int) -> Outcome:
    """Several values of one subject, which end at `stop`. They may be only some of its values."""
    table, side = claim.table, claim.subject
    lines = lines_of(table, table.cells(side.scope))
    if side.picks:
        lines = [[fact for pick in side.picks for fact in pick.of(line)] for line in lines]

    def hits(line: Sequence[Fact]) -> int:
        return sum(any(one.agrees(quantity_of(f), table.heading) for f in line) for one in stated)

    line = max(lines, key=lambda own: (hits(own), -abs(len(own) - len(stated))), default=[])
    agrees, copy = hits(line) == len(stated), hits(line) >= _COPY * max(len(stated), len(line))
    named = bool(side.picks or side.scope.named) and len(line) == len(stated)
    # Without a name, it is a list of these values only if it is nearly a copy of them.
    if not line or not (agrees or len(line) <= _LONGEST and (copy or named)):
        return claim.outcome(None, _UNNAMED)
    if not agrees and any(_is_missed(claim, one, quantity_of(line[0])) for one in stated):
        return claim.outcome(None, _UNNAMED)
    quoted = [f for f in line if not agrees or any(one.agrees(quantity_of(f)) for one in stated)]
    found = f"the image has {join([*map(shown, quoted[:_LONGEST])] or ['them'])}"
    outcome = claim.outcome(agrees, side.scope.fit * (1 if named else CARRIED), line, found)
    if agrees and (len(stated) >= len(line) or not copy):
        return outcome
    whole = ", ".join(_bare(quantity_of(fact), stated[0]) for fact in line)
    return replace(outcome, repair=(claim.anchor.start, stop, whole))


def _is_of_each(claim: Claim) -> bool:
    """As in "A, B and C are all under 5", but not in "A and B are 4 and 7"."""
    values = [word for word in claim.words if word.role == "value"]
    ends = {word.role for word in claim.words} >= {"above", "below"}
    return claim.anchor.text != ASKS and len(values) == 1 + ends


def _may_be_worked_out(claim: Claim, side: Side, stated: Stated) -> bool:
    """Several cells may stand for their sum, "the total" for one cell or for earlier numbers."""
    table, own = claim.table, claim.subject
    words = {word.text for word in claim.words}
    if side.total and own.foreign or "=" in words and words & {*"+×*/("}:
        return True
    if stated.number in claim.context.asked or table.coded and stated.hedge:
        return True
    if claim.anchor.text != ASKS:
        if own.total and not (own.scope.named or own.picks):
            return True
        cell = not any(map(is_whole, own.scope.rows)) and len(table.cells(own.scope)) == 1
        if not (cell or own.picks or own.total) and claim.context.gives(stated.number):
            return True
    rivals = quantities(table, side, summed=True) if side.scope.named or side.picks else []
    rivals += list(map(quantity_of, table.cells(side.scope))) if side.total else []
    if any(map(is_whole, side.scope.rows)):  # A bill has several totals.
        rivals += [quantity_of(f) for f in table.facts if is_whole(f.row) and f.kind == "field"]
    return any(stated.agrees(one, table.heading) for one in rivals)


def pairs_of(claim: Claim) -> tuple[list[tuple[Quantity, Quantity]], float]:
    """The quantities that two sides may set against each other, and how surely they are named."""
    table, one, other = claim.table, claim.subject, claim.other
    if not one.picks and not other.picks and not (one.scope.named and other.scope.named):
        cells = table.cells(one.scope.within(other.scope))  # "The two bars of 2019."
        if len(cells) == 2 and claim.anchor.role in ("gap", "ratio"):
            first, second = map(quantity_of, cells)
            return [(second, first)], min(one.scope.fit, other.scope.fit)
    sides = [claim.carried(_beside(claim, *pair)) for pair in ((one, other), (other, one))]
    if not all(side.picks or side.total or side.scope.named for side in sides):
        return [], 0.0
    firsts, seconds = (quantities(table, side) for side in sides)
    alike = len(firsts) == len(seconds)
    pairs = zip(firsts, seconds, strict=True) if alike else itertools.product(firsts, seconds)
    kept = [
        (a, b)
        for a, b in itertools.islice(pairs, _PAIRS)
        if a.facts[0] != b.facts[0] or a.number != b.number
    ]
    return kept, min(side.scope.fit for side in sides)


def _beside(claim: Claim, side: Side, partner: Side) -> Side:
    """What only one side names, both may mean. A label on both is not what they differ in."""
    scope, picking = side.scope, side.picks and partner.picks and side.picks != partner.picks
    for axis in (ROW, COLUMN):
        own, theirs = scope.on(axis), partner.scope.on(axis)
        if picking and claim.table.is_dated(axis):
            scope = scope.having(axis, [*dict.fromkeys(own + theirs)])  # "From 2008 to 2018."
        else:
            scope = scope.having(axis, [label for label in own if label not in theirs] or own)
    filled = scope.within(partner.scope)
    lone = side.picks and len(claim.table.cells(filled)) < 2
    return replace(side, scope=scope if lone else filled)


def check_gap(claim: Claim, stated: Stated) -> Outcome:
    (pairs, fit), expected = pairs_of(claim), []
    for a, b in pairs:
        facts, names = (*a.facts, *b.facts), f"{a.bracketed} and {b.bracketed}"
        gap, slack = abs(a.number - b.number), a.error + b.error
        expected.append(worked_out(f"the difference between {names}", gap, slack, facts))
        for base in filter(None, (abs(b.number), abs(a.number)) if stated.percent else ()):
            change = 100 * gap / base, 100 * slack / base
            expected.append(worked_out(f"the percentage change between {names}", *change, facts))
    found = against(claim, replace(stated, number=abs(stated.number)), expected, fit)
    own = claim.subject.scope.named and claim.other.scope.named or claim.subject.picks
    return found if own or found.agrees or claim.anchor.text == ASKS else claim.outcome(None, fit)


def check_ratio(claim: Claim, stated: Stated) -> Outcome:
    (pairs, fit), expected = pairs_of(claim), []
    for a, b in [*pairs, *((b, a) for a, b in pairs)]:
        if a.number and b.number:
            ratio, name = a.number / b.number, f"the ratio of {a.bracketed} to {b.bracketed}"
            error = abs(ratio) * (a.error / abs(a.number) + b.error / abs(b.number))
            expected.append(worked_out(name, ratio, error, (*a.facts, *b.facts)))
    return against(claim, stated, expected, fit)


def check_count(claim: Claim, stated: Stated) -> Outcome | None:
    """To find fewer than were stated proves nothing: some may not have been read."""
    side = claim.subject
    if not (cells := claim.table.cells(side.scope)):
        return None
    lines = lines_of(claim.table, cells)
    if limit := side.limit:
        name = f"values {limit.hedge or 'of'} {limit.text}"
        counts = [(sum(passes(fact, limit) for fact in own), name) for own in lines]
    else:
        axes = (ROW, "labels"), (COLUMN, "series")
        counts = [(len({label_of(f, a) for f in own}), name) for own in lines for a, name in axes]
        counts.append((len(cells), "values"))
    count, name = next((one for one in counts if one[0] == stated.number), counts[0])
    found = f"the image has {count} {name}"
    if count == stated.number:
        return claim.outcome(True, side.scope.fit, cells, found)
    traced = any(fact.error and fact.kind != "bar" for fact in cells)
    # A miscount is near. What is far off, or in a table, may be a count of something else.
    near = count > 0 and abs(count - stated.number) <= max(2, 0.3 * count)
    charted = cells[0].kind != "table" and (limit or count > stated.number)
    fit = side.scope.fit * (1 if near and (charted or claim.anchor.text == ASKS) else _UNNAMED)
    return claim.outcome(None if traced else False, fit, cells, f"{found}, not {stated.text}")
