"""From a phrase such as "small red balls" to the things in an image that it names."""

import itertools
import re
from dataclasses import dataclass, replace

from stepcot.facts.detector import SURE
from stepcot.facts.store import Evidence
from stepcot.facts.things import COLOURS, Thing, distinct

_FAINT = 0.3  # Enough for the best box of a kind that has no sure one.
_CROPS = 10  # The most that the image-text model is shown for one name.
_FITS = -5.0  # The log-odds from which it takes a name for a crop.
_CONCEIVABLE, _RIVALLING = -9.5, 1.5  # The same for a drawn shape, and the lead that excludes.
_DULL = ("black", "grey", "white", "brown")
_ANY = ("object", "thing", "item", "shape", "figure", "one")
_FORMS: dict[str, tuple[str, ...]] = {
    name: (name,) for name in ("circle", "triangle", "star", "pentagon", "hexagon")
}
_FORMS |= dict.fromkeys(("ball", "sphere", "dot", "disc", "disk", "marble", "counter"), ("circle",))
_FORMS |= {"square": ("square",), "diamond": ("diamond",), "rhombus": ("diamond",)}
_FORMS |= {"rectangle": ("rectangle", "square"), "cube": ("cube", "hexagon", "square")}
_FORMS |= {"block": ("square", "rectangle", "cube")}
_SYNONYMS = {
    "person": "human|individual|pedestrian|player",
    "couch": "sofa|settee",
    "tv": "television|monitor|tv set|screen|computer monitor",
    "dining table": "table",
    "potted plant": "plant|houseplant",
    "cell phone": "phone|mobile phone|smartphone|cellphone",
    "refrigerator": "fridge",
    "airplane": "plane|aeroplane|aircraft|jet",
    "bicycle": "bike",
    "motorcycle": "motorbike",
    "sports ball": "ball",
    "cup": "mug",
    "wine glass": "glass",
    "donut": "doughnut",
    "remote": "remote control",
    "oven": "stove|cooker",
    "sink": "basin|wash basin",
    "skis": "ski|pair of ski",
    "scissors": "scissor|pair of scissor",
    "baseball bat": "bat",
    "tennis racket": "racket|racquet",
    "fire hydrant": "hydrant",
    "teddy bear": "teddy",
    "laptop": "computer",
    "boat": "ship",
    "truck": "lorry",
}
_FAMILIES = {
    "animal": "bird|cat|dog|horse|sheep|cow|elephant|bear|zebra|giraffe",
    "pet": "cat|dog",
    "vehicle": "car|truck|bus|motorcycle|train|bicycle",
    "fruit": "banana|apple|orange",
    "bag": "handbag|backpack|suitcase",
    "seat": "chair|couch|bench",
}
_KINDS = {other: {name} for name, others in _SYNONYMS.items() for other in others.split("|")}
_KINDS |= {name: set(kinds.split("|")) for name, kinds in _FAMILIES.items()}
_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child"}
_IRREGULAR |= {"mice": "mouse", "knives": "knife", "shelves": "shelf", "buses": "bus"}
_SIZES = {"small": -1, "little": -1, "tiny": -1, "large": 1, "big": 1}
_PLACING = {"on", "in", "at", "by", "near", "next", "beside", "around", "under", "above", "behind"}
_PLACING |= {"below", "inside", "over", "with", "that"}
_FILLER = {"a", "an", "the", "any", "all", "other", "another", "coloured", "colored"}


@dataclass(frozen=True)
class Phrase:
    noun: str  # In the singular; empty if there is none.
    colours: frozenset[str]
    size: int  # -1 is small, 1 is large, and 0 is either.


def parse(text: str) -> Phrase:
    words = [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _FILLER]
    colours, size = set(), 0
    # The last word is the noun, even if it is "orange".
    while len(words) > 1 and (words[0] in COLOURS or words[0] in _SIZES or words[0] == "or"):
        word = words.pop(0)
        colours |= {COLOURS[word]} if word in COLOURS else set()
        size = _SIZES.get(word, size)
    return Phrase(" ".join([*words[:-1], *map(singular, words[-1:])]), frozenset(colours), size)


def singular(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if re.search("(ss|ch|sh|x)es$", noun):
        return noun[:-2]
    return f"{noun[:-3]}y" if re.search("..[^aeiou]ies$", noun) else re.sub("(?<![su])s$", "", noun)


def unplaced(text: str) -> str:
    """The pillows of "pillows on the bed"."""
    words = text.split()
    return " ".join([*words[:1], *itertools.takewhile(lambda w: w not in _PLACING, words[1:])])


def find(evidence: Evidence, text: str) -> list[Thing] | None:
    """The things of that description, from left to right; None if it is no kind that is known.

    Where they are said to be is not checked, so it makes each of them less sure.
    """
    phrase = parse(unplaced(text))
    found = _of_kind(evidence, phrase.noun)
    if found is None:
        return None
    if unplaced(text) != text.strip():
        found = [replace(thing, score=min(thing.score, 0.7)) for thing in found]
    return sorted(described(found, phrase), key=lambda t: (round(t.centre(0), 2), t.centre(1)))


def known_phrase(evidence: Evidence, text: str) -> str | None:
    """The longest start of the text that names a shape, or a kind that the detector knows."""
    words, names = text.split(), evidence.specialists.detector.names
    starts = (" ".join(words[:end]) for end in range(len(words), 0, -1))
    nouns = ((start, parse(start).noun) for start in starts)
    return next((s for s, noun in nouns if is_shape(noun) or noun in names or noun in _KINDS), None)


def is_shape(noun: str) -> bool:
    return noun in _FORMS or noun in ("shape", "object")


def described(things: list[Thing], phrase: Phrase) -> list[Thing]:
    """Those with the phrase's colour and size. Size is judged among `things`."""
    if phrase.size and things:
        least, most = (pick(thing.area for thing in things) for pick in (min, max))
        if most > 1.8 * least:
            things = [t for t in things if (t.area**2 > least * most) == (phrase.size > 0)]
    return [thing for thing in things if thing.colour in (phrase.colours or {thing.colour})]


def is_a(thing: Thing, noun: str) -> bool:
    names = (*_FORMS.get(noun, ()), *_KINDS.get(noun, ()), noun) if noun not in _ANY else ()
    return not names or thing.name in names


def _of_kind(evidence: Evidence, noun: str) -> list[Thing] | None:
    drawing = evidence.drawing
    drawn = drawing.flat and drawing.shapes
    shapes = [shape for shape in drawing.shapes if is_a(shape, noun)]
    if drawn and (noun in _FORMS or noun in _ANY):
        return shapes
    names = evidence.specialists.detector.names
    # On a photo, a patch must be clear and vivid to pass for a shape.
    clear = [s for s in shapes if s.score > 0.7 and s.colour not in _DULL]
    if noun in _ANY:
        solids = [shape for shape in clear if shape.name in ("circle", "cube")]
        sure = solids if len(solids) > 2 else [t for t in evidence.objects if t.score >= SURE]
        return distinct(sure) or None
    if noun in _FORMS:
        balls = _detected(evidence, "ball") if "circle" in _FORMS[noun] else []
        return distinct([*clear, *balls]) or ([] if noun == "ball" else None)
    words = noun.split()
    known = (" ".join(words[start:]) for start in range(len(words)))
    if kind := next((one for one in known if one in names or one in _KINDS), None):
        return _detected(evidence, kind)
    if drawn:
        return _standing_for(evidence, list(drawing.shapes), noun) or None
    proposals = [thing for thing in evidence.objects if thing.score >= SURE]
    return _matched(evidence, distinct(proposals), noun) or None


def _standing_for(evidence: Evidence, shapes: list[Thing], noun: str) -> list[Thing]:
    """A plain disc may be a button or a coin. The form that fits the name best is taken for it,
    unless even that one is far-fetched."""
    forms: dict[str, list[Thing]] = {}
    for shape in shapes:
        forms.setdefault(shape.name, []).append(shape)
    fits = {
        form: max(evidence.fit(shape.box, [f"a {noun}"])[0] for shape in own[:2])
        for form, own in forms.items()
    }
    least = max(_CONCEIVABLE, max(fits.values()) - _RIVALLING)
    kept = (shape for shape in shapes if fits[shape.name] >= least)
    return [replace(shape, name=noun, score=min(shape.score, 0.7)) for shape in kept]


def _detected(evidence: Evidence, noun: str) -> list[Thing]:
    own = [thing for thing in evidence.objects if is_a(thing, noun) and thing.score >= _FAINT]
    return distinct([thing for thing in own if thing.score >= SURE] or own[:1])


def _matched(evidence: Evidence, proposals: list[Thing], noun: str) -> list[Thing]:
    """Those that the image-text model would rather call `noun` than what they were found as."""
    matched = []
    for thing in proposals[:_CROPS]:
        wanted, own = evidence.fit(thing.box, [f"a {noun}", f"a {thing.name}"])
        if wanted > max(own, _FITS):
            matched.append(replace(thing, name=noun, score=min(thing.score, 0.7)))
    return matched
