"""A step, rewritten to say what the facts do."""

from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from stepcot.verify.claims.examiner import FIT, Examined, Examiner


def repaired(examiner: Examiner, one: Examined) -> str:
    """Only a single sentence, and only if a sure fact mends every claim of it that is false."""
    text, mended = one.step.text, [o for o in one.outcomes if o.repair and o.sure and o.fit >= FIT]
    edits = [found.repair for found in mended if found.repair]
    if one.sentences != (text,) or any(o.agrees is False and o not in mended for o in one.outcomes):
        return ""
    edits = edits or list(_respelled(examiner, one))
    for start, stop, words in sorted(edits, reverse=True):
        text = text[:start] + words + text[stop:]
    return text if edits else ""


def _respelled(examiner: Examiner, one: Examined) -> Iterator[tuple[int, int, str]]:
    """Names that are nearly as printed. If the question spells one so, the slip is the OCR's."""
    facts = [
        found.facts[0] for found in one.outcomes if found.agrees and found.sure and found.facts
    ]
    printed = {word for fact in facts for word in fact.row.split() if word.isalpha()}
    spelled = " ".join((*examiner.table.lines, examiner.question)).casefold()
    for word in one.readings[0].words:
        near = [name for name in printed if Levenshtein.distance(name, word.text) == 1]
        if len(near) == 1 and len(word.text) > 4 and word.text.casefold() not in spelled:
            yield word.start, word.stop, near[0]
