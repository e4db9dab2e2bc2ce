"""The queue for the model, in which addresses take turns, and so do the visitors of one address."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from stepcot.core.errors import StepcotError

FULL = "The queue is full: try again in a minute. Your work is kept, and you can still save it."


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
            if not self._thread.is_alive():
                self._thread.start()
            self._changed.notify()

    def remove(self, ticket: Ticket | None) -> None:
        with self._changed:
            self._waiting = [one for one in self._waiting if one is not ticket]

    def ahead(self, ticket: Ticket | None) -> int:
        """How many wait in front of it, as the queue stands."""
        with self._changed:
            return next((place for place, one in enumerate(self._waiting) if one is ticket), 0)

    def _serve(self) -> None:
        while True:
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            ticket = self._waiting.pop(0)
        ticket.run()
        with self._changed:
            self._waiting.sort(
                key=lambda one: (one.address == ticket.address, one.visitor == ticket.visitor)
            )
