"""What the app does at once, without the model, and so whatever the queue holds."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepcot.app import fields, labels
from stepcot.app.documents import Upload, image_of, upload_of
from stepcot.app.imports import read_run, read_trace
from stepcot.app.limits import Limits
from stepcot.app.state import (
    Click,
    Notice,
    State,
    opened,
    revised,
    sharing,
    with_picture,
)
from stepcot.app.uploads import uploaded
from stepcot.core.errors import StepcotError
from stepcot.core.images import MAX_IMAGES
from stepcot.core.picture import Picture
from stepcot.core.settings import whole
from stepcot.data.marks import labels_text
from stepcot.facts.saved import facts_csv
from stepcot.trace import Trace, json_of, node_of, outcome_of, page_of

_RUNS = 8


def fill(state: State, click: Click, limits: Limits) -> State:
    name, value = click.get("name"), click.get("value")
    if name in fields.VOTE:
        return _revote(state, name, value, limits)
    form = {**state.fields, str(name): fields.checked(name, value)}
    first_row = 0 if name in ("search", "filter") else state.first_row
    return replace(state, fields=form, first_row=first_row)


def upload(state: State, click: Click, limits: Limits) -> State:
    """With `add`, beside the images that are there."""
    earlier = state.uploads if click.get("add") else ()
    if click.get("add") and state.picture and not earlier:
        earlier = (Upload(base64.b64decode(state.picture.url.partition(",")[2])),)
    return load_files(state, _files(click), limits, earlier)


def load_files(
    state: State, files: Sequence[Path], limits: Limits, earlier: tuple[Upload, ...] = ()
) -> State:
    """A file that is refused leaves the earlier image, and its result, in place."""
    try:
        if len(earlier) + len(files) > MAX_IMAGES:
            raise StepcotError(f"A question takes at most {MAX_IMAGES} images or pages.")
        return _showing(state, (*earlier, *(upload_of(f.read_bytes(), limits) for f in files)))
    except StepcotError as error:
        return replace(state, refusal=str(error), notice=Notice(str(error), error=True))


def turn_page(state: State, click: Click, limits: Limits) -> State:
    """To another page of the last PDF; or with `add`, to that page as well."""
    *before, last = state.uploads or (Upload(b""),)
    if not last.pages:
        raise StepcotError("There is no PDF to choose a page from.")
    kept = [*before, last] if click.get("add") else before
    return _showing(state, (*kept, last.turned(click.get("value"))))


def _showing(state: State, uploads: tuple[Upload, ...]) -> State:
    full = Picture(image_of(uploads))
    picture = full.bounded()
    plain = picture is full and len(uploads) == 1 and not uploads[0].pages
    return with_picture(state, picture, () if plain else uploads)


def add_run(state: State, click: Click, limits: Limits) -> State:
    """The oldest gives way."""
    runs = (read_run(_files(click)), *state.shared.runs)
    return sharing(state, runs=runs[:_RUNS])


def refuse(state: State, click: Click, limits: Limits) -> State:
    """The page does not send a file that is too large, only its name."""
    name = str(click.get("name"))[:100]
    raise StepcotError(f"{name} is larger than the limit of {limits.file_bytes // 10**6} MB.")


def load(state: State, click: Click, limits: Limits) -> State:
    return opened(state, read_trace(_files(click)[0]), limits)


def open_example(state: State, click: Click, limits: Limits, traces: Sequence[Trace]) -> State:
    return opened(
        state, traces[whole("The example", click.get("value"), 0, len(traces) - 1)], limits
    )


def recall(state: State, click: Click, limits: Limits) -> State:
    entry = next((one for one in state.shared.recent if one.id == click.get("value")), None)
    if entry is None:
        raise StepcotError("That question is no longer kept.")
    return opened(state, entry.trace, limits)


def select(state: State, click: Click, limits: Limits) -> State:
    if not state.clicked(click):
        return state
    result = state.needed()
    node, leaf = (node_of(result.trace, click.get(name, 0)).id for name in ("node", "leaf"))
    return replace(state, result=replace(result, node=node, leaf=leaf))


def mark(state: State, click: Click, limits: Limits) -> State:
    """A mark counts even if its question was left a moment before, as in another tab."""
    entry = next((one for one in state.shared.recent if one.id == click.get("result")), None)
    if entry is None:
        return state
    trace = state.needed().trace if state.clicked(click) else entry.trace
    marks = labels.mark(
        state.shared.labels, trace, click.get("node", 0), click.get("right"), limits
    )
    return sharing(state, labels=marks)


def download(state: State, name: object) -> str:
    if name == "facts.csv":
        return facts_csv(state.needed().trace.facts)
    if name in ("trace.html", "trace.json"):
        trace = labels.marked(state.shared.labels, state.needed().trace)
        return page_of(trace) if name == "trace.html" else json_of(trace)
    if not (text := labels_text(labels.questions(state.shared.labels))):
        raise StepcotError("No step is marked: open a card, and press Right or Wrong.")
    return text


def _revote(state: State, name: object, value: Any, limits: Limits) -> State:
    if state.shown is None or value is None:
        return state
    before = state.shown.trace
    if name == "voters" and isinstance(value, int | float):
        value = int(max(1, min(value, len(outcome_of(before).eligible))))
    vote = fields.of_vote(before) | {str(name): value}
    if vote == fields.of_vote(before):
        return state
    after = before.revote(value if name == "voters" else None, vote["rule"], vote["chain_score"])
    return revised(state, after, limits)


def _files(click: Click) -> list[Path]:
    if not (paths := uploaded(click.get("files"))):
        raise StepcotError("The file did not arrive: choose it again.")
    return list(map(Path, paths))
