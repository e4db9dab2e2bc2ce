"""A text's sentences, without its headings, list markers and remarks."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, replace

from stepcot.text.markup import LABEL, Line, is_labelled, read_lines
from stepcot.text.references import STEP_LABEL, STEP_NAME
from stepcot.text.remarks import is_remark

OPTION = re.compile(r"(?:(?i:option|choice) )?(?:\(([A-J])\)|([A-J])(?:[.):]|$))(?= |$)")
"""The letter that a line about one of the choices opens with."""

_ICON = r"[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?(?= \w)"
_BULLET = rf"[-*+–](?= )|[•◦▪●‣·]|{_ICON}|{STEP_LABEL}"
_NUMBERED = r"\(\d{1,3}\)(?= [^-+×*/=])|\d{1,3}\)|\d{1,3}\.(?= \S|[A-Z][a-z])"
_LETTERED = r"\(?[a-h]\)(?= )|[a-h]\.(?= [A-Z])"
_INLINE = re.compile(r"(?:^|(?<=[^-+*/×÷=(,] ))\(?(\d{1,3})[.)] (?=\S)")
# Within a line, a label follows a sentence's end or has a colon: "as in step 2." is no label.
_NEXT_STEP = re.compile(
    rf"(?<=[.!?;。]) (?={STEP_LABEL})|(?<!\bin)(?<!\bfrom)(?<!\bof)(?<!\bto)(?<!\band)(?<!\bsee)"
    rf"(?<=[\w%)\"]) (?={STEP_NAME.pattern}: )"
)
_SECTION = re.compile(
    r"(?:explanation|reasoning|solution|rationale|analysis|thoughts?|assistant|steps) ?: ?",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(?:step-by-step )?(?:solution|explanation|reasoning|analysis|calculations?|conclusion|given|"
    r"summary|steps|working|observations?|approach|verification|result)",
    re.IGNORECASE,
)
_PART = re.compile(r"(?:Part|Stage) \w{1,2} ?[:.–—-] [A-Z][a-z]+(?: (?!is|are|has)[A-Za-z]+){0,2}")
_TASK = re.compile(r"(?:Identify|Find|Determine|Check|Decide|Work out|Count|Calculate|Read) [^=:]+")
_ANSWER_TITLE = re.compile(
    r"\W*(?:the )?(?:(?:final|correct|short) )?answer\W*|(?:最终)?答案\W*", re.I
)
_STATES = re.compile(r"[=≈]|\b(?:is|are|was|were|has|have)\b|: ?[-$]?\d|(?i:answer|option) ?: ?\S")
_VALUE = re.compile(r"\W*(?:\d[\d.,/]*(?: ?[a-z%°]+){0,2}|(?i:yes|no)\b.*)\W*")
# The library takes a unit of one letter for an initial, and a choice's letter for an aside.
_MISSED = re.compile(
    r"(?<=[\d ][a-z]\.) (?=[A-Z])|(?<=\w\w\.) (?=\([A-J]\) )|(?<=\d) (?=(?:Question|Q): )"
)
_SPANS = 20  # Bold or boxed ones that are kept from the end of a paragraph.
_PARAGRAPH_CHARS = 5000
_FEW_WORDS = 6


@dataclass(frozen=True)
class Sentence:
    text: str
    item: int | None = None  # Sentences of one item of a list share a number.
    bold: tuple[str, ...] = ()
    boxed: tuple[str, ...] = ()
    row: bool = False  # Of a table. It is a step, and never the answer.


def read_sentences(text: str) -> list[Sentence]:
    """A line that has one of our labels, other than an answer, counts as one sentence."""
    lines = read_lines(text)
    if len(lines) == 1 and STEP_NAME.fullmatch(lines[0].text):
        return [Sentence(lines[0].text)]  # With nothing after it, it is an answer.
    if len(lines) == 1 and not LABEL.match(lines[0].text):
        lines = [replace(lines[0], text=part) for part in _unfold(lines[0].text)]
    lines = [replace(one, text=part) for one in lines for part in _parted(one)]
    sentences = []
    for number, (block, listed) in enumerate(_blocks(lines)):
        if block.row:
            sentences.append(Sentence(block.text, row=True))
            continue
        parts = [block.text] if is_labelled(block.text) else split_sentences(block.text)
        parts = [part for part in parts if re.search(r"[^\s.,:;!?*_=|`#-]", part)]
        boxes = [(box, _place_of(box, parts)) for box in block.boxed[-_SPANS:]]
        for place, part in enumerate(parts):
            bold = tuple(span for span in block.bold[-_SPANS:] if span.rstrip(".") in part)
            boxed = tuple(box for box, holder in boxes if holder == place)
            sentences.append(Sentence(part, number if listed else None, bold, boxed))
    kept = [one for one in sentences if one.boxed or not _says_nothing(one.text)]
    return kept or [one for one in sentences if not LABEL.fullmatch(one.text)]


def _place_of(box: str, parts: list[str]) -> int:
    alone = re.compile(rf"(?<![A-Za-z\d]){re.escape(box.rstrip('.'))}(?![A-Za-z\d])")
    return max((i for i, part in enumerate(parts) if alone.search(part)), default=len(parts) - 1)


def _says_nothing(text: str) -> bool:
    lead_in = text.endswith((":", "：")) and not re.search(
        r"\b(?:is|are|=) [-$]?\d|answer is \w", text
    )
    emoji = all(unicodedata.category(sign) in ("So", "Mn", "Zs") for sign in text)
    return lead_in or emoji or is_remark(text)


def _parted(line: Line) -> list[str]:
    return [line.text] if line.row or LABEL.match(line.text) else _NEXT_STEP.split(line.text)


def _unfold(line: str) -> list[str]:
    """The items of a numbered list that stands in one line."""
    starts: list[int] = []
    for found in _INLINE.finditer(line):
        if int(found[1]) == len(starts) + 1:
            starts.append(found.start())
    if len(starts) < 2 or len(line.split()) <= 2 * len(starts):
        return [line]
    if not (starts[0] == 0 or line[: starts[0]].rstrip().endswith(":")):
        return [line]
    return [line[a:b].strip() for a, b in itertools.pairwise([0, *starts, len(line)]) if a < b]


def _markers(lines: list[Line]) -> re.Pattern[str]:
    """What opens an item. A lone "7." or "b)" is an answer, and no list."""
    kinds = [_BULLET, rf"(?:{_NUMBERED})(?= ?(?i:{LABEL.pattern}))", r"1[.)](?= [A-Z].* .* .* )"]
    for kind in (_NUMBERED, _LETTERED):
        opening = [re.match(rf"(?:(?:{_BULLET}) ?)?(?:{kind})", line.text) for line in lines]
        if sum(map(bool, opening)) > 1 or any(opening[1:]) and kind == _NUMBERED:
            kinds.append(kind)
    if len(lines) > 1:
        kinds.append(r"1[.)](?= )")
    return re.compile(rf"(?:(?:{'|'.join(kinds)}) ?)+")


def _blocks(lines: list[Line]) -> list[tuple[Line, bool]]:
    """Each paragraph or item, joined from its lines, and whether it is an item."""
    markers = _markers(lines)
    blocks: list[tuple[Line, bool]] = []
    for line, following in itertools.zip_longest(lines, lines[1:]):
        if line.row:
            blocks.append((line, False))
            continue
        marker = markers.match(line.text)
        text = line.text[marker.end() :] if marker else line.text
        marker = marker or STEP_NAME.match(text)
        if section := _SECTION.match(text):
            text = text[section.end() :]
        opened = following and (markers.match(following.text) or LABEL.match(following.text))
        over_text = bool(marker and following and not opened)
        if following and _ANSWER_TITLE.fullmatch(text):
            text = text if LABEL.fullmatch(text) else "Answer:"
        elif following and _is_title(line, text, over_text):
            text = ""
        last, listed = blocks[-1] if blocks else (Line("."), False)
        if _ANSWER_TITLE.fullmatch(last.text) or re.search(
            r"(?i:answer|option) is:?$", last.text[-12:]
        ):
            joins = True
        else:
            opens = marker or section or LABEL.match(text) or OPTION.match(text) or not text
            joins = not opens and _goes_on(last.text, text, line.after_gap)
        if joins and not last.row and len(last.text) < _PARAGRAPH_CHARS:
            lead = "" if LABEL.fullmatch(last.text) and LABEL.match(text) else last.text
            joined = Line(f"{lead} {text}".strip(), last.bold + line.bold, last.boxed + line.boxed)
            blocks[-1] = joined, listed
        else:
            item = bool(marker or LABEL.match(text) or OPTION.match(text))
            blocks.append((replace(line, text=text), item))
    return blocks


def _is_title(line: Line, text: str, over_text: bool) -> bool:
    """Whether a heading, a bold line or an item above a paragraph only names what follows."""
    if line.boxed or _VALUE.fullmatch(text) or OPTION.match(text):
        return False
    if _TITLE.fullmatch(text) or _PART.fullmatch(text):
        return True
    if line.heading:
        return not (_STATES.search(text) and re.search(r"\d|(?i:answer)|\.$", text))
    bold = any(span.rstrip(":.").endswith(text.rstrip(":.")) for span in line.bold)
    named = over_text and re.fullmatch(r"[A-Z][a-z]+(?: [A-Za-z'-]+){0,6}", text)
    return bool(bold or named) and (not _STATES.search(text) or bool(_TASK.fullmatch(text)))


def _goes_on(last: str, line: str, after_gap: bool) -> bool:
    """Whether `line` is the rest of the text before it, as when a paragraph is wrapped."""
    if last.endswith((":", "：")):
        return not is_remark(last)
    if not last or last.endswith(("=", " is")):
        return True
    if last[-1] in ".!?。":
        return False
    wrapped = len(last) > 50 and (last[-1].isalpha() or last[-1] in ",+-")
    opens_formula = re.match(r"\w{1,2} ?=", line)
    lower = line[0].islower() and len(last) > 30
    return line[0] in "=≈" or not after_gap and not opens_formula and (lower or wrapped)


def split_sentences(text: str) -> list[str]:
    if not re.search(r"[.!?][\"'”)]? |[。！？].", text):
        return [text]
    from sentencex import segment

    parts: list[str] = []
    letter = re.match(r"\(?[A-J]\) (?=[a-z]+ )|", text)  # The library keeps a list's item whole.
    start = letter.end() if letter else 0
    first, *others = segment("en", text[start:])
    for piece in (text[:start] + first, *others):
        for part in _MISSED.split(piece.strip()):
            if parts and _is_one(parts[-1], part, len(text.split()) <= _FEW_WORDS):
                parts[-1] += f" {part}"
            elif part:
                parts.append(part)
    return parts


def _is_one(first: str, second: str, brief: bool) -> bool:
    """Whether a full stop only shortens a word, or ends a choice's letter."""
    if second.startswith("=") or re.search(r"\b(?:approx|vs|avg|est)\.$", first[-9:]):
        return True
    if is_remark(second) or is_remark(first) or LABEL.match(second) or OPTION.match(second):
        return False
    name = brief and re.search(r"\b[A-Z][a-z]{1,5}\.$", first) and not _STATES.search(second)
    letter = re.search(r"(?:^|[ :])[A-J]\.$", first[-3:]) and len(second.split()) <= 3
    return bool(name or letter or OPTION.fullmatch(first) and not _STATES.search(second))
