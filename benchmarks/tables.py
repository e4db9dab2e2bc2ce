"""The manual's measured figures, written from the files that hold them.

`python benchmarks/tables.py` prints each passage that its page lacks, to be put in by hand.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from stepcot.core.intervals import percent
from stepcot.figures.shipped import ASSETS, SETS, shipped_measurement
from stepcot.runs import SUMMARY, Row, Run

ROOT = Path(__file__).resolve().parent.parent
STUDIES = ROOT / "benchmarks" / "results"
TITLES = {
    "generated": "Generated two-step",
    "chartqa": "ChartQA",
    "tabmwp": "TabMWP",
    "daquar": "DAQUAR",
    "coco": "COCO",
    "nlvr": "NLVR",
}
PARTS = {
    "steps": "trained steps",
    "arithmetic": "exact arithmetic",
    "vote": "8 chains, by majority",
    "prm": "the PRM",
}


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


def readme() -> Iterator[str]:
    for name in ("chartqa", "tabmwp"):
        summary = summary_of(name)
        yield f"{signed(headline(summary))} points on {TITLES[name]} (n = {summary['graded']})"
    app = study("app")
    yield f"about {app['answer']['median']:.0f} s, in {app['peak_gb']:.1f} GB"


def accuracy() -> Iterator[str]:
    for folder in ("", "fast/"):
        for name in SETS:
            summary = summary_of(folder + name)
            both = (percent(summary["accuracy"][m]) for m in (summary["baseline"], "default"))
            yield line(TITLES[name], summary["graded"], *both, signed(headline(summary)))
    sets = [own for name, own in study("ablation").items() if name in SETS]
    for part, title in PARTS.items():
        yield line(title, *(signed(own[part]) for own in sets))


def comparisons() -> Iterator[str]:
    yield signed(shipped_measurement("prm")["selection"]["majority"])
    quoted = {
        "tiles": ("one", "five"),
        "tiles-augmented": ("five",),
        "search": ("adaptive-16",),
        "search-generated": ("beam-8", "first-step-16"),
        "ppo-test": ("prm",),
    }
    for name, rows in quoted.items():
        yield from (signed(study(name)[row]["gain"]) for row in rows)


def speed() -> Iterator[str]:
    for name, tiles in (("app", "`auto`"), ("app-five-tiles", "5")):
        app = study(name)
        first, answer = app["first_card"], app["answer"]
        figures = (first["median"], answer["median"], max(answer["each"]), app["peak_gb"])
        yield line(tiles, *(f"{figure:.1f}" for figure in figures))
    rows = study("speed")["rows"]
    for ours, theirs in zip(rows[::2], rows[1::2], strict=True):
        turns = ("new image", "second question")
        yield line(ours["n"], *(f"{row[t]['total']:.1f}" for t in turns for row in (ours, theirs)))


def missing() -> list[tuple[str, str]]:
    """Each passage that is not on its page, after the page's name."""
    pages = {"README.md": readme(), "docs/results.md": [*accuracy(), *comparisons(), *speed()]}
    return [
        (page, passage)
        for page, passages in pages.items()
        for passage in passages
        if passage not in (ROOT / page).read_text("utf-8")
    ]


if __name__ == "__main__":
    for page, passage in missing():
        print(f"{page}: {passage}")
