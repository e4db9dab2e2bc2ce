"""What each part adds, from an evaluation and from others of the same questions."""

from collections.abc import Sequence

from stepcot.core.intervals import Estimate
from stepcot.evaluate.figures.evaluations import INTERVALS, bars, graded, title
from stepcot.evaluate.figures.records import Record
from stepcot.view.plot import Plot


def ablation(records: Sequence[Record]) -> Plot:
    panels = []
    sampled = [record for record in graded(records) if record.settings["strategy"] == "sample"]
    for record in sampled:
        if record.summary["baseline"] and "greedy" in record.summary["accuracy"]:
            panels.append(bars(title(record), _ladder(record) | _variants(record, sampled)))
    note = (
        "A bar with + adds a part to the one before: the chains first vote by majority, then by "
        "their scores. A later bar changes one thing in the last of those. The untuned model has "
        f"its best method of those that ran. Whiskers are {INTERVALS}"
    )
    return Plot("What each part adds", note, panels)


def _ladder(record: Record) -> dict[str, Estimate]:
    accuracy, settings = record.summary["accuracy"], record.settings
    labels = {record.summary["baseline"]: "untuned", "no-arithmetic": "+ steps"}
    labels["greedy"] = "+ arithmetic" if "no-arithmetic" in accuracy else "+ steps"
    if settings["n"] > 1:
        labels["no-repair"] = f"+ {settings['n']} chains"
        labels["majority"] = "+ repairs" if "no-repair" in accuracy else labels["no-repair"]
        labels["default"] = "+ PRM" if "@" in settings["scorer"] else f"+ {settings['scorer']}"
    return {label: accuracy[method] for method, label in labels.items() if method in accuracy}


def _variants(record: Record, others: Sequence[Record]) -> dict[str, Estimate]:
    """Runs on the same questions that differ in the adapter alone, or in a larger N alone."""
    variants = {}
    for other in others:
        changed = record.changes(other)
        if other.questions != record.questions or "default" not in other.summary["accuracy"]:
            continue
        found = other.summary["accuracy"]["default"]
        if changed == ["adapter"]:
            label = "PPO" if other.adapter.lower() == "ppo" else f"adapter {other.adapter}"
            variants[label] = found
        elif changed == ["n"] and other.settings["n"] > record.settings["n"]:
            variants[f"{other.settings['n']} chains"] = found
    return variants
