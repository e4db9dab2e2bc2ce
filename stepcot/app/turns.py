"""The queue for the model, in which addresses take turns, and so do the visitors of one address."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from stepcot.core.errors import StepcotError

FULL = "The queue is full: try again in a minute. Your work is kept, and you can still save it."

Spare = Callable[[Callable[[], bool], Callable[[], bool]], None]
"""Work for an idle model. It returns soon after the first function that it is given says False.

The second says False as soon as any job waits, even the visitor's own.
"""

_SPARE_PLACES = 4  # The engine keeps the prompts of no more images.


@dataclass(eq=False)
class Ticket:
    address: str
    visitor: str
    run: Callable[[], None]
    evicted: bool = False  # Its place went to someone who held fewer.


class Turns:
    def __init__(self, places: int) -> None:
        self._places = places
        self._waiting: list[Ticket] = []
        self._spare: dict[str, Spare] = {}  # By visitor.
        self.spare_for: str | None = None  # The visitor whose spare work is under way.
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def add(self, ticket: Ticket, replacing: Ticket | None = None) -> None:
        """In a full queue, whoever holds the most places loses their last."""
        with self._changed:
            waiting = [*(one for one in self._waiting if one is not replacing), ticket]
            if len(waiting) > self._places:
                addresses = Counter(one.address for one in waiting)
                visitors = Counter(one.visitor for one in waiting)
                last = max(waiting[::-1], key=lambda t: (addresses[t.address], visitors[t.visitor]))
                if last is ticket:
                    raise StepcotError(FULL)
                last.evicted = True
                waiting.remove(last)
            self._waiting = waiting
            self._wake()

    def when_idle(self, visitor: str, work: Spare | None) -> None:
        """In place of the visitor's earlier spare work. It holds no place in the queue.

        It gives way to another visitor's job, and is begun again later. The visitor's own job is
        taken to need it, so that one lets it finish if it is under way, and else takes it over.
        """
        with self._changed:
            self._spare.pop(visitor, None)
            if work:
                self._spare = dict([*self._spare.items(), (visitor, work)][-_SPARE_PLACES:])
                self._wake()

    def remove(self, ticket: Ticket | None) -> None:
        with self._changed:
            self._waiting = [one for one in self._waiting if one is not ticket]

    def ahead(self, ticket: Ticket | None) -> int:
        """How many wait in front of it, as the queue stands."""
        with self._changed:
            return next((place for place, one in enumerate(self._waiting) if one is ticket), 0)

    def _wake(self) -> None:
        if not self._thread.is_alive():
            self._thread.start()
        self._changed.notify()

    def _serve(self) -> None:
        while True:
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._spare)
            if self._waiting:
                ticket = self._waiting.pop(0)
                self._spare.pop(ticket.visitor, None)
                run = partial(self._run_ticket, ticket)
            else:
                run = partial(self._run_spare, *next(iter(self._spare.items())))
        run()

    def _run_spare(self, visitor: str, work: Spare) -> None:
        def wanted() -> bool:
            with self._changed:
                first = self._waiting[0].visitor if self._waiting else visitor
                if self._spare.get(visitor) is not work or first != visitor:
                    dropped.set()
            return not dropped.is_set()

        dropped = threading.Event()
        self.spare_for = visitor
        work(wanted, lambda: wanted() and not self._waiting)
        self.spare_for = None
        with self._changed:
            if self._spare.get(visitor) is work and not dropped.is_set():
                del self._spare[visitor]

    def _run_ticket(self, ticket: Ticket) -> None:
        ticket.run()
        with self._changed:
            self._waiting.sort(
                key=lambda one: (one.address == ticket.address, one.visitor == ticket.visitor)
            )
