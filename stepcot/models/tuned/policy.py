"""The policy of a step adapter, whose steps are decoded under the grammar that it was taught."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stepcot.core.problem import Problem, question_text
from stepcot.core.protocols import Proposal, Reply, Request
from stepcot.core.settings import Tiles
from stepcot.core.steps import ANSWER, KINDS, MAX_STEP_CHARS, Step, Steps
from stepcot.facts.store import Specialists
from stepcot.models.adapter import Adapter
from stepcot.models.fast.speculation import Speculator
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.decoder import Decoder
from stepcot.models.tuned.grammar import BY_SIGHT, Draft, Grammar, write_steps
from stepcot.models.tuned.look import SecondLook
from stepcot.models.tuned.model import Model, Prompt
from stepcot.models.tuned.opening import opening_tool
from stepcot.models.tuned.untuned import Untuned
from stepcot.text.answers import answer_key, choice_index
from stepcot.text.labels import unlabelled
from stepcot.text.words import join
from stepcot.tools.declaration import Declared, Tool
from stepcot.tools.toolbox import Calls, Toolbox, choose_tools, failed

_ROUTES = ("tools", "tools", "sight", "tools", "plain", "sight", "tools", "sight")
_NO_TOOLS = "The tools are turned off, so the model went by its own sight."
_UNTAUGHT = "This adapter was not trained to call the built-in tools, and went by its own sight."


MAX_STEPS = 8  # Before the answer.
STEP_TOKENS, ANSWER_TOKENS = 144, 48


@dataclass(frozen=True)
class Context:
    """One problem's cache, with the slot at which each known chain ends."""

    prompt: Prompt
    problem: Problem
    calls: Calls
    ends: dict[tuple[str, ...], int] = field(default_factory=dict)


class TunedPolicy:
    stepwise = reads_any_chain = True

    def __init__(
        self,
        model: Model,
        adapter: Adapter | None,
        tiles: Tiles,
        arithmetic: bool,
        tools: Sequence[str | Tool] | None = None,
        spares_tiles: bool = False,
        decoder: Decoder | None = None,
    ) -> None:
        """An adapter that was not taught the built-in tools gets only the user's own.

        With `spares_tiles`, a question that it gives to a tool gets none of `auto`'s extra tiles.
        A `decoder` that is given stands in for the adapter's own, as the one in training does.
        """
        model.vision.check_tiles(tiles)
        self.model = model
        self.decoder = decoder or model.decoder(adapter)
        self.tiles = tiles
        self.arithmetic = arithmetic
        self._author = adapter.id if adapter else ""
        self.revision, self.device = model.checkpoint.revision, str(model.device)
        self._grammar = Grammar(model.vocabulary)
        taught, asked = bool(adapter and adapter.tools), local_toolbox(model, choose_tools(tools))
        self.toolbox = asked if taught else replace(asked, chosen=asked.own)
        self._taught, self._limit = taught, _limit(taught, asked)
        self._spares_tiles = spares_tiles and taught and tiles == "auto"
        self.routes: Sequence[str] = [""]
        if taught:
            self.routes = ["sight" if r == "tools" and not asked.chosen else r for r in _ROUTES]

    def without_arithmetic(self) -> "TunedPolicy":
        """The same weights, left to do their own sums."""
        twin = copy.copy(self)
        twin.arithmetic = False
        return twin

    def use_disk_cache(self) -> None:
        self.model.use_disk_cache()
        self.toolbox.specialists.use_disk_cache()

    def load(self) -> None:
        if self._taught:
            self.untuned.at(1)
        self.toolbox.load()

    def prepare(self, problem: Problem) -> None:
        """Encode the image ahead of `start`, less any tiles that a question may not need."""
        tiles = self.model.count_tiles(problem.image, self.tiles)
        self.model.vision.see(problem.image, 1 if self._spares_tiles else tiles)

    def anticipate(self, problem: Problem) -> None:
        for tiles in (1, self.tiles) if self._spares_tiles else (self.tiles,):
            self.model.opening(self.decoder, problem.image, tiles)
            if "plain" in self.routes:
                self.untuned.at(tiles).opening(problem.image)

    @functools.cached_property
    def untuned(self) -> Untuned:
        return Untuned(self.model, self.tiles)

    def start(self, problem: Problem, tree: TokenTree | None = None) -> Context:
        """A `tree` that is given must hold this problem's image."""
        text = question_text(problem.question, problem.choices)
        if self._spares_tiles and tree is None and self._leaves_to_tool(problem, text):
            self.model.coarse.add(problem)
        prompt = self.model.shared_prompt(self.decoder, problem, text, self.tiles, tree)
        return Context(prompt, problem, self.toolbox.start(problem.image))

    def note(self, context: Context) -> str:
        return f"{self._limit} {context.calls.note if self.toolbox.chosen else ''}".strip()

    def calls(self, context: Context) -> Calls:
        return context.calls

    def propose(self, requests: Sequence[Request]) -> list[Proposal]:
        plain = [self._route(r.steps, r.route) == "plain" for r in requests]
        asked = [request for request, own in zip(requests, plain, strict=True) if not own]
        written = (
            Proposal(self._routed(r, d.step), d.length, d.actions)
            for r, d in zip(asked, self.draft(asked), strict=True)
        )
        contexts = {id(r.context): r.context for r, own in zip(requests, plain, strict=True) if own}
        replies = dict(zip(contexts, self._plain(list(contexts.values())), strict=True))
        return [
            replies[id(request.context)] if own else next(written)
            for request, own in zip(requests, plain, strict=True)
        ]

    def draft(self, requests: Sequence[Request], kinds: Sequence[str] = ()) -> list[Draft]:
        """Finished drafts, which know the tokens that were sampled. `kinds` forces their kind."""
        budgets = dict.fromkeys(KINDS, STEP_TOKENS) | {ANSWER: ANSWER_TOKENS}
        drafts = [
            Draft(
                self._grammar,
                request.context.prompt.tree,
                self._end(request.context, request.steps, request.route),
                self._openings(request, kinds),
                budgets,
                self.arithmetic,
                request.temperature,
                request.seed,
                _options(request),
                functools.partial(self._call, request.context, request.steps),
            )
            for request in requests
        ]
        write_steps(Speculator(self.decoder, self.model.vocabulary), drafts)
        for request, draft in zip(requests, drafts, strict=True):
            # The sampled tokens stay the context, even where their text would tokenise otherwise.
            step = replace(draft.step, route=self._route(request.steps, request.route))
            if not _gives_up(step):
                request.context.ends.setdefault(_key((*request.steps, step)), draft.slot)
        return drafts

    def read(self, context: Context, prefix: Steps) -> Steps:
        tree, grammar = context.prompt.tree, self._grammar
        self._end(context, prefix)
        steps = []
        for depth, step in enumerate(prefix):
            slots = [
                tree.extend(
                    self._end(context, prefix[:depth], step.route), grammar.labels[step.kind]
                )
            ]
            body = grammar.body(step)
            for token in body[:-1]:
                slots.append(tree.extend(slots[-1], [token]))
            chances = self.decoder.logits([(tree, slot) for slot in slots]).softmax(-1)
            probabilities = tuple(chances[range(len(body)), body].tolist())
            steps.append(replace(step, probabilities=probabilities))
        return tuple(steps)

    def _leaves_to_tool(self, problem: Problem, text: str) -> bool:
        """Whether there are extra tiles to spare, since a tool will see the image instead."""
        if self.model.tiles_of(problem, self.tiles) == 1:
            return False
        whole = Problem(problem.unmasked, problem.question) if problem.unmasked else problem
        prompt = self.model.shared_prompt(self.decoder, whole, text, 1, None)
        tool = opening_tool(self.decoder, self._grammar, prompt)
        idle = tool == "look up" and not self.toolbox.specialists.facts_of(whole)
        return tool in self.toolbox.names and not idle

    def _plain(self, contexts: Sequence[Context]) -> list[Proposal]:
        """The untuned model's brief reply to each problem, as a chain of one step."""
        tiles = {c.problem: self.model.tiles_of(c.problem, self.tiles) for c in contexts}
        replies: dict[Problem, Reply] = {}
        for count in sorted(set(tiles.values())):
            alike = [problem for problem in tiles if tiles[problem] == count]
            replies.update(zip(alike, self.untuned.at(count).direct(alike), strict=True))
        proposals = []
        for context in contexts:
            reply, choices = replies[context.problem], context.problem.choices
            index = choice_index(reply.answer, choices) if choices else None
            text = " ".join((reply.answer if index is None else choices[index]).split())
            step = Step(ANSWER, text[:MAX_STEP_CHARS] or "?", route="plain", author=self._author)
            proposals.append(Proposal(self.read(context, (step,))[0], reply.tokens))
        return proposals

    def _routed(self, request: Request, step: Step) -> Step:
        """An answer that only echoes the route's marker gives way to the step before it."""
        echo = step.kind == ANSWER and step.text.rstrip(".") == BY_SIGHT and request.steps
        text = request.steps[-1].text.rstrip(".") if echo else step.text
        route = self._route(request.steps, request.route)
        return replace(step, text=text, route=route, author=self._author)

    def _call(self, context: Context, steps: Steps, step: Step) -> Step | None:
        return context.calls.complete(steps, step) if self._taught or self.toolbox.own else None

    def _route(self, steps: Steps, asked: str) -> str:
        """The route of the step that follows `steps`."""
        if not self._taught:
            return ""
        if not steps:
            return asked or self.routes[0]
        return "sight" if _gives_up(steps[-1]) or steps[-1].route == "sight" else self.routes[0]

    def _openings(self, request: Request, kinds: Sequence[str]) -> dict[str, str]:
        first = not kinds and not request.steps and request.route != "sight"
        if first and (words := self.toolbox.opening(request.temperature, request.seed)):
            return {"perception": words}
        return dict.fromkeys(kinds or _next_kinds(request.steps), "")

    def _end(self, context: Context, steps: Steps, route: str = "") -> int:
        """`route` is that of the next step. A chain whose tool failed starts afresh, by sight."""
        if not steps or (self._taught and _gives_up(steps[-1])):
            marker = self._grammar.by_sight if self._route(steps, route) == "sight" else []
            return context.prompt.tree.extend(context.prompt.end, marker)
        key = _key(steps)
        if key not in context.ends:
            start = self._end(context, steps[:-1], steps[-1].route)
            context.ends[key] = context.prompt.tree.extend(start, self._grammar.tokens(steps[-1]))
        return context.ends[key]


def local_toolbox(model: Model, chosen: Sequence[Declared] = Toolbox.chosen) -> Toolbox:
    """It shares the model's OCR, and keeps a disk cache if the model does."""
    specialists = Specialists(model.ocr, str(model.device))
    if model.vision.folder:
        specialists.use_disk_cache()
    return Toolbox(specialists, SecondLook(model), chosen)


def _limit(taught: bool, asked: Toolbox) -> str:
    """What the adapter cannot do with the tools that were asked for."""
    if taught and not asked.chosen:
        return _NO_TOOLS
    said = [] if taught or asked.chosen == asked.own else [_UNTAUGHT]
    if names := [tool.name for tool in asked.own if not tool.opens_alone]:
        said.append(f"An adapter calls {join(names)} only if it was trained to.")
    return " ".join(said)


def _next_kinds(steps: Steps) -> list[str]:
    lines = _lines(steps)
    if len(steps) >= MAX_STEPS or len(set(lines)) < len(lines):
        return [ANSWER]  # Out of budget, or going round in a circle.
    return [kind for kind in KINDS if steps or kind != ANSWER]


def _options(request: Request) -> Sequence[str]:
    """What the answer is chosen from. A result that is itself a choice leaves no other."""
    choices, last = unlabelled(request.context.problem.choices), request.steps[-1:]
    if choices and last and last[0].computed and last[0].kind in ("calculation", "counting"):
        result = answer_key(last[0].text[slice(*last[0].computed[-1])])
        if len(same := [choice for choice in choices if answer_key(choice) == result]) == 1:
            return same
    return choices


def _gives_up(step: Step) -> bool:
    """A missing second look leaves the first one standing. Any other missing tool ends the plan."""
    return failed(step) and step.kind != "verification"


def _key(steps: Steps) -> tuple[str, ...]:
    return (steps[0].route, *_lines(steps))


def _lines(steps: Steps) -> tuple[str, ...]:
    return tuple(step.line for step in steps)
