"""The app's examples: traces that were recorded with the shipped weights."""

from dataclasses import replace

from stepcot.evaluate.figures.shipped import ASSETS
from stepcot.trace import Trace


def recorded() -> dict[str, Trace]:
    traces = {file.stem: Trace.load(file) for file in sorted((ASSETS / "examples").glob("*.json"))}
    return {n: replace(t, settings={**t.settings, "recorded": True}) for n, t in traces.items()}
