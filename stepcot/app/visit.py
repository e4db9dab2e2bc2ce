"""The one place where a visitor's state changes: by their actions, and by each tab's job."""

import contextlib
import contextvars
import sys
import threading
import time
import traceback
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import gradio as gr

from stepcot.app.limits import Limits
from stepcot.app.state import Change, Job, Notice, Shared, State, idle
from stepcot.app.store import Folder, sweep
from stepcot.app.turns import FULL, Spare, Ticket, Turns
from stepcot.core.errors import StepcotError

HeadStart = Callable[[State], Spare | None]

_IN_MEMORY = 32  # Visitors. The others are read back from disk when they return.
_TABS = 8  # Of one visitor. One more takes the place of that which was used longest ago.
_REMEMBERED_ACTIONS = 256


class Tab:
    """One of a visitor's pages, with its own form, result and job."""

    def __init__(self, visit: "Visit", state: State) -> None:
        self._visit, self._turns, self.state = visit, visit.turns, state
        self._ticket: Ticket | None = None
        self._done: deque[str] = deque(maxlen=_REMEMBERED_ACTIONS)
        self.drawn: dict[str, tuple[object, str]] = {}  # What each section was last drawn from.

    @property
    def has_head_start(self) -> bool:
        """Whether the model is at work on this visitor's image, before any job of theirs."""
        return self._turns.spare_for == self._visit.name

    def look(self) -> tuple[State, int]:
        """The state, and how many others wait in front of its job."""
        with self._visit.lock:
            if self._ticket and self._ticket.evicted:
                self.set(idle(self._now(), Notice(FULL, error=True)))
            return self._now(), self._turns.ahead(self._ticket)

    def act(self, change: Change, address: str = "", action_id: str = "") -> None:
        """An action that fails changes only the notice. One that is sent again is skipped."""
        with self._visit.lock:
            if action_id and action_id in self._done:
                return
            self._done.append(action_id)
            try:
                self.set(change(replace(self._now(), notice=None)), address)
            except Exception as error:
                self.state = replace(self.state, notice=notice_of(error))

    def set(self, state: State, address: str = "") -> None:
        """The caller holds the visit's lock."""
        visit = self._visit
        if (job := state.job) is None:
            self._turns.remove(self._ticket)
            self._ticket = None
        elif job is not self.state.job:
            context = contextvars.copy_context()  # ZeroGPU reads the visitor's request from it.
            ticket = Ticket(address, visit.name, lambda: context.run(self._run, job))
            self._turns.add(ticket, self._ticket)
            self._ticket = ticket
            if job.kind not in ("ask", "audit"):
                self._turns.when_idle(visit.name, None)
        if state.picture is not self.state.picture:
            self._turns.when_idle(visit.name, visit.head_start(state))
        self.state = state
        visit.keep(self)

    def _now(self) -> State:
        if self.state.shared is not self._visit.shared:
            self.state = replace(self.state, shared=self._visit.shared)
        return self.state

    def _run(self, job: Job) -> None:
        try:
            with contextlib.closing(job.changes(lambda: self.state.job is job)) as changes:
                for change in changes:
                    if not self._advance(job, change):
                        return
        except Exception as error:
            notice = notice_of(error)
            self._advance(job, lambda state: idle(state, notice))

    def _advance(self, job: Job, change: Change) -> bool:
        """Whether the job is still wanted. If it is not, its change is dropped."""
        with self._visit.lock:
            if wanted := self.state.job is job:
                self.set(change(self._now()))
            return wanted


class Visit:
    def __init__(
        self,
        name: str,
        turns: Turns,
        folder: Folder | None = None,
        head_start: HeadStart = lambda _: None,
    ) -> None:
        self.name, self.turns, self._folder, self.head_start = name, turns, folder, head_start
        stored = folder.load() if folder else {}
        self._tabs = {key: Tab(self, state) for key, state in stored.items()}  # The latest last.
        self.shared = next((state.shared for state in stored.values()), Shared())
        self.lock = threading.RLock()
        self.saved = folder is not None
        self.used = time.time()

    def tab(self, name: str = "") -> Tab:
        """A new one begins as a copy of the one that was used last, without its job."""
        with self.lock:
            if name not in self._tabs:
                last = next(reversed(self._tabs.values()), Tab(self, State())).state
                self._tabs = {name: Tab(self, idle(last, last.notice)), **self._tabs}
                for old in [key for key in self._tabs if key != name][: -_TABS + 1]:
                    self._tabs.pop(old).set(State(shared=self.shared))
            return self._tabs[name]

    def keep(self, tab: Tab) -> None:
        """After a change in that tab."""
        self.shared = tab.state.shared
        self._tabs = dict(sorted(self._tabs.items(), key=lambda pair: pair[1] is tab))
        if self._folder:
            try:
                self._folder.save({key: one.state for key, one in self._tabs.items()}, self.shared)
                self.saved = True
            except StepcotError as error:
                if self.saved:
                    print(f"stepcot: {error}", file=sys.stderr)
                self.saved = False

    def forget(self) -> None:
        with self.lock:
            for tab in list(self._tabs.values()):
                tab.set(State())

    def touch(self) -> None:
        self.used = time.time()
        if self._folder:
            self._folder.touch()


class Visits:
    """Each visitor's visit, by the secret key that their browser made up."""

    def __init__(self, limits: Limits, root: Path | None, head_start: HeadStart) -> None:
        self.turns = Turns(limits.queue)
        self._limits, self._root, self._head_start = limits, root, head_start
        self._latest: OrderedDict[str, Visit] = OrderedDict()
        # A job or a request may still hold one that is no longer among the latest.
        self._alive: weakref.WeakValueDictionary[str, Visit] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()

    def of(self, key: str) -> Visit:
        with self._lock:
            visit = self._alive.get(key) or Visit(
                key, self.turns, Folder(self._root, key) if self._root else None, self._head_start
            )
            self._alive[key] = self._latest[key] = visit
            self._latest.move_to_end(key)
            if len(self._latest) > _IN_MEMORY:
                self._latest.popitem(last=False)
        visit.touch()
        return visit

    def expire(self) -> None:
        with self._lock:
            oldest = time.time() - self._limits.kept_seconds
            for key in [key for key, visit in self._latest.items() if visit.used < oldest]:
                del self._latest[key]
                self._alive.pop(key, None)
        if self._root:
            sweep(self._root, self._limits)


def notice_of(error: Exception) -> Notice:
    if isinstance(error, StepcotError):
        return Notice(str(error), error=True)
    if isinstance(error, gr.Error):  # ZeroGPU's, as for a spent quota.
        return Notice(error.message, error=True)
    traceback.print_exception(error)
    return Notice("That failed unexpectedly. The app's terminal has the cause.", error=True)
