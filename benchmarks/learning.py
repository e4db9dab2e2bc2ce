"""Whether training helps, on forms that no shipped weights have seen. All of it is on the 256M.

    python benchmarks/learning.py convention OUT    # `train all` on 100 answers, in 25 minutes
    python benchmarks/learning.py ppo OUT [SOURCE[:SEEDS] ...]    # PPO, by its source of reward

Each prints paired gains over the shipped adapter, as JSON. Run it again to go on after a stop.
A source is a reward's name, with `+group` for the group baseline. It gets one seed by default.
"""

import contextlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

from gains import changes_from, gain

from stepcot import cli
from stepcot.core.settings import FAST_MODEL
from stepcot.notebook.forms import forms
from stepcot.runs import METRICS, PREDICTIONS, SUMMARY, Row, Run

PPO = ["--updates", 16, "--batch", 4, "--rate", 2e-4, "--held-out", 6, "--every", 4, "--int8"]


def stepcot(*words: object) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        if code := cli.main(list(map(str, words))):
            sys.exit(code)


def made(out: Path, split: str, count: int, ask: str) -> Path:
    folder = out / "sets" / f"{ask}-{split}"
    return folder if folder.exists() else Path(forms(folder, count, ask, split))


def train(phase: str, run: Path, *options: object) -> Path:
    if not (run / SUMMARY).exists():
        stepcot("train", phase, "--model", FAST_MODEL, "--out", run, "--resume", *options)
    return run


def answers(data: Path, adapter: Path | None, method: str) -> list[Row]:
    """Those of an adapter, or of the shipped one."""
    run = data.parents[1] / "results" / data.name / (adapter.name if adapter else "shipped")
    options = ["--adapter", adapter or "auto", "--methods", method, "--out", run]
    options += ["--scorer", "confidence"] if method == "greedy" else []
    if not (run / SUMMARY).exists():
        stepcot("eval", data, "--model", FAST_MODEL, *options)
    return Run(run).rows(PREDICTIONS)


def compare(data: Path, adapters: Sequence[Path], method: str) -> Row:
    """With several adapters the interval is over images, each with the answers of all."""
    before, after = answers(data, None, method), [answers(data, one, method) for one in adapters]
    start, *ends = (fmean(row["right"][method] for row in rows) for rows in (before, *after))
    changes = [change for rows in after for change in changes_from(rows, before, method)]
    return {"questions": len(before), "before": start, "after": ends, "gain": gain(changes)}


def shipped_tasks(out: Path, adapter: Path) -> Row:
    if not (data := out / "sets" / "shipped-tasks").exists():
        stepcot("data", "generate", "--out", data, "--images", 24, "--questions", 6)
    return compare(data, [adapter], "greedy")


def convention(out: Path) -> Row:
    run = train(
        "all",
        out / "training" / "convention",
        "--data",
        made(out, "train", 100, "code"),
        "--minutes",
        25,
    )
    found = {"new forms": compare(made(out, "test", 60, "code"), [run], "default")}
    return found | {"shipped tasks": shipped_tasks(out, run)}


def ppo(out: Path, *sources: str) -> Row:
    data, test, found = made(out, "train", 48, "corners"), made(out, "test", 30, "corners"), {}
    for source, _, seeds in (one.partition(":") for one in sources or ["outcome"]):
        reward, _, baseline = source.partition("+")
        options = ["--data", data, "--reward", reward, "--baseline", baseline or "critic", *PPO]
        runs = [
            train("ppo", out / "training" / "ppo" / f"{source}-{seed}", *options, "--seed", seed)
            for seed in range(int(seeds or 1))
        ]
        last = [row for run in runs for row in Run(run).rows(METRICS)[-3:]]
        explained = (row["explained_variance"] for run in runs for row in Run(run).rows(METRICS))
        found[source] = compare(test, runs, "greedy")
        found[source] |= {name: fmean(row[name] for row in last) for name in ("entropy", "tokens")}
        found[source]["explained_variance"] = median(explained)
    if sources[1:]:
        first = out / "training" / "ppo" / f"{next(iter(found))}-0"
        found["shipped tasks"] = shipped_tasks(out, first)
    return found


if __name__ == "__main__":
    study, folder, *more = sys.argv[1:]
    print(json.dumps({"convention": convention, "ppo": ppo}[study](Path(folder), *more), indent=1))
