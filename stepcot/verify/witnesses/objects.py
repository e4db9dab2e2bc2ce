"""The witness that checks counts, colours and absences against the things that the tools find."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from stepcot.core.problem import Problem
from stepcot.core.steps import ANSWER, Region, Steps
from stepcot.facts import objects
from stepcot.facts.store import Evidence, Specialists
from stepcot.facts.things import COLOURS, Thing
from stepcot.text.references import without_references
from stepcot.text.words import content, in_digits, without_sums
from stepcot.verify.witnesses.finding import Check, Finding, weakest

FEATURES = ("agrees", "disagrees", "support")

_WHOLE: Region = (0, 0, 1, 1)
_DRAWN, _DETECTED = 0.92, 0.8  # How far a count is trusted, by what found the things.
_MARGIN = 2.0  # The log-odds by which the best colour must beat the stated one to refute it.
_CLAIMS = 4  # Of each kind, in one step.
_COLOUR = "|".join(COLOURS)
_NAMES = tuple(dict.fromkeys(COLOURS.values()))
_PHRASE = r"[a-z]+(?: [a-z]+){0,3}"
_COUNTS = (
    rf"\b(?:number|count) of (?P<what>{_PHRASE}?)(?: (?:in|on) the \w+)?(?: is|:| =) (?P<n>\d+)\b",
    rf"(?<![\d.,$])\b(?P<n>\d+|no) (?=(?P<what>{_PHRASE}))",
)
_PAINTED = (
    rf"\b(?P<colour>{_COLOUR}) (?P<what>[a-z]+)",
    rf"\b(?P<what>[a-z]+) (?:is|are|looks?|appears?|seems?)(?: to be)?(?: light| dark| bright)? "
    rf"(?P<colour>{_COLOUR})\b",
)
_PARTIAL = re.compile(
    r"\b(left|right|top|bottom|front|behind|back\w*|foreground|other|more|fewer|less|than|least|"
    r"each|row|column|group|box|if|of (the|them|these)|near|next|another|remain\w*|that|which)\b"
)


class ObjectWitness:
    def __init__(self, specialists: Specialists) -> None:
        self._specialists = specialists

    def start(self, problem: Problem) -> Check:
        evidence = self._specialists.evidence(problem.image)

        @cache
        def check(text: str) -> Finding:
            try:
                found = weakest([*_counts(evidence, text), *_colours(evidence, text)])
            except (ImportError, OSError):  # Its models could not be downloaded.
                return Finding()
            if found is None or found.support is None:
                return Finding()
            side = "agrees" if found.support >= 0.5 else "disagrees"
            features = {side: 1.0, "support": found.support}
            return replace(found, features=features)

        def check_step(steps: Steps) -> Finding:
            if steps[-1].kind == ANSWER or steps[-1].call:
                return Finding()
            text = in_digits(without_sums(without_references(steps[-1].text))).lower()
            return check(re.sub(r"\b(?:one|a single)\b(?! (?:of|is)\b)", "1", text))

        return check_step


def _counts(evidence: Evidence, text: str) -> Iterator[Finding]:
    claims = [found for pattern in _COUNTS for found in re.finditer(pattern, text)]
    for claim in claims[:_CLAIMS]:
        phrase = objects.known_phrase(evidence, claim["what"])
        # In "4 square pillows" the shape only describes what is counted.
        described = phrase and re.match(
            rf"{re.escape(phrase)}(?<!s) (?!is|has)\w+s\b", claim["what"]
        )
        things = _find(evidence, phrase) if phrase and not described else None
        if things is None:
            continue
        stated = 0 if claim["n"] == "no" else int(claim["n"][:9])
        if stated < len(things) and (_PARTIAL.search(text) or _repeated(claims, claim)):
            continue  # It may count only some of them.
        trust = _DRAWN if evidence.drawing.flat or any(t.drawn for t in things) else _DETECTED
        support = trust if stated == len(things) else (1 - trust) / abs(stated - len(things))
        found = f"a search for “{phrase}” finds {len(things) or 'none'}"
        boxes = tuple(thing.box for thing in things)
        yield Finding(regions=boxes, found=found, support=support, exact=trust == _DRAWN)


def _repeated(claims: list[re.Match[str]], claim: re.Match[str]) -> bool:
    return sum(other["what"].split()[0] == claim["what"].split()[0] for other in claims) > 1


def _colours(evidence: Evidence, text: str) -> Iterator[Finding]:
    if re.search(r"\b(no|not|0|or|whether)\b|n't", text):
        return
    claims = [found for pattern in _PAINTED for found in re.finditer(pattern, text)]
    for claim in claims[:_CLAIMS]:
        noun, colour = objects.singular(claim["what"]), COLOURS[claim["colour"]]
        if not content(noun) or noun in COLOURS or noun in ("colour", "color", "other"):
            continue
        things = _find(evidence, noun) if objects.known_phrase(evidence, noun) else None
        if things and any(thing.drawn for thing in things):
            yield _drawn(things, noun, colour)
        elif not evidence.drawing.flat and not evidence.is_page:
            yield _pictured(evidence, [thing.box for thing in things or []][:3], noun, colour)


def _drawn(things: list[Thing], noun: str, colour: str) -> Finding:
    own = [thing for thing in things if thing.colour == colour]
    regions = tuple(thing.box for thing in own or things)
    found = f"a search for “{colour} {noun}” finds {len(own) or 'none'}"
    return Finding(regions=regions, found=found, support=_DRAWN if own else 1 - _DRAWN)


def _pictured(evidence: Evidence, boxes: list[Region], noun: str, colour: str) -> Finding:
    """By the image-text model, on the box in which the stated colour does best."""
    findings = []
    for box in boxes or [_WHOLE]:
        phrases = [f"a {name} {noun}" for name in _NAMES]
        fits = dict(zip(_NAMES, evidence.fit(box, phrases), strict=True))
        best = max(fits, key=fits.__getitem__)
        support = 1 / (1 + math.exp(min(fits[best] - fits[colour] - _MARGIN, 3)))
        found = f"of {len(_NAMES)} colours, “{best} {noun}” fits the image best"
        findings.append(Finding(regions=(box,) if boxes else (), found=found, support=support))
    return max(findings, key=lambda finding: finding.support or 0)


def _find(evidence: Evidence, phrase: str) -> list[Thing] | None:
    """The detector is for photos: in a drawing only shapes are sought, and on a page nothing."""
    drawing = evidence.drawing
    if drawing.flat and not (drawing.shapes and objects.is_shape(objects.parse(phrase).noun)):
        return None
    return None if evidence.is_page else objects.find(evidence, phrase)
