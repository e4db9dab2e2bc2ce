"""Plots of evaluations. Each has panels for the runs that it applies to, if any."""

from collections.abc import Sequence

from stepcot.figures.records import Record
from stepcot.settings import BASELINES, RULES
from stepcot.view.plot import Panel, Plot, Series

_ACCURACY = "accuracy, %"
_TICKS = [digit * 10**power for power in range(6) for digit in (1, 3)]
_INTERVALS = "95% intervals over images."


def scaling(records: Sequence[Record]) -> Plot:
    panels = []
    for record in _graded(records):
        curve = record.summary["curve"]
        if len(curve) > 1:
            sizes = [int(n) for n in curve]
            series = [
                Series.of(rule, sizes, [found[rule] for found in curve.values()]) for rule in RULES
            ]
            oracle = [100 * found["oracle"]["mean"] for found in curve.values()]
            series.append(Series("oracle", sizes, oracle, "dashed"))
            panels.append(Panel(_title(record), "chains, N", _ACCURACY, series, sizes, log_x=True))
    note = f"The oracle is right if any chain is. Bands are {_INTERVALS}"
    return Plot("Accuracy against N", note, panels)


def tokens(records: Sequence[Record]) -> Plot:
    """Runs on one data set share a panel."""
    sets: dict[str, list[Record]] = {}
    for record in _graded(records):
        if "default" in record.summary["accuracy"]:
            sets.setdefault(f"{record.summary['data']} (n={record.summary['graded']})", []).append(
                record
            )
    panels = []
    for title, own in sets.items():
        lines = [_spending(record, own) for record in own]
        ran = {
            name: record for record in own for name in BASELINES if name in record.summary["costs"]
        }
        for name, record in ran.items():
            cost, found = record.summary["costs"][name], record.summary["accuracy"][name]
            lines.append(Series.of(name, [max(1.0, cost["tokens"])], [found], "points"))
        spent = [float(x) for line in lines for x in line.x]
        ticks = [tick for tick in _TICKS if min(spent) / 1.2 < tick < max(spent) * 1.2]
        label = "generated tokens for a question"
        panels.append(Panel(title, label, _ACCURACY, lines, ticks, log_x=True))
    note = (
        "A line is one sample cut to its first 1, 2, 4, … chains, at that share of its tokens. "
        f"direct and free are the untuned model. Bands and whiskers are {_INTERVALS}"
    )
    return Plot("Accuracy against tokens", note, panels)


def rules(records: Sequence[Record]) -> Plot:
    panels = []
    for record in _graded(records):
        accuracy = record.summary["accuracy"]
        methods = [method for method in accuracy if method != "default"]
        if set(methods) & set(RULES):
            bars = Series.of("accuracy", methods, [accuracy[m] for m in methods], "bars")
            panels.append(
                Panel(f"{_title(record)}, N={record.settings['n']}", "", _ACCURACY, [bars])
            )
    return Plot("The rules compared", f"Whiskers are {_INTERVALS}", panels)


def rewards(records: Sequence[Record]) -> Plot:
    panels = []
    for record in records:
        if record.kind == "eval" and record.settings["n"] > 1 and "chain_scores" in record.summary:
            series = []
            for name, counts in record.summary["chain_scores"].items():
                bins = [f"{(index + 0.5) / len(counts):.2f}"[1:] for index in range(len(counts))]
                shares = [100 * count / sum(counts) for count in counts]
                series.append(Series(f"{name} chains", bins, shares, "bars"))
            label = f"{record.settings['chain_score']} of a chain's rewards"
            panels.append(Panel(record.name, label, "chains, %", series))
    note = "A question's selected chain is the best one that gives the winning answer."
    return Plot("Reward of all chains and of selected ones", note, panels)


def _spending(record: Record, beside: Sequence[Record]) -> Series:
    def label(one: Record) -> str:
        return f"{one.settings['strategy']}, N={one.settings['n']}"

    name = label(record) if [*map(label, beside)].count(label(record)) == 1 else record.name
    spent, curve = record.summary["costs"]["steps"]["tokens"], record.summary["curve"]
    if not curve:
        return Series.of(name, [spent], [record.summary["accuracy"]["default"]], "points")
    shares = [spent * int(n) / record.settings["n"] for n in curve]
    return Series.of(name, shares, [found[record.settings["select"]] for found in curve.values()])


def _graded(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.kind == "eval" and record.summary.get("graded")]


def _title(record: Record) -> str:
    return f"{record.name} (n={record.summary['graded']})"
