"""Choosing an answer from finished chains. No model is involved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stepcot.core.settings import CHAIN_SCORES
from stepcot.core.tree import Chain, Node
from stepcot.text.answers import brief_answer, choice_index, vote_keys
from stepcot.text.remarks import claims_something


@dataclass(frozen=True)
class Candidate:
    """One distinct answer, and the chains that gave it, with the one to show first."""

    key: str
    answer: str
    chains: tuple[Chain, ...]
    weight: float  # The sum of the chains' scores.
    best: float

    @property
    def votes(self) -> int:
        return len(self.chains)


def score_chain(chain: Chain, chain_score: str) -> float:
    """A chain that stops short of an answer scores nothing. A remark is not counted."""
    rewards = [node.score.reward for node in chain.nodes if _counts(node)]
    return 0.0 if chain.answer is None else CHAIN_SCORES[chain_score](rewards)


def _counts(node: Node) -> bool:
    return not node.score.remark and claims_something(node.step)


def _obscurity(chain: Chain) -> int:
    """Short chains score highest, but a sound one by tools shows most, and a plain reply least."""
    if chain.steps[0].route == "plain":
        return 2
    return 0 if any(step.call for step in chain.steps) and not chain.first_wrong else 1


def readable(text: str, choices: Sequence[str]) -> str:
    """The short answer as a user would read it: the choice's own text, for a choice."""
    index = choice_index(text, choices) if choices else None
    return brief_answer(text) if index is None else choices[index]


def tally(
    chains: Sequence[Chain], rule: str, chain_score: str, choices: Sequence[str] = ()
) -> list[Candidate]:
    """The distinct answers, winner first. A chain without an answer abstains.

    A tie goes to the answer that came first, so a majority vote owes nothing to the scorer.
    """
    groups: dict[str, list[Chain]] = {}
    keys = vote_keys(dict.fromkeys(chain.answer for chain in chains), choices)
    for chain in chains:
        if (key := keys.get(chain.answer)) is not None:
            groups.setdefault(key, []).append(chain)
    candidates = []
    for key, group in groups.items():
        group.sort(key=lambda chain: -score_chain(chain, chain_score))
        scores = [score_chain(chain, chain_score) for chain in group]
        if rule != "best":
            group.sort(key=_obscurity)
        answer = readable(group[0].answer or "", choices)
        candidates.append(Candidate(key, answer, tuple(group), sum(scores), scores[0]))
    strength: dict[str, Callable[[Candidate], tuple[float, ...]]] = {
        "majority": lambda c: (c.votes,),
        "best": lambda c: (c.best,),
        "weighted": lambda c: (c.weight, c.votes),
    }
    return sorted(candidates, key=strength[rule], reverse=True)
