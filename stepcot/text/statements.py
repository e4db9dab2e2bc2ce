"""Where a reply gives its answer: after a marker, in a box, or in the sentence that concludes."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcot.text.clauses import CONNECTIVE, VERDICT, answer_phrase, is_number
from stepcot.text.conclusions import (
    concludes,
    find_conclusion,
    is_bare,
    is_definite,
    stressed_answers,
)
from stepcot.text.markup import LABEL, is_labelled
from stepcot.text.sentences import OPTION, Sentence, read_sentences
from stepcot.text.turns import from_json

_SENTENCE_CHARS = 2000
_BEST = r"(?:final|correct|right|best|closest|matching|most \w+)"
_IS = (
    r"(?:is|are|(?:would|should|must|will) be|(?:seems|appears|turns out) to be|becomes|"
    r"(?:comes|works) (?:out )?to(?: be)?)\b"
)
_MARKER = re.compile(
    rf"(?:\b(?:answer|ans)(?: (?:choice|option|letter))?|\b{_BEST} (?:option|choice|letter)|"
    r"\bfinal (?:value|result|count|total))"
    r"(?: (?:to|for|among|from|in|here|that|based)\b(?: [^\"“]{0,60}?)?(?:[\"“][^\"”]{0,200}[\"”])?"
    rf"(?=,? {_IS})| \([^()]{{0,40}}\))?"
    rf"(?:\"? ?[:=：]|,? (?:therefore |then |thus )?{_IS}"
    r"(?:,? (?:therefore|thus|indeed|simply|clearly|"
    r"likely|most likely|probably|definitely),?)? ?:?) ?"
    r"|\bi(?:'ll| will| would|'d)? (?:choose|pick|select|go with) (?=(?:option )?\(?(?-i:[A-J])\b)"
    r"|(?:答案|正确选项|最终结果)(?:应该?)?[是为:：选][:：]? ?"
    r"|(?:答え?|正解)は ?|정?답은 ?|故选[:：]? ?|^答[:：] ?"
    r"|\banswer(?:'s| of) (?=\W?\d)|^(?:final )?answer (?=(?:\W?\d\S*|(?-i:[A-J])\.?)$)"
    r"|\b(?:respuesta|resposta|risposta|réponse|antwort|ответ)(?: \w+)?"
    r"(?: ?:| (?:es|é|è|est|ist|lautet)\b:?) ?",
    re.IGNORECASE,
)
_MARKER_AFTER = re.compile(
    rf"(?:^|, )([^,]{{1,60}}?) (?:is|would be|must be) (?:(?:the|our|my) (?:{_BEST} )?answer|"
    rf"the {_BEST} (?:option|choice|one))\b",
    re.IGNORECASE,
)
# An answer that is only supposed, that is someone else's, or that was the reply's own before.
_SUPPOSED = re.compile(
    r"\b(?:if|whether|suppose|assum\w+|unless|what|at first|initially|naively|"
    r"(?:might|may|could|would|tempt\w+ to|(?:some|many)(?: \w+)?) (?:think|say|guess|expect|"
    r"believe|conclude|seem|appear)|thought)\b[^,]*$|"
    r"\b(?:wrong|incorrect|common|tempting|naive|earlier|previous|initial|first|mistaken) $",
    re.IGNORECASE,
)
_UNREAL = re.compile(r"(?i)\b(?:(?:if|had) .*\b(?:were|was|had|been)|otherwise|without)\b.* would ")
_TAKES_BACK = re.compile(
    r"(?i)\b(?:(?:that|this|it)(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct))|"
    r"I (?:\w+ )?(?:mis(?:sed|read|counted|calculated|took)|forgot|overlooked|was wrong)|"
    r"(?:my|made an?) (?:mistake|error))\b|^(?:(?:wait|hmm|oh)\W+)?(?:no[,.!]|actually|correction|"
    r"oops|scratch that|on second (?:thought|look)|sorry,)"
)
_ABOUT_IT = re.compile(
    r"(?:not \S+$|(?:in)?correct\W*$|(?:as follows|based on|consistent|supported|derived|obtained|"
    r"reasonable|rounded to|given (?:in|as|by|to)|expressed|found by|calculated|determined|"
    r"verified|confirmed|because|expected|required|supposed to|what)\b)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:(?:based on|according to|from|given|looking at) [^,\d]{0,60}, ?)?"
    r"(?:i (?:think|believe|conclude) (?:that )?)?(?:(?:the|my|our) )?(?:(?:final|correct) )?|"
    r"\W*|正确|最终",
    re.IGNORECASE,
)
_TURN = r"(?:(?:new |next )?question|q|problem|instruction|human|user|问题) ?\d*|example \d+"
_NEXT_TURN = re.compile(rf"\[?(?:{_TURN}) ?[:：\]]", re.IGNORECASE)
_TURN_HEADING = re.compile(rf"^[#*\[][#* ]*(?:{_TURN})[\]:* ]*$", re.IGNORECASE | re.MULTILINE)
# A model that doubts its answer asks about "that", "it" or itself.
_FRESH = r" (?!.*\b(?:I|we|it|that|this|about|if|right|correct|really)\b).*\?$"
_NEW_QUESTION = re.compile(rf"(?:How (?:many|much)|What|Which|Who|Where){_FRESH}")
_CLOSED_QUESTION = re.compile(rf"(?:Is|Are|Was|Were|Does|Do|Did|Can){_FRESH}")
_NAMES_IT = re.compile(
    r"(?:That|This|It) (?:is|matches|corresponds to) (?:option|choice) \(?([A-J])\b"
)


@dataclass(frozen=True)
class Statement:
    place: int  # Of the sentence that holds it.
    answer: str
    marked: bool = False  # The reply says that this is its answer.
    alone: bool = False  # The sentence says nothing else.


def reply_sentences(reply: str, most_chars: int) -> list[Sentence]:
    """The sentences up to where a model runs on into a question of its own.

    Of a reply that is longer than `most_chars`, the middle is left unread.
    """
    if len(reply) > most_chars:
        head, tail = reply[: most_chars // 2], reply[-most_chars // 2 :]
        reply = f"{head.rpartition(' ')[0]}\n\n{tail.partition(' ')[2] or tail}"
    for heading in itertools.islice(_TURN_HEADING.finditer(reply), 2):
        before = reply[: heading.start()]
        if any(_marked(*pair) for pair in enumerate(read_sentences(before))):
            reply = before
            break
    sentences = read_sentences(from_json(reply))
    answered = any(is_bare(one.text) for one in sentences[:1] if not one.row)
    for place, sentence in enumerate(sentences):
        if sentence.row:
            continue
        if answered and (_NEXT_TURN.match(sentence.text) or _asks_anew(sentences, place)):
            return sentences[:place]
        answered = answered or _marked(place, sentence) is not None
    return sentences


def find_statement(sentences: Sequence[Sentence]) -> Statement | None:
    """The last answer that is marked as one; failing that, the sentence that most likely is."""
    marked = [found for pair in enumerate(sentences) if (found := _marked(*pair))]
    firm = [
        one
        for one in marked
        if sentences[one.place].boxed
        or re.search(r"(?i)final answer|^answer ?:|actually|wait", sentences[one.place].text)
    ]
    if marked:
        found = (firm if any(one.boxed for one in sentences) else marked)[-1]
        rest = sentences[found.place + 1 :]
        if not _opens_solution(sentences[found.place], found.answer, rest):
            found = _corrected(sentences, found)
            rest = sentences[found.place + 1 :]
            letter = rest and _NAMES_IT.match(rest[0].text)
            return (
                replace(found, answer=f"{found.answer.rstrip('.')} ({letter[1]})")
                if letter
                else found
            )
    if (place := find_conclusion(sentences)) is None:
        return None
    sentence = sentences[place]
    stressed = stressed_answers(sentence)
    agrees = (
        stressed
        and is_number(sentence.text)
        and answer_phrase(sentence.text) in stressed[0].split()
    )
    text = stressed[0] if len(stressed) == 1 and not agrees else sentence.text
    lone = len(sentences) == 1 and sentence.item is None and " " not in text
    value = is_number(text) or OPTION.match(text) or VERDICT.match(text) or lone
    return Statement(place, text, alone=bool(value) and is_bare(sentence.text))


def _corrected(sentences: Sequence[Sentence], found: Statement) -> Statement:
    """What the reply says in place of an answer that it takes back, if it says anything."""
    later = range(len(sentences) - 1, found.place, -1)
    start = next((place for place in later if _TAKES_BACK.search(sentences[place].text)), None)
    if start is None:
        return found
    if marked := [one for n in later if n >= start and (one := _marked(n, sentences[n]))]:
        return marked[0]
    place = start + (find_conclusion(sentences[start:]) or 0)
    text = re.sub(r"^[\w ']{0,20}[,:] (?:\w+, )?(?=\D)", "", sentences[place].text)
    alike = is_number(text) == is_number(found.answer) or OPTION.match(found.answer)
    admits = _TAKES_BACK.search(text) and not re.search(r"(?i)there (?:is|are)|=", text)
    return Statement(place, text, True) if is_definite(text) and alike and not admits else found


def _asks_anew(sentences: Sequence[Sentence], place: int) -> bool:
    """Whether a fresh question follows straight on a marked answer."""
    text, following = sentences[place].text, sentences[place + 1 : place + 2]
    closed = _CLOSED_QUESTION.match(text) and any(LABEL.match(one.text) for one in following)
    asks = place > 0 and (closed or _NEW_QUESTION.match(text))
    return bool(asks and _marked(place - 1, sentences[place - 1]))


def _opens_solution(sentence: Sentence, answer: str, rest: Sequence[Sentence]) -> bool:
    """Whether "Answer:" stands before a whole worked solution, which concludes later."""
    direct = VERDICT.match(answer) or OPTION.match(answer) or re.match(r"\W?\d", answer)
    if direct or sentence.boxed or len(answer.split()) <= 4 or not LABEL.match(sentence.text):
        return False
    if is_number(answer):
        return any(concludes(one.text) and is_number(one.text) for one in rest)
    return any(concludes(one.text) or "=" in one.text for one in rest)


def _marked(place: int, sentence: Sentence) -> Statement | None:
    text = sentence.text[-_SENTENCE_CHARS:]
    if is_labelled(text):
        text = re.sub(r'"[^"]*"', "", text)
    markers = [
        found
        for found in _MARKER.finditer(text)
        if text[found.end() :].strip(" .")
        and not _SUPPOSED.search(text[max(0, found.start() - 80) : found.start()])
        and not _UNREAL.search(text[max(0, found.start() - 120) : found.end()])
        and not (_ABOUT_IT.match(text, found.end()) and ":" not in found[0])
    ]
    lead = text[: markers[-1].start()] if markers else text
    lead = CONNECTIVE.sub("", LABEL.sub("", lead).lstrip())
    if sentence.boxed:
        answer = ", ".join(dict.fromkeys(sentence.boxed))
        alone = _PREAMBLE.fullmatch(lead if markers else lead.replace(answer, ""))
        return Statement(place, answer, True, bool(alone))
    if markers:
        answer = text[markers[-1].end() :]
        stressed = [span for span in stressed_answers(sentence) if span in answer]
        answer = stressed[0] if len(stressed) == 1 and not OPTION.match(answer) else answer
        return Statement(
            place, answer, True, bool(_PREAMBLE.fullmatch(lead)) and not is_labelled(text)
        )
    after = _MARKER_AFTER.search(lead[:400])
    if after and not re.search(r"(?i)\b(?:this|that|it|which|what|if|whether)\b", after[1]):
        return Statement(place, after[1], True, after.start() == 0)
    return None
