"""A reply's Markdown, LaTeX and tags, as plain lines that remember what was stressed."""

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from stepcot.core.steps import ANSWER, KINDS
from stepcot.text.latex import mark_boxes, plain_formulas
from stepcot.text.tables import is_table, may_be_row, row_sentences

_OPEN, _CLOSE = "\ue003", "\ue004"
_BOX = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_INVISIBLE = re.compile(f"[\ufeff\u200b\x00\ud800-\udfff{_OPEN}{_CLOSE}]")
_MARKUP = re.compile(r"[\\*_`<#\n\r{]|\$.*\$|&\w+;|\]\(|\[/")
_ANSWER_TAGS = r"(?:final[_ -]?)?answer|conclusion|final|result"
_TAGS = re.compile(
    r"</?(?:reasoning|summary|caption|solution|output|response|step|p|br|li|[ou]l|div) ?/?>|"
    rf"</(?:{_ANSWER_TAGS})>|\[/answer\]|<\|(?:begin|end)_of_(?:solution|answer)\|>|"
    r"\\begin\{tabular\}(?s:.){0,2000}?\\end\{tabular\}|<table>(?s:.){0,4000}?</table>|"
    r"(?m:^ ?={3,} ?$)",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"(?m)^(?:\\(?:sub)*section\*?\{([^{}\n]+)\}|([A-Z][A-Za-z ]{1,40})\n(?:-{3,}|={3,})) ?$"
)
_ANSWER_TAG = re.compile(
    rf"(?:<(?:{_ANSWER_TAGS})>|\[answer\]|</reasoning>(?=\s*[^\s<]+\Z))\s*", re.IGNORECASE
)
_ANSWER_ROW = re.compile(r"(?im)^\|[ *]*(?:final )?answer[ *:]*\|([^|\n]+)\| ?$(?!\n\|[ :]*-)")
# Four hashes mark the answer in GSM8K's style, and are also a heading.
_HASHES = re.compile(
    r"(?<![#\w])####(?!#) ?(?:(?=[-$]*\d[\d.,/%]*(?: [a-z]+)? *$)|(?=(?:[A-J]|(?i:yes|no))\.? *$)|"
    r"(?=[^\n#]{1,60}\s*\Z))",
    re.MULTILINE,
)
# Before a number that is all of a text or of a box, a dash is a sign and no bullet.
_SPACED_MINUS = re.compile(
    r"(?:(\\boxed\{|<answer>) *|\A(?=(?:\\[a-z]++|[^\nA-Za-z]){1,60}+(?:[a-z]+\.?)?\Z))"
    r"[-−–] +(?=[$€£]?[\d.√π\\])"
)
_OPERATOR = re.compile(r"(?<=[A-Za-z\d)])\*\*?(?=[A-Za-z\d(]|-\d)|(?<=[\w)] )\*\*(?= [-\d(])")
LABEL = re.compile(rf"(?:final )?({'|'.join(KINDS)}) ?:", re.IGNORECASE)
# What a step of ours quotes was printed in the image, so its signs are hidden from the parsers.
_HIDE = {ord(sign): 0xE100 + ord(sign) for sign in "\\*_`<#$&[{|"}
_SHOW = {hidden: sign for sign, hidden in _HIDE.items()}


@dataclass(frozen=True)
class Line:
    text: str
    bold: tuple[str, ...] = ()
    boxed: tuple[str, ...] = ()
    heading: bool = False
    after_gap: bool = False
    row: bool = False  # Of a table.


def read_lines(text: str) -> list[Line]:
    """The lines that hold words. An answer's tag becomes the label "Answer:"."""
    text = _SPACED_MINUS.sub(r"\1-", _INVISIBLE.sub("", text).strip())
    if not _MARKUP.search(text):
        return [Line(" ".join(text.split()))] if text else []
    text = re.sub(r"[^\S\n]+", " ", "\n".join(map(_hide_quotes, text.splitlines())))
    text = _HEADING.sub(r"# \1\2", _ANSWER_ROW.sub(r"\nAnswer: \1\n", text))
    text = _TAGS.sub("\n\n", _ANSWER_TAG.sub("\n\nAnswer:\n", text))
    text = re.sub(r"</?(?:b|strong)>", "**", re.sub(r"</?(?:i|em|u)>", "", text))
    text = re.sub(r"<sup>([^<]{1,20})</sup>", r"^{\1}", _HASHES.sub("\n\nAnswer: ", text.strip()))
    text = re.sub(r"\\boxed ([^\s{$\\]+)", r"\\boxed{\1}", text)
    text = mark_boxes(text, _OPEN, _CLOSE)
    text = text.replace("<|begin_of_box|>", _OPEN).replace("<|end_of_box|>", _CLOSE)
    text = _BOX.sub(lambda box: f"{_OPEN}{' '.join(box[1].split())}{_CLOSE}", text)
    text = _OPERATOR.sub(lambda stars: "\\*" * len(stars[0]), plain_formulas(text))
    lines: list[Line] = []
    plain = map(_unboxed, _markdown_lines(text))
    for barred, group in itertools.groupby(plain, lambda line: may_be_row(line.text)):
        own = [line for line in group if line.text]
        if barred and is_table(texts := [line.text for line in own]):
            own = [Line(sentence, row=True) for sentence in row_sentences(texts)]
        lines += own
    return lines


def is_labelled(text: str) -> bool:
    """Whether the text opens with the label of a kind of step other than the answer."""
    label = LABEL.match(text)
    return label is not None and label[1].casefold() != ANSWER


def _hide_quotes(line: str) -> str:
    if not is_labelled(line.lstrip("0123456789.) ")):
        return line
    return re.sub(r'"[^"]*"', lambda quote: quote[0].translate(_HIDE), line)


def _markdown_lines(text: str) -> Iterator[Line]:
    opened = ""
    for token in _parser().parse(text):
        if token.type == "fence":
            for place, code in enumerate(token.content.replace("\\*", "*").splitlines()):
                yield Line(code, after_gap=not place)
        elif token.type == "inline":
            for place, line in enumerate(_inline_lines(token.children)):
                yield replace(line, heading=opened == "heading_open", after_gap=not place)
        opened = token.type


def _inline_lines(tokens: list[Any]) -> Iterator[Line]:
    text, start = "", 0
    bold: list[str] = []
    for token in tokens:
        if token.type in ("softbreak", "hardbreak"):
            yield Line(text, tuple(bold))
            text, start, bold = "", 0, []
        elif token.type == "strong_open":
            start = len(text)
        elif token.type == "strong_close":
            bold.append(text[start:])
        elif token.type == "code_inline":
            text += token.content.replace("\\*", "*")
        elif token.type != "image":
            text += token.content
    yield Line(text, tuple(bold))


def _unboxed(line: Line) -> Line:
    def clean(text: str) -> str:
        text = re.sub(f"[{_OPEN}{_CLOSE}]", "", text)
        if "**" in text:  # Stars that were left unpaired, and are no power.
            text = re.sub(rf"({_OPERATOR.pattern})|\*\*+", lambda stars: stars[1] or "", text)
        return " ".join(text.translate(_SHOW).split())

    boxed = tuple(filter(None, map(clean, _BOX.findall(line.text))))
    return replace(line, text=clean(line.text), bold=tuple(map(clean, line.bold)), boxed=boxed)


@functools.cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    # Markdown would take the answer "43." for an empty list, a sum over a rule for a heading, and
    # an indented step for code.
    parser = MarkdownIt("commonmark", {"html": False})
    parser.disable(["list", "lheading", "code", "reference", "autolink"])
    parser.parse("a")  # Its rules are compiled on first use, which two threads must not share.
    return parser
