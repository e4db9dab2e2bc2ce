"""Which of an image's labels some words name."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from stepcot.text.numbers import WORDS

_SAME = {
    **dict.fromkeys(("men", "man", "males"), "male"),
    **dict.fromkeys(("women", "woman", "females"), "female"),
    **dict.fromkeys(("no", "t", "never", "non"), "not"),
    **dict.fromkeys(("overall", "all"), "total"),
    **{word: str(value) for word, value in WORDS.items() if value > 1},
    "usa": "us",
    "grey": "gray",
}
_SLIGHT = frozenset(
    """a an and are as at be by did do doe don doesn for from ha have i in is it of on or s that the
    their they to wa were who with year old""".split()  # noqa: SIM905
)
_FOOTNOTE = re.compile(r"(?<=[a-z)]) ?\(\d(,\d)*\)")
_SLIGHT_WEIGHT = 0.1
_NAMED = 0.3  # The least share of a label's weight that names it.


Match = tuple[float, float, frozenset[str]]
"""The weight of a label's terms that were said, their share of it, and the terms that said them."""


@dataclass(frozen=True)
class Named:
    labels: tuple[str, ...] = ()
    fit: float = 1.0  # From 0 to 1, how fully and how singly the worst of them was named.
    used: frozenset[str] = frozenset()  # The terms that named them.


@functools.lru_cache(2**14)
def terms(text: str) -> tuple[str, ...]:
    """Words and numbers, spelled one way: without case, accents or plurals, and '19 as 2019."""
    # A label such as "IT" or "OR" is no small word.
    text = re.sub(r"\b[A-Z]{2}\b", lambda m: m[0] * (1 + (m[0].lower() in _SLIGHT)), text)
    text = unicodedata.normalize("NFKD", text).replace("’", "'").casefold()
    text = re.sub(r"[\u0300-\u036f]|(?<=\d),(?=\d{3})|(?<=\b[a-z])\.(?=[a-z]\b)", "", text)
    text = re.sub(r"'(\d\d)\b(?!')", lambda m: f" {'19' if m[1] > '40' else '20'}{m[1]}", text)
    found = (_SAME.get(term, term) for term in re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", text))
    return tuple(term[:-1] if len(term) > 2 and term[-1] == "s" else term for term in found)


def is_slight(term: str) -> bool:
    return term in _SLIGHT


def is_number(term: str) -> bool:
    return term[0].isdigit()


@functools.lru_cache(2**16)
def likeness(printed: str, said: str) -> float:
    """Labels are cut short ("Dem"), inflected and misread, but "male" is not "female"."""
    if printed == said:
        return 1.0
    short, long = sorted((printed, said), key=len)
    if is_number(short) or len(short) < 3 or short in _SLIGHT:
        return 0.0
    if long.startswith(short) and (short == printed or len(short) > 3):
        return 0.9
    if len(short) < 5:
        return 0.0
    stem = max(5, len(short) - 2)
    misread = len(long) - len(short) < 2 and fuzz.ratio(short, long) >= 85
    return 0.9 if short[:stem] == long[:stem] or misread else 0.0


class Axis:
    """The labels of the rows, or of the columns. A term weighs less the more labels have it."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = tuple(dict.fromkeys(labels))
        self._terms = {one: own for one in self.labels if (own := terms(_FOOTNOTE.sub("", one)))}
        self._shared = Counter(term for own in self._terms.values() for term in set(own))
        self._known: dict[tuple[str, ...], Named] = {}

    def named(self, said: tuple[str, ...]) -> Named:
        """The label that explains most of the terms takes them, and so on with what is left."""
        if said not in self._known:
            found: dict[str, float] = {}
            used: set[str] = set()
            matches = {label: self._match(own, said) for label, own in self._terms.items()}
            matches = {label: match for label, match in matches.items() if match[1] >= _NAMED}
            while matches:
                top = max(weight * share for weight, share, _ in matches.values())
                best = {k: m for k, m in matches.items() if m[0] * m[1] > top - 1e-6}
                alike = Counter(match[2] for match in best.values())
                found |= {k: m[1] / (1 if alike[m[2]] == 1 else 2) for k, m in best.items()}
                used = used.union(*alike)
                matches = {k: m for k, m in matches.items() if self._adds(k, m, used, said)}
                matches = {k: m for k, m in matches.items() if k not in found}
            labels = tuple(label for label in self.labels if label in found)
            self._known[said] = Named(labels, min(found.values(), default=1.0), frozenset(used))
        return self._known[said]

    def _adds(self, label: str, match: Match, used: set[str], said: Sequence[str]) -> bool:
        """Beside a label that was named, another must be named well, and by words of its own."""
        own = {term for term in match[2] if term not in used or said.count(term) > 1}
        if match[1] > 0.75:
            return bool(own - used - _SLIGHT) or match[1] == 1 and own == match[2]
        # "East of England" is not named by "the North West of England".
        whole = self._terms[label]
        heads = whole if len(whole) < 3 else whole[:1]
        return match[1] > 0.45 and any(likeness(one, term) for one in heads for term in own - used)

    def _match(self, own: Sequence[str], said: Sequence[str]) -> Match:
        weights = [(_SLIGHT_WEIGHT if t in _SLIGHT else 1) / self._shared[t] ** 0.5 for t in own]
        if run := _run_of(own, said):
            return sum(weights) + 0.01, 1.0, run
        spelled = [t for t in said if t in self._shared]  # These are no other term's misspelling.
        pairs = [
            max(((likeness(t, s), s) for s in said if s == t or s not in spelled), default=(0, ""))
            for t in own
        ]
        hit = frozenset(term for like, term in pairs if like)
        lacks = any(is_number(t) and not like for t, (like, _) in zip(own, pairs, strict=True))
        if hit <= _SLIGHT or lacks and any(is_number(t) and t not in hit for t in said):
            return 0.0, 0.0, hit
        weight = sum(one * like for one, (like, _) in zip(weights, pairs, strict=True))
        return weight, weight / sum(weights), hit


def _run_of(own: Sequence[str], said: Sequence[str]) -> frozenset[str]:
    """The terms in a row that spell the label, wherever OCR put its spaces; or its initials."""
    whole, initials = "".join(own), "".join(term[0] for term in own)
    for start in range(len(said)):
        if (
            said[start] == initials
            and len(own) > 1
            and initials not in _SLIGHT
            and initials.isalpha()
        ):
            return frozenset([initials])
        if len(own) == 1 and 1 < len(whole) < 4 and whole.isalpha():
            run = said[start : start + len(whole)]
            if "".join(term[0] for term in run) == whole and min(map(len, run)) > 3:
                return frozenset(run)
        joined = ""
        for stop in range(start, len(said)):
            if not whole.startswith(joined := joined + said[stop]):
                break
            if joined == whole and (stop - start + 1 == len(own) or not whole.isdigit()):
                return (
                    frozenset(said[start : stop + 1])
                    if whole not in _SLIGHT or len(whole) == 1
                    else frozenset()
                )
    return frozenset()
