"""Where rewards come from. Each source plays some questions, and pays the turns."""

import itertools
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stepcot.core.problem import Problem
from stepcot.language.answers import answer_key
from stepcot.language.grading import is_right
from stepcot.train.ppo.agents import PERSONAS, Play, solve
from stepcot.train.ppo.arena import Arena, Cue, Turn
from stepcot.train.ppo.review import peer_review

PROCESS = 0.5  # The most that the process term can take from a chain.

Answers = Sequence[Sequence[str]]


def outcome(arena: Arena, problems: Sequence[Problem], answers: Answers) -> Play:
    """1 for the true answer."""
    play = solve(arena, problems, [""] * arena.chains)
    for problem, turns, truths in zip(problems, play.solutions, answers, strict=True):
        for turn in turns:
            turn.pay(is_right(turn.answer, truths, problem.choices))
    return play


def prm(arena: Arena, problems: Sequence[Problem], answers: Answers) -> Play:
    """The true outcome, and at each step the fall in the product of the PRM's rewards so far."""
    play = outcome(arena, problems, answers)
    for turn, rewards in _scored(arena, problems, play):
        turn.rewards = list(map(operator.add, turn.rewards, process_term(rewards)))
    return play


def process_term(rewards: Sequence[float]) -> list[float]:
    """Never positive, and at least `-PROCESS` in all, so one more step can only cost."""
    products = itertools.accumulate(rewards, operator.mul, initial=1.0)
    return [PROCESS * (after - before) for before, after in itertools.pairwise(products)]


def prm_sum(arena: Arena, problems: Sequence[Problem]) -> Play:
    """The PRM's reward at each step, and nothing else. A longer chain earns more."""
    play = solve(arena, problems, [""] * arena.chains)
    for turn, rewards in _scored(arena, problems, play):
        turn.rewards = rewards
    return play


def self_vote(arena: Arena, problems: Sequence[Problem]) -> Play:
    """1 for the answer that most of the policy's own samples give."""
    play = solve(arena, problems, [""] * arena.chains)
    for problem, turns in zip(problems, play.solutions, strict=True):
        _pay_majority(problem, turns, turns)
    return play


def multi_vote(arena: Arena, problems: Sequence[Problem]) -> Play:
    """Agents answer, see the others' answers, and answer again. The second majority pays."""
    first = solve(arena, problems, PERSONAS)
    cues = []
    for number, (problem, turns) in enumerate(zip(problems, first.solutions, strict=True)):
        for persona, own in zip(PERSONAS, turns, strict=True):
            heard = "; ".join(turn.answer or "" for turn in turns if turn is not own)
            cues.append(Cue(problem, f"{number}/again", f"{persona} Others answered: {heard}."))
    again = arena.write(cues)
    for number, (problem, turns) in enumerate(zip(problems, first.solutions, strict=True)):
        voters = again[number * len(PERSONAS) :][: len(PERSONAS)]
        _pay_majority(problem, voters, [*turns, *voters])
    return Play(first.solutions, again)


def _pay_majority(problem: Problem, voters: Sequence[Turn], paid: Sequence[Turn]) -> None:
    """Answers that tie for the lead share the reward."""
    votes = Counter(answer_key(turn.answer, problem.choices) for turn in voters)
    del votes[None]
    leaders = [key for key, count in votes.items() if count == max(votes.values())]
    for turn in paid:
        turn.pay(1 / len(leaders) if answer_key(turn.answer, problem.choices) in leaders else 0.0)


def _scored(
    arena: Arena, problems: Sequence[Problem], play: Play
) -> list[tuple[Turn, list[float]]]:
    assert arena.scorer is not None
    found = []
    for problem, turns in zip(problems, play.solutions, strict=True):
        chains = [turn.steps[: depth + 1] for turn in turns for depth in range(len(turn.steps))]
        scores = iter(arena.scorer.start(problem).score(chains))
        found += [(turn, [next(scores).reward for _ in turn.steps]) for turn in turns]
    return found


@dataclass(frozen=True)
class Source:
    play: Callable[..., Play]
    answers: bool = False  # Only a source that says so is handed the true answers.
    scorer: bool = False


SOURCES = {
    "prm": Source(prm, answers=True, scorer=True),
    "outcome": Source(outcome, answers=True),
    "prm-sum": Source(prm_sum, scorer=True),
    "self-vote": Source(self_vote),
    "multi-vote": Source(multi_vote),
    "peer-review": Source(peer_review),
}
