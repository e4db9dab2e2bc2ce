"""The HTML report of an evaluation. Each mistake links to a page with its chains."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from stepcot.core.intervals import percent
from stepcot.evaluate.summary import accuracy_table, step_table
from stepcot.runs import Row, Run
from stepcot.trace import Trace, page_of
from stepcot.view.cards import escape, frame, page, table_row


def write_report(run: Run, summary: Row, rows: Sequence[Row]) -> None:
    title = f"Evaluation of {summary['data']}"
    settings = ", ".join(f"{k} {v}" for k, v in run.header["settings"].items() if k != "methods")
    parts = [
        f"<h1>{escape(title)}</h1><p>{summary['questions']} questions, {summary['graded']} graded.",
        f"<br><small>{escape(settings)}</small></p>",
    ]
    if summary["graded"]:
        parts += [_table("Accuracy", accuracy_table(summary)), *_breakdowns(summary)]
    costs = [
        [part, f"{c['tokens']:.0f}", f"{c['seconds']:.2f}"] for part, c in summary["costs"].items()
    ]
    parts.append(
        _table("Cost of a question, batched, without encoding", [["", "tokens", "seconds"], *costs])
    )
    skipped = [[row["row"], row["reason"]] for row in summary["skipped"]]
    parts += [_table("Skipped rows", [["row", "reason"], *skipped]), _mistakes(run, rows)]
    run.write("report.html", page(title, frame(*parts)))


def write_step_report(run: Run, summary: Row) -> None:
    title = f"{run.header['settings']['scorer']} on the steps of {summary['data']}"
    skipped = [[row["row"], row["reason"]] for row in summary["skipped"]]
    tables = (
        _table("Macro F1", step_table(summary)),
        _table("Skipped rows", [["row", "reason"], *skipped]),
    )
    run.write("report.html", page(title, frame(f"<h1>{escape(title)}</h1>", *tables)))


def _breakdowns(summary: Row) -> list[str]:
    gains = [[pair, percent(found, signed=True)] for pair, found in summary["differences"].items()]
    curve = [[n, *map(percent, rules.values())] for n, rules in summary["curve"].items()]
    types = [
        [name, group["n"], *group["right"].values()] for name, group in summary["types"].items()
    ]
    methods = next(iter(summary["types"].values()))["right"]
    return [
        _table("Paired differences", [["methods", "points (95% interval)"], *gains]),
        _table("Accuracy by number of chains", [["N", *summary["curve"].get("1", ())], *curve]),
        _table("Right answers by type of question", [["type", "n", *methods], *types]),
    ]


def _mistakes(run: Run, rows: Sequence[Row]) -> str:
    """The mistakes of the last method, which is `default` if that was run."""
    method, lines = run.header["settings"]["methods"][-1], []
    for row in rows:
        if row.get("right", {}).get(method, True):
            continue
        link = ""
        if "trace" in row:
            name = f"mistakes/{PurePosixPath(row['trace']).stem}.html"
            run.write(name, page_of(Trace.load(run.folder / row["trace"])))
            link = f'<a href="{escape(name)}">chains</a>'
        cells = [
            row["id"],
            row["question"],
            " or ".join(row["truth"]),
            row["answers"][method] or "",
        ]
        lines.append(table_row(cells, "td") + f"<td>{link}</td>")
    return _section(f"Mistakes of {method}", ["id", "question", "true answer", "answer", ""], lines)


def _table(title: str, table: Sequence[Sequence[object]]) -> str:
    return _section(title, table[0], [table_row(cells, "td") for cells in table[1:]])


def _section(title: str, header: Sequence[object], lines: Sequence[str]) -> str:
    body = "".join(f"<tr>{line}</tr>" for line in [table_row(header, "th"), *lines])
    table = f'<div class="stepcot-table"><table>{body}</table></div>'
    return f"<section><h2>{escape(title)}</h2>{table}</section>" if lines else ""
