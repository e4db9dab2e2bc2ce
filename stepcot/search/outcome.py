"""A tree with the rule that is applied to it: all that a view needs to show."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from stepcot.core.steps import USER
from stepcot.core.tree import Chain, Node, Tree
from stepcot.search.calibration import chance
from stepcot.search.select import Candidate, score_chain, tally


@dataclass(frozen=True)
class Group:
    """Chains that would be shown alike, in steps, labels and scores. Each has its own vote."""

    numbers: tuple[int, ...]
    chain: Chain
    winner: bool
    voting: bool
    before_edit: bool


@dataclass(frozen=True)
class Outcome:
    tree: Tree
    choices: tuple[str, ...]
    rule: str
    chain_score: str
    done: bool = True
    vote_from: int = 0  # After an edit, only chains that end at or after this node vote.
    first: int | None = None  # After a re-vote, only so many of those do.
    answer_before: str | None = None  # What won before the edit; empty if nothing did.
    question: str = ""
    truth: tuple[str, ...] = ()  # The right answers, where they are known.
    tolerance: float = 0.0  # How near to one of them a number must be.
    calibration: Mapping[str, float] | None = None  # Where one was fitted to these chains' model.
    writers: Mapping[int, str] = field(default_factory=dict)  # By first node, if there are several.
    planned: int = 0  # The most chains of a search that may stop early.

    def writer(self, chain: Chain) -> str:
        return self.writers.get(chain.nodes[0].id, "")

    @functools.cached_property
    def chains(self) -> list[Chain]:
        """Those that were not pruned. A chain's number is its place here, from 1."""
        return [chain for chain in self.tree.chains() if not chain.nodes[-1].pruned]

    @functools.cached_property
    def eligible(self) -> list[Chain]:
        return [chain for chain in self.chains if chain.nodes[-1].id >= self.vote_from]

    @functools.cached_property
    def voters(self) -> list[Chain]:
        return self.eligible[: self.first]

    @functools.cached_property
    def candidates(self) -> list[Candidate]:
        return tally(self.voters, self.rule, self.chain_score, self.choices)

    @property
    def winner(self) -> Candidate | None:
        return self.candidates[0] if self.done and self.candidates else None

    @property
    def confidence(self) -> float | None:
        """The chance that the winner is right; without a calibration, its share of the votes."""
        if self.winner is None:
            return None
        if self.calibration:
            return chance(self.candidates, len(self.voters), self.calibration)
        return self.winner.votes / len(self.voters)

    def strength(self, candidate: Candidate) -> float:
        """What the rule compares."""
        return {"weighted": candidate.weight, "best": candidate.best}.get(
            self.rule, candidate.votes
        )

    def share(self, candidate: Candidate) -> float:
        """How strong an answer is under the rule, from 0 to 1."""
        if self.rule == "best":
            return candidate.best
        weighted = self.rule == "weighted" and self._weight > 0
        return candidate.weight / self._weight if weighted else candidate.votes / len(self.voters)

    @functools.cached_property
    def _weight(self) -> float:
        return sum(one.weight for one in self.candidates)

    def groups(self) -> list[Group]:
        """The distinct chains, with the winner first and those that do not vote last."""
        return self._groups

    @functools.cached_property
    def _groups(self) -> list[Group]:
        voting = {chain.nodes[-1].id for chain in self.voters}
        alike: dict[tuple[bool, bool, object], list[tuple[int, Chain]]] = {}
        for number, chain in enumerate(self.chains, 1):
            leaf, score = chain.nodes[-1].id, f"{score_chain(chain, self.chain_score):.3g}"
            shown = self.writer(chain), route_taken(chain), score, *map(_shown, chain.nodes)
            key = leaf in voting, leaf < self.vote_from, shown
            alike.setdefault(key, []).append((number, chain))
        best = self.winner.chains[0].nodes[-1].id if self.winner else None
        groups = [
            Group(
                tuple(number for number, _ in members),
                members[0][1],
                any(chain.nodes[-1].id == best for _, chain in members),
                votes,
                before_edit,
            )
            for (votes, before_edit, _), members in alike.items()
        ]
        return sorted(groups, key=lambda group: (not group.winner, not group.voting))


def route_taken(chain: Chain) -> str:
    """One of `ROUTES`, by what the chain did, whatever it set out to do; empty if unknown."""
    if any(step.call for step in chain.steps):
        return "tools"
    if all(step.author == USER for step in chain.steps):
        return ""
    return "sight" if (planned := chain.steps[0].route) == "tools" else planned


def _shown(node: Node) -> tuple[object, ...]:
    """All that a step's card says, with its scores as they are rounded there."""
    step, score = node.step, node.score
    numbers = (round(n, 2) for n in (score.reward, score.confidence, *score.dimensions.values()))
    written = step.line, step.computed, step.call and step.call.tool, step.replaces
    return (
        *written,
        step.author == USER,
        score.finding,
        score.correctness < 0.5,
        node.mark,
        *numbers,
    )
