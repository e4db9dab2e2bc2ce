"""The manual's measured figures, written from the files that hold them.

`python benchmarks/tables.py` prints each passage that its page lacks, to be put in by hand.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from stepcot.core.intervals import percent
from stepcot.evaluate.figures.shipped import ASSETS, SETS
from stepcot.runs import SUMMARY, Row, Run

ROOT = Path(__file__).resolve().parent.parent
STUDIES = ROOT / "benchmarks" / "results"
TITLES = {
    "chartqa": "ChartQA",
    "tabmwp": "TabMWP",
    "daquar": "DAQUAR",
    "coco": "COCO",
    "nlvr": "NLVR",
    "receipts": "Receipts",
    "reports": "Report tables",
    "everyday": "Everyday images",
}
VERDICTS = {
    "captions contradicted_wrong": "contradicted sentences that are wrong, %",
    "captions value, label, trend or magnitude": "errors of value, label, trend or magnitude that "
    "are contradicted, %",
    "captions supported_true": "supported sentences that are true, %",
    "captions true_supported": "true sentences that are supported, %",
    "captions auroc": "AUROC of a sentence's correctness",
    "captions word overlap": "AUROC of the baseline: its words and numbers that OCR found",
    "replies right_flagged": "right answers whose chain is flagged, %",
    "replies wrong_flagged": "wrong answers whose chain is flagged, %",
    "replies auroc": "AUROC of a chain's score for a right answer",
    "replies majority": "the four models' plain vote, % right",
    "replies gain": "their weighted vote over the plain one, points",
    "replies oracle": "any of the four is right, %",
}
HEADLINES = [*list(VERDICTS)[:3], *list(VERDICTS)[6:8]]
_AUROC = "{mean:.2f} ({low:.2f} to {high:.2f})"


def study(name: str) -> Row:
    return json.loads((STUDIES / f"{name}.json").read_text("utf-8"))


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def signed(found: Row) -> str:
    return percent(found, signed=True)


def summary_of(run: str) -> Row:
    return Run(ASSETS / "results" / run).read(SUMMARY)


def headline(summary: Row) -> Row:
    return summary["differences"][f"default - {summary['baseline']}"]


def over_best(name: str) -> Row:
    """The gain over the stronger baseline."""
    own = study("ablation")[name]
    return min(own["all"], own["over native"], key=lambda gain: gain["mean"])


def readme() -> Iterator[str]:
    yield from verdicts(*HEADLINES)
    for name in SETS:
        own = summary_of(name)
        accuracy = percent(own["accuracy"]["default"])
        yield line(TITLES[name], own["graded"], accuracy, signed(over_best(name)))


def accuracy_of(name: str) -> str:
    summary, native = summary_of(name), study("ablation")[name]["native"]
    baselines = summary["accuracy"][summary["baseline"]], native
    cells = (
        *(f"{100 * one['mean']:.1f}" for one in baselines),
        percent(summary["accuracy"]["default"]),
    )
    return line(TITLES[name], summary["graded"], *cells, signed(over_best(name)))


def accuracy() -> Iterator[str]:
    yield from map(accuracy_of, SETS)
    ablation = study("ablation")
    yield from (signed(ablation[name]["over small"]) for name in ("chartqa", "reports"))
    yield from (signed(ablation["pooled"][part]) for part in ("prm", "8 chains"))
    yield from map(signed, study("longer").values())


def checks() -> Iterator[str]:
    calibration = study("calibration")
    yield from (_AUROC.format(**calibration[name]) for name in ("calibration error", "auroc"))
    sure = calibration["sure and wrong"]
    yield f"{sure['n']} answers with a confidence over 0.7, {percent(sure)}"


def verdicts(*names: str) -> Iterator[str]:
    """Lines of the verifier's tables; all of them if none is named."""
    for name, title in VERDICTS.items():
        group, _, key = name.partition(" ")
        if name in names or not names:
            one = study("verifier")[group][key]
            scored = "AUROC" in title
            figure = _AUROC.format(**one) if scored else percent(one, signed=key == "gain")
            yield line(title, one.get("n", study("verifier")[group]["auroc"]["n"]), figure)


def verifier() -> Iterator[str]:
    yield from verdicts()
    speed = study("verifier")["speed"]
    yield f"{speed['replies']} replies about {speed['images']} images in {speed['this']:.0f} s"
    prose = study("prose")
    for kind in ("table", "receipt", "count", "colour"):
        own = (prose[f"{kind}: {name}"] for name in ("ranked", "false flagged", "true flagged"))
        yield line(kind, prose[f"{kind}: ranked"]["n"], *map(percent, own))
    solutions = prose["TabMWP's solutions: flagged"]
    yield f"{solutions['n']} worked solutions, which are sound, {percent(solutions)}"


def audits() -> Iterator[str]:
    agreement = study("causes")["agreement"]
    yield f"a cause for {agreement['n']}. Of those, {percent(agreement)}"
    yield from (f"{one['library']} of {one['n']}" for one in study("readers").values())


def learning() -> Iterator[str]:
    receipts, rewards = study("receipts"), study("rewards")
    yield f"from {100 * receipts['before']:.1f}% to {100 * receipts['after']:.1f}%"
    yield from map(signed, (receipts["gain"], receipts["report"]["skills"]["gain"]))
    yield signed(study("unanswered")["gain"])
    yield f"starts at {100 * rewards['start']:.1f}%"
    for name, one in rewards["sources"].items():
        after = ", ".join(f"{100 * share:.1f}" for share in one["after"])
        if "entropy" in one:
            last = f"{one['entropy']:.2f}", f"{one['tokens']:.0f}"
            yield line(f"`{name}`", after, signed(one["gain"]), *last)
    yield from (signed(one) for name, one in rewards.items() if " over " in name)


def speed() -> Iterator[str]:
    app = study("app")["this"]
    for how in ("typed", "at_once"):
        yield f"{app[how]['answer']['median']:.1f} s"
    yield f"{app['cold']['median']:.1f} s and {app['cold_gb']:.1f} GB"
    yield f"peaks at {app['peak_gb']:.1f} GB"
    yield f"{app['at_once']['first_card']['median']:.1f} s"
    for row in study("speed")["rows"]:
        yield line(
            row["engine"], *(row[turn]["total"] for turn in ("new image", "second question"))
        )


def missing() -> list[tuple[str, str]]:
    """Each passage that is not on its page, after the page's name."""
    parts = verifier, audits, accuracy, checks, speed, learning
    pages = {"README.md": readme(), "docs/results.md": [one for part in parts for one in part()]}
    return [
        (page, passage)
        for page, passages in pages.items()
        for passage in passages
        if passage not in (ROOT / page).read_text("utf-8")
    ]


if __name__ == "__main__":
    for page, passage in missing():
        print(f"{page}: {passage}")
