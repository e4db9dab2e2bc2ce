"""What a search needs from a policy and from a scorer. No tensor crosses these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from stepcot.core.problem import Problem
from stepcot.core.steps import Path, Step
from stepcot.core.tree import Score


@dataclass(frozen=True)
class Request:
    """A call for the step that follows `path`."""

    context: Any  # What the policy's `start` returned for the problem.
    path: Path
    temperature: float  # 0 is greedy.
    seed: str


@dataclass(frozen=True)
class Proposal:
    step: Step
    tokens: int


class Policy(Protocol):
    def start(self, problem: Problem) -> Any:
        """A context that owns this problem's cache."""

    def propose(self, requests: Sequence[Request]) -> list[Proposal]:
        """One next step for each request. The requests may belong to different problems.

        A path that the context has not seen is read in first. Every chain reaches an answer.
        """

    def read(self, context: Any, path: Path) -> Path:
        """`path`, with the policy's token probabilities on each step."""


class Scoring(Protocol):
    def score(self, paths: Sequence[Path]) -> list[Score]:
        """A score for the last step of each path."""


class Scorer(Protocol):
    name: str
    note: str
    """One or two sentences that tell a reader what the scores mean."""
    needs_probabilities: bool
    """Whether a step that the policy did not write must be read by it first."""

    def start(self, problem: Problem) -> Scoring: ...


def score_every_step(scorer: Scorer, problem: Problem, path: Path) -> list[Score]:
    return scorer.start(problem).score([path[: end + 1] for end in range(len(path))])
