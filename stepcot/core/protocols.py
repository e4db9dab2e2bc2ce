"""What a search needs from a policy and from a scorer. No tensor crosses these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from stepcot.core.problem import Problem
from stepcot.core.steps import Step, Steps
from stepcot.core.tree import Score


@dataclass(frozen=True)
class Request:
    """A call for the step that follows `steps`."""

    context: Any  # What the policy's `start` returned for the problem.
    steps: Steps
    temperature: float  # 0 is greedy.
    seed: str
    route: str = ""  # One of the policy's, for a chain that has no step yet.


@dataclass(frozen=True)
class Proposal:
    step: Step
    tokens: int
    actions: Sequence[Any] = ()  # The tokens that a local policy sampled, for PPO.


@dataclass(frozen=True)
class Dropped:
    """In place of a proposal, for a chain that cannot go on. The other chains do."""

    cause: str


@dataclass(frozen=True)
class Reply:
    text: str
    answer: str
    tokens: int


class Baselines(Protocol):
    """The untuned model, answering in its own way."""

    def direct(self, problems: Sequence[Problem]) -> list[Reply]: ...

    def free(self, problems: Sequence[Problem]) -> list[Reply]: ...

    def native(self, problems: Sequence[Problem]) -> list[Reply]: ...


class Policy(Protocol):
    reads_any_chain: bool
    """Whether `read` can weigh steps that it did not write."""
    routes: Sequence[str]
    """The routes that the chains of a question take in turn."""
    arithmetic: bool
    """Whether the calculator writes the results of its sums."""
    toolbox: Any
    """Its tools, and the readers of images behind them."""
    revision: str
    device: str

    @property
    def stepwise(self) -> bool:
        """Whether it can go on from any step. If not, it leaves nothing to prune."""

    @property
    def untuned(self) -> Baselines: ...

    def without_arithmetic(self) -> "Policy":
        """The same weights, left to do their own sums."""

    def use_disk_cache(self) -> None:
        """Keep what is worked out from images from one run to the next."""

    def load(self) -> None:
        """Load now what a question would otherwise load when it first needs it."""

    def prepare(self, problem: Problem) -> None:
        """Encode the image ahead of `start`."""

    def anticipate(self, problem: Problem) -> None:
        """Do all that a question about the image would begin with, on every route."""

    def start(self, problem: Problem) -> Any:
        """A context that owns this problem's cache."""

    def propose(self, requests: Sequence[Request]) -> Sequence[Proposal | Dropped]:
        """One next step for each request. The requests may belong to different problems.

        A chain that the context has not seen is read in first. Every chain answers or is dropped.
        """

    def note(self, context: Any) -> str:
        """What a reader should know of how this problem's chains were written."""

    def calls(self, context: Any) -> Any:
        """The tools' `Calls` about the context's image."""

    def read(self, context: Any, steps: Steps) -> Steps:
        """`steps`, with the policy's token probabilities on each step."""


class Scoring(Protocol):
    def score(self, chains: Sequence[Steps]) -> list[Score]:
        """A score for the last step of each chain."""


class Scorer(Protocol):
    """A subclass that has no work to keep or to do ahead leaves those methods as they are."""

    name: str
    note: str
    """One or two sentences that tell a reader what the scores mean."""
    needs_probabilities: bool = False
    """Whether a step that the policy did not write must be read by it first."""
    repairs: bool = False
    """Whether its scores may offer repairs, and so change how chains go on."""

    def use_disk_cache(self) -> None:
        """Keep what is worked out from images from one run to the next."""
        return

    def prepare(self, problem: Problem) -> None:
        """Do all that a question about the image would begin with."""
        return

    def facts(self, problem: Problem) -> Sequence[Any]:
        """The facts of the image that it holds steps against."""
        return ()

    def start(self, problem: Problem) -> Scoring: ...


def score_every_step(scorer: Scorer, problem: Problem, steps: Steps) -> list[Score]:
    return scorer.start(problem).score([steps[: end + 1] for end in range(len(steps))])
