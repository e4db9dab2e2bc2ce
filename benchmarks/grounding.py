"""Three small test sets for the tools, and their figures.

`python benchmarks/grounding.py make SETS` writes them beside the sets of `sets.py`. After
`stepcot eval` on each, `python benchmarks/grounding.py grade RESULTS` prints the figures. The
questions of `everyday` are model-written, and their answers model-labelled.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from importlib.resources import files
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


def everyday(folder: Path) -> Iterator[Row]:
    rng, photos = random.Random(3), Path(str(files("gradio") / "media_assets" / "images"))
    drawings.scatter(file := folder / "balls.png", "balls", ["red"] * 4 + ["blue"] * 3, rng)
    yield _row(file, "How many red balls are in the image?", "4")
    drawings.scatter(file := folder / "marbles.png", "marbles", ["green"] * 5 + ["yellow"] * 2, rng)
    yield _row(file, "Are there more green marbles than yellow ones?", "yes")
    drawings.triangle(file := folder / "triangle.png", ["50°", "60°", "x"])
    yield _row(file, "What is the angle x?", "70")
    file = folder / "orders.png"
    drawings.flowchart(file, "Order received", "In stock?", "Ship the item", "Email the customer")
    yield _row(file, "What happens if the item is not in stock?", "Email the customer")
    rows = [("Wi-Fi", "On"), ("Bluetooth", "Off"), ("Location", "On"), ("Battery", "64%")]
    drawings.listing(file := folder / "settings.png", "Settings", rows, "#eee", "#202124")
    yield _row(file, "Which setting is switched off?", "Bluetooth")
    yield _row(file, "how much charge is left", "64%")
    rows = [("Airport", "Exit 18"), ("Harbour", "Exit 19"), ("Old Town", "Exit 20")]
    drawings.listing(file := folder / "sign.png", "M4 West", rows, "white", "#0b6b3a")
    yield _row(
        file, "I need to catch a ferry at the harbour. Which exit do I take?", "Exit 19", "19"
    )
    rows = [("Espresso", "2.40"), ("Flat white", "3.30"), ("Scone", "2.85"), ("Toastie", "5.50")]
    drawings.listing(file := folder / "menu.png", "Corner Cafe", rows, "#3a2a1a", "#f6ecd9")
    yield _row(file, "What would a flat white and a scone come to?", "6.15")
    yield _row(file, "What's the cheapest thing on the menu?", "Espresso")
    rows = [("2 x Paint", "17.98"), ("Brush", "4.25"), ("Tax", "1.78"), ("Amount due", "24.01")]
    drawings.listing(file := folder / "invoice.png", "Hill Hardware", rows, "black", "white")
    yield _row(file, "I paid with a 50. What do I get back?", "25.99")
    rows = [("Mon-Fri", "9:00-18:00"), ("Saturday", "10:00-14:00"), ("Sunday", "Closed")]
    drawings.listing(file := folder / "hours.png", "Opening hours", rows, "#123", "#fffbe6")
    yield _row(file, "Can I come on Sunday?", "no", "closed")
    rain = {"Oslo": 76, "Rome": 58, "Cairo": 4, "Lima": 13, "Dublin": 81}
    drawings.bars(file := folder / "rain.png", "Rain in October (mm)", rain)
    yield _row(file, "How much wetter is Dublin than Rome?", "23")
    yield _row(file, "Which city is the driest?", "Cairo")
    yield _row(photos / "bus.png", "What colour is the bus?", "red")
    yield _row(photos / "bus.png", "Is there a giraffe in this picture?", "no")
    yield _row(photos / "cheetah1.jpg", "What animal is this?", "cheetah")
    yield _row(photos / "lion.jpg", "How many animals can you see?", "1")
    yield _row(photos / "tower.jpg", "What color is the dog's collar?", "There is no dog")
    yield _row(photos / "tower.jpg", "Describe this.")
    yield _row(photos / "lion.jpg", "Why might this animal be dangerous?")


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
    write(sets / "everyday-test.jsonl", list(everyday(sets / "drawn")))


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
