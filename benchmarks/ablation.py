"""What each part adds, as paired differences with intervals.

Run `python benchmarks/ablation.py RESULTS`, on the `results` folder of `benchmarks/rebuild.py`.
A set has its run `NAME`, and may have `ppo/NAME-ppo` and `scaling/NAME-32` on its first rows.
"""

import json
import sys
from pathlib import Path

from stepcot.core.intervals import estimate, mean_over_sets
from stepcot.runs import PREDICTIONS, SUMMARY, Row, Run

SETS = ("generated", "chartqa", "tabmwp")
REAL = ("chartqa", "tabmwp")

Changes = list[tuple[str, int]]  # For each question, its image and whether it was won or lost.


def changes(results: Path, name: str) -> dict[str, Changes]:
    run = Run(results / name)
    rows, baseline = run.rows(PREDICTIONS), run.read(SUMMARY)["baseline"]
    pairs = {
        "steps": ("no-arithmetic", baseline),
        "arithmetic": ("greedy", "no-arithmetic"),
        "vote": ("majority", "greedy"),
        "prm": ("default", "majority"),
        "all": ("default", baseline),
    }
    found = {
        part: [(row["image"], row["right"][after] - row["right"][before]) for row in rows]
        for part, (after, before) in pairs.items()
    }
    shipped = {row["id"]: row["right"]["default"] for row in rows}
    if ppo := Run(results / "ppo" / f"{name}-ppo").rows(PREDICTIONS):
        found["ppo"] = [(r["image"], r["right"]["default"] - shipped[r["id"]]) for r in ppo]
    if wide := Run(results / "scaling" / f"{name}-32").rows(PREDICTIONS):  # Against its first 8.
        found["32 chains"] = [
            (r["image"], r["right"]["default"] - r["curve"]["8"]["weighted"]) for r in wide
        ]
    return found


def measure(sets: list[Changes]) -> Row:
    rows = [(number, *change) for number, own in enumerate(sets) for change in own]
    numbers, images, gains = zip(*rows, strict=True)
    found = mean_over_sets(gains, numbers, images) if sets[1:] else estimate(gains, images, -1)
    return found | {"n": len(rows), "won": gains.count(1), "lost": gains.count(-1)}


def ablate(results: Path) -> Row:
    sets = {name: changes(results, name) for name in SETS if (results / name).exists()}
    found = {name: {part: measure([own[part]]) for part in own} for name, own in sets.items()}
    if set(REAL) <= set(sets):
        real = [sets[name] for name in REAL]
        shared = [part for part in real[0] if part in real[1]]
        found["real"] = {part: measure([own[part] for own in real]) for part in shared}
    return found


if __name__ == "__main__":
    print(json.dumps(ablate(Path(sys.argv[1])), indent=1))
