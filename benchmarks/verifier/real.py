"""What the claim reader's training takes from real data.

That is the labels of `table-questions`, and the labels, titles and sentences of the tuning parts of
`chart-captions` and `chartqa-replies`. Nobody marked the roles in those sentences, so a word is
trained on only where its role is plain: see `_marked`.
"""

import json
from collections.abc import Set
from pathlib import Path

from material import SETS, page_of, rows_of, steps_of, table_of
from tokenizers import Tokenizer
from voices import Sentence, Token, cue_words, read_rules

from stepcot.core.steps import ANSWER
from stepcot.facts.fact import SURE, amount, is_year
from stepcot.facts.lookup.labels import is_slight, terms
from stepcot.facts.lookup.table import COLUMN, ROW, Table, label_of
from stepcot.text.references import without_references
from stepcot.text.sentences import split_sentences
from stepcot.verify.claims.reader import FOLDER, split_words


def real_words(data: Path) -> tuple[list[list[str]], list[str], list[str]]:
    """Lists of labels, titles, and the encoder's commoner words."""
    lines = (data / "table-questions" / "tables.jsonl").read_text("utf-8").splitlines()
    labels = [[row[0] for row in json.loads(line)["table"]] for line in lines[::3]]
    titles, images = [], {row["image"] for name in SETS for row in rows_of(data, name, "tune")}
    for facts, printed in map(page_of, sorted(images)):
        labels += [[fact.row for fact in facts], [fact.column for fact in facts]] * 2
        titles += [fact.heading for fact in facts[:1]] + [one.text for one in printed if one.long]
    labels = [sorted({one for one in own if 1 < len(one) < 45}) for own in labels]
    words = map(Tokenizer.from_file(str(FOLDER / "tokenizer.json")).id_to_token, range(2300, 14000))
    return (
        [own for own in labels if len(own) > 1],
        [one for one in titles if 9 < len(one) < 70],
        [word for word in words if word.isalpha() and len(word) > 3 and not word.endswith("est")],
    )


def real_sentences(data: Path) -> list[Sentence]:
    cues, found = cue_words(read_rules()), {}
    for row in (row for name in SETS for row in rows_of(data, name, "tune")):
        table = table_of(row["image"])
        for step in (step for step in steps_of(row) if step.kind != ANSWER):
            for text in split_sentences(without_references(step.text)):
                found[text] = "", _marked(text, table, cues)
    # Plans without a number are the commonest, and have the least to teach.
    return [one for one in found.values() for _ in range(3 if len(one[1]) > 18 else 1) if one[1]]


def _marked(text: str, table: Table, cues: Set[str]) -> list[Token]:
    """A word that has no role in any template has none. A number is a value if just one cell prints
    it, and the sentence names that cell: then the words of other cells' labels are not its subject.
    """
    tokens = [
        Token(word.text, None if word.text.lower() in cues or word.text[-1].isdigit() else "")
        for word in split_words(text)
    ]
    scope, anchors = table.scope(text), set()
    for token in (token for token in tokens if amount(token.text) is not None):
        token.role, number = None, amount(token.text)
        cells = [f for f in table.facts if f.number == number and not f.error and f.score >= SURE]
        if len(cells) != 1 or is_year(token.text) or "=" in text or len(token.text) < 2:
            continue
        axes = [axis for axis in (ROW, COLUMN) if scope.on(axis)]
        if axes and all(label_of(cells[0], axis) in scope.on(axis) for axis in axes):
            token.role = "value"
            anchors.add(token)
            own = {term for axis in axes for term in terms(label_of(cells[0], axis))}
            named = {term for axis in axes for label in scope.on(axis) for term in terms(label)}
            said = [(one, term) for one in tokens for term in terms(one.text) if term in named]
            once = [t for _, t in said if not is_slight(t) and terms(text).count(t) == 1]
            for one, term in said:
                one.tagged |= term in once
                one.links |= {token: {0}} if term in own and term in once else {}
    for token in tokens:
        token.near = anchors
    return tokens
