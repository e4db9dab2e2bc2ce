"""Finding the same question among the rows of two runs."""

from collections.abc import Sequence

from stepcot.runs import Row

Pair = tuple[Row, Row]

# What makes two rows the same question, surest first. An id alone does not: it may be a row's
# number. The last two let a question survive a moved image, and a reworded prompt.
_IDENTITIES = (
    ("id", "image", "question"),
    ("image", "question"),
    ("id", "question", "truth"),
    ("id", "image", "truth"),
)


def pair_rows(a: Sequence[Row], b: Sequence[Row], also: tuple[str, ...]) -> list[Pair]:
    """In the order of `a`. Partners must agree in the fields `also`, too.

    A question that stands several times is paired in its order.
    """
    partners: dict[int, int] = {}
    for fields in _IDENTITIES:
        taken = set(partners.values())
        free: dict[str, list[int]] = {}
        for place in reversed(range(len(b))):
            if place not in taken:
                free.setdefault(_key(b[place], fields + also), []).append(place)
        for place, row in enumerate(a):
            if place not in partners and (alike := free.get(_key(row, fields + also))):
                partners[place] = alike.pop()
    return [(a[place], b[partners[place]]) for place in sorted(partners)]


def _key(row: Row, fields: Sequence[str]) -> str:
    return repr([row.get(field) for field in fields])
