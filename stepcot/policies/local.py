"""The policy that runs a model in this process."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from torch import Tensor

from stepcot.core.problem import Problem, question_text
from stepcot.core.protocols import Proposal, Request
from stepcot.core.settings import Tiles
from stepcot.core.steps import ANSWER, KINDS, Steps
from stepcot.engine.adapter import Adapter
from stepcot.engine.cache import TokenTree
from stepcot.engine.grammar import Draft, Grammar, write_steps
from stepcot.engine.model import Model, Prompt
from stepcot.policies.untuned import Untuned


@dataclass(frozen=True)
class Style:
    """How steps are asked for, and how long they may run."""

    instruction: str
    openings: dict[str, str]
    repeat_kinds: bool
    max_steps: int  # Before the answer.
    step_tokens: int
    answer_tokens: int


TRAINED = Style("", dict.fromkeys(KINDS, ""), True, max_steps=8, step_tokens=144, answer_tokens=48)

# An untuned model given only a label writes its answer there, so each line is opened for it.
PROMPTED = Style(
    "\nReason in short steps, one on each line, then give a brief answer.",
    {
        "perception": "The image shows",
        "localization": "The relevant part is",
        "comparison": "Compared with",
        "counting": "The number of",
        "verification": "Looking again,",
        "calculation": "We compute",
        "inference": "This means that",
        ANSWER: "",
    },
    repeat_kinds=False,
    max_steps=3,
    step_tokens=32,
    answer_tokens=16,
)


@dataclass(frozen=True)
class Context:
    """One problem's cache, with the slot at which each known chain ends."""

    prompt: Prompt
    choices: tuple[str, ...]
    ends: dict[tuple[str, ...], int] = field(default_factory=dict)


class LocalPolicy:
    """Writes trained steps with an adapter, and prompted steps without one."""

    stepwise = reads_any_chain = True
    note = ""

    def __init__(
        self, model: Model, adapter: Adapter | None, tiles: Tiles, arithmetic: bool
    ) -> None:
        model.vision.check_tiles(tiles)
        self.model = model
        self.decoder = model.decoder(adapter)
        self.tiles = tiles
        self.arithmetic = arithmetic
        self.style = TRAINED if adapter else PROMPTED
        self.revision, self.device = model.checkpoint.revision, str(model.device)
        self._grammar = Grammar(model.vocabulary)

    def without_arithmetic(self) -> "LocalPolicy":
        """The same weights, left to do their own sums."""
        twin = copy.copy(self)
        twin.arithmetic = False
        return twin

    def use_disk_cache(self) -> None:
        self.model.use_disk_cache()

    def prepare(self, problem: Problem) -> None:
        """Encode the image ahead of `start`."""
        self.model.vision.see(problem.image, self.model.count_tiles(problem.image, self.tiles))

    @functools.cached_property
    def untuned(self) -> Untuned:
        return Untuned(self.model, self.tiles)

    def start(self, problem: Problem, tree: TokenTree | None = None) -> Context:
        """A `tree` that is given must hold this problem's image."""
        text = question_text(problem.question, problem.choices) + self.style.instruction
        prompt = self.model.shared_prompt(self.decoder, problem, text, self.tiles, tree)
        return Context(prompt, problem.choices)

    def propose(self, requests: Sequence[Request]) -> list[Proposal]:
        return [Proposal(draft.step, draft.length, draft.actions) for draft in self.draft(requests)]

    def draft(self, requests: Sequence[Request], kinds: Sequence[str] = ()) -> list[Draft]:
        """Finished drafts, which know the tokens that were sampled. `kinds` forces their kind."""
        style = self.style
        budgets = dict.fromkeys(KINDS, style.step_tokens) | {ANSWER: style.answer_tokens}
        drafts = [
            Draft(
                self._grammar,
                request.context.prompt.tree,
                self._end(request.context, request.steps),
                {kind: style.openings[kind] for kind in kinds or self._next_kinds(request.steps)},
                budgets,
                self.arithmetic,
                request.temperature,
                request.seed,
                request.context.choices,
            )
            for request in requests
        ]
        write_steps(self.decoder, drafts)
        for request, draft in zip(requests, drafts, strict=True):
            # The sampled tokens stay the context, even where their text would tokenise otherwise.
            request.context.ends.setdefault(_lines((*request.steps, draft.step)), draft.slot)
        return drafts

    def read(self, context: Context, prefix: Steps) -> Steps:
        tree, grammar = context.prompt.tree, self._grammar
        self._end(context, prefix)
        steps = []
        for depth, step in enumerate(prefix):
            slots = [tree.extend(self._end(context, prefix[:depth]), grammar.labels[step.kind])]
            body = grammar.body(step)
            for token in body[:-1]:
                slots.append(tree.extend(slots[-1], [token]))
            chances = self.decoder.logits([(tree, slot) for slot in slots]).softmax(-1)
            probabilities = tuple(chances[range(len(body)), body].tolist())
            steps.append(replace(step, probabilities=probabilities))
        return tuple(steps)

    def hidden(self, context: Context, steps: Steps) -> Tensor:
        """The last layer's state at the end of `steps`, [width], for scorers that learn from it."""
        return context.prompt.hidden(self.decoder, self._end(context, steps))

    def _end(self, context: Context, steps: Steps) -> int:
        if not steps:
            return context.prompt.end
        key = _lines(steps)
        if key not in context.ends:
            start = self._end(context, steps[:-1])
            context.ends[key] = context.prompt.tree.extend(start, self._grammar.tokens(steps[-1]))
        return context.ends[key]

    def _next_kinds(self, steps: Steps) -> list[str]:
        lines = _lines(steps)
        if len(steps) >= self.style.max_steps or len(set(lines)) < len(lines):
            return [ANSWER]  # Out of budget, or going round in a circle.
        if self.style.repeat_kinds:
            return [kind for kind in KINDS if steps or kind != ANSWER]
        used = {step.kind for step in steps}
        return [kind for kind in KINDS if kind not in used] if steps else ["perception"]


def _lines(steps: Steps) -> tuple[str, ...]:
    return tuple(step.line for step in steps)
