"""The commands for other models' replies: `audit` and `compare`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from stepcot.cli.flags import (
    add_reasoner_flags,
    add_run_flags,
    auditor_of,
    between,
    command,
    page_file,
)
from stepcot.cli.reading import add_read_flags, read_options
from stepcot.cli.tables import print_run, print_side_by_side, print_table
from stepcot.core.errors import StepcotError
from stepcot.view.terminal import printable


def add_commands(top: Any) -> None:
    text = "Score and grade the replies that any model wrote. Run it again to resume."
    add = command(top, "audit", audit, text)
    add(
        "chains",
        nargs="+",
        metavar="CHAINS",
        help="a log of lmms-eval, Inspect, VLMEvalKit or a batch; or a file of rows with image, "
        "question, and reasoning or steps, and perhaps id, answer and model. "
        "NAME=FILE names the model of rows that have none (the file's name)",
    )
    add_run_flags(add)
    add_read_flags(add)
    add_reasoner_flags(add)

    add = command(top, "compare", compare, "Show the questions that one run wins and loses.")
    add("a", type=Path, metavar="RUN_A", help="an audit or an evaluation")
    add("b", type=Path, nargs="?", metavar="RUN_B", help="another (the same one)")
    add("--models", nargs=2, default=(), metavar=("A", "B"), help="where an audit has several")
    add("--methods", nargs=2, default=(), metavar=("A", "B"), help="of evaluations (default)")
    add("--show", type=between(0, 10**9), default=3, metavar="K", help="won and lost chains (3)")
    add("--json", action="store_true", help="print the comparison as JSON, and nothing else")
    add("--html", type=Path, metavar="FILE", help="also save all pairs of chains as a page")


def audit(arguments: Namespace) -> None:
    files, a = _named(arguments.chains), arguments
    from stepcot.evaluate import audit as auditing

    load = partial(auditor_of, a)
    print_run(auditing.audit(files, a.out, load, a.tolerance, a.limit, read_options(a)), a.out)


def compare(arguments: Namespace) -> None:
    from stepcot.evaluate import compare as comparing
    from stepcot.evaluate.browser.sides import write_comparison

    a = arguments
    page = page_file(a.html)
    if not (a.b or a.models or a.methods or page) and (pairs := comparing.every_pair(a.a)):
        if a.json:
            print(json.dumps({"pairs": pairs}))
        else:
            print_table(comparing.pairs_table(pairs))
            print("For the chains of one pair, add --models A B.")
        return
    found = comparing.compare([a.a, a.b] if a.b else [a.a], a.models, a.methods)
    summary = comparing.summarise_comparison(found)
    if page:
        write_comparison(page, found, summary)
    moved = {name: [p for p in found.pairs if found.change(p) == name] for name in ("won", "lost")}
    if a.json:
        changes = [comparing.describe_change(found, p) for own in moved.values() for p in own]
        print(json.dumps(summary | {"changes": changes}))
        return
    for pair in (pair for own in moved.values() for pair in own[: a.show]):
        _print_change(comparing.describe_change(found, pair))
    print(f"{summary['questions']} questions in both.", *map(printable, found.notes))
    print_table(comparing.comparison_table(summary))
    for name in moved:
        if ids := summary[name]:
            more = f" and {len(ids) - 20} more" if len(ids) > 20 else ""
            print(printable(f"{name.capitalize()}: {', '.join(ids[:20])}{more}"))
    print(f"Page: {page}" if page else "For every pair of chains with its image, add --html FILE.")


def _print_change(change: dict[str, Any]) -> None:
    truth, start = " or ".join(dict.fromkeys(change["truth"])), len(change["shared"]) + 1
    name = f"{change['id']} of {change['model']}" if "model" in change else change["id"]
    print(printable(f"{change['change'].capitalize()} {name}: {change['question']}"))
    print(printable(f"  True answer: {truth}"))
    for number, text in enumerate(change["shared"], 1):
        print(printable(f"  both: {number}. {text}"))
    columns = []
    for key in "ab":
        side = change[key]
        steps = [
            f"{number}. {text}" + (" [first wrong]" if number == side["first_wrong_step"] else "")
            for number, text in enumerate(side["steps"], start)
        ]
        title = f"{key.upper()} answers {side['answer'] or 'nothing'}"
        columns.append([title, *(steps or [side.get("reply", "")])])
    print_side_by_side(*columns)
    print()


def _named(given: Sequence[str]) -> dict[str, Path]:
    """Files by their models' names. Where their own names are alike, their paths stand in."""
    found = []
    for text in given:
        name, _, rest = text.partition("=")
        named = name and rest and not Path(text).expanduser().exists()
        found.append((name, Path(rest)) if named else (Path(text).resolve().stem, Path(text)))
    names = [name for name, _ in found]
    files = {name if names.count(name) == 1 else str(file): file for name, file in found}
    if len(files) < len(found):
        raise StepcotError("A file is given twice.")
    return files
