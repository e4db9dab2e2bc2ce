"""The commands that measure: `eval` and `figures`."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from stepcot.cli.flags import (
    add_reasoner_flags,
    add_sampling_flags,
    between,
    command,
    reasoner_of,
    sampling_of,
)
from stepcot.cli.reading import add_read_flags, read_options
from stepcot.core.settings import METHODS, one_of
from stepcot.view import terminal


def add_commands(top: Any) -> None:
    add = command(top, "eval", evaluate, "Measure methods on a data set. Run it again to resume.")
    add("data", type=Path, metavar="DATA", help="JSON Lines, JSON, CSV, Parquet or a folder")
    add("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    add("--limit", type=between(1, 10**9), metavar="K", help="use only the first K rows")
    add("--methods", nargs="+", metavar="NAME", help=f"all, or some of {', '.join(METHODS)}")
    add(
        "--tolerance",
        type=between(0.0, 1.0),
        default=0.0,
        help="relative, for numbers; ChartQA uses 0.05",
    )
    add("--resume", action="store_true", help="has no effect: an evaluation always resumes")
    add_read_flags(add)
    add_sampling_flags(add)
    add_reasoner_flags(add)

    add = command(top, "figures", figures, "Draw the figures of some runs.")
    add("runs", type=Path, nargs="*", metavar="RUN", help="run folders (the shipped runs)")
    add("--out", type=Path, required=True, metavar="DIR")


def evaluate(arguments: Namespace) -> None:
    sampling, methods = sampling_of(arguments), _methods(arguments.methods)
    from stepcot.evaluate import run
    from stepcot.evaluate.summary import accuracy_table, step_table

    load, out = partial(reasoner_of, arguments), arguments.out
    summary = run.evaluate(
        arguments.data,
        out,
        load,
        sampling,
        methods,
        arguments.tolerance,
        arguments.limit,
        read_options(arguments),
    )
    if "macro_f1" in summary:
        print(f"{summary['chains']} chains, {len(summary['skipped'])} rows skipped.")
        for name, *cells in step_table(summary):
            print("{:<18}{:<7}{:<7}{:<29}{}".format(terminal.printable(name), *cells))
        print(f"Report: {out / 'report.html'}")
        return
    print(
        f"{summary['questions']} questions, {summary['graded']} graded, {len(summary['skipped'])} "
        "rows skipped."
    )
    for method, accuracy, gain in accuracy_table(summary) if summary["graded"] else ():
        print(f"{method:<15}{accuracy:<29}{gain}".rstrip())
    print(f"Report: {out / 'report.html'}")


def figures(arguments: Namespace) -> None:
    from stepcot.figures.catalogue import write_figures

    for file in write_figures(arguments.runs, arguments.out):
        print(file)


def _methods(given: list[str] | None) -> list[str]:
    if given is None:
        return [method for method in METHODS if method != "no-arithmetic"]
    names = " ".join(given).replace(",", " ").split() or [""]
    for name in names:
        one_of("method", name, (*METHODS, "all"))
    return [method for method in METHODS if method in names or "all" in names]
