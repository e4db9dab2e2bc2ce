"""The tools that a policy may call, and the running of their calls about one image."""

import functools
import json
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.settings import one_of
from stepcot.core.steps import ANSWER, MAX_STEP_CHARS, USER, Call, Step, Steps
from stepcot.facts.store import Specialists
from stepcot.tools import combine, count, find, follow, look, look_up, read, tell_apart
from stepcot.tools.calculator import Calculator
from stepcot.tools.declaration import Declared, Tool, declare
from stepcot.tools.state import Result, State, YesOrNo

_CLASSES = (
    *(find.Find, tell_apart.TellApart, count.Count, look.Look, read.Read, follow.Follow),
    *(look_up.LookUp, combine.Combine),
)
BUILT_IN = {tool.name: declare(tool()) for tool in _CLASSES}
CALCULATOR = declare(Calculator())
_UNAVAILABLE = "that tool is not available."


class Sentence(NamedTuple):
    """The words with which a step calls a tool."""

    tool: Declared
    kind: str
    words: str
    arguments: dict[str, Any]


def sentence_in(text: str, tools: Iterable[Declared] = BUILT_IN.values()) -> Sentence | None:
    """The sentence that the text begins with.

    Only text in an adapter's own language is read so: what it decodes, what it is trained on, and
    a user's edit of a call.
    """
    for tool in tools:
        for sentence, kind in tool.sentences.items():
            if (found := sentence.match(text)) and not text[found.end() :][:1].strip():
                return Sentence(tool, kind, found[0], tool.arguments_in(found))
    return None


def choose_tools(given: Sequence[str | Tool] | None) -> list[Declared]:
    """The named ones in their usual order, then the user's own."""
    listed: Any = BUILT_IN if given is None else given
    listed = [listed] if isinstance(listed, str) or not isinstance(listed, Iterable) else [*listed]
    own = []
    for one in listed:
        if callable(getattr(one, "run", None)):
            own.append(declare(one))
        else:
            one_of("tool", one, BUILT_IN)
    tools = [*(tool for name, tool in BUILT_IN.items() if name in listed), *own]
    if len({tool.function for tool in tools}) < len(tools):
        raise StepcotError("Two tools have the same name: give each its own.")
    return tools


def failed(step: Step) -> bool:
    """Whether the step called a tool that could not be run, or looked in vain for a value."""
    return bool(step.call and step.call.result in (_UNAVAILABLE, look_up.NOTHING))


@dataclass(frozen=True)
class Toolbox:
    specialists: Specialists
    yes_or_no: YesOrNo
    chosen: Sequence[Declared] = tuple(BUILT_IN.values())
    brief: bool = True

    @property
    def names(self) -> list[str]:
        return [tool.name for tool in self.chosen]

    @property
    def own(self) -> list[Declared]:
        return [tool for tool in self.chosen if tool not in BUILT_IN.values()]

    def opening(self, temperature: float, seed: str) -> str | None:
        """The words with which a model that cannot choose a user's tool is made to call it: in the
        greedy chain, and in about half of the others."""
        luck, own = random.Random(seed), [tool.opening for tool in self.own if tool.opens_alone]
        return luck.choice(own) if own and (temperature == 0 or luck.random() < 0.5) else None

    def load(self) -> None:
        """The models behind the tools, which are otherwise loaded by the first photo."""
        if {"find", "tell apart"} & set(self.names):
            blank = self.specialists.evidence(Image.new("RGB", (64, 64)))
            blank.objects, blank.fit((0, 0, 1, 1), ["nothing"])  # noqa: B018

    def start(self, image: Image.Image) -> "Calls":
        return Calls(self, image)


@dataclass(eq=False)
class Calls:
    """The calls about one image. What a call refers to is worked out from the calls before it."""

    toolbox: Toolbox
    image: Image.Image
    _faults: dict[str, str] = field(default_factory=dict)  # By tool.
    _results: dict[tuple[State, str, str], Result | None] = field(default_factory=dict)

    @property
    def note(self) -> str:
        """What a reader should know of the tools that could not be run."""
        return " ".join(f"The {name} tool {fault}." for name, fault in self._faults.items())

    def call(
        self, steps: Steps, tool: Declared, arguments: Mapping[str, Any], opening: Step
    ) -> Step | None:
        """The step `opening`, finished by the tool; None if that declines the arguments."""
        if (result := self._run(self.state(steps), tool, arguments)) is None:
            return None
        text = f"{opening.text} {result.text}"[:MAX_STEP_CHARS]
        numbers = tuple(result.state.numbered.index(thing) + 1 for thing in result.things)
        boxes = (*(thing.box for thing in result.things), *result.boxes)
        call = Call(tool.name, dict(arguments), result.text, boxes, numbers, result.score)
        written = (len(opening.text) + 1, len(text))
        return replace(opening, text=text, computed=(written,), call=call)

    def complete(self, steps: Steps, step: Step) -> Step | None:
        """`step` as its tool finishes it, if its whole text is a tool's sentence."""
        found = self._sentence(step)
        if found is None or found.words != step.text:
            return None
        return self.call(steps, found.tool, found.arguments, step)

    def again(self, steps: Steps) -> Step | None:
        """The last step, with its call made on this image. None if that cannot be done."""
        *before, step = steps
        if step.call is None or (tool := self._tools.get(step.call.tool)) is None:
            return None
        words = step.text[: step.computed[0][0] - 1] if step.computed else None
        opening = replace(step, text=words or tool.words(step.call.arguments))
        return self.call(tuple(before), tool, step.call.arguments, opening)

    def stated(self, steps: Steps, step: Step, old: Step | None = None) -> Step:
        """A step that is written as a call with its result, beside what the tool really gives.

        Where it has no result, or that of the step `old` which it replaces, the tool's is taken.
        """
        found = self._sentence(step)
        if old and old.call and old.computed and (tool := self._tools.get(old.call.tool)):
            words = old.text[: old.computed[0][0] - 1]
            if not found and step.text.startswith(words):
                found = Sentence(tool, step.kind, words, dict(old.call.arguments))
        if found is None:
            return step
        said = step.text.removeprefix(found.words).strip()
        if said and old and not old.call:  # Words that happen to begin as a call does.
            return step
        done = self.call(steps, found.tool, found.arguments, replace(step, text=found.words))
        if done is None or done.text == step.text or not said:
            return done or step
        was = old.text[old.computed[0][0] :] if old and old.computed else ""
        return done if said.rstrip(".") == was.rstrip(".") else replace(step, call=done.call)

    def state(self, steps: Steps) -> State:
        """A user's edit stands in place of what the tool gave, so that later calls follow it."""
        state = self._start
        for step in steps:
            tool = self._tools.get(step.call.tool) if step.call else None
            if step.call and tool and (result := self._run(state, tool, step.call.arguments)):
                state = result.state
                if not step.computed and step.author == USER and hasattr(tool.tool, "amend"):
                    found = sentence_in(step.text, [tool])
                    words = found.words if found else tool.words(step.call.arguments)
                    state = tool.tool.amend(state, step.text.removeprefix(words).strip())
            elif step.author == USER or state.chosen is None:  # It may have changed the count.
                state = state.stating(None)
        return state

    @functools.cached_property
    def _start(self) -> State:
        box = self.toolbox
        return State(box.specialists.evidence(self.image), box.yes_or_no, box.brief)

    @functools.cached_property
    def _tools(self) -> dict[str, Declared]:
        """Those that are turned off too, since an adapter goes on calling them."""
        own = {tool.name: tool for tool in self.toolbox.own}
        return own | BUILT_IN | {CALCULATOR.name: CALCULATOR} | own

    def _sentence(self, step: Step) -> Sentence | None:
        return None if step.kind == ANSWER else sentence_in(step.text, self._tools.values())

    def _run(self, state: State, tool: Declared, arguments: Mapping[str, Any]) -> Result | None:
        key = state, tool.name, json.dumps(arguments, sort_keys=True)
        if key not in self._results:
            self._results[key] = self._attempt(state, tool, arguments)
        return self._results[key]

    def _attempt(self, state: State, tool: Declared, arguments: Mapping[str, Any]) -> Result | None:
        if tool not in (*self.toolbox.chosen, CALCULATOR):
            return self._unavailable(state, tool, "was not used: it is turned off")
        if tool.name in self._faults and "download" in self._faults[tool.name]:
            return Result(_UNAVAILABLE, state, score=0.0)  # The network is not waited for twice.
        try:
            checked = tool.checked(arguments)
        except StepcotError:
            raise
        except ValueError:
            return None
        try:
            said = tool.run(self.image, state, checked)
        except Exception as error:  # Whatever a tool does, the other chains go on.
            fault = f"failed with {type(error).__name__}: {' '.join(str(error).split())[:200]}"
            if isinstance(error, ImportError | OSError) and tool in BUILT_IN.values():
                fault = "was not used: its model could not be downloaded or loaded"
            return self._unavailable(state, tool, fault.rstrip(".: "))
        return None if said is None else tool.result(said, state)

    def _unavailable(self, state: State, tool: Declared, fault: str) -> Result:
        self._faults[tool.name] = fault
        return Result(_UNAVAILABLE, state, score=0.0)
