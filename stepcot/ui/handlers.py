"""What the app does when a button is pressed. Nothing about a visitor is kept between calls."""

import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from plotly.graph_objects import Figure

from stepcot.core.errors import StepcotError
from stepcot.core.problem import pose
from stepcot.settings import Sampling, whole
from stepcot.trace import outcome_of
from stepcot.view import cards
from stepcot.view.chart import score_chart

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

MAX_CHAINS = 32


class Explorer:
    def __init__(self, load: Callable[[], "Reasoner"]) -> None:
        self._load = load
        self._reasoner: Reasoner | None = None
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Load the model. A failure is reported, and the next question tries again."""
        try:
            self._ready()
        except StepcotError as error:
            print(f"stepcot: {error}", file=sys.stderr)

    def ask(
        self,
        image: str | None,
        question: str,
        n: int,
        select: str,
        chain_score: str,
        temperature: float,
        seed: int | None,
    ) -> Iterator[tuple[str, str, Figure | None]]:
        """The leading chain and the others as they grow, and at the end the chart."""
        try:
            if image is None:
                raise StepcotError("There is no image: upload one, or pick an example.")
            n = whole("The number of chains", n, 1, MAX_CHAINS)
            sampling = Sampling(n, seed or 0, temperature, select=select, chain_score=chain_score)
            problem = pose(image, question)
            waiting = "Looking at the image…" if self._reasoner else "Loading the model…"
            yield cards.frame(cards.message(waiting)), "", None
            events = self._ready().stream(problem.image, problem.question, **asdict(sampling))
            while event := self._next(events):
                outcome = outcome_of(event.trace)
                chart = score_chart(outcome) if outcome.done else None
                lead = cards.lead(outcome, event.trace._note)
                picture = event.trace._picture if outcome.done else None
                rest = cards.others(outcome)
                yield cards.frame(lead, picture=picture), cards.frame(rest, picture=picture), chart
        except StepcotError as error:
            yield cards.frame(cards.message(str(error), error=True)), "", None

    def _ready(self) -> "Reasoner":
        with self._lock:
            self._reasoner = self._reasoner or self._load()
            return self._reasoner

    def _next(self, events: Iterator[Any]) -> Any:
        # After Stop, a step may still be running in its thread when the next question starts.
        with self._lock:
            return next(events, None)
