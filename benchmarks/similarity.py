"""Measure similarity across steps, with one line for each evaluation.

Run `python benchmarks/similarity.py NAME=FOLDER [NAME=FOLDER ...]`.
"""

import json
import sys
from pathlib import Path

from stepcot import similarity
from stepcot.runs import Run

POINTS = 5


def main() -> None:
    folders = {name: Path(folder) for name, folder in (one.split("=", 1) for one in sys.argv[1:])}
    settings = {name: Run(folder).header["settings"] for name, folder in folders.items()}
    runs = {name: {key: own[key] for key in ("model", "adapter")} for name, own in settings.items()}
    print(json.dumps({"runs": runs, "rows": similarity(folders, points=POINTS).rows}, indent=1))


if __name__ == "__main__":
    main()
