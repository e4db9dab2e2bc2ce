"""One policy as several agents, who debate or review each other's chains.

Peer review is after CoNL, in forms that a small model can manage. A ranking is a forced choice
between two chains. A critique is a step's number and a step to stand in its place. A revision is a
branch from there.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stepcot.core.problem import Problem
from stepcot.train.rl.rollout import PROPOSE, Rollout, by_problem, in_role, propose

if TYPE_CHECKING:
    from stepcot.train.rl.sampler import Sampler

PERSONAS = ("Be careful.", "Be direct.", "Be sceptical.", "Be thorough.")
CRITIQUE = 2.0

_PRIOR = 0.5  # Wins and losses against an average rival, which keep a clean sweep finite.


@dataclass(frozen=True)
class Ballot:
    """One agent's view of a pair, whichever of the two it was shown first."""

    winner: int
    loser: int


@dataclass(eq=False)
class Ranking(Rollout):
    shown: Sequence[int] = ()  # The authors of chains A and B.

    @property
    def ballot(self) -> Ballot:
        a, b = self.shown
        return Ballot(a, b) if self.answer == "A" else Ballot(b, a)


def debate(sampler: Sampler, problems: Sequence[Problem]) -> list[Rollout]:
    """Agents answer, see the others' answers, and answer again."""
    first, again = propose(sampler, problems, PERSONAS), []
    for chains in by_problem(first):
        for own in chains:
            heard = "; ".join(chain.answer or "" for chain in chains if chain is not own)
            instruction = f"{own.instruction} Others answered: {heard}."
            again.append(Rollout(own.problem, "again", instruction, route=own.route))
    sampler.finish(again)
    return first + again


def review(sampler: Sampler, problems: Sequence[Problem]) -> list[Rollout]:
    """Propose, rank, critique, revise, and rank again."""
    rollouts = propose(sampler, problems, PERSONAS)
    for chains in by_problem(rollouts):
        first = _rank(sampler, chains, "rank")
        for ranking in first:
            ranking.actions, ranking.rewards = [], []  # It is counted, but not trained on.
        critiques = _critique(sampler, chains)
        revisions = [
            Rollout(chain.problem, "revise", chain.instruction, critique.steps, route=chain.route)
            for chain, critique in zip(chains, critiques, strict=True)
        ]
        sampler.finish(revisions)
        rollouts += [*first, *revisions, *critiques, *_rank(sampler, revisions, "rank again")]
    return rollouts


def score_review(rollouts: Sequence[Rollout], *_: object) -> None:
    """Chains earn their final score, critiques its rise, and final rankings their agreement."""
    rankings = [rollout for rollout in rollouts if isinstance(rollout, Ranking)]
    first = [ranking.ballot for ranking in rankings if ranking.role == "rank"]
    final = [ranking.ballot for ranking in rankings if ranking.role == "rank again"]
    before, after = (bradley_terry(ballots, len(PERSONAS)) for ballots in (first, final))
    rises = [CRITIQUE * max(0.0, new - old) for old, new in zip(before, after, strict=True)]
    agreements = [agreement(ballot, final) for ballot in final]
    earned = {PROPOSE: after, "revise": after, "critique": rises, "rank again": agreements}
    for role, rewards in earned.items():
        for rollout, reward in zip(in_role(rollouts, role), rewards, strict=True):
            if rollout.rewards:  # A revision writes nothing if its critique was the answer.
                rollout.rewards[-1] = reward


def bradley_terry(ballots: Sequence[Ballot], count: int) -> list[float]:
    """Each chain's chance of beating an average one, by fixed-point iteration."""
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


def _rank(sampler: Sampler, chains: Sequence[Rollout], role: str) -> list[Ranking]:
    """Each agent judges each pair in a random order, and sees no other agent's choice."""
    rankings, pairs = [], itertools.combinations(range(len(chains)), 2)
    for pair, persona in itertools.product(pairs, PERSONAS):
        shown = sampler.random[chains[0].problem].sample(pair, 2)
        a, b = (" ".join(step.text for step in chains[author].steps) for author in shown)
        instruction = f"A: {a}\nB: {b}\n{persona} Which is right, A or B?"
        rankings.append(Ranking(chains[0].problem, role, instruction, shown=shown))
    sampler.choose(rankings, [("A", "B")] * len(rankings))
    return rankings


def _critique(sampler: Sampler, chains: Sequence[Rollout]) -> list[Rollout]:
    """For each chain, a rollout that names a step, and whose steps end in its replacement."""
    # Each agent addresses one peer, and each chain is addressed once.
    shift = sampler.random[chains[0].problem].randrange(1, len(PERSONAS))
    critics = PERSONAS[shift:] + PERSONAS[:shift]
    critiques, options = [], []
    for chain, critic in zip(chains, critics, strict=True):
        lines = "\n".join(f"{n}. {step.text}" for n, step in enumerate(chain.steps, 1))
        instruction = f"{lines}\n{critic} Which step is wrong?"
        critiques.append(Rollout(chain.problem, "critique", instruction))
        options.append([str(n + 1) for n in range(len(chain.steps))])
    sampler.choose(critiques, options)
    for critique, chain, critic in zip(critiques, chains, critics, strict=True):
        wrong = int(critique.steps[-1].text) - 1
        critique.instruction, critique.steps = critic, chain.steps[:wrong]
    sampler.finish(critiques, steps=1)
    return critiques
