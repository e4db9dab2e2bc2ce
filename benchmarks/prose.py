"""How well the witnesses check prose that no policy of ours wrote.

Run `python benchmarks/prose.py SETS PART`, on the folder that `sets.py` wrote. PART is `tune` or
`test`, which have different images and different styles. The styles are model-written, so the
labels are model-labelled, though each fact is from a set's own labels. Twins differ only in
the fact.

The PRM's head is left out: on a step that a witness checks, the witness decides. A pair on which
they all abstain counts as a miss.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stepcot.core.intervals import estimate
from stepcot.core.problem import pose
from stepcot.core.settings import WITNESSES
from stepcot.core.steps import Steps
from stepcot.engine.ocr import Ocr
from stepcot.evidence.store import Specialists
from stepcot.language.prose import read_chain
from stepcot.runs import Row
from stepcot.scorers.witnesses.finding import weakest
from stepcot.scorers.witnesses.registry import Witnesses
from stepcot.tasks.words import plural

_ROWS = 24  # Of each kind.
_COLOURS = ("red", "blue", "green", "yellow", "black", "white", "brown", "purple", "pink", "orange")
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_STYLES = {
    "tune": {
        "table": (
            "Sure! Let me look at the table.\n\n1. The entry for **{a}** is {x}.\n"
            "2. For **{b}** it lists {y}.\n3. Adding them: {x} + {y} = {z}.\n\n**Answer:** {z}",
            "Okay, so I need both numbers. I can see {x} next to {a}. And {b} comes to {y}. "
            "Together that is {z}.",
        ),
        "receipt": ("The total is RM {x}.", "At the bottom, the amount due reads **{x}**."),
        "count": ("I can see {n} {things} in the photo.", "There are {word} {things}."),
        "colour": ("The {thing} is {colour}.", "I notice a {colour} {thing} in the room."),
    },
    "test": {
        "table": (
            "Great question!\n\n### Step 1: Read the values\n- {a}: {x}\n- {b}: {y}\n\n"
            "### Step 2: Combine\n{x} + {y} = {z}\n\nSo the answer is {z}. Hope this helps!",
            "Let's work through it. According to the image, {a} has a value of {x}. The row for "
            "{b}, meanwhile, shows {y}. Their sum is {x} + {y} = {z}. The final answer is {z}.",
            "Certainly. First I locate *{a}*, which is given as {x}.\n\nThen I locate *{b}*: that "
            "one is {y}.\n\nThe two add up to {z}.",
        ),
        "receipt": (
            "This receipt shows a grand total of {x}.",
            "The customer was charged RM{x} in all.",
            "**Total:** {x}",
        ),
        "count": (
            "The picture contains {word} {things}.",
            "Counting carefully, **{n}** {things} are visible.",
            "Number of {things}: {n}",
        ),
        "colour": (
            "The {thing} appears to be {colour} in colour.",
            "Here we have a **{colour}** {thing}.",
        ),
    },
}


@dataclass(frozen=True)
class Twins:
    row: Row
    question: str
    true: str
    false: str
    planted: str = ""  # The words of the false one that are wrong.


def read(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def misread(value: str, rng: random.Random) -> str:
    place = rng.choice([found.start() for found in re.finditer(r"\d", value)])
    digit = rng.choice([d for d in "123456789" if d != value[place]])
    return value[:place] + digit + value[place + 1 :]


def tables(rows: list[Row], styles: tuple[str, ...], rng: random.Random) -> Iterator[Twins]:
    """A chain that adds two entries. The false one misreads one, and goes on from that."""

    def chain(style: str, a: str, x: str, b: str, y: str) -> str:
        total = sum(float(re.sub("[$,]", "", value)) for value in (x, y))
        z = f"${total:.2f}" if "$" in x else f"{total:g}"
        return style.format(a=a, b=b, x=x, y=y, z=z)

    for row in rows:
        cells = re.findall(r"^([A-Za-z][^|\n]*?) \| (\$?\d[\d,.]*)$", row["table"], re.MULTILINE)
        if len(cells) > 2:
            ((a, x), (b, y)), style = rng.sample(cells, 2), rng.choice(styles)
            first = rng.random() < 0.5
            wrong = misread(x if first else y, rng)
            false = chain(style, a, wrong, b, y) if first else chain(style, a, x, b, wrong)
            yield Twins(row, f"What is {a} plus {b}?", chain(style, a, x, b, y), false, wrong)


def receipts(rows: list[Row], styles: tuple[str, ...], rng: random.Random) -> Iterator[Twins]:
    for row in (row for row in rows if row["kind"] == "read"):
        style, total = rng.choice(styles), row["answer"]
        texts = (style.format(x=x) for x in (total, misread(total, rng)))
        yield Twins(row, row["question"], *texts)


def counts(rows: list[Row], styles: tuple[str, ...], rng: random.Random) -> Iterator[Twins]:
    for row in (row for row in rows if row["kind"] == "count" and int(row["answer"]) < 9):
        style, n = rng.choice(styles), int(row["answer"])
        texts = (
            style.format(n=k, word=_NUMBERS[k], things=plural(row["category"]))
            for k in (n, n + (rng.choice([-1, 1]) if n > 1 else 1))
        )
        yield Twins(row, row["question"], *texts)


def colours(rows: list[Row], styles: tuple[str, ...], rng: random.Random) -> Iterator[Twins]:
    for row in rows:
        asked = re.fullmatch(r"What is the colou?r of the (\w+) in the image\?", row["question"])
        if asked and row["answer"] in _COLOURS:
            style, other = rng.choice(styles), [c for c in _COLOURS if c != row["answer"]]
            both = row["answer"], rng.choice(other)
            yield Twins(
                row, row["question"], *(style.format(thing=asked[1], colour=c) for c in both)
            )


def supports(witnesses: Witnesses, row: Row, question: str, text: str) -> list[tuple[str, float]]:
    """Each step, with the chance that the witnesses give it. Abstaining is a half."""
    steps: Steps = read_chain(text)
    check = witnesses.start(pose(row["image"], question))
    found = (weakest(check(steps[: end + 1]).values()) for end in range(len(steps)))
    return [
        (s.text, f.support if f and f.support else 0.5) for s, f in zip(steps, found, strict=True)
    ]


def first_wrong(steps: list[tuple[str, float]]) -> str | None:
    return next((text for text, support in steps if support < 0.5), None)


def measure(sets: Path, part: str) -> Row:
    specialists = Specialists(Ocr())
    specialists.use_disk_cache()
    witnesses, rng = Witnesses(WITNESSES, specialists), random.Random(0)
    marks: dict[str, list[tuple[str, float]]] = {}

    def mark(name: str, row: Row, holds: bool) -> None:
        marks.setdefault(name, []).append((row["image"], float(holds)))

    kinds = {
        "table": (tables, f"tabmwp-{part}"),
        "receipt": (receipts, "receipts-test" if part == "test" else "receipts-train"),
        "count": (counts, f"coco-{part}"),
        "colour": (colours, f"daquar-{part}"),
    }
    for kind, (make, name) in kinds.items():
        for one in list(make(read(sets / f"{name}.jsonl"), _STYLES[part][kind], rng))[:_ROWS]:
            true, false = (
                supports(witnesses, one.row, one.question, t) for t in (one.true, one.false)
            )
            above = min(s for _, s in true) > min(s for _, s in false)
            mark(f"true above false: {kind}", one.row, above)
            if one.planted:
                planted = next(a for a, b in zip(false, true, strict=False) if a[0] != b[0])[0]
                mark("planted error is first wrong", one.row, first_wrong(false) == planted)
                mark("sound chain is flagged", one.row, first_wrong(true) is not None)
    for row in read(sets / f"tabmwp-{part}.jsonl")[:_ROWS]:
        steps = supports(witnesses, row, row["question"], row["solution"])
        mark("TabMWP's own solution is flagged", row, first_wrong(steps) is not None)
    columns = {name: list(zip(*own, strict=True)) for name, own in marks.items()}
    return {name: estimate(held, seen) | {"n": len(held)} for name, (seen, held) in columns.items()}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2]), indent=1))
