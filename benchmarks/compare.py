"""Compare evaluations of the same questions with a reference, question by question.

Run `python benchmarks/compare.py METHOD REFERENCE RUN [RUN ...]`. A run is `NAME=FOLDER`, and
`NAME=FOLDER,FOLDER` pools several data sets.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from gains import changes_from, gain

from stepcot.core.intervals import estimate
from stepcot.runs import PREDICTIONS, Row, Run


def read(folders: str) -> list[Row]:
    """Pooled sets may share ids, so each id gets its set's place."""
    runs = enumerate(Run(Path(folder)) for folder in folders.split(","))
    return [row | {"id": (place, row["id"])} for place, r in runs for row in r.rows(PREDICTIONS)]


def measure(method: str, rows: list[Row], reference: list[Row]) -> Row:
    accuracy = estimate([row["right"][method] for row in rows], [row["image"] for row in rows])
    found: Row = {"accuracy": accuracy, "gain": gain(changes_from(rows, reference, method))}
    for key in ("tokens", "seconds"):
        found[key] = round(fmean(row["costs"]["steps"][key] for row in rows), 2)
    return found


def main() -> None:
    method, *given = sys.argv[1:]
    runs = {name: read(folders) for name, folders in (one.split("=", 1) for one in given)}
    reference = next(iter(runs.values()))
    found = {name: measure(method, rows, reference) for name, rows in runs.items()}
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
