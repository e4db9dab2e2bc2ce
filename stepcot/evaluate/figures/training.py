"""Plots of training runs. Each has a line for the runs that it applies to, if any."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from stepcot.core.intervals import proportion
from stepcot.evaluate.figures.evaluations import graded
from stepcot.evaluate.figures.records import Record
from stepcot.view.plot import Panel, Plot, Series

_REACH = 10  # Updates on either side of a smoothed point.
_SMOOTHED = f"Curves are means over up to {_REACH} updates on either side."


def step_tuning(records: Sequence[Record]) -> Plot:
    return Plot("Step tuning", _SMOOTHED, _curves(_of(records, "sft"), {"loss": "Loss"}))


def prm(records: Sequence[Record]) -> Plot:
    own = _of(records, "prm")
    panels = []
    titles = {"loss": "Training loss", "held_out_loss": "Held-out loss"}
    for key, title in (titles | {"correlation": "Held-out correlation"}).items():
        series = []
        for record in own:
            by_epoch: dict[int, list[float]] = {}
            for row in (row for row in record.metrics if key in row):
                by_epoch.setdefault(int(row["epoch"]), []).append(row[key])
            if by_epoch:
                series.append(Series(record.name, list(by_epoch), [*map(fmean, by_epoch.values())]))
        if series:
            panels.append(Panel(title, "epoch", "", series))
    return Plot(
        "PRM training",
        "Correlation is of scores with labels, averaged over the dimensions.",
        panels,
    )


def ppo(records: Sequence[Record]) -> Plot:
    own = _of(records, "ppo")
    titles = {"reward": "Reward", "policy_loss": "Policy loss", "kl": "KL to the starting policy"}
    panels = _curves(own, titles)
    return Plot("PPO", f"Each source pays on a scale of its own. {_SMOOTHED}", panels)


def reward_sources(records: Sequence[Record]) -> Plot:
    own = _of(records, "ppo")
    titles = {"entropy": "Policy entropy, nats a token", "tokens": "Action tokens in a turn"}
    panels = _curves(own, titles)
    note = f"Each line is one run, with one seed. {_SMOOTHED}"
    if checked := [record for record in own if record.checks and record.checks[0]["right"]]:
        series = [
            Series.of(
                record.name,
                [int(check["update"]) for check in record.checks],
                [proportion(sum(check["right"]), len(check["right"])) for check in record.checks],
            )
            for record in checked
        ]
        sizes = ", ".join(dict.fromkeys(str(len(r.checks[0]["right"])) for r in checked))
        panels.append(Panel(f"Held-out accuracy, % (n={sizes})", "update", "", series))
        note += " Accuracy is of one greedy chain; bands and whiskers are 95% intervals."
    elif own and all("sampled_accuracy" in row for record in own for row in record.metrics):
        panels += _curves(own, {"sampled_accuracy": "Share of the sampled chains that are right"})
    if tested := _tested(own, records):
        panels.append(tested)
        note += " A test is of the checkpoint that its run kept."
    return Plot("Sources of reward compared", note, panels)


def _tested(trained: Sequence[Record], records: Sequence[Record]) -> Panel | None:
    """Evaluations, on one set of questions, of these runs' adapters and of the one before them."""
    tests = [record for record in graded(records) if "greedy" in record.summary["accuracy"]]
    own = [test for run in trained for test in tests if test.adapter == run.name]
    if not own:
        return None
    starts = [test for test in tests if test.settings["adapter"] == trained[0].settings["adapter"]]
    found = {
        "start" if test in starts else test.adapter: test.summary["accuracy"]["greedy"]
        for test in (*starts, *own)
        if test.questions == own[0].questions
    }
    points = [Series.of(name, [name], [accuracy], "points") for name, accuracy in found.items()]
    return Panel(f"Test accuracy, % (n={own[0].summary['graded']})", "", "", points)


def _of(records: Sequence[Record], kind: str) -> list[Record]:
    return [record for record in records if record.kind == kind and record.metrics]


def _curves(records: Sequence[Record], titles: Mapping[str, str]) -> list[Panel]:
    """A panel for each metric, with a line for each run."""
    return [
        Panel(title, "update", "", [_curve(record, key) for record in records])
        for key, title in titles.items()
        if records
    ]


def _curve(record: Record, key: str) -> Series:
    values = [row[key] for row in record.metrics]
    places = range(0, len(values), max(1, len(values) // 500))
    reach = min(_REACH, len(values) // 10)
    smooth = [fmean(values[max(0, i - reach) : i + reach + 1]) for i in places]
    updates = [int(record.metrics[i]["update"]) for i in places]
    return Series(record.name, updates, smooth, "curve")
