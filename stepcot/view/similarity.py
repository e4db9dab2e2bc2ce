"""The plot of similarity across steps."""

from collections.abc import Mapping, Sequence
from typing import Any

from stepcot.view.plot import Panel, Plot, Series


def similarity_plot(rows: Sequence[Mapping[str, Any]], target: str = "the conclusion") -> Plot:
    series = []
    for name, own in by_name(rows).items():
        x, y, low, high = (
            [row[key] for row in own if key in row] for key in ("position", "mean", "low", "high")
        )
        label = f"{name} (n={own[0]['chains']})"
        series.append(Series(label, x, y, "curve" if len(x) > 12 else "line", low, high))
    title = series[0].name if len(series) == 1 else ""  # One line gets no legend.
    panel = Panel(title, "from the first step to the last, %", "cosine similarity × 100", series)
    note = (
        f"Similarity of each step to {target}, by all-MiniLM-L6-v2. n is the number of chains, and "
        "a band is a 95% interval over images."
    )
    return Plot("Similarity across steps", note, [panel])


def by_name(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Mapping[str, Any]]]:
    groups: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        groups.setdefault(row["name"], []).append(row)
    return groups
