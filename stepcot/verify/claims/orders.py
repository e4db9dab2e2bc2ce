"""Claims of an order: ranks, comparisons and trends."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from stepcot.facts.fact import Fact
from stepcot.facts.lookup.table import COLUMN, ROW, Scope, is_whole, label_of, number_of
from stepcot.text.words import content, join
from stepcot.verify.claims.amounts import Quantity, quantity_of
from stepcot.verify.claims.claim import CARRIED, Claim, Outcome, best_of
from stepcot.verify.claims.reader import PICKS
from stepcot.verify.claims.sides import Pick, pick_at, quantities, side_of
from stepcot.verify.claims.values import pairs_of

_ALIKE, _UNLIKE = 0.06, 0.35  # The gap between two values, as a share of the larger.
_UNBROKEN = frozenset(("every", "each", "consistently", "continuously", "always"))
_MOVES = ("rise", "fall", "value", "gap", *PICKS)


def _holds(a: Quantity, way: str, b: Quantity) -> bool | None:
    gap, slack = (a.number - b.number) * (-1 if way in ("less", "fall") else 1), a.error + b.error
    if way == "same":
        share = (abs(gap) - slack) / max(abs(a.number), abs(b.number), 1e-9)
        return True if share < _ALIKE else False if share > _UNLIKE else None
    # A deficit that "rises" falls.
    return None if slack and abs(gap) <= slack or max(a.number, b.number) < 0 else bool(gap > 0)


def check_comparison(claim: Claim) -> Outcome | None:
    way = claim.anchor.role
    if way == "same" and not claim.other.scope.named:
        return check_trend(claim)
    if limit := claim.other.limit:
        side, bound = claim.carried(claim.subject), Quantity(limit.number, 0.0, (), "", limit.text)
        named = side.picks or side.total or side.scope.named
        pairs = [(one, bound) for one in quantities(claim.table, side) if named]
        fit = side.scope.fit
    else:
        pairs, fit = pairs_of(claim)
    if len(verdicts := {_holds(a, way, b) for a, b in pairs}) != 1:
        return claim.outcome(None, fit)
    a, b = pairs[0]
    found = f"{a.shown} and {b.shown}" if b.facts else a.shown
    return claim.outcome(verdicts.pop(), fit, (*a.facts, *b.facts), found)


def _periods(order: list[str], starts: Sequence[str], ends: Sequence[str]) -> list[list[str]]:
    """With one date, a move may be that of the next or last step, or of all the rest."""
    places = sorted(map(order.index, {*starts, *ends}))
    if len(places) != 1:
        return [order[places[0] : places[-1] + 1] if places else order]
    before, after = order[: places[0] + 1], order[places[0] :]
    return [before, before[-2:]] if ends else [after, after[:2], before[-2:]]


def check_trend(claim: Claim) -> Outcome | None:
    """From the date on the other side, or the first, to that of the subject, or the last."""
    table, way, own = claim.table, claim.anchor.role, claim.subject
    axis = next((one for one in (ROW, COLUMN) if table.is_dated(one)), None)
    if axis is None:
        return None
    order, dates = table.in_order(axis), (claim.other.scope.on(axis), own.scope.on(axis))
    scope = claim.carried(replace(own, scope=own.scope.having(axis, order))).scope
    series, results = scope.on(1 - axis) or table.axes[1 - axis].labels, []
    unbroken = bool(_UNBROKEN & {word.text.lower() for word in claim.words})
    for name, period in itertools.product(series, _periods(order, *dates)):
        cells = table.cells(Scope().having(axis, period).having(1 - axis, [name]))
        cells.sort(key=number_of if way == "same" else lambda f: order.index(label_of(f, axis)))
        if len(cells) > 1:
            first, last = quantity_of(cells[0]), quantity_of(cells[-1])
            verdict, pairs = _holds(last, way, first), itertools.pairwise(map(quantity_of, cells))
            broken = unbroken and any(_holds(b, way, a) is False for a, b in pairs)
            results.append((None if verdict and broken else verdict, first, last))
    agrees = best_of([verdict for verdict, _, _ in results])
    # What is said of several series by name must hold of each.
    for name in scope.on(1 - axis) if agrees and own.scope.on(1 - axis) else ():
        mine = [one for one in results if label_of(one[1].facts[0], 1 - axis) == name]
        if mine and not (verdict := best_of([one[0] for one in mine])):
            agrees, results = verdict, mine
    if agrees is None:
        return claim.outcome(None, scope.fit)
    _, first, last = next(result for result in results if result[0] == agrees)
    # Without dates, a sentence that goes on to other moves or values may mean any stretch.
    busy = sum(word.role in _MOVES for word in claim.words) > 1
    fit = scope.fit * (1 if len({*dates[0], *dates[1]}) > 1 else 0.5 if busy else CARRIED)
    fit *= 1 if scope.on(1 - axis) or len(series) == 1 else 0.6
    return claim.outcome(agrees, fit, first.facts + last.facts, f"{first.shown} and {last.shown}")


def ranks_so(pick: Pick, fact: Fact, line: Sequence[Fact]) -> bool | None:
    """Whether the fact is among those picked from the line. A tie is as good as a win."""
    if pick.end not in ("highest", "lowest"):
        return fact in pick.of(line)
    if max(map(number_of, line)) < 0:  # The "largest" deficit is the lowest value.
        return None
    sign, others = 1 if pick.end == "highest" else -1, [one for one in line if one is not fact]
    gaps = [(sign * (number_of(f) - number_of(fact)), f.error + fact.error) for f in others]
    ahead, level = (sum(gap > s for gap, s in gaps), sum(gap >= -s for gap, s in gaps))
    if ahead >= pick.skip + pick.count or level < pick.skip:
        sizes = sorted((abs(number_of(f)) for f in line), reverse=sign > 0)
        signed = min(map(number_of, line)) < 0  # The "largest" change may be a fall.
        return None if signed and abs(number_of(fact)) in sizes[: pick.count] else False
    measured = sum(gap > 0 for gap, _ in gaps) - pick.skip
    return True if 0 <= measured < pick.count or not fact.error else None


def ranked(pick: Pick, line: Sequence[Fact]) -> tuple[list[Fact], str]:
    """The line with what is picked first, and that in words."""
    true = pick.of(line)
    names = join([quantity_of(fact).bracketed for fact in true] or ["none"])
    found = f"{pick.words} {'are' if true[1:] else 'is'} {names}"
    return [*true, *(fact for fact in line if fact not in true)], found


def check_rank(claim: Claim) -> Outcome | None:
    table, own = claim.table, claim.subject.scope
    if not (pick := _pick_of(claim)):
        return None
    if not own.named:
        return _check_outsider(claim, pick)
    axis = max((a for a in (ROW, COLUMN) if own.on(a)), key=lambda a: len(table.axes[a].labels))
    named, among = own.on(axis), table.spanned(claim.other.scope).on(axis)
    pick = replace(pick, count=max(pick.count, len(named)))
    field = own.having(axis, ()).within(claim.other.scope.having(axis, ()))
    field = field.having(axis, among if {*named} < {*among} else table.axes[axis].labels)
    field = claim.carried(replace(claim.other, scope=field)).scope
    series = field.on(1 - axis) or table.axes[1 - axis].labels
    lines = [table.cells(field.having(1 - axis, [name])) for name in series]
    lines += [[f for f in line if not is_whole(label_of(f, axis))] for line in lines]
    # "A is highest in B" may rank B among A's values, unless there are only two to rank.
    if len(named) == len(field.on(1 - axis)) == 1 and (
        own.on(1 - axis) or len(table.axes[1 - axis].labels) > 3
    ):
        lines.append(table.cells(Scope().having(axis, named)))
    results = []
    for line in (line for line in lines if len(line) > pick.skip + 1):
        mine = [f for f in line if label_of(f, axis) in named and label_of(f, 1 - axis) in series]
        if verdicts := {ranks_so(pick, fact, line) for fact in mine}:
            results.append(
                (False if False in verdicts else None if None in verdicts else True, line)
            )
    if (agrees := best_of([verdict for verdict, _ in results])) is None:
        return claim.outcome(None, field.fit)
    facts, found = ranked(pick, next(line for verdict, line in results if verdict == agrees))
    if not agrees and not pick.skip:  # It is enough that one value beats it.
        facts = [*facts[: pick.count], *(f for f in facts if label_of(f, axis) in named)]
    fit = min(own.fit, field.fit) * (1 if len(series) == 1 else 0.8)
    outcome = claim.outcome(agrees, fit, facts, found)
    single = pick.count == len(series) == 1
    return claim.renamed(outcome, label_of(facts[0], axis)) if single else outcome


def _check_outsider(claim: Claim, pick: Pick) -> Outcome | None:
    """A name that is printed nowhere, or a year that the chart does not reach, is not its first."""
    table, said, field = claim.table, claim.subject.text, claim.carried(claim.other).scope
    foreign = claim.alone and claim.subject.foreign and len(content(said)) == 1
    if not (foreign or table.lacks(said)) or field.stray or len(line := table.cells(field)) < 2:
        return None
    facts, found = ranked(pick, line)
    outcome = Outcome(claim.anchor.role, False, CARRIED * claim.anchor.sure, tuple(facts), found)
    single = pick.count == len({fact.column for fact in line}) == 1
    return claim.renamed(outcome, facts[0].row) if single else outcome


def _pick_of(claim: Claim) -> Pick | None:
    """What "follows" comes after those that the sentence has ranked so far."""
    words = claim.words
    if claim.anchor.role != "next":
        return pick_at(words, claim.place)
    before = [place for place in range(claim.place) if words[place].role in (*PICKS[:2], "next")]
    if len(before) != 1 or words[before[0]].role == "next":
        return None
    scope = side_of(claim.table, words, words[before[0]].links[0][0]).scope
    pick = pick_at(words, before[0])
    return Pick(pick.end, min(pick.skip + max(pick.count, len(scope.rows)), 5))
