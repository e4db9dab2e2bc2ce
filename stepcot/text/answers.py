"""From a reply, or the text of an answer, to the exact key that votes are counted on."""

import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from stepcot.text.choices import labelled_pick
from stepcot.text.clauses import answer_phrase, normalized
from stepcot.text.conclusions import LETTER
from stepcot.text.keys import Reading, agree, key_value, open_key, read
from stepcot.text.labels import labels_of, unlabelled
from stepcot.text.markup import read_lines
from stepcot.text.statements import find_statement, reply_sentences
from stepcot.text.turns import without_thinking

__all__ = [
    "answer_key", "answer_reading", "brief_answer", "choice_index", "key_value", "short_answer",
    "vote_keys",
]  # fmt: skip

_REPLY_CHARS = 16_000
_ANSWER_CHARS = 1000


def answer_key(text: str | None, choices: Sequence[str] | None = None) -> str | None:
    """The key under which `text` votes, or None if it holds no answer.

    Spellings of one answer share a key: "three", "3.0" and "There are 3 balls." all give "3".
    A key has no unit, and a fall is negative.
    With `choices`, a letter or a choice's text gives that choice's key, and anything else None.
    """
    return answer_reading(text, choices).key


def answer_reading(text: str | None, choices: Sequence[str] | None = None) -> Reading:
    """The key, with the unit, scale and direction of an answer that is not one of `choices`."""
    if text is None:
        return Reading(None)
    if not choices:
        return read(short_answer(str(text)))
    index = choice_index(str(text), choices)
    if index is None:
        return Reading(None)
    keys = [open_key(_plain(choice)) for choice in unlabelled(list(map(str, choices)))]
    unique = keys[index] is not None and keys.count(keys[index]) == 1
    return Reading(keys[index] if unique else str(choices[index]).casefold())


def vote_keys(texts: Iterable[str | None], choices: Sequence[str] = ()) -> dict[str | None, str]:
    """The key under which each of these answers votes among the others, if it has one.

    "5" votes with "5 kg", unless "5 m" is there too: then they are three answers.
    """
    readings = {text: answer_reading(text, choices) for text in texts}
    spelled = {one: text for text, one in reversed(readings.items())}
    kin: dict[object, list[list[Reading]]] = {}  # Only those with the same digits can agree.
    for one in dict.fromkeys(one for one in readings.values() if one.key is not None):
        digits = one.value and abs(one.value.numerator) // math.gcd(one.value.numerator, 10**40)
        kin.setdefault(one.key if digits is None else digits, []).append([one])
    groups = [g for own in kin.values() for g in _merged(_merged(own, _same_number), agree)]
    uses = Counter(group[0].key for group in groups)
    names = {
        one: f"{first.key} ({spelled[first]})" if uses[first.key] > 1 else str(first.key)
        for first, *others in groups
        for one in (first, *others)
    }
    return {text: names[one] for text, one in readings.items() if one in names}


def _same_number(a: Reading, b: Reading) -> bool:
    """ "5k" is nearer to "5,000" than to "5", though it fits both."""
    return (a.key, a.measure.direction) == (b.key, b.measure.direction) and agree(a, b)


def _merged(
    groups: list[list[Reading]], fits: Callable[[Reading, Reading], bool]
) -> list[list[Reading]]:
    """Groups become one if they fit each other and just the same others."""
    merged: dict[tuple[frozenset[bool], ...], list[Reading]] = {}
    for group in groups:
        fitting = tuple(frozenset(fits(a, b) for a in group for b in other) for other in groups)
        merged.setdefault(fitting, []).extend(group)
    return list(merged.values())


def short_answer(text: str) -> str:
    """The answer that a reply marks, or else its concluding sentence, as plain text."""
    return next(iter(_passages(text)), "")


def brief_answer(text: str) -> str:
    """`short_answer`, with a sentence cut down to the words that answer."""
    answer = short_answer(text)
    reading, phrase = read(answer), answer_phrase(answer)
    unit = re.search(rf"(?i)(?<=[^\W_]){re.escape(reading.unit)}", answer)
    briefs = (phrase, phrase + unit[0]) if unit else (phrase,)
    return next((one for one in briefs if read(one) == reading and answer.count(" ") > 1), answer)


def choice_index(text: str, choices: Sequence[str]) -> int | None:
    """Which of `choices` the text picks, by its wording, its value or its label, in that order."""
    shown = list(map(str, choices))
    options, labels = list(map(_plain, unlabelled(shown))), labels_of(shown)
    whole = _plain(text) if len(text) <= _ANSWER_CHARS else ""
    for spellings in (options, list(map(_plain, shown))):
        if whole and whole in spellings:  # A choice may hold several sentences, or "answer".
            return spellings.index(whole)
    picks = (labelled_pick(passage, options, labels) for passage in _passages(text))
    return next((index for index in picks if index is not None), None)


def _passages(text: str) -> list[str]:
    """The answer, and then the sentences in which a reply may say which choice that is."""
    reply = without_thinking(text)
    sentences = [one for one in reply_sentences(reply, _REPLY_CHARS) if not one.row]
    found = find_statement(sentences)
    if found is None:
        return []
    others = [sentences[found.place], *sentences[found.place + 1 :][:1]]
    named = [one.text for one in others if LETTER.search(one.text)]
    if not found.marked and len(sentences) > 1 and "?" not in sentences[0].text:
        named += [one.text for one in (sentences[-1], sentences[0]) if one.item is None]
    return [_tidy(passage, "frac" in reply) for passage in (found.answer, *named)]


@functools.lru_cache(maxsize=1024)
def _plain(text: str) -> str:
    return _tidy(" ".join(line.text for line in read_lines(text[:_ANSWER_CHARS])), "frac" in text)


def _tidy(text: str, fractions: bool) -> str:
    text = normalized(text[:_ANSWER_CHARS]).strip().strip("*")[:_ANSWER_CHARS]
    text = re.sub(r"(?<=\d)(?=[VWJ]\.?$)", " ", text)  # A unit, and no variable.
    if fractions:
        text = text.replace(" / ", "/")
    return text if re.search(r"\b[A-Za-z]\.[A-Za-z]\.$", text) else text.removesuffix(".")
