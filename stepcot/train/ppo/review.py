"""Rewards from peer review, after CoNL, in forms that a small model can manage.

A ranking is a forced choice between two solutions. A critique is a step's number and a step to
stand in its place. A revision is a branch from there.
"""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stepcot.core.problem import Problem
from stepcot.core.steps import Steps
from stepcot.train.ppo.agents import PERSONAS, Play, solve
from stepcot.train.ppo.arena import Arena, Cue, Turn

CRITIQUE = 2.0

_AGENTS = range(len(PERSONAS))
_PRIOR = 0.5  # Wins and losses against an average rival, which keep a clean sweep finite.


@dataclass(frozen=True)
class Ballot:
    """One agent's view of a pair, whichever of the two it was shown first."""

    winner: int
    loser: int

    @classmethod
    def cast(cls, shown: Sequence[int], picked: int) -> "Ballot":
        return cls(shown[picked], shown[1 - picked])


def bradley_terry(ballots: Sequence[Ballot], count: int) -> list[float]:
    """Each solution's chance of beating an average one, by fixed-point iteration."""
    strengths, wins = [1.0] * count, Counter(ballot.winner for ballot in ballots)
    for _ in range(200):
        loads = [2 * _PRIOR / (strength + 1) for strength in strengths]
        for ballot in ballots:
            load = 1 / (strengths[ballot.winner] + strengths[ballot.loser])
            loads[ballot.winner] += load
            loads[ballot.loser] += load
        strengths = [(wins[index] + _PRIOR) / load for index, load in enumerate(loads)]
    centre = math.exp(sum(map(math.log, strengths)) / count)
    return [strength / (strength + centre) for strength in strengths]


def agreement(ballot: Ballot, ballots: Sequence[Ballot]) -> float:
    """1 if the ballot is with the majority on its pair, 0 if against it, and 0.5 at a tie."""
    lead = ballots.count(ballot) - ballots.count(Ballot(ballot.loser, ballot.winner))
    return 0.5 if lead == 0 else float(lead > 0)


def critique_reward(
    before: Sequence[float], after: Sequence[float], addressed: Sequence[int]
) -> float:
    return CRITIQUE * sum(max(0.0, after[index] - before[index]) for index in addressed)


def peer_review(arena: Arena, problems: Sequence[Problem]) -> Play:
    """Propose, rank, critique, revise, and rank again."""
    play, others = solve(arena, problems, PERSONAS), []
    for number, (problem, solutions) in enumerate(zip(problems, play.solutions, strict=True)):
        first, _ = _rank(arena, problem, [turn.steps for turn in solutions], f"{number}/first")
        # Each agent addresses one peer, and each solution is addressed once.
        shift = arena.random.randrange(1, len(PERSONAS))
        critics = [PERSONAS[(author + shift) % len(PERSONAS)] for author in _AGENTS]
        critiques = _critique(arena, problem, solutions, critics, f"{number}/critique")
        cues = [Cue(problem, f"{number}/revise", PERSONAS[a], critiques[a].steps) for a in _AGENTS]
        revisions = arena.write(cues)
        final, rankings = _rank(
            arena, problem, [turn.steps for turn in revisions], f"{number}/final"
        )
        before, after = (bradley_terry(ballots, len(PERSONAS)) for ballots in (first, final))
        for author in _AGENTS:
            solutions[author].pay(after[author])
            critiques[author].pay(critique_reward(before, after, [author]))
            if revisions[author].actions:  # The critique may itself have been the answer.
                revisions[author].pay(after[author])
                others.append(revisions[author])
        for ballot, turn in zip(final, rankings, strict=True):
            turn.pay(agreement(ballot, final))
        others += [*critiques, *rankings]
    return Play(play.solutions, others)


def _rank(
    arena: Arena, problem: Problem, chains: Sequence[Steps], group: str
) -> tuple[list[Ballot], list[Turn]]:
    """Each agent judges each pair in a random order, and sees no other agent's choice."""
    cues, orders = [], []
    for pair, persona in itertools.product(itertools.combinations(_AGENTS, 2), PERSONAS):
        orders.append(arena.random.sample(pair, 2))
        a, b = (" ".join(step.text for step in chains[index]) for index in orders[-1])
        cues.append(Cue(problem, group, f"A: {a}\nB: {b}\n{persona} Which is right, A or B?"))
    picks = arena.choose(cues, [("A", "B")] * len(cues))
    ballots = [Ballot.cast(shown, picked) for shown, (picked, _) in zip(orders, picks, strict=True)]
    return ballots, [turn for _, turn in picks]


def _critique(
    arena: Arena, problem: Problem, solutions: Sequence[Turn], critics: Sequence[str], group: str
) -> list[Turn]:
    """For each solution, a turn that names a step, and whose chain ends in its replacement."""
    cues, options = [], []
    for solution, critic in zip(solutions, critics, strict=True):
        lines = "\n".join(f"{n}. {step.text}" for n, step in enumerate(solution.steps, 1))
        cues.append(Cue(problem, group, f"{lines}\n{critic} Which step is wrong?"))
        options.append([str(n + 1) for n in range(len(solution.steps))])
    picks = arena.choose(cues, options)
    cues = [
        Cue(problem, group, critic, solution.steps[:index])
        for solution, critic, (index, _) in zip(solutions, critics, picks, strict=True)
    ]
    critiques = arena.write(cues, steps=1)
    for critique, (_, named) in zip(critiques, picks, strict=True):
        critique.actions, critique.rewards = named.actions + critique.actions, [0.0, 0.0]
    return critiques
