"""The failure browser: the rows of an audit or an evaluation, and the cards behind each."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.files import write_text
from stepcot.core.tree import Chain
from stepcot.evaluate.browser.page import Entry, browser_page, fold, pack
from stepcot.evaluate.browser.pictures import Pictures
from stepcot.evaluate.causes import CAUSES, LISTS, listed_as
from stepcot.evaluate.predictions import VERDICTS, main_method, trace_of, verdict
from stepcot.runs import REPORT, Row, Run
from stepcot.trace import Trace, chain_of, note_of, outcome_of, page_of, picture_of
from stepcot.view import cards
from stepcot.view.markup import escape

_VIEWS = ("wrong", "flagged", "right answer by wrong steps", "wrong, not flagged", "no answer")
_DOUBTS = {
    "ambiguity": "The answer is ambiguous, and is not counted as right: {}.",
    "truth_finding": "The facts contradict the true answer. Found: {}.",
}
_SHORTENED = "The reply is too long to be scored whole: its first steps and its last are shown."


def write_browser(run: Run, title: str, head: str, rows: Sequence[Row]) -> None:
    """Write the run's report, with `head` above its rows. One trace is in memory at a time."""

    def write() -> None:
        pictures = Pictures(run.folder / REPORT, len({row["image"] for row in rows}))
        slow = tqdm(rows, "Writing the report", unit="row", delay=3, leave=False)
        entries = [_entry(run, row, pictures) for row in slow]
        views = [*dict.fromkeys((*_VIEWS, *CAUSES.values(), *LISTS.values(), "right"))]
        page = browser_page(title, head, entries, views, pictures.found)
        write_text(run.folder / REPORT, page)

    team.lead(write)


def chain_fields(chain: Chain) -> dict[str, Any]:
    """What an entry says of a chain."""
    found: dict[str, Any] = {
        "text": " ".join(step.text for step in chain.steps),
        "steps": len(chain.nodes),
        "score": round(min(node.score.correctness for node in chain.nodes), 3),
    }
    if node := chain.first_wrong:
        found["wrong"] = {"number": chain.nodes.index(node) + 1, "node": node.id}
        found["wrong"] |= {"kind": node.step.kind, "text": node.step.text}
    return found


def _entry(run: Run, row: Row, pictures: Pictures) -> Entry:
    answer, right = row["answers"][main_method(row)], verdict(row)
    fields: dict[str, Any] = {}
    try:
        trace = trace_of(run, row)
    except StepcotError as error:  # One lost trace must not cost the whole report.
        body = cards.frame(cards.message(str(error)), _replies(row))
    else:
        fields, outcome = chain_fields(chain_of(trace)), outcome_of(trace)
        parts = [
            cards.message(_SHORTENED) if row.get("shortened") else "",
            *(cards.message(text.format(row[key])) for key, text in _DOUBTS.items() if key in row),
            cards.lead(outcome, note_of(trace)),
            _replies(row),
            _files(run, row, trace),
        ]
        body = cards.frame(*parts, picture=pictures.add(row["image"], picture_of(trace)))
    flagged, wrong = "wrong" in fields, right is False
    holds = (wrong, flagged, right and flagged, wrong and not flagged, answer is None)
    views = [name for name, held in zip(_VIEWS, holds, strict=True) if held]
    views += listed_as(row) if "reply" in row else []
    return Entry(
        row["id"],
        row["question"],
        answer or "none",
        " or ".join(dict.fromkeys(row.get("truth", ()))),
        VERDICTS[right],
        [*views, "right"] if right else views,
        pack(body),
        row["image"],
        row.get("model", ""),
        row.get("type", ""),
        **fields,
    )


def _replies(row: Row) -> str:
    """An audited reply as it was written, or what each method of an evaluation answered."""
    if "reply" in row:
        text = f'<p class="reply">{escape(row["reply"])}</p>' if row["reply"] else ""
        return fold("The reply as it was written", text)
    marks, replies = row.get("right", {}), row.get("replies", {})
    lines = [
        [method, answer or "none", VERDICTS[marks.get(method)], replies.get(method, "")]
        for method, answer in row["answers"].items()
    ]
    return cards.table([["method", "answer", "", "reply"], *lines])


def _files(run: Run, row: Row, trace: Trace) -> str:
    """An evaluation also gives each mistake a page of its own."""
    text = (
        "To edit, branch or label these steps, open this run with <code>stepcot app --runs</code>."
    )
    if "reply" not in row and verdict(row) is False:
        name = f"mistakes/{PurePosixPath(row['trace']).stem}.html"
        write_text(run.folder / name, page_of(trace))
        text += f' <a href="{escape(name)}">This mistake as a page to share.</a>'
    return f'<p class="stepcot-note">{text}</p>'
