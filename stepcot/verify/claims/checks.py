"""Each claim that the reader found in a sentence, held against the facts. This part is exact."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from stepcot.facts.lookup.table import AXES, COLUMN, ROW, Scope, Table, has_hue
from stepcot.verify.claims import orders, values
from stepcot.verify.claims.amounts import Stated, stated_at
from stepcot.verify.claims.claim import Claim, Context, Outcome, claim_at
from stepcot.verify.claims.reader import PICKS, Word
from stepcot.verify.claims.sides import side_of

Check = Callable[[Claim], Outcome | None]

OF_NUMBERS: dict[str, Callable[[Claim, Stated], Outcome | None]] = {
    "value": values.check_value,
    "gap": values.check_gap,
    "ratio": values.check_ratio,
    "count": values.check_count,
}


def check_claims(table: Table, words: Sequence[Word], context: Context) -> list[Outcome]:
    found = list(_outcomes(table, words, context))
    # A cell that the sentence gives rightly is not what its other numbers are of.
    taken = {one.facts for one in found if one.form == "value" and one.agrees}
    wrongly = [
        one for one in found if one.form == "value" and not one.agrees and one.facts in taken
    ]
    return [Outcome(one.form, None, one.fit) if one in wrongly else one for one in found]


def _outcomes(table: Table, words: Sequence[Word], context: Context) -> Iterator[Outcome]:
    done: set[int] = set()
    for place, word in enumerate(words):
        if word.role not in _CHECKS or place in done:
            continue
        done.update(listed := _listed(table, words, place))
        check = partial(_check_list, listed) if listed[1:] else _CHECKS[word.role]
        if found := settle(check, table, words, place, context):
            yield found


def _listed(table: Table, words: Sequence[Word], start: int) -> list[int]:
    """The values from `start` on that follow each other, and are of the same several cells."""
    if words[start].role != "value":
        return []
    side, places = side_of(table, words, words[start].links[0][0]), [start]
    if (
        len(table.cells(side.scope)) < 2
        or side.total
        or max(map(len, map(side.scope.on, AXES))) > 1
    ):
        return []
    for place, word in enumerate(words[start + 1 :], start + 1):
        if word.role == "value" and side_of(table, words, word.links[0][0]).scope == side.scope:
            places.append(place)
        elif word.text not in (",", "and"):
            break
    return places


def _check_list(places: Sequence[int], claim: Claim) -> Outcome | None:
    stated = [one for place in places if (one := stated_at(claim.words, place))]
    ranged = any(one.hedge in ("above", "below") for one in stated)
    if ranged or not stated:
        return _check_number(claim)
    return values.check_list(claim, stated, claim.words[places[-1]].stop)


def settle(
    check: Check, table: Table, words: Sequence[Word], place: int, context: Context
) -> Outcome | None:
    """A claim is not false if it is true by other links that the reader thought possible."""
    ways = (check(claim_at(table, words, place, links, context)) for links in words[place].links)
    found = next(ways, None)
    if (
        found
        and found.agrees is False
        and any(one and one.agrees and one.fit > 0.5 for one in ways)
    ):
        return Outcome(found.form, None, found.fit)
    return found


def _check_number(claim: Claim) -> Outcome | None:
    stated = stated_at(claim.words, claim.place)
    return OF_NUMBERS[claim.anchor.role](claim, stated) if stated else None


def _check_colour(claim: Claim) -> Outcome | None:
    table, own, name = claim.table, claim.subject.scope, claim.anchor.text.lower()
    phrase = " ".join(word.text for word in claim.words[max(claim.place - 1, 0) : claim.place + 1])
    axis = COLUMN if table.varies(COLUMN) else ROW
    painted = table.scope(phrase)
    if len(own.on(axis)) != 1 or len(painted.on(axis)) != 1:
        return None
    agrees, marks = (
        own.on(axis) == painted.on(axis),
        table.cells(Scope().having(axis, own.on(axis))),
    )
    if not agrees and any(not f.colour or has_hue(f.colour, name) for f in marks):
        return None  # People differ on shades.
    found = f"{name} stands for {painted.on(axis)[0]}"
    outcome = claim.outcome(agrees, min(own.fit, painted.fit), table.cells(painted), found)
    return claim.renamed(outcome, painted.on(axis)[0])


_CHECKS: dict[str, Check] = {
    **dict.fromkeys(OF_NUMBERS, _check_number),
    **dict.fromkeys((*PICKS, "next"), orders.check_rank),
    **dict.fromkeys(("more", "less", "same"), orders.check_comparison),
    **dict.fromkeys(("rise", "fall"), orders.check_trend),
    "colour": _check_colour,
}
