"""Claims about scenes of shapes. Their text is in lower case."""

from stepcot.language.numbers import WORDS
from stepcot.tasks.facts import OUTERMOST, SIDES, Scene


def _count(scene: Scene, description: str, count: str) -> bool:
    number = WORDS.get(count, 0 if count == "no" else None)
    return len(scene.matching(description)) == (int(count) if number is None else number)


def _outermost(scene: Scene, word: str, description: str) -> bool:
    axis, sign = OUTERMOST[word]
    return max(scene.things, key=lambda thing: sign * getattr(thing, axis)) in scene.matching(
        description
    )


def _relation(scene: Scene, first: str, side: str, second: str) -> bool:
    axis, sign = SIDES[side]
    pairs = [(a, b) for a in scene.matching(first) for b in scene.matching(second)]
    return any(sign * (getattr(a, axis) - getattr(b, axis)) > 0 for a, b in pairs)


CLAIMS = (
    (r"the number of ([a-z ]+) is (\w+)", _count),
    (
        rf"(?:there (?:is|are)|i (?:see|count)) (\d+|no|{'|'.join(WORDS)}) ([a-z ]+)",
        lambda scene, count, description: _count(scene, description, count),
    ),
    (r"there is an? ([a-z ]+)", lambda scene, description: bool(scene.matching(description))),
    (rf"the ({'|'.join(OUTERMOST)}) object is an? ([a-z ]+)", _outermost),
    (
        r"the ([a-z ]+) is at the ([a-z ]+)",
        lambda scene, name, place: any(thing.place == place for thing in scene.matching(name)),
    ),
    (rf"the ([a-z ]+) is ({'|'.join(SIDES)}) the ([a-z ]+)", _relation),
    (r"this is an? (.+)", lambda _, sort: "shapes" in sort),
)
