"""Every method's answer to a batch of questions, from one sampled tree each."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from stepcot.core.picture import Picture
from stepcot.core.problem import Problem
from stepcot.core.protocols import Policy, Request
from stepcot.core.settings import BASELINES, PRUNING, RULES, Sampling
from stepcot.core.tree import Chain
from stepcot.pipeline import Pipeline
from stepcot.search.growth import Search
from stepcot.search.rollouts import finish
from stepcot.search.select import readable, tally
from stepcot.search.strategies import grow
from stepcot.text.answers import answer_key
from stepcot.trace import Trace, outcome_of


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
    def __init__(self, pipeline: Pipeline, sampling: Sampling, names: Sequence[str]) -> None:
        self._pipeline, self._policy = pipeline, pipeline.policy
        self._sampling, self._names = sampling, names
        self.chains = sampling.n if set(names) & {*RULES, "default", "no-repair"} else 1

    def answer(self, problems: Sequence[Problem]) -> list[Answers]:
        """A batch's seconds are shared out evenly.

        Encoding the images is a cost of its own, which all methods share but `native`: that one
        has other tiles, and counts their encoding itself. So does the first method to need the
        tiles that a tool may spare.
        """
        results = [Answers() for _ in problems]
        if set(self._names) != {"native"}:
            for problem, result in zip(problems, results, strict=True):
                started = time.perf_counter()
                self._policy.prepare(problem)
                result.spend("encoding", 0, time.perf_counter() - started)
        for name in (name for name in BASELINES if name in self._names):
            ask, started = getattr(self._policy.untuned, name), time.perf_counter()
            replies = ask(problems)
            seconds = (time.perf_counter() - started) / len(problems)
            for result, reply, problem in zip(results, replies, problems, strict=True):
                result.by_method[name] = readable(reply.answer, problem.choices) or None
                result.replies[name] = reply.text
                result.spend(name, reply.tokens, seconds)
        if set(self._names) - set(BASELINES):
            self._search(problems, results)
        return results

    def _search(self, problems: Sequence[Problem], results: Sequence[Answers]) -> None:
        sampling, started = self._sampling, time.perf_counter()
        searches = [self._pipeline.search(problem) for problem in problems]
        list(grow(self._policy, searches, replace(sampling, n=self.chains)))
        seconds = (time.perf_counter() - started) / len(problems)
        for problem, search, result in zip(problems, searches, results, strict=True):
            trace = self._pipeline.trace(problem, Picture(problem.image), sampling, search, seconds)
            chains = outcome_of(trace).voters
            found = {rule: choose(chains, rule, sampling, problem.choices) for rule in RULES}
            found["greedy"] = choose(chains[:1], "majority", sampling, problem.choices)
            found["default"] = trace.answer
            result.by_method |= {name: found[name] for name in self._names if name in found}
            result.trace = trace
            result.spend("steps", search.tokens, seconds)
        lost = sampling.strategy in PRUNING or any(search.failures for search in searches)
        if "greedy" in self._names and self.chains > 1 and lost:  # It may not be the first voter.
            self._greedy("greedy", self._policy, searches, results)
        if "no-repair" in self._names:
            self._unrepaired(searches, results)
        if "no-arithmetic" in self._names:
            self._greedy("no-arithmetic", self._policy.without_arithmetic(), searches, results)

    def _unrepaired(self, searches: Sequence[Search], results: Sequence[Answers]) -> None:
        """A majority vote that owes nothing to the scorer. The same seeds give the same chains."""
        again = {
            search: Search(search.context, search.scoring, search.choices, repairs=False)
            for search in searches
            if any(node.step.replaces for node in search.tree)
        }
        list(grow(self._policy, list(again.values()), self._sampling))
        for search, result in zip(searches, results, strict=True):
            chains = [c for c in again.get(search, search).chains() if not c.nodes[-1].pruned]
            result.by_method["no-repair"] = choose(
                chains, "majority", self._sampling, search.choices
            )

    def _greedy(
        self, name: str, policy: Policy, searches: Sequence[Search], results: Sequence[Answers]
    ) -> None:
        chains = finish(policy, [Request(search.context, (), 0.0, "") for search in searches])
        for search, steps, result in zip(searches, chains, results, strict=True):
            text, choices = steps[-1].text, search.choices
            result.by_method[name] = readable(text, choices) if answer_key(text, choices) else None


def choose(
    chains: Sequence[Chain], rule: str, sampling: Sampling, choices: Sequence[str]
) -> str | None:
    candidates = tally(chains, rule, sampling.chain_score, choices)
    return candidates[0].answer if candidates else None
