"""Whether training helps, on images of kinds that no shipped weights have seen.

    python benchmarks/learning.py receipts OUT SETS    # `train all`; SETS is from `sets.py`
    python benchmarks/learning.py tickets OUT          # `train all` on weighbridge tickets
    python benchmarks/learning.py convention OUT       # `train all` on 100 answers; the 256M
    python benchmarks/learning.py ppo OUT [SOURCE[:SEEDS] ...]    # by its reward; the 256M

Each prints paired gains over the shipped adapter, as JSON. Run it again to go on after a stop.
A source is a reward's name, with `+group` for the group baseline. It gets one seed by default.
"""

import contextlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from gains import changes_from, gain
from tickets import write_tickets

from stepcot import cli
from stepcot.core.settings import FAST_MODEL, MODEL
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


@dataclass(frozen=True)
class Study:
    out: Path
    model: str

    def train(self, phase: str, name: str, *options: object) -> Path:
        if not ((run := self.out / "training" / name) / SUMMARY).exists():
            stepcot("train", phase, "--model", self.model, "--out", run, "--resume", *options)
        return run

    def answers(self, data: Path, adapter: Path | None, method: str) -> list[Row]:
        """Those of an adapter, or of the shipped one."""
        name = adapter.name if adapter else "shipped" if self.model == FAST_MODEL else "default"
        run = self.out / "results" / data.stem / name
        options = ["--adapter", adapter or "auto", "--methods", method, "--out", run]
        options += ["--scorer", "confidence"] if method == "greedy" else []
        if not (run / SUMMARY).exists():
            stepcot("eval", data, "--model", self.model, *options)
        return Run(run).rows(PREDICTIONS)

    def compare(self, data: Path, adapters: Sequence[Path], method: str) -> Row:
        """With several adapters the interval is over images, each with the answers of all."""
        before, *after = (self.answers(data, one, method) for one in (None, *adapters))
        start, *ends = (fmean(row["right"][method] for row in rows) for rows in (before, *after))
        changes = [change for rows in after for change in changes_from(rows, before, method)]
        return {"questions": len(before), "before": start, "after": ends, "gain": gain(changes)}

    def shipped_tasks(self, adapter: Path) -> Row:
        if not (data := self.out / "sets" / "shipped-tasks").exists():
            stepcot("data", "generate", "--out", data, "--images", 24, "--questions", 6)
        return self.compare(data, [adapter], "greedy")

    def learn(self, name: str, data: Path, test: Path, minutes: int) -> Row:
        run = self.train("all", name, "--data", data, "--minutes", minutes)
        return {
            "new": self.compare(test, [run], "default"),
            "shipped tasks": self.shipped_tasks(run),
        }


def receipts(out: Path, sets: str) -> Row:
    data, test = (Path(sets, f"receipts-{split}.jsonl") for split in ("train", "test"))
    return Study(out, MODEL).learn("receipts", data, test, 95)


def tickets(out: Path) -> Row:
    data, test = (out / "sets" / f"tickets-{split}" for split in ("train", "test"))
    for folder, count, split in ((data, 48, "train"), (test, 20, "test")):
        if not folder.exists():
            write_tickets(folder, count, split)
    return Study(out, MODEL).learn("tickets", data, test, 30)


def convention(out: Path) -> Row:
    data, test = made(out, "train", 100, "code"), made(out, "test", 60, "code")
    return Study(out, FAST_MODEL).learn("convention", data, test, 25)


def ppo(out: Path, *sources: str) -> Row:
    data, test, found = made(out, "train", 48, "corners"), made(out, "test", 30, "corners"), {}
    study = Study(out, FAST_MODEL)
    for source, _, seeds in (one.partition(":") for one in sources or ["outcome"]):
        reward, _, baseline = source.partition("+")
        options = ["--data", data, "--reward", reward, "--baseline", baseline or "critic", *PPO]
        runs = [
            study.train("ppo", f"ppo/{source}-{seed}", *options, "--seed", seed)
            for seed in range(int(seeds or 1))
        ]
        last = [row for run in runs for row in Run(run).rows(METRICS)[-3:]]
        explained = (row["explained_variance"] for run in runs for row in Run(run).rows(METRICS))
        found[source] = study.compare(test, runs, "greedy")
        found[source] |= {name: fmean(row[name] for row in last) for name in ("entropy", "tokens")}
        found[source]["explained_variance"] = median(explained)
    if sources[1:]:
        first = out / "training" / "ppo" / f"{next(iter(found))}-0"
        found["shipped tasks"] = study.shipped_tasks(first)
    return found


if __name__ == "__main__":
    study, folder, *more = sys.argv[1:]
    studies = {one.__name__: one for one in (receipts, tickets, convention, ppo)}
    print(json.dumps(studies[study](Path(folder), *more), indent=1))
