"""The commands that measure: `eval` and `figures`."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from stepcot.cli.flags import (
    add_reasoner_flags,
    add_run_flags,
    add_sampling_flags,
    auditor_of,
    command,
    reasoner_of,
    sampling_of,
)
from stepcot.cli.reading import add_read_flags, read_options
from stepcot.cli.tables import print_run
from stepcot.core.settings import METHODS, one_of


def add_commands(top: Any) -> None:
    add = command(top, "eval", evaluate, "Measure methods on a data set. Run it again to resume.")
    add("data", type=Path, metavar="DATA", help="JSON Lines, JSON, CSV, Parquet or a folder")
    add_run_flags(add)
    add("--methods", nargs="+", metavar="NAME", help=f"all, or some of {', '.join(METHODS)}")
    add_read_flags(add)
    add_sampling_flags(add)
    add_reasoner_flags(add)

    add = command(top, "figures", figures, "Draw the figures of some runs.")
    add("runs", type=Path, nargs="*", metavar="RUN", help="run folders (the shipped runs)")
    add("--out", type=Path, required=True, metavar="DIR")


def evaluate(arguments: Namespace) -> None:
    a, load = arguments, partial(reasoner_of, arguments)
    sampling, methods, options = sampling_of(a), _methods(a.methods), read_options(a)
    from stepcot.evaluate import run

    given = a.data, a.out, load, sampling, methods, a.tolerance, a.limit, options
    print_run(run.evaluate(*given, partial(auditor_of, a)), a.out)


def figures(arguments: Namespace) -> None:
    from stepcot.evaluate.figures.catalogue import write_figures

    for file in write_figures(arguments.runs, arguments.out):
        print(file)


def _methods(given: list[str] | None) -> list[str]:
    if given is None:
        return [
            method for method in METHODS if method not in ("native", "no-arithmetic", "no-repair")
        ]
    names = " ".join(given).replace(",", " ").split() or [""]
    for name in names:
        one_of("method", name, (*METHODS, "all"))
    return [method for method in METHODS if method in names or "all" in names]
