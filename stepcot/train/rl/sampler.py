"""Sampling rollouts, with a record of each token that the policy drew."""

import itertools
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from stepcot.core.problem import Problem, question_text
from stepcot.core.protocols import Request
from stepcot.core.steps import ANSWER, Step
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.grammar import Action
from stepcot.models.tuned.policy import Context, TunedPolicy
from stepcot.search.rollouts import rounds
from stepcot.train.rl.rollout import Rollout


class Sampler:
    """Fills in rollouts, all in one batch.

    `images` has the problems of each image, by a seed. They share a token tree, so the image is
    run once, and a stream of random numbers, so their rollouts do not depend on the other images.
    """

    def __init__(
        self,
        policy: TunedPolicy,
        chains: int,
        temperature: float,
        images: Mapping[str, Sequence[Problem]],
    ) -> None:
        self.chains = chains
        self.trees: dict[Problem, TokenTree] = {}
        self.random: dict[Problem, random.Random] = {}
        for seed, problems in images.items():
            self.trees |= dict.fromkeys(problems, TokenTree())
            self.random |= dict.fromkeys(problems, random.Random(seed))
        # Those of inference, but for the plain reply, which the untuned model writes.
        self.routes = [route for route in policy.routes if route != "plain"]
        self._policy, self._temperature = policy, temperature
        self._contexts: dict[tuple[Problem, str], Context] = {}

    def finish(self, rollouts: Sequence[Rollout], steps: int | None = None) -> None:
        """Go on from each rollout's steps to an answer, or for at most `steps` more."""
        requests = [
            Request(self._context(r), r.steps, self._temperature, "", r.route) for r in rollouts
        ]
        drawn = rounds(self._policy, requests, lambda index, _: self._seed(rollouts[index]))
        for proposals in itertools.islice(drawn, steps):
            for index, proposal in proposals.items():
                self._record(rollouts[index], proposal.step, proposal.actions)

    def choose(self, rollouts: Sequence[Rollout], options: Sequence[Sequence[str]]) -> None:
        """Force each rollout to answer at once, with one of its options."""
        requests = [
            Request(_with_choices(self._context(r), o), (), self._temperature, self._seed(r))
            for r, o in zip(rollouts, options, strict=True)
        ]
        for rollout, draft in zip(rollouts, self._policy.draft(requests, [ANSWER]), strict=True):
            self._record(rollout, draft.step, draft.actions)

    def _record(self, rollout: Rollout, step: Step, actions: Sequence[Action]) -> None:
        rollout.tree = self.trees[rollout.problem]
        rollout.steps += (step,)
        rollout.actions.append(list(actions))
        rollout.rewards.append(0.0)

    def _seed(self, rollout: Rollout) -> str:
        return str(self.random[rollout.problem].random())

    def _context(self, rollout: Rollout) -> Context:
        problem, key = rollout.problem, (rollout.problem, rollout.instruction)
        if key not in self._contexts:
            question = question_text(problem.question, problem.choices)
            text = "\n".join(filter(None, [question, rollout.instruction]))
            context = self._policy.start(Problem(problem.image, text), self.trees[problem])
            self._contexts[key] = _with_choices(context, problem.choices)
        return self._contexts[key]


def _with_choices(context: Context, choices: Sequence[str]) -> Context:
    """The same prompt, with the answer held to these choices."""
    return replace(context, problem=replace(context.problem, choices=tuple(choices)))
