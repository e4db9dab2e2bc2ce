"""The manual's measured figures, written from the files that hold them.

`python benchmarks/tables.py` prints each passage that its page lacks, to be put in by hand.
"""

import itertools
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
PARTS = ("steps", "vote", "repairs", "weights")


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
    yield from map(accuracy_of, SETS)
    yield from verdicts(*HEADLINES)
    app = study("app")["this"]
    yield f"about {app['typed']['answer']['median']:.0f} s after Ask, in {app['peak_gb']:.1f} GB"


def accuracy_of(name: str) -> str:
    summary = summary_of(name)
    both = (percent(summary["accuracy"][m]) for m in (summary["baseline"], "default"))
    return line(TITLES[name], summary["graded"], *both, signed(headline(summary)))


def accuracy() -> Iterator[str]:
    yield from map(accuracy_of, SETS)
    ablation = study("ablation")
    for name in SETS:
        own, costs = ablation[name], summary_of(name)["costs"]
        if native := own.get("over native"):
            yield f"{native['n']} {TITLES[name]} questions, stepcot is {signed(native)}"
        tools = f"{100 * own['any tool']['mean']:+.0f}"
        seconds = f"{costs['encoding']['seconds'] + costs['steps']['seconds']:.0f}"
        yield line(TITLES[name], *(signed(own[part]) for part in PARTS), tools, seconds)
    yield from (signed(ablation["pooled"][part]) for part in ("prm", "8 chains"))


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
    yield f"took {speed['other']:.0f} s"
    prose = study("prose")
    for kind in ("table", "receipt", "count", "colour"):
        own = (prose[f"{kind}: {name}"] for name in ("ranked", "false flagged", "true flagged"))
        yield line(kind, prose[f"{kind}: ranked"]["n"], *map(percent, own))
    solutions = prose["TabMWP's solutions: flagged"]
    yield f"{solutions['n']} worked solutions, which are sound, {percent(solutions)}"
    race = study("verifier-race")
    for of, name in (("step", "signs and the encoder's states"), ("answer", "signs")):
        ways = (race[of]["auroc"][f"{way} on {name}"] for way in ("logistic", "boosted trees"))
        yield line(of, race[of]["n"], *(_AUROC.format(**one) for one in ways))


def audits() -> Iterator[str]:
    causes, readers = study("causes"), study("readers")
    yield f"a cause for {causes['agreement']['n']}. Of those, {percent(causes['agreement'])}"
    yield from (f"{one['library']} of {one['n']}" for one in readers.values())


def comparisons() -> Iterator[str]:
    yield signed(study("ppo-test")["prm"]["gain"])


def learning() -> Iterator[str]:
    for name in ("receipts", "tickets", "convention"):
        one, shipped = study(name).values()
        shares = (f"{100 * share:.1f}" for share in (one["before"], *one["after"]))
        yield line(one["questions"], *shares, signed(one["gain"]), signed(shipped["gain"]))
    for name, one in study("ppo").items():
        after = ", ".join(f"{100 * share:.0f}" for share in one["after"])
        if "entropy" in one:
            last = f"{one['entropy']:.2f}", f"{one['tokens']:.0f}"
            yield line(f"`{name}`", after, signed(one["gain"]), *last)
        else:
            yield signed(one["gain"])


def speed() -> Iterator[str]:
    for name, title in (("this", "this version"), ("other", "2c7a466")):
        app = study("app")[name]
        waits = (
            app[how][what] for how in ("typed", "at_once") for what in ("first_card", "answer")
        )
        figures = (
            *(one["median"] for one in (*waits, app["cold"])),
            app["cold_gb"],
            app["peak_gb"],
        )
        yield line(title, *(f"{figure:.1f}" for figure in figures))
    rows = study("speed")["rows"]
    for n, turn in itertools.product((1, 8), ("new image", "second question")):
        ours, *peers = (row[turn] for row in rows if row["n"] == n)
        figures = ours["total"], ours["ocr"], *(peer["total"] for peer in peers)
        yield line(n, turn, *(f"{figure:.1f}" for figure in figures))
    for name, part in study("engines")["seconds"].items():
        yield line(name, f"{part['plain']:.2f}", f"{part['fast']:.2f}")
    for number, (name, one) in enumerate(study("rounding").items()):
        yield line(name, percent(one["accuracy"]), signed(one["gain"]) if number else "")


def missing() -> list[tuple[str, str]]:
    """Each passage that is not on its page, after the page's name."""
    pages = {
        "README.md": readme(),
        "docs/results.md": [*accuracy(), *checks(), *comparisons(), *speed()],
        "docs/audit.md": audits(),
        "docs/verifier.md": verifier(),
        "docs/training.md": learning(),
    }
    return [
        (page, passage)
        for page, passages in pages.items()
        for passage in passages
        if passage not in (ROOT / page).read_text("utf-8")
    ]


if __name__ == "__main__":
    for page, passage in missing():
        print(f"{page}: {passage}")
