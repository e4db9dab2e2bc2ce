"""The rows of an evaluation or an audit, and the traces behind them."""

from collections.abc import Mapping
from dataclasses import replace

from stepcot.core.errors import StepcotError
from stepcot.core.settings import METHODS, RULES
from stepcot.data.rows import DataRow
from stepcot.runs import PREDICTIONS, Row, Run
from stepcot.text.grading import is_right
from stepcot.trace import Trace

VERDICTS = {True: "right", False: "wrong", None: ""}

_FIELDS = {"id": str, "question": str, "answers": dict}


def read_predictions(run: Run) -> list[Row]:
    """The rows that are done so far. In an audit, several models' rows may share an id."""
    if run.header["kind"] not in ("eval", "audit"):
        raise StepcotError(f"The run in {run.folder} is no evaluation of answers, and no audit.")
    rows = run.rows(PREDICTIONS)
    if not rows:
        raise StepcotError(f"The run in {run.folder} has no rows yet.")
    for number, row in enumerate(rows, 1):
        for key, kind in _FIELDS.items():
            if not isinstance(row, dict) or not isinstance(row.get(key), kind):
                raise StepcotError(
                    f"{run.folder / PREDICTIONS} is damaged: row {number} has no {key}."
                )
    return rows


def grade(item: DataRow, answers: Mapping[str, str | None], tolerance: float) -> Row:
    """A row's `truth`, and whether each method is `right`. Nothing, if it has no true answer."""
    if not item.answers:
        return {}
    right = {
        m: is_right(text, item.answers, item.choices, tolerance) for m, text in answers.items()
    }
    choices = {"choices": list(item.choices)} if item.choices else {}
    return {"truth": list(item.answers), "right": right} | choices


def main_method(row: Row) -> str:
    """The method that the row is judged by: `default` if that was run, or else the last one."""
    return next((name for name in reversed(METHODS) if name in row["answers"]), "default")


def verdict(row: Row) -> bool | None:
    """Whether the main method is right, or None for a row without a true answer."""
    return row.get("right", {}).get(main_method(row))


def trace_of(run: Run, row: Row) -> Trace:
    """The row's trace, told its true answer. It has none if its reply was empty, or if only
    baselines were run."""
    if "trace" not in row:
        raise StepcotError(f"The row {row['id'][:60]!r} has no steps.")
    file = run.folder / str(row["trace"])
    if not file.resolve().is_relative_to(run.folder.resolve()):
        raise StepcotError(f"The row {row['id'][:60]!r} names a trace outside its run folder.")
    trace, method = Trace.load(file), main_method(row)
    known = {"select": method} if method in RULES else {}
    if "truth" in row:
        known |= {"truth": row["truth"], "tolerance": run.header["settings"].get("tolerance")}
    return replace(trace, settings={**trace.settings, **known})
