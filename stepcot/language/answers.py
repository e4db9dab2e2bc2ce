"""From the text of an answer to the exact key that votes are counted on."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction

from stepcot.language.arithmetic import decimal
from stepcot.language.numbers import SCALES, WORDS, leading_number

_MAX_CHARS = 2000
_MARKER = re.compile(r"\b(?:final |correct )?answer(?: ?[:=]| is\b:?| would be\b) ?", re.IGNORECASE)
_HEDGE = re.compile(r"\b(not|no|never|neither|or|than|least|most|between|except|cannot)\b|n't")
_LINK = re.compile(
    r"\b(?:is|are|was|were|be|has|have|had|costs?|equals?|sees?|shows?|contains?|counts?|needs?|"
    r"spen[dt]s?|there's|it's)(?: a total of)? |= ?"
)
_ABOUT = re.compile(r"^(?:(?:about|approximately|around|roughly|exactly|only|just) |[~≈] ?)")
_VERDICT = re.compile(
    r"(yes|no)(?:$| ?[,.!;:]| [-(]| (?:it|there|the|this|that|they|he|she|you|i)\b)"
)
_TIME = re.compile(r"(?<![\d.:])0?(\d{1,2})(?:[:.](\d\d))? ?([ap])\.? ?m\b\.?")
_MONTH = re.compile(r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|"
                    r"ust|t|tember|ober|ember)?\b")  # fmt: skip
_SPELLINGS = {"grey": "gray", "colour": "color", "centre": "center", "&": "and"}
_WHOLE = {"true": "yes", "false": "no", "yeah": "yes", "yep": "yes", "nope": "no", "none": "0"}


def answer_key(text: str | None, choices: Sequence[str] | None = None) -> str | None:
    """The key under which `text` votes, or None if it holds no answer.

    Spellings of one answer share a key: "three", "3.0" and "There are 3 balls." all give "3".
    With `choices`, a letter or a choice's text gives that choice's key, and anything else None.
    """
    if text is None:
        return None
    if not choices:
        return _open_key(short_answer(str(text)))
    index = choice_index(str(text), choices)
    if index is None:
        return None
    keys = [_open_key(_unmark(str(choice))) for choice in choices]
    unique = keys[index] is not None and keys.count(keys[index]) == 1
    return keys[index] if unique else str(choices[index]).casefold()


def short_answer(text: str) -> str:
    """`text` without markup, and without what leads up to its last "Answer:"."""
    text = _unmark(text[-_MAX_CHARS:])
    *lead, answer = _MARKER.split(text)
    if lead:
        answer = re.split(r"\n|(?<=[a-z\d)]{2}\.) (?=[A-Z])|(?<=\d\.) (?=[A-Z])", answer.strip())[0]
    answer = " ".join(answer.split())
    return answer if re.search(r"\b[A-Za-z]\.[A-Za-z]\.$", answer) else answer.removesuffix(".")


def choice_index(text: str, choices: Sequence[str]) -> int | None:
    """Which of `choices` the text picks, by its wording, its letter or its value."""
    answer = short_answer(text)
    options = [_unmark(str(choice)) for choice in choices]
    if answer in options:
        return options.index(answer)
    words, names = _words(answer.casefold()), [_words(option.casefold()) for option in options]
    if words and words in names:
        return names.index(words)
    letters = {ord(letter.lower()) - ord("a") for letter in _letters(answer)}
    letters &= set(range(len(options)))
    hedged = _HEDGE.search(answer.casefold())
    if len(letters) == 1 and (not hedged or re.match(r"\(?[A-Za-z][.):]", answer)):
        return letters.pop()
    key = _open_key(answer)
    same = [i for i, option in enumerate(options) if key and _open_key(option) == key]
    if len(same) == 1 and leading_number(options[same[0]]) is None:
        return same[0]
    if len(same) == 1 and not (re.search("[a-z]", words) and re.search("[a-z]", names[same[0]])):
        return same[0]  # "1 minute" must not pick "1 hour", though both are the number 1.
    named = [i for i, name in enumerate(names) if name and f" {name} " in f" {words} "]
    named = [i for i in named if not any(j != i and names[i] in names[j] for j in named)]
    if len(named) == 1 and not _HEDGE.search(words.replace(names[named[0]], " ")):
        return named[0]
    return None


def key_value(key: str | None) -> Fraction | None:
    """The number that a key stands for, if it is one."""
    return Fraction(key) if key and re.fullmatch(r"-?\d+(\.\d+|/[1-9]\d*)?", key) else None


def _letters(answer: str) -> list[str]:
    if bare := re.match(r"[(\[]?([A-Za-z])(?:$|[)\]]|[.:](?: |$))", answer):
        return [bare[1]]
    marked = re.findall(r"\(([A-Za-z])\)|\b(?i:option|choice|letter) ([A-Za-z])\b", answer)
    loose = re.findall(r"(?<= )([A-Z])$|^([A-Z])(?= is\b| or\b|,)", answer)
    return [a or b for a, b in marked or loose]


def _unmark(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄’“”", '--/\'""'))
    text = re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text)
    text = re.sub(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", text)
    text = re.sub(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", r"\1", text.replace("{,}", ","))
    text = re.sub(r"\\boxed\{([^{}]*)\}|<answer>(.*?)</answer>", r"Answer: \1\2\n", text)
    text = re.sub(r"[*`]|__|\\[()\[\]]|\\(?=[$%])", "", text).strip()
    return re.sub(r"^\$([^$]+)\$(\.?)$", r"\1\2", text)


def _open_key(answer: str) -> str | None:
    text = answer.casefold().strip(" \"'_")
    if verdict := _VERDICT.match(text):
        return verdict[1]
    tails = [text[link.end() :] for link in _LINK.finditer(text)]
    hedged = _HEDGE.search(text)
    for candidate in [text, *([] if hedged else tails[-1:])]:
        if (value := _quantity(_ABOUT.sub("", candidate))) is not None:
            exact = (value * 10**12).denominator == 1
            return decimal(value) if exact else str(value)
    if re.match(r"there (is|are) no (?!more|less|fewer)\w", text):
        return "0"
    if tails and not hedged and re.match(r"(it|this|that|they|the)\b", text):
        text = tails[-1]
    words = _words(text)
    return _WHOLE.get(words, words) or None


def _quantity(text: str) -> Fraction | None:
    """The value of a number followed by nothing but a unit or a noun."""
    found = leading_number(text)
    if found is None or _TIME.search(text):
        return None
    value, rest = found
    if re.search(r"\d", rest) or _HEDGE.search(rest) or _MONTH.search(rest):
        return None
    if rest and not re.match(r"[ .,!%°$€£)]|(kg|g|km|cm|mm|m|ml|lbs?|oz)\b", rest):
        return None  # "1st", "65+", "1990s"
    others = set(re.findall("[a-z]+", rest)) & {*WORDS, *SCALES, "half", "over", "older", "more"}
    return None if others else value


def _words(text: str) -> str:
    text = _TIME.sub(lambda m: f"{m[1]}:{m[2] or '00'} {m[3]}m", text)
    text = re.sub(r"\b0(?=\d:\d\d)", "", text)
    text = re.sub(r"(?<=[a-z])['.](?=[a-z])", "", text)
    words = re.findall(r"(?:(?<!\w)-(?=\d))?\d+(?:[.:/]\d+)*\w*|[^\W_]+|[&+<>#]", text)
    if len(words) > 1 and words[0] in ("a", "an", "the"):
        words = words[1:]
    return " ".join(_SPELLINGS.get(word, word) for word in words)
