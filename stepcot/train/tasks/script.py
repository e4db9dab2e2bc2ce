"""Gold chains whose calls are answered by the real tools."""

from collections.abc import Sequence

from PIL import Image

from stepcot.core.steps import ANSWER, Step, Steps
from stepcot.facts.fact import Fact
from stepcot.facts.lookup.cells import scale_of
from stepcot.facts.shapes import Drawing
from stepcot.facts.store import Specialists
from stepcot.tools.readings import shown
from stepcot.tools.toolbox import Toolbox, failed, sentence_in
from stepcot.train.tasks.chains import Question, calculate, step


class Script:
    """A chain while it is written. A second look is not run: it sees what `sees` says."""

    def __init__(self, image: Image.Image, specialists: Specialists) -> None:
        self.steps: Steps = ()
        self.sees = True
        self._image, self._specialists = image, specialists
        self._calls = Toolbox(specialists, lambda *_: float(self.sees)).start(image)

    def knowing(self, truth: Drawing) -> "Script":
        """A new script, whose tools make no mistake about the image's shapes."""
        exact = Specialists(self._specialists.ocr)
        exact.evidence(self._image).drawing = truth
        return Script(self._image, exact)

    def call(self, opening: str) -> str:
        """What the tool writes."""
        found = sentence_in(opening)
        done = found and self._calls.complete(self.steps, Step(found.kind, opening))
        if done is None:
            raise LookupError(opening)
        self.steps += (done,)
        return done.text[len(opening) + 1 :]

    def look_up(self, words: str) -> Sequence[Fact]:
        """The cells that the tool finds."""
        self.call(f"I look up {words}:")
        if failed(self.steps[-1]):
            raise LookupError(words)
        return self._calls.state(self.steps).cells or ()

    def combine(self, statistic: str) -> str:
        return _bare(self.call(f"Their {statistic} is").rstrip("."))

    def number(self, cell: Fact) -> str:
        """The cell's value as the tool writes it, less any words around the number."""
        if cell.number is None:
            raise LookupError(cell.value)
        return _bare(shown(self._calls.state(()), cell))

    def with_scale(self, number: str) -> str:
        return f"{number} {scale_of(self._calls.state(()).evidence.table.facts)[1]}".strip()

    @property
    def count(self) -> int | None:
        return self._calls.state(self.steps).count

    def say(self, kind: str, text: str) -> None:
        self.steps += (step(kind, text),)

    def calculate(self, expression: str) -> str:
        done, result = calculate(expression)
        self.steps += (done,)
        return result

    def solved(
        self, type: str, text: str, answer: object, *by_sight: Step, truth: object = None
    ) -> Question:
        """The chain so far ends in `answer`, which is the `truth` unless that is given."""
        true = str(answer if truth is None else truth)
        second = (*by_sight, Step(ANSWER, true)) if by_sight else ()
        chain = (*self.steps, Step(ANSWER, str(answer)))
        return Question(type, text, chain, truth=true, by_sight=second)

    def absent(self, text: str, noun: str) -> Question:
        """The end of a chain whose search found nothing, where there is indeed nothing."""
        self.sees = False
        self.call(f"Looking over the whole image for {noun}:")
        return self.solved("absent", text, f"There is no {noun.partition(' ')[2]}")


def _bare(value: str) -> str:
    return value.removeprefix("about ").split()[0]
