"""What each part adds, as paired differences with intervals.

Run `python benchmarks/ablation.py RESULTS`, on the `results` folder of `benchmarks/rebuild.py`.
A set has its run `NAME`, and may have `native/NAME` and the 256M model's `small/NAME` on its first
rows.
"""

import json
import sys
from pathlib import Path

from gains import Changes, changes, gain

from stepcot.evaluate.figures.shipped import SETS
from stepcot.evaluate.predictions import trace_of
from stepcot.runs import PREDICTIONS, SUMMARY, Row, Run
from stepcot.search.outcome import Outcome
from stepcot.search.select import tally
from stepcot.text.grading import is_right
from stepcot.trace import outcome_of

POOLED = ("chartqa", "receipts", "coco", "daquar")


def parts(results: Path, name: str) -> dict[str, Changes]:
    run = Run(results / name)
    rows, baseline = run.rows(PREDICTIONS), run.read(SUMMARY)["baseline"]
    pairs = {
        "steps": ("greedy", baseline),
        "vote": ("no-repair", "greedy"),
        "repairs": ("majority", "no-repair"),
        "weights": ("default", "majority"),
        "prm": ("default", "no-repair"),
        "8 chains": ("default", "greedy"),
        "all": ("default", baseline),
    }
    found = {part: changes(rows, after, before) for part, (after, before) in pairs.items()}
    ours = {row["id"]: row["right"]["default"] for row in rows}
    for other, method in (("native", "native"), ("small", "default")):
        if theirs := Run(results / other / name).rows(PREDICTIONS):
            found[other] = [(r["image"], int(r["right"][method])) for r in theirs]
            found[f"over {other}"] = [
                (r["image"], ours[r["id"]] - r["right"][method]) for r in theirs
            ]
    traced = [(row, outcome_of(trace_of(run, row))) for row in rows if "trace" in row]
    if traced:
        found["any tool"] = [
            (row["image"], row["right"]["default"] - _right_by_sight(one)) for row, one in traced
        ]
    return found


def _right_by_sight(outcome: Outcome) -> bool:
    """Whether the vote of the chains that call no tool is right."""
    rest = [chain for chain in outcome.voters if not any(step.call for step in chain.steps)]
    ranked = tally(rest, outcome.rule, outcome.chain_score, outcome.choices)
    answer = ranked[0].answer if ranked else None
    return is_right(answer, outcome.truth, outcome.choices, outcome.tolerance)


def ablate(results: Path) -> Row:
    sets = {name: parts(results, name) for name in SETS if (results / name).exists()}
    found = {name: {part: gain(own[part]) for part in own} for name, own in sets.items()}
    if set(POOLED) <= set(sets):
        pooled = [sets[name] for name in POOLED]
        shared = [part for part in pooled[0] if all(part in own for own in pooled)]
        found["pooled"] = {part: gain(*(own[part] for own in pooled)) for part in shared}
    return found


if __name__ == "__main__":
    print(json.dumps(ablate(Path(sys.argv[1])), indent=1))
