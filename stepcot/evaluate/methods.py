"""Every method's answer to a batch of questions, from one sampled tree each."""

import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.tree import Chain, Tree
from stepcot.policies.untuned import Untuned
from stepcot.reasoner import Reasoner
from stepcot.search.sample import Search, sample
from stepcot.search.select import RULES, readable, tally
from stepcot.settings import BASELINES, Sampling
from stepcot.trace import Trace


@dataclass
class Answers:
    """What all methods made of one question."""

    by_method: dict[str, str | None] = field(default_factory=dict)
    replies: dict[str, str] = field(default_factory=dict)  # The baselines' own words.
    costs: dict[str, dict[str, float]] = field(default_factory=dict)
    trace: Trace | None = None

    def spend(self, part: str, tokens: int, seconds: float) -> None:
        self.costs[part] = {"tokens": tokens, "seconds": round(seconds, 3)}


class Methods:
    def __init__(self, reasoner: Reasoner, sampling: Sampling, names: Sequence[str]) -> None:
        self._reasoner, self._policy = reasoner, reasoner._policy
        self._sampling, self._names = sampling, names

    @functools.cached_property
    def _untuned(self) -> Untuned:
        return Untuned(self._policy.model, self._policy.tiles)

    def answer(self, problems: Sequence[Problem]) -> list[Answers]:
        """A batch's seconds are shared out evenly. Encoding the images is not counted in them."""
        results = [Answers() for _ in problems]
        for problem in problems:
            self._policy.model.vision.see(problem.image, self._policy.tiles)
        for name in (name for name in BASELINES if name in self._names):
            ask, started = getattr(self._untuned, name), time.perf_counter()
            replies = ask(problems)
            seconds = (time.perf_counter() - started) / len(problems)
            for result, reply, problem in zip(results, replies, problems, strict=True):
                result.by_method[name] = readable(reply.answer, problem.choices) or None
                result.replies[name] = reply.text
                result.spend(name, reply.tokens, seconds)
        if set(self._names) - set(BASELINES):
            self._sample(problems, results)
        return results

    def _sample(self, problems: Sequence[Problem], results: Sequence[Answers]) -> None:
        sampling, started = self._sampling, time.perf_counter()
        count = sampling.n if set(self._names) & {*RULES, "default"} else 1
        searches = [self._reasoner._search(problem, Tree()) for problem in problems]
        list(sample(self._policy, searches, count, sampling.seed, sampling.temperature))
        seconds = (time.perf_counter() - started) / len(problems)
        for problem, search, result in zip(problems, searches, results, strict=True):
            chains = search.tree.chains()
            trace = self._reasoner._trace(
                problem, Picture(problem.image), sampling, search, seconds
            )
            found = {rule: choose(chains, rule, sampling, problem.choices) for rule in RULES}
            found["greedy"] = choose(chains[:1], "majority", sampling, problem.choices)
            found["default"] = trace.answer
            result.by_method |= {name: found[name] for name in self._names if name in found}
            result.trace = trace
            result.spend("steps", search.tokens, seconds)
        if "no-arithmetic" in self._names:
            plain = [Search(search.context, search.scoring) for search in searches]
            list(sample(self._policy.without_arithmetic(), plain, 1, sampling.seed, 0.0))
            for problem, search, result in zip(problems, plain, results, strict=True):
                answer = choose(search.tree.chains(), "majority", sampling, problem.choices)
                result.by_method["no-arithmetic"] = answer


def choose(
    chains: Sequence[Chain], rule: str, sampling: Sampling, choices: Sequence[str]
) -> str | None:
    candidates = tally(chains, rule, sampling.chain_score, choices)
    return candidates[0].answer if candidates else None
