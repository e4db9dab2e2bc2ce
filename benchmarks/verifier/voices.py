"""Sentences in many voices, with the role of each word and the links of each anchor.

In `voices.txt`, a line `= name` opens a rule, and each line after it is one of its templates.

    {this|that}      alternatives
    <name>           another rule, or a slot such as <r> and <c> (labels) and <t> (a time)
    [role words]     words with a role
    <name:tags>      tags, which `[role:tags words]` takes too. A capital names the anchor inside.
                     `a` makes the words the subject of anchor A, `-a` what it is compared with,
                     and `a=` both. `*` is the subject of every anchor of the template.

A word with tags belongs to no other anchor. One without may or may not, and is not trained on.
"""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stepcot.text.numbers import WORDS
from stepcot.train.tasks import words as names
from stepcot.verify.claims.reader import ANCHORS, split_words

SHARES = {"claim": 60, "remark": 10, "description": 9, "outside": 4, "question": 17}

_CHOICE = re.compile(r"\{([^{}]*)\}")
_PART = re.compile(r"<(\w+)(?::([^>]*))?>|\[(\w+)(?::(\S*))? ([^\]]*)\]|(.[^<\[]*)")
_UNITS = (
    *[""] * 12,
    *("million", "billion", "thousand", "percent", "million U.S. dollars", "billion euros"),
    *("units", "people", "years", "kg", "million tons", "per 100,000 people", "points", "USD"),
)
_TURNS = frozenset(("not", "never", "no", "isn", "t", "if", "whether", "except", "apart", "?"))
_SMALL = [*map(str, range(2, 21)), *list(WORDS)[2:13]]


@dataclass(eq=False)
class Token:
    text: str
    role: str | None = ""  # None if it is not known.
    tagged: bool = False
    links: dict["Token", set[int]] = field(default_factory=dict)  # By anchor, the sides it is on.
    near: set["Token"] | None = None  # The anchors of the smallest template that has any.


Sentence = tuple[str, list[Token]]
"""Its kind, or "" if that is not known, and its words."""


def read_rules() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("= "):
            templates = rules[line[2:]] = []
        elif line and not line.startswith("#"):
            templates.append(line)
    return rules


def cue_words(rules: Mapping[str, Sequence[str]]) -> set[str]:
    """The words that have a role in any template."""
    inside = re.findall(r"\[\S+ ([^\]]*)\]", " ".join(t for own in rules.values() for t in own))
    return {*re.findall(r"[a-z]+", " ".join([*inside, *rules["hue"]])), *WORDS} - {"the"}


class Writer:
    def __init__(
        self,
        seed: int,
        labels: Sequence[Sequence[str]],
        titles: Sequence[str],
        words: Sequence[str],
    ) -> None:
        """Real tables give further lists of `labels`, and `titles`. `words` are any at all."""
        self.rng, self.rules = random.Random(seed), read_rules()
        cues = cue_words(self.rules)
        self._texts = {"title": titles, "word": [word for word in words if word not in cues]}
        sets = [[one.strip() for one in text.split(",")] for text in names.SETS.values()]
        ages = ["16 to 24", "25 to 34", "45 to 54", "75 and over", "under 18", "ages 6-12"]
        bins = ["less than $30,000", "$30,000-$74,999", "$75,000+", "100 or more", "1 to 5 hours"]
        self._rows = [*[names.COUNTRIES] * 5, names.PEOPLE, names.ANSWERS, *sets, *names.AGES]
        self._rows += [ages, bins, names.DAYS, names.MONTHS]
        self._columns = [*names.SERIES, ["More", "Less", "Same"], ["Increase", "Decrease", "Total"]]
        self._labels = labels

    def write(self) -> Sentence:
        rng = self.rng
        kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
        times = self._times()
        rows = rng.choice([times, *[rng.choice(self._rows), rng.choice(self._labels)] * 3])
        pools = [self._columns, self._columns, self._rows, self._labels]
        slots = {"r": rows, "c": rng.choice(rng.choice(pools)), "t": times, "small": _SMALL}
        clock = f"{rng.randint(1, 12)}:{rng.randint(0, 59):02}{rng.choice(['', ' A.M.', ' pm'])}"
        slots |= {"number": self._numbers(), "clock": [clock], **self._texts}
        slots["unit"] = [""] if "%" in slots["number"][0] else [rng.choice(_UNITS)] * 2 + [""]
        if rng.random() < 0.15:
            quote = rng.choice("'\"")
            slots |= {name: [f"{quote}{one}{quote}" for one in slots[name]] for name in "rc"}
        tokens = self._expand(rng.choice(self.rules[kind]), slots)
        # People and models drop small words, and the reader must not lean on any one of them.
        return kind, [
            t for t in tokens if t.role or t.tagged or t.text in _TURNS or rng.random() > 0.04
        ] or tokens

    def _times(self) -> list[str]:
        rng = self.rng
        forms = ["{y}"] * 9 + ["{m} {y}", "{m}", "Q{q} {y}", "{y}/{s}", "FY {y}", "{b} '{s}"]
        form, times = rng.choice(forms), []
        for _ in range(8):
            year, month = rng.randint(1960, 2030), rng.choice(names.MONTHS)
            short, quarter = f"{(year + 1) % 100:02}", rng.randint(1, 4)
            times.append(form.format(y=year, m=month, b=month[:3], q=quarter, s=short))
        return times

    def _numbers(self) -> list[str]:
        forms = ["{:.0f}%"] * 3 + ["{:.1f}%", "{:.0f}", "{:.0f}", "{:.1f}", "${:.2f}", "-{:.1f}"]
        form = self.rng.choice([*forms, "{:,.0f}", "{:.0f}", "${:,.0f}"])
        top = 99 if "%" in form else self.rng.choice([12, 99, 99, 900, 3000, 90000])
        return [form.format(self.rng.uniform(0, top)) for _ in range(8)]

    def _expand(self, template: str, slots: Mapping[str, Sequence[str]]) -> list[Token]:
        while "{" in template:
            template = _CHOICE.sub(lambda found: self.rng.choice(found[1].split("|")), template)
        parts = []
        for name, tags, role, more, inside, text in _PART.findall(template):
            if name in self.rules:
                own = self._expand(self.rng.choice(self.rules[name]), slots)
            elif role:
                own = self._expand(inside, slots)
                own[-1 if role == "colour" or own[0].text == "the" else 0].role = role
            else:
                said = self.rng.choice(slots[name]) if name else text
                own = [Token(word.text) for word in split_words(said)]
            parts.append((own, tags or more))
        return _linked(parts)


def _linked(parts: Sequence[tuple[list[Token], str]]) -> list[Token]:
    tokens = [token for own, _ in parts for token in own]
    anchors: dict[str, list[Token]] = {"*": [token for token in tokens if token.role in ANCHORS]}
    for own, tags in parts:
        for name in filter(str.isupper, tags):
            anchors.setdefault(name.lower(), []).extend(t for t in own if t.role in ANCHORS)
    for own, tags in parts:
        for token in own:
            token.tagged |= bool(tags)
            for other, name, both in re.findall(r"(-?)([a-z*])(=?)", tags):
                for anchor in anchors.get(name, ()):
                    token.links.setdefault(anchor, set()).update({0, 1} if both else {len(other)})
    if named := {anchor for name, own in anchors.items() if name != "*" for anchor in own}:
        for token in tokens:
            token.near = named if token.near is None else token.near
    return tokens
