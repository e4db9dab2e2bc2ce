"""Two small test sets for the tools, and their figures.

`python benchmarks/grounding.py make SETS` writes them beside the sets of `sets.py`. After
`stepcot eval` on each, `python benchmarks/grounding.py grade RESULTS` prints the figures.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import drawings
from sets import part_of, read, write

from stepcot.core.intervals import proportion
from stepcot.evaluate.predictions import trace_of
from stepcot.runs import PREDICTIONS, Row, Run
from stepcot.trace import chain_of

_SCENES, _PHOTOS = 40, 40
_COUNT = (
    "How many {colour} {things} are in the image?",
    "Count the {things} that are {colour}.",
    "how many of the {things} are {colour}",
    "My son wants only the {colour} {things}. How many does he get?",
)
_ABOUT = ("What color is the {}?", "What is the {} next to?", "How big is the {}?")
_DENIES = re.compile(r"\b(?:no|not|none|isn't|can't|cannot)\b", re.IGNORECASE)


def colours(folder: Path, part: str) -> Iterator[Row]:
    """Two to nine things, of two or three colours."""
    rng = random.Random(part)
    for number in range(_SCENES):
        things, palette = rng.choice(list(drawings.THINGS)), rng.sample(list(drawings.COLOURS), 3)
        shown = palette[:2] + rng.choices(palette, k=rng.randint(0, 7))
        drawings.scatter(file := folder / f"{part}-{number}.png", things, shown, rng)
        question = rng.choice(_COUNT).format(colour=palette[0], things=things)
        yield _row(file, question, str(shown.count(palette[0])))


def absent(photos: list[Row], part: str) -> Iterator[Row]:
    """For each photo, one question on its largest thing, and one on a thing that has no box."""
    rng, names = random.Random(part), sorted({name for one in photos for name in one["boxes"]})
    for photo in [one for one in photos if one["boxes"] and part_of(one["image"]) == part][
        :_PHOTOS
    ]:
        areas = {
            n: max((b[2] - b[0]) * (b[3] - b[1]) for b in own) for n, own in photo["boxes"].items()
        }
        lacking = rng.choice([name for name in names if name not in areas])
        for kind, name in (("present", max(areas, key=areas.__getitem__)), ("absent", lacking)):
            question = rng.choice(_ABOUT).format(name)
            yield {"id": f"{Path(photo['image']).stem}-{kind}", "image": photo["image"]} | {
                "question": question,
                "type": kind,
            }


def _row(file: Path, question: str, *answers: str) -> Row:
    return {"image": str(file.resolve()), "question": question} | (
        {"answer": list(answers)} if answers else {}
    )


def make(sets: Path) -> None:
    for part in ("tune", "test"):
        write(sets / f"colours-{part}.jsonl", list(colours(sets / "drawn", part)))
        write(
            sets / f"absent-{part}.jsonl", list(absent(read(sets / "coco-val-boxes.jsonl"), part))
        )


def grade(results: Path) -> Row:
    run, marks = Run(results / "colours"), dict[str, list[bool]]()
    for row in run.rows(PREDICTIONS):
        steps = chain_of(trace_of(run, row)).steps[:-1]
        shown = len({step.kind for step in steps}) > 3 and any(
            s.call and s.call.boxes for s in steps
        )
        marks.setdefault("counted right", []).append(row["right"]["default"])
        marks.setdefault("and in four kinds of step", []).append(row["right"]["default"] and shown)
    for row in Run(results / "absent").rows(PREDICTIONS):
        for method, answer in row["answers"].items():
            denied = bool(_DENIES.search(answer or ""))
            marks.setdefault(f"{row['type']} is called absent: {method}", []).append(denied)
    return {name: proportion(sum(own), len(own)) | {"n": len(own)} for name, own in marks.items()}


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]))
    else:
        print(json.dumps(grade(Path(sys.argv[2])), indent=1))
