"""Whether training helps on real images. SETS is the folder that `sets.py` writes.

    python benchmarks/learning.py receipts OUT SETS               # `train all` on receipts
    python benchmarks/learning.py unanswered OUT SETS             # the same, without answers
    python benchmarks/learning.py rewards OUT SETS [SOURCE-SEED ...]    # PPO, by its reward

Each prints paired gains over the shipped adapter, as JSON. Run it again to go on after a stop.
"""

import contextlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from gains import changes_from, gain
from sets import read, write

from stepcot import cli
from stepcot.core.settings import FAST_MODEL
from stepcot.evaluate.figures.shipped import ASSETS
from stepcot.models.adapter import copy_adapter
from stepcot.runs import METRICS, PREDICTIONS, SUMMARY, Row, Run

SEEDS = {"outcome": 1, "prm": 3, "verifier": 3, "self-vote": 1, "multi-vote": 1, "peer-review": 1}
UPDATES, TWO_THIRDS = 100, 67

_SETS, _TESTED = ("chartqa", "tabmwp"), 150  # Questions of each.
_SIGHT = ["--model", FAST_MODEL, "--tools", "none", "--tiles", 1]
_PPO = ["--temperature", 1, "--kl", 0.2, "--scorer", "verifier", "--int8"]
_PPO += ["--rate", 3e-5, "--baseline", "group", "--entropy-floor", 0]
_PPO += ["--held-out", 0, "--replay", 0, "--skills", 0]
_GREEDY = ["--methods", "greedy", "--scorer", "confidence"]
_WINDOW = 20  # Updates, over which a curve's end is averaged.


def stepcot(*words: object) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        if code := cli.main(list(map(str, words))):
            sys.exit(code)


def answers(run: Path, data: Path, *options: object) -> list[Row]:
    if not (run / SUMMARY).exists():
        stepcot("eval", data, "--out", run, *options)
    return Run(run).rows(PREDICTIONS)


def compare(before: Sequence[Sequence[Row]], after: Sequence[Sequence[Row]], method: str) -> Row:
    """Each run of `after` against each of `before`. The interval is over images, not seeds."""
    changes = [c for new in after for old in before for c in changes_from(new, old, method)]
    return gain(changes) | {"n": len(before[0])}


def accuracy(rows: Sequence[Row], method: str) -> float:
    return fmean(row["right"][method] for row in rows)


def receipts(out: Path, sets: Path) -> Row:
    return _receipts(out, sets, sets / "receipts-train.jsonl", "receipts", 35)


def unanswered(out: Path, sets: Path) -> Row:
    rows, data = read(sets / "receipts-train.jsonl"), sets / "receipts-unanswered.jsonl"
    write(data, [{key: row[key] for key in ("id", "image", "question")} for row in rows])
    return _receipts(out, sets, data, "unanswered", 20)


def _receipts(out: Path, sets: Path, data: Path, name: str, minutes: int) -> Row:
    run = out / "training" / name
    if not (run / SUMMARY).exists():
        stepcot("train", "all", "--data", data, "--out", run, "--minutes", minutes, "--resume")
    before = Run(ASSETS / "results" / "receipts").rows(METRICS)
    test = sets / "receipts-test.jsonl", "--limit", len(before), "--methods", "default"
    after = answers(out / "results" / f"{name}-trained", *test, "--adapter", run)
    found = {"before": accuracy(before, "default"), "after": accuracy(after, "default")}
    found["gain"] = compare([before], [after], "default")
    return found | {"report": Run(run).read(SUMMARY)}


def rewards(out: Path, sets: Path, *names: str) -> Row:
    names = names or tuple(f"{one}-{seed}" for one, n in SEEDS.items() for seed in range(n))
    test = out / "sets" / "charts-and-tables.jsonl"
    write(test, [row for name in _SETS for row in read(sets / f"{name}-test.jsonl")[:_TESTED]])

    def tested(name: str, adapter: object) -> list[Row]:
        run = out / "results" / "rewards" / name
        return answers(run, test, *_SIGHT, *_GREEDY, "--adapter", adapter)

    start, tests, curves = [tested("start", "auto")], {}, {}
    for name in names:
        source = name.rpartition("-")[0]
        for label, adapter in _train(out / "training" / "ppo" / name, sets).items():
            tests.setdefault(source + label, []).append(tested(name + label, adapter))
        curves.setdefault(source, []).append(Run(out / "training" / "ppo" / name).rows(METRICS))
    found: Row = {"start": accuracy(start[0], "greedy"), "sources": {}}
    for source, runs in tests.items():
        own = {"after": [accuracy(rows, "greedy") for rows in runs]}
        found["sources"][source] = own | {"gain": compare(start, runs, "greedy")}
    for source, runs in curves.items():
        for key in ("entropy", "tokens", "dropped", "kl"):
            found["sources"][source][key] = fmean(r[key] for own in runs for r in own[-_WINDOW:])
    for after, before in (("verifier", "self-vote"), (f"prm-at-{TWO_THIRDS}", "outcome")):
        if after in tests and before in tests:
            found[f"{after} over {before}"] = compare(tests[before], tests[after], "greedy")
    return found


def _train(run: Path, sets: Path) -> dict[str, Path]:
    """The adapters to test, by what follows the run's name. No true answer chooses among them."""
    source, _, seed = run.name.rpartition("-")
    data = [word for name in _SETS for word in ("--data", sets / f"{name}-tune.jsonl")]
    batch = 1 if source == "peer-review" else 2  # It writes 108 replies to one question.
    options = [*data, *_SIGHT, *_PPO, "--reward", source, "--seed", seed, "--batch", batch]

    def train(updates: int) -> None:
        if len(Run(run).rows(METRICS)) < updates or not (run / SUMMARY).exists():
            stepcot("train", "ppo", *options, "--updates", updates, "--out", run, "--resume")

    early = run.with_name(f"{run.name}-at-{TWO_THIRDS}")
    if source == "prm" and not early.exists():
        train(TWO_THIRDS)
        copy_adapter(Run(run).adapter, early)
    train(UPDATES)
    return {"": run} | ({f"-at-{TWO_THIRDS}": early} if source == "prm" else {})


if __name__ == "__main__":
    study, folder, where, *more = sys.argv[1:]
    studies = {one.__name__: one for one in (receipts, unanswered, rewards)}
    print(json.dumps(studies[study](Path(folder), Path(where), *more), indent=1))
