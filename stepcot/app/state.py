"""All that the app knows of one tab. The page is drawn from this and from nothing else.

An image, the result shown and the running job always belong together: whatever replaces one of them
ends the others.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stepcot.analysis.measurement import Measurement
from stepcot.app import fields
from stepcot.app.documents import Upload
from stepcot.app.labels import Labels, adopt, unmarked
from stepcot.app.limits import Limits
from stepcot.app.offers import Offer
from stepcot.app.recent import Entry, entry_of, remember
from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.evaluate.figures.records import Record
from stepcot.trace import Trace, chain_of, outcome_of, picture_of, tree_of

STOPPED = "Stopped."

Click = Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    entry: Entry  # As it is kept among the recent questions.
    trace: Trace  # Without marks, which belong to the question and outlast a trace.
    leaf: int  # Of the selected chain.
    node: int | None = None  # The card that was opened last.
    before: Trace | None = None  # What a branch or a new vote started from.
    measured: Mapping[str, Measurement] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """A click names it."""
        return self.entry.id


@dataclass(frozen=True)
class Shared:
    """What all of a visitor's tabs have in common."""

    labels: Labels = field(default_factory=dict)
    recent: tuple[Entry, ...] = ()  # The latest first.
    offers: tuple[Offer, ...] = ()  # Of the servers that they have named.
    runs: tuple[Record, ...] = ()  # Those that they have uploaded.


@dataclass(frozen=True, eq=False)
class Job:
    """Work for the model. Its changes are applied for as long as it is the state's job."""

    kind: str
    request: object  # Equal for jobs that would do the same.
    changes: Callable[[Callable[[], bool]], Generator["Change", None, None]]
    """They end soon after the function that is given says False."""


@dataclass(frozen=True)
class Notice:
    text: str
    error: bool = False


@dataclass(frozen=True, eq=False)
class State:
    picture: Picture | None = None
    uploads: tuple[Upload, ...] = ()  # Unless the picture holds all that they do.
    refusal: str = ""  # Why the last upload is not the picture.
    fields: Mapping[str, Any] = field(default_factory=fields.DEFAULTS.copy)
    result: Result | None = None
    growing: Trace | None = None  # Drawn in place of the result, during an Ask and after its Stop.
    job: Job | None = None
    progress: str = ""  # Empty while the job waits.
    notice: Notice | None = None
    shared: Shared = Shared()
    first_row: int = 0  # Of the runs' rows that are listed.
    scrolls: int = 0  # Counts the times that the page should have brought the cards into view.

    @property
    def shown(self) -> Result | None:
        return None if self.growing else self.result

    def needed(self) -> Result:
        if self.shown is None:
            raise StepcotError("There is no result to work on: ask a question, or open one.")
        return self.shown

    def clicked(self, click: Mapping[str, Any]) -> bool:
        """Whether a click was on the result that is shown now."""
        return self.shown is not None and click.get("result") == self.shown.id


Change = Callable[[State], State]


def sharing(state: State, **changes: Any) -> State:
    return replace(state, shared=replace(state.shared, **changes))


def idle(state: State, notice: Notice | None = None) -> State:
    return replace(state, job=None, progress="", growing=None, notice=notice)


def start(state: State, job: Job, growing: Trace | None = None) -> State:
    """`job` in place of any other. A second press for the same work changes nothing."""
    if state.job and (state.job.kind, state.job.request) == (job.kind, job.request):
        return state
    return replace(idle(state), job=job, growing=growing)


def stop(state: State) -> State:
    if state.job is None:
        return state
    stopped = idle(state, Notice(STOPPED))
    return replace(stopped, growing=state.growing, result=None) if state.growing else stopped


def with_picture(state: State, picture: Picture | None, uploads: tuple[Upload, ...] = ()) -> State:
    """The earlier image's choices and true answer go. Its result stays among the recent ones."""
    old = {"choices": "", "truth": ""} if state.picture or state.result else {}
    cleared = replace(idle(state), result=None, fields={**state.fields, **old})
    return replace(cleared, picture=picture, uploads=uploads, refusal="")


def opened(state: State, trace: Trace, limits: Limits) -> State:
    """A trace from elsewhere, with its image and question in the form."""
    limits.check_trace(trace)
    picture = picture_of(trace)
    trace = replace(trace, _picture=picture and picture.bounded())
    state = answered(with_picture(state, picture_of(trace)), trace, limits)
    form = {**state.fields, **fields.of_question(trace)}
    return replace(state, fields=form, scrolls=state.scrolls + 1)


def answered(state: State, trace: Trace, limits: Limits) -> State:
    """A new result about the form's image. Marks that it brings join the visitor's own."""
    joined, bare = adopt(state.shared.labels, trace, limits), unmarked(trace)
    truth = next(iter(outcome_of(trace).truth), "")
    state = replace(idle(state), fields={**state.fields, "truth": truth})
    return _hold(sharing(state, labels=joined), bare, None, limits)


def revised(state: State, trace: Trace, limits: Limits) -> State:
    """A later form of the result's trace. What was measured goes, unless its steps are the same."""
    earlier, state = state.needed(), _hold(state, trace, state.needed(), limits)
    if tree_of(trace) is not tree_of(earlier.trace):
        return state
    leaf = (earlier if earlier.node or earlier.measured else state.needed()).leaf
    kept = replace(state.needed(), leaf=leaf, node=earlier.node, measured=earlier.measured)
    return replace(state, result=kept)


def _hold(state: State, trace: Trace, earlier: Result | None, limits: Limits) -> State:
    leaf = chain_of(trace).nodes[-1].id
    recent = remember(state.shared.recent, entry_of(trace), earlier.id if earlier else None, limits)
    result = Result(recent[0], trace, leaf, before=earlier.trace if earlier else None)
    return sharing(replace(state, result=result), recent=recent)
