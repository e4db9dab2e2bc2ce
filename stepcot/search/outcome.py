"""A tree with the rule that is applied to it: all that a view needs to show."""

import functools
from dataclasses import dataclass

from stepcot.core.tree import Chain, Tree
from stepcot.search.select import Candidate, tally


@dataclass(frozen=True)
class Group:
    """Chains with the same steps. They are shown once, and vote once each."""

    numbers: tuple[int, ...]
    chain: Chain
    winner: bool
    voting: bool


@dataclass(frozen=True)
class Outcome:
    tree: Tree
    choices: tuple[str, ...]
    rule: str
    chain_score: str
    done: bool = True
    vote_from: int = 0  # After an edit, only chains that end at or after this node vote.

    @functools.cached_property
    def voters(self) -> list[Chain]:
        return [chain for chain in self.tree.chains() if chain.nodes[-1].id >= self.vote_from]

    @functools.cached_property
    def candidates(self) -> list[Candidate]:
        return tally(self.voters, self.rule, self.chain_score, self.choices)

    @property
    def winner(self) -> Candidate | None:
        return self.candidates[0] if self.done and self.candidates else None

    def share(self, candidate: Candidate) -> float:
        """How strong an answer is under the rule, from 0 to 1."""
        if self.rule == "best":
            return candidate.best
        total = sum(one.weight for one in self.candidates)
        weighted = self.rule == "weighted" and total > 0
        return candidate.weight / total if weighted else candidate.votes / len(self.voters)

    def groups(self) -> list[Group]:
        """The distinct chains, with the winner first."""
        alike: dict[tuple[object, ...], list[tuple[int, Chain]]] = {}
        for number, chain in enumerate(self.tree.chains(), 1):
            key = (chain.nodes[-1].id >= self.vote_from, *(step.line for step in chain.path))
            alike.setdefault(key, []).append((number, chain))
        best = self.winner.chains[0].nodes[-1].id if self.winner else None
        groups = [
            Group(
                tuple(number for number, _ in members),
                members[0][1],
                any(chain.nodes[-1].id == best for _, chain in members),
                bool(key[0]),
            )
            for key, members in alike.items()
        ]
        return sorted(groups, key=lambda group: not group.winner)
