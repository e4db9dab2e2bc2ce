"""What each part adds, as paired differences with intervals.

Run `python benchmarks/ablation.py RESULTS`, on the `results` folder of `benchmarks/rebuild.py`.
A set has its run `NAME`, and may have `ppo/NAME-ppo` and `scaling/NAME-32` on its first rows.
"""

import json
import sys
from pathlib import Path

from gains import Changes, changes, changes_from, gain

from stepcot.runs import PREDICTIONS, SUMMARY, Row, Run

SETS = ("generated", "chartqa", "tabmwp")
REAL = ("chartqa", "tabmwp")


def parts(results: Path, name: str) -> dict[str, Changes]:
    run = Run(results / name)
    rows, baseline = run.rows(PREDICTIONS), run.read(SUMMARY)["baseline"]
    pairs = {
        "steps": ("no-arithmetic", baseline),
        "arithmetic": ("greedy", "no-arithmetic"),
        "vote": ("majority", "greedy"),
        "prm": ("default", "majority"),
        "all": ("default", baseline),
    }
    found = {part: changes(rows, after, before) for part, (after, before) in pairs.items()}
    if ppo := Run(results / "ppo" / f"{name}-ppo").rows(PREDICTIONS):
        found["ppo"] = changes_from(ppo, rows, "default")
    if wide := Run(results / "scaling" / f"{name}-32").rows(PREDICTIONS):  # Against its first 8.
        found["32 chains"] = [
            (r["image"], r["right"]["default"] - r["curve"]["8"]["weighted"]) for r in wide
        ]
    return found


def ablate(results: Path) -> Row:
    sets = {name: parts(results, name) for name in SETS if (results / name).exists()}
    found = {name: {part: gain(own[part]) for part in own} for name, own in sets.items()}
    if set(REAL) <= set(sets):
        real = [sets[name] for name in REAL]
        shared = [part for part in real[0] if part in real[1]]
        found["real"] = {part: gain(*(own[part] for own in real)) for part in shared}
    return found


if __name__ == "__main__":
    print(json.dumps(ablate(Path(sys.argv[1])), indent=1))
