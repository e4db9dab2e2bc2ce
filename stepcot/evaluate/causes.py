"""Why a model's answers are wrong, as far as the verdicts on its steps tell."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence

from stepcot.core.intervals import percent, share
from stepcot.core.steps import ANSWER
from stepcot.core.tree import Chain
from stepcot.evaluate.predictions import verdict
from stepcot.runs import Json, Row
from stepcot.text.remarks import declines
from stepcot.text.spreadsheets import csv_text
from stepcot.text.words import values
from stepcot.view.markup import Table

CAUSES = {
    "misread": "misread the image",
    "miscalculated": "miscalculated",
    "plan": "right facts, wrong plan",
    "no answer": "gave no answer",
    "ambiguous": "ambiguous answer",
    "unknown": "cannot tell",
}
LISTS = {
    "lucky": "right answer by wrong steps",
    "doubtful": "true answer that the facts contradict",
}
ROWS_FILE = "rows.csv"

_EXAMPLES = 3


def cause_of(chain: Chain | None, answer: str | None, question: str) -> str:
    """The first contradicted step decides, unless it is about other values than the question is.

    A plan is blamed only if no number is left in doubt.
    """
    if chain is None or answer is None or declines(answer):
        return "no answer"
    steps = [node for node in chain.nodes if node.step.kind != ANSWER]
    body = [node for node in steps if node.score.dimensions.get("relevance", 1) >= 0.5]
    if wrong := next((node for node in body if node.verdict == "contradicted"), None):
        return "miscalculated" if wrong.score.witness == "arithmetic" else "misread"
    supported = [node for node in steps if node.verdict == "supported"]
    read = any(node.score.witness != "arithmetic" for node in supported)
    known = {*values(question), *(v for node in supported for v in values(node.step.text))}
    stated = {*values(answer), *(v for node in body for v in values(node.step.text))}
    return "plan" if read and stated <= known else "unknown"


def listed_as(row: Row) -> list[str]:
    """The titles of the lists that an audit's row is in."""
    names = {
        "lucky": verdict(row) and row["first_wrong"] is not None,
        "doubtful": row.get("truth_finding"),
    }
    cause = [CAUSES[_cause(row)]] if verdict(row) is False else []
    return [*cause, *(LISTS[name] for name, held in names.items() if held)]


def breakdown(rows: Sequence[Row]) -> Json:
    """Of one model's rows. Each cause has its share of the wrong answers."""
    wrong = [row for row in rows if verdict(row) is False]
    found: Json = {}
    for name, title in (CAUSES | LISTS).items():
        among = wrong if name in CAUSES else [row for row in rows if verdict(row) is not None]
        among = [row for row in among if verdict(row)] if name == "lucky" else among
        held = [title in listed_as(row) for row in among]
        own = list(itertools.compress(among, held))
        found[name] = {"count": len(own), "examples": list(map(_example, own[:_EXAMPLES]))}
        found[name] |= share(held, [row["image"] for row in among])
    return found


def cause_tables(models: Json) -> dict[str, Table]:
    """The models side by side. There are none if no row is graded."""
    graded = {name: own["causes"] for name, own in models.items() if own["graded"]}

    def table(kinds: Mapping[str, str]) -> Table:
        lines = [["rows: % (95% interval)", *graded]]
        for name, text in kinds.items():
            own = (causes[name] for causes in graded.values())
            lines.append([text, *(f"{f['count']}: {percent(f)}" if f["n"] else "0" for f in own)])
        return lines

    titles = {"What the wrong answers come from": CAUSES, "Worth a second look": LISTS}
    return {title: table(kinds) for title, kinds in titles.items() if graded}


def example_table(models: Json) -> Table:
    """The first row of each cause and list, for each model."""
    lines = [["", "model", "id", "question", "answer", "true answer"]]
    for name, text in (CAUSES | LISTS).items():
        for model, own in models.items():
            lines += [[text, model, *one.values()] for one in own["causes"][name]["examples"][:1]]
    return lines


def rows_csv(rows: Sequence[Row]) -> str:
    """Every row of an audit, for a spreadsheet."""
    kept = ("first_wrong_step", "first_wrong", "finding", "ambiguity", "truth_finding", "score")
    header = ("model", "id", "question", "truth", "answer", "right", "cause", *kept, "reply")
    lines = (
        [
            *(row[key] for key in header[:3]),
            " | ".join(row.get("truth", ())),
            row["answers"]["default"],
            {True: "yes", False: "no", None: ""}[verdict(row)],
            CAUSES[_cause(row)] if verdict(row) is False else "",
            *(row.get(key) for key in (*kept, "reply")),
        ]
        for row in rows
    )
    return csv_text([header, *lines])


def _example(row: Row) -> dict[str, str]:
    texts = {"question": row["question"], "answer": row["answers"]["default"] or "none"}
    texts["truth"] = row["truth"][0]
    return {"id": row["id"]} | {k: textwrap.fill(t, 48, max_lines=1) for k, t in texts.items()}


def _cause(row: Row) -> str:
    """A row from an earlier release has none."""
    return row.get("cause", "unknown")
