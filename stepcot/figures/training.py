"""Plots of training runs. Each has a line for the runs that it applies to, if any."""

from collections.abc import Sequence
from statistics import fmean

from stepcot.core.intervals import proportion
from stepcot.figures.records import Record
from stepcot.view.plot import Panel, Plot, Series

_REACH = 10  # Updates on either side of a smoothed point.
_SMOOTHED = f"Curves are means over {_REACH} updates on either side."


def step_tuning(records: Sequence[Record]) -> Plot:
    own = _of(records, "sft")
    return Plot("Step tuning", _SMOOTHED, [_curves(own, "loss", "Loss")] if own else [])


def prm(records: Sequence[Record]) -> Plot:
    own = _of(records, "prm")
    panels = [_curves(own, "loss", "Training loss")] if own else []
    for key, title in (("held_out_loss", "Held-out loss"), ("correlation", "Held-out correlation")):
        series = []
        for record in own:
            if rows := [row for row in record.metrics if key in row]:
                epochs, values = ([float(row[k]) for row in rows] for k in ("epoch", key))
                series.append(Series(record.name, epochs, values))
        panels += [Panel(title, "epoch", "", series)] * bool(series)
    return Plot("PRM training", f"{_SMOOTHED} Correlation is of scores with labels.", panels)


def ppo(records: Sequence[Record]) -> Plot:
    own = _of(records, "ppo")
    titles = {"reward": "Reward", "policy_loss": "Policy loss", "kl": "KL to the starting policy"}
    panels = [_curves(own, key, title) for key, title in titles.items()] if own else []
    return Plot("PPO", f"Each source pays on a scale of its own. {_SMOOTHED}", panels)


def reward_sources(records: Sequence[Record]) -> Plot:
    own = _of(records, "ppo")
    titles = {"entropy": "Policy entropy, nats a token", "tokens": "Action tokens in a turn"}
    panels = [_curves(own, key, title) for key, title in titles.items()] if own else []
    checked = [record for record in own if record.checks and record.checks[0]["right"]]
    note = f"Each line is one run, with one seed. {_SMOOTHED}"
    if checked:
        series = []
        for record in checked:
            updates = [int(check["update"]) for check in record.checks]
            series.append(
                Series(record.name, updates, [100 * c["accuracy"] for c in record.checks])
            )
        panels.append(Panel("Held-out accuracy, %", "update", "", series))
        marks = checked[0].checks[0]["right"]
        start = proportion(sum(marks), len(marks))
        note += (
            f" Accuracy is of one greedy chain on {len(marks)} questions, so a point's 95% "
            f"interval is about ±{50 * (start['high'] - start['low']):.0f}."
        )
    return Plot("Sources of reward compared", note, panels)


def _of(records: Sequence[Record], kind: str) -> list[Record]:
    return [record for record in records if record.kind == kind and record.metrics]


def _curves(records: Sequence[Record], key: str, title: str) -> Panel:
    series = []
    for record in records:
        values = [row[key] for row in record.metrics]
        places = range(0, len(values), max(1, len(values) // 500))
        smooth = [fmean(values[max(0, i - _REACH) : i + _REACH + 1]) for i in places]
        updates = [int(record.metrics[i]["update"]) for i in places]
        series.append(Series(record.name, updates, smooth, "curve"))
    return Panel(title, "update", "", series)
