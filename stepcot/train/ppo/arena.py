"""Where the policy plays: turns that remember each token that was sampled in them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stepcot.core.problem import Problem, question_text
from stepcot.core.protocols import Request, Scorer
from stepcot.core.steps import ANSWER, Steps
from stepcot.engine.cache import TokenTree
from stepcot.engine.grammar import Action
from stepcot.policies.local import Context, LocalPolicy


@dataclass
class Turn:
    """One reply. It has a list of actions, and a reward, for each step that it wrote."""

    tree: TokenTree
    group: str  # Turns of one group did the same job, so their rewards can be compared.
    steps: Steps = ()  # With any steps that it was given.
    actions: list[list[Action]] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)

    @property
    def answer(self) -> str | None:
        return self.steps[-1].text if self.steps and self.steps[-1].kind == ANSWER else None

    def pay(self, reward: float) -> None:
        """Add a reward at the turn's end."""
        self.rewards[-1] += reward


@dataclass(frozen=True)
class Cue:
    """A call for a turn. `aside` follows the question in the prompt."""

    problem: Problem
    group: str
    aside: str = ""
    steps: Steps = ()


class Arena:
    def __init__(
        self, policy: LocalPolicy, scorer: Scorer | None, chains: int, temperature: float, seed: str
    ) -> None:
        self.scorer, self.chains, self.random = scorer, chains, random.Random(seed)
        self._policy, self._temperature = policy, temperature
        self._trees: dict[int, TokenTree] = {}  # By image, so that its tokens are run once.
        self._contexts: dict[tuple[int, str], Context] = {}

    def write(self, cues: Sequence[Cue], steps: int | None = None) -> list[Turn]:
        """Go on from each cue's chain to an answer, or for at most `steps` steps."""
        contexts = [self._context(cue) for cue in cues]
        turns = [
            Turn(c.prompt.tree, cue.group, cue.steps) for cue, c in zip(cues, contexts, strict=True)
        ]
        pairs = list(zip(turns, contexts, strict=True))
        while pairs := [(t, c) for t, c in pairs if t.answer is None and len(t.actions) != steps]:
            requests = [Request(c, t.steps, self._temperature, self._seed()) for t, c in pairs]
            for (turn, _), draft in zip(pairs, self._policy.draft(requests), strict=True):
                turn.steps = (*turn.steps, draft.step)
                turn.actions.append(draft.actions)
                turn.rewards.append(0.0)
        return turns

    def choose(
        self, cues: Sequence[Cue], options: Sequence[Sequence[str]]
    ) -> list[tuple[int, Turn]]:
        """Force each reply to be one of its options. The result is its index, and the turn."""
        contexts = [
            replace(self._context(c), choices=tuple(o)) for c, o in zip(cues, options, strict=True)
        ]
        requests = [Request(context, (), self._temperature, self._seed()) for context in contexts]
        drafts = self._policy.draft(requests, [ANSWER])
        return [
            (
                list(own).index(draft.step.text),
                Turn(draft.tree, cue.group, (), [draft.actions], [0.0]),
            )
            for cue, own, draft in zip(cues, options, drafts, strict=True)
        ]

    def _seed(self) -> str:
        return str(self.random.random())

    def _context(self, cue: Cue) -> Context:
        problem = cue.problem
        text = "\n".join(
            filter(None, [question_text(problem.question, problem.choices), cue.aside])
        )
        key = id(problem.image), text
        if key not in self._contexts:
            tree = self._trees.setdefault(key[0], TokenTree())
            context = self._policy.start(Problem(problem.image, text), tree)
            self._contexts[key] = replace(context, choices=problem.choices)
        return self._contexts[key]
