"""Compare evaluations of the same questions with a reference, question by question.

Run `python benchmarks/compare.py METHOD REFERENCE RUN [RUN ...]`. A run is `NAME=FOLDER`, and
`NAME=FOLDER,FOLDER` pools several data sets.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from stepcot.core.intervals import estimate
from stepcot.runs import PREDICTIONS, Row, Run


def read(folders: str) -> dict[tuple[int, str], Row]:
    runs = enumerate(Run(Path(folder)) for folder in folders.split(","))
    return {(place, row["id"]): row for place, run in runs for row in run.rows(PREDICTIONS)}


def measure(method: str, rows: list[Row], reference: list[Row]) -> Row:
    images = [row["image"] for row in rows]
    own, theirs = ([row["right"][method] for row in side] for side in (rows, reference))
    changes = [a - b for a, b in zip(own, theirs, strict=True)]
    costs = {
        key: fmean(row["costs"]["steps"][key] for row in rows) for key in ("tokens", "seconds")
    }
    return {
        "n": len(rows),
        "accuracy": estimate(own, images),
        "gain": estimate(changes, images, -1),
        "won": changes.count(1),
        "lost": changes.count(-1),
    } | {key: round(value, 2) for key, value in costs.items()}


def main() -> None:
    method, *given = sys.argv[1:]
    runs = {name: read(folders) for name, folders in (one.split("=", 1) for one in given)}
    reference = next(iter(runs.values()))
    found = {
        name: measure(method, list(rows.values()), [reference[key] for key in rows])
        for name, rows in runs.items()
    }
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
