"""The numbers and words of a sentence, whatever its wording."""

import operator
import re
from collections.abc import Callable, Sequence

from stepcot.text.arithmetic import NUMBER
from stepcot.text.numbers import WORDS
from stepcot.text.references import without_references

_TIME = r"\d\d?[:.]\d\d ?[AaPp]\.? ?[Mm]\b\.?|\d\d?:\d\d"
FIGURE = rf"(?:{_TIME}|(?:(?<![\w)%])[-−])?[$€£¥]?-?(?:{NUMBER})%?)"
"""A number or a time of day, as it is printed."""
YEAR = r"(?:1[6-9]|20)\d\d"

_FREE = re.compile(rf"(?<![A-Za-z\d.]){FIGURE}(?!st\b|nd\b|rd\b|th\b|\d)", re.ASCII)
_SPELLED = re.compile(rf"\b({'|'.join(word for word in WORDS if word != 'one')})\b", re.IGNORECASE)
_CODE = re.compile(r"\b(?:[A-Z]{1,3}|Rs|Rp|Rm|rm|kr)(?=\d[\d,]{0,12}\.\d\d\b(?!\.\d))")
_COMMON = frozenset(
    """a about again all also an and any are as at be been by can could did do does each for from
    get give given gives had has have here how i if in is it its let me many much next now of on one
    or our s see shown shows show so that the their them then there these this those to us was we
    were what when where which while who will with would you according appears bar bars chart figure
    graph image picture table value values number labelled labeled listed reads read reading looking
    look comes stands equals entry row column find found marked says""".split()  # noqa: SIM905
)

HIGH = "highest|largest|biggest|greatest|maximum|max|tallest|longest|peak|most|top"
LOW = "lowest|smallest|minimum|min|shortest|least|fewest"
MORE = "more|greater|higher|larger|bigger|taller|longer"
LESS = "less|fewer|lower|smaller|shorter"

_RELATIONS = {
    rf"(?:{MORE}) than|above|over": operator.gt,
    rf"(?:{LESS}) than|below|under": operator.lt,
    "at least": operator.ge,
    "at most": operator.le,
    "equal to|exactly": operator.eq,
}
_SPOKEN = {
    r"(?<=[\d%]) plus #": r" + \1",
    r"(?<=[\d%]) minus #": r" - \1",
    r"(?<=[\d%]) (?:times|multiplied by) #": r" × \1",
    r"(?<=[\d%]) divided by #": r" / \1",
    r"(?:adding|the (?:sum|total) of) # (?:and|to) #": r"\1 + \2",
    r"subtracting # from #": r"\2 - \1",
    r"the difference between # and #": r"|\1 - \2|",
    r"( [-+×*/] )#([|)]?),? (?:is|equals|gives|makes|leaves|which is) ": r"\1\2\3 = ",
}
_SUM = re.compile(rf"(?:\b[a-z]+\()?[-|($€£]*\d[-+−×x*/÷|()$€£%\d., ]* ?[=≈] ?{FIGURE}(?:/\d+)?")
_DEPENDS = re.compile(
    r"(?:\b(?:in|for|at|to|from|by|between|aged?|if|whether|plus|minus|times|x)|[-+×*/÷^]|% of) ?$",
    re.IGNORECASE,
)


def stands_alone(text: str, start: int) -> bool:
    """Whether the number at `start` is spoken of itself: it is no label, operand or supposition."""
    return not _DEPENDS.search(text, max(0, start - 10), start)


def bounds(text: str) -> Callable[[float], bool] | None:
    """The test that words such as "at least 20 and below 40" put to a number."""
    tests = [
        (holds, figure_value(limit))
        for words, holds in _RELATIONS.items()
        for limit in re.findall(rf"\b(?<!not )(?:{words}) ({FIGURE})", text, re.IGNORECASE)
    ]
    return (lambda value: all(holds(value, limit) for holds, limit in tests)) if tests else None


def in_signs(text: str) -> str:
    """Arithmetic that is spelled out, as in "3 plus 4 is 7", written as "3 + 4 = 7"."""
    for pattern, signs in _SPOKEN.items():
        text = re.sub(pattern.replace("#", f"({FIGURE})"), signs, text, flags=re.IGNORECASE)
    return text


def without_sums(text: str) -> str:
    return _SUM.sub("", in_signs(text))


def figure_value(text: str) -> float:
    """The value of a `FIGURE`. A time counts its minutes, shifted clear of ordinary numbers."""
    if re.fullmatch(_TIME, text):
        hour, minute = map(int, re.findall(r"\d+", text))
        return 1e9 + (hour % 12 + 12 * ("p" in text.lower())) * 60 + minute
    digits = float(re.sub(r"[^\d.]", "", text)[:30] or 0)
    return -digits if re.match(r"[$€£¥]?[-−]", text) else digits


def figures(text: str) -> list[re.Match[str]]:
    """The figures in `text` that are not part of a word, or the number of a step."""
    return list(_FREE.finditer(without_references(text)))


def values(text: str) -> list[float]:
    return [figure_value(found[0]) for found in figures(in_digits(text))]


def in_digits(text: str) -> str:
    """With "three" as 3, and an amount apart from its currency's code, as in "RM 8.10"."""
    text = _CODE.sub(r"\g<0> ", text)
    return _SPELLED.sub(lambda word: str(WORDS.get(word[0].lower(), word[0])), text)


def squeeze(text: str) -> str:
    """Letters and digits alone, in lower case, since OCR drops spaces and marks."""
    return re.sub(r"[\W_]", "", text.casefold())


def content(text: str) -> set[str]:
    """The words that say what a sentence is about, without their plural endings."""
    found = re.findall(r"[^\W\d_]+", in_digits(text).casefold())
    return {word.removesuffix("s") for word in found if word not in _COMMON}


def join(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
