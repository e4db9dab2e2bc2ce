"""What is said of a run, in the terminal and in its HTML report."""

from collections.abc import Sequence

from stepcot.core.intervals import percent
from stepcot.evaluate.browser.failures import write_browser
from stepcot.evaluate.browser.page import fold, section
from stepcot.evaluate.causes import ROWS_FILE, rows_csv
from stepcot.evaluate.faults import model_tables
from stepcot.evaluate.predictions import main_method
from stepcot.evaluate.summary import accuracy_table, measure_table, step_table
from stepcot.runs import REPORT, Json, Row, Run
from stepcot.view.captions import counted
from stepcot.view.cards import frame, message, page
from stepcot.view.markup import Table, escape, footnote

_TITLES = {"eval": "Evaluation of", "audit": "Audit of", "steps": "{scorer} on the steps of"}
_OPEN_TABLES = 3  # More would push the rows too far down.
_NAMED_ROWS = 10
_FLAGS = (
    "A flag or a cause is the scorer's judgement, and can be mistaken. Flags mean little for a "
    "model whose right answers get them as often as its wrong ones. The filters below list the "
    "rows of each cause."
)


def counts(summary: Json) -> str:
    done = f"{summary.get('chains', 0)} chains"
    if "questions" in summary:
        done = f"{summary['questions']} questions, {summary['graded']} graded"
    return f"{done}, {len(summary['skipped'])} rows skipped."


def losses(summary: Json) -> list[str]:
    """What the figures leave out, in sentences."""
    lines = []
    if failed := [row["id"] for row in summary["failed"]]:
        more = f" and {len(failed) - _NAMED_ROWS} more" if len(failed) > _NAMED_ROWS else ""
        lines.append(
            f"{counted(len(failed), 'row')} failed: {', '.join(failed[:_NAMED_ROWS])}{more}. The "
            "figures leave such rows out. Run the command again to retry them."
        )
    if dropped := summary["failed_chains"]:
        lines.append(f"{counted(dropped, 'chain')} failed, and did not vote.")
    if cut := sum(own["shortened"] for own in summary.get("models", {}).values()):
        lines.append(f"Replies too long to score whole, cut to their first steps and last: {cut}.")
    return lines


def tables(summary: Json) -> dict[str, Table]:
    """By title, with the main one first. A run in which nothing was graded may have none."""
    if "models" in summary:
        return model_tables(summary)
    if "macro_f1" in summary:
        titles = {"measures": "Verdicts", "errors": "Wrong steps contradicted, %, by kind of error"}
        own = {titles[k]: measure_table(summary[k], "steps") for k in titles if summary.get(k)}
        return {"Macro F1": step_table(summary)} | own
    return {"Accuracy": accuracy_table(summary)} if "accuracy" in summary else {}


def write_report(run: Run, summary: Json, rows: Sequence[Row]) -> None:
    kind, settings = run.header["kind"], run.header["settings"]
    title = f"{_TITLES[kind].format(**settings)} {summary['data']}"
    sections = [section(name, table) for name, table in tables(summary).items()]
    used = ", ".join(f"{k} {v}" for k, v in settings.items() if k not in ("methods", "calibration"))
    head = [f"<p>{counts(summary)}</p>", *map(message, losses(summary))]
    head += sections[:_OPEN_TABLES]
    if "models" in summary:
        run.write(ROWS_FILE, rows_csv(rows))
        rest = "".join(sections[_OPEN_TABLES:])
        head += [
            footnote(_FLAGS),
            f'<p class="stepcot-note"><a href="{ROWS_FILE}">All rows, as CSV.</a></p>',
            fold(
                "Examples, flags, votes and first wrong steps",
                rest and f'<div class="tables">{rest}</div>',
            ),
        ]
    if "costs" in summary:
        head.append(footnote(f"The rows show the answers of the method {main_method(rows[0])}."))
        head.append(fold("Differences, curves, types and costs", *_breakdowns(summary)))
    head += [footnote(summary["note"]), fold("Settings", footnote(used))]
    for name in ("failed", "skipped"):
        lines = [[row["row"], row.get("id", ""), row["reason"]] for row in summary[name]]
        why = section("Why", [["row", "id", "reason"], *lines])
        head.append(fold(f"{name.capitalize()} rows: {len(lines)}", why))
    if rows and kind != "steps":
        write_browser(run, title, "".join(head), rows)
    else:
        run.write(REPORT, page(title, frame(f"<h1>{escape(title)}</h1>", *head)))


def _breakdowns(summary: Json) -> list[str]:
    costs = [
        [part, f"{c['tokens']:.0f}", f"{c['seconds']:.2f}"] for part, c in summary["costs"].items()
    ]
    spent = section("Cost of a question", [["", "tokens", "seconds"], *costs])
    if not summary["graded"]:
        return [spent]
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
        spent,
    ]
