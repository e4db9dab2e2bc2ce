"""Split the public sets by image into tuning and test parts, beside the training photos.

Run `python benchmarks/sets.py DATA OUT`. DATA has a folder for each set, with an `items.jsonl`.
"""

import hashlib
import json
import sys
from pathlib import Path

from stepcot.core.files import write_text
from stepcot.evaluate.figures.shipped import ASSETS
from stepcot.runs import METRICS, Row, Run

FOLDERS = {
    "chartqa": "chartqa",
    "tabmwp": "tabmwp",
    "daquar": "daquar",
    "coco": "coco-val",
    "nlvr": "nlvr",
}
PHOTOS = (6, 12, 24, 56, 64, 70, 128)  # How many training photos the recipes use.


def part_of(image: str) -> str:
    digest = hashlib.sha256(Path(image).name.encode()).hexdigest()
    return "test" if int(digest, 16) % 3 else "tune"


def read(file: Path) -> list[Row]:
    """The rows, with paths that hold from any folder."""
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines() if line.strip()]
    return [row | {"image": str((file.parent / row["image"]).resolve())} for row in rows]


def write(file: Path, rows: list[Row]) -> None:
    write_text(file, "".join(json.dumps(row) + "\n" for row in rows))


def split(data: Path, out: Path) -> None:
    """The published rows come first, so that `--limit` picks them."""
    for name, folder in FOLDERS.items():
        runs = (Run(ASSETS / "results" / run) for run in (name, "rewards/start"))
        published = dict.fromkeys(row["id"] for run in runs for row in run.rows(METRICS))
        places = {key: place for place, key in enumerate(published)}
        rows = [r for r in read(data / folder / "items.jsonl") if r.get("author") != "augmented"]
        rows.sort(key=lambda row: places.get(row["id"], len(places)))
        for part in ("tune", "test"):
            write(out / f"{name}-{part}.jsonl", [r for r in rows if part_of(r["image"]) == part])
    for name in ("receipts-train", "receipts-test"):
        write(out / f"{name}.jsonl", read(data / name / "items.jsonl"))
    photos = read(data / "coco-train" / "items.jsonl")
    write(out / "coco-train.jsonl", photos)
    write(out / "coco-train-100.jsonl", photos[:100])
    boxes = read(data / "coco-train" / "boxes.jsonl")
    for count in PHOTOS:
        write(out / f"boxes-{count}.jsonl", boxes[:count])
    write(out / "boxes-prm.jsonl", boxes[56:84])  # Photos that the tools' tuning has not seen.


if __name__ == "__main__":
    split(*map(Path, sys.argv[1:3]))
