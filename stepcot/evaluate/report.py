"""The HTML report of a run: its tables, above the browser of its rows."""

from collections.abc import Sequence

from stepcot.core.intervals import percent
from stepcot.evaluate.browser.failures import REPORT, write_browser
from stepcot.evaluate.browser.page import fold, section
from stepcot.evaluate.faults import model_tables
from stepcot.evaluate.predictions import main_method
from stepcot.evaluate.summary import accuracy_table, step_table
from stepcot.runs import Row, Run
from stepcot.view.cards import frame, page
from stepcot.view.markup import escape, footnote

_OPEN_MODELS = 4  # The tables of more would push the rows off the first screen.
_FLAGS = (
    "A flag is the scorer's judgement, and can be mistaken. Flags mean little for a model whose "
    "right answers get them as often as its wrong ones."
)


def write_report(run: Run, summary: Row, rows: Sequence[Row]) -> None:
    costs = [
        [part, f"{c['tokens']:.0f}", f"{c['seconds']:.2f}"] for part, c in summary["costs"].items()
    ]
    details = [
        *(_breakdowns(summary) if summary["graded"] else ()),
        section("Cost of a question, batched", [["", "tokens", "seconds"], *costs]),
        _settings(run),
    ]
    head = [
        f"<p>{summary['questions']} questions, {summary['graded']} graded. The rows show the "
        f"answers of the method <b>{main_method(rows[0])}</b>.</p>",
        section("Accuracy", accuracy_table(summary)) if summary["graded"] else "",
        fold("Differences, curves, types, costs and settings", *details),
        _skipped(summary),
    ]
    write_browser(run, f"Evaluation of {summary['data']}", "".join(head), rows)


def write_audit_report(run: Run, summary: Row, rows: Sequence[Row]) -> None:
    first, *rest = (section(title, table) for title, table in model_tables(summary).items())
    places = f'<div class="tables">{"".join(rest)}</div>' if rest else ""
    head = [
        first,
        footnote(_FLAGS),
        places if len(summary["models"]) <= _OPEN_MODELS else fold("Where chains go wrong", places),
        fold("The scorer's settings", _settings(run)),
        _skipped(summary),
    ]
    write_browser(run, f"Audit of {summary['data']}", "".join(head), rows)


def write_step_report(run: Run, summary: Row) -> None:
    title = f"{run.header['settings']['scorer']} on the steps of {summary['data']}"
    tables = section("Macro F1", step_table(summary)), _skipped(summary)
    run.write(REPORT, page(title, frame(f"<h1>{escape(title)}</h1>", *tables)))


def _breakdowns(summary: Row) -> list[str]:
    gains = [[pair, percent(found, signed=True)] for pair, found in summary["differences"].items()]
    curve = [[n, *map(percent, rules.values())] for n, rules in summary["curve"].items()]
    types = [
        [name, group["n"], *group["right"].values()] for name, group in summary["types"].items()
    ]
    methods = next(iter(summary["types"].values()))["right"]
    return [
        section("Paired differences", [["methods", "points (95% interval)"], *gains]),
        section("Accuracy by number of chains", [["N", *summary["curve"].get("1", ())], *curve]),
        section("Right answers by type of question", [["type", "n", *methods], *types]),
    ]


def _settings(run: Run) -> str:
    settings = ", ".join(f"{k} {v}" for k, v in run.header["settings"].items() if k != "methods")
    return f"<small>{escape(settings)}</small>"


def _skipped(summary: Row) -> str:
    lines = [[row["row"], row["reason"]] for row in summary["skipped"]]
    return fold(f"Skipped rows: {len(lines)}", section("Why", [["row", "reason"], *lines]))
