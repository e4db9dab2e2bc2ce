"""The choices that shape an answer, with their defaults and limits. Importing this is cheap."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from statistics import fmean
from typing import Literal

from stepcot.core.errors import StepcotError

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
FAST_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MAX_CHAINS = 128
MAX_TILES = 17
MAX_TEMPERATURE = 2.0

Tiles = int | Literal["auto"]

STRATEGIES = {
    "sample": "independent chains",
    "beam": "beam search",
    "first-step": "prune by first step",
    "adaptive": "stop when settled",
}
PRUNING = ("beam", "first-step")
RULES = {"weighted": "reward-weighted vote", "majority": "majority vote", "best": "best of N"}
CHAIN_SCORES: dict[str, Callable[[list[float]], float]] = {
    "product": math.prod,
    "soft": lambda rewards: 0.2 + 0.8 * math.prod(rewards),
    "min": min,
    "mean": fmean,
    "last": lambda rewards: rewards[-1],
    "mix": lambda rewards: 0.2 * fmean(rewards[:-1] or rewards) + 0.8 * rewards[-1],
}
TOOLS = ("find", "tell apart", "count", "look", "read", "follow", "look up", "combine")
OF_FACTS = TOOLS[-2:]  # The tools that give an image's facts.
WITNESSES = ("arithmetic", "ocr", "shapes", "objects")
REWARDS = ("prm", "outcome", "prm-sum", "self-vote", "multi-vote", "peer-review")
BASELINES = ("direct", "free", "native")
METHODS = (
    *BASELINES,
    "no-arithmetic",
    "greedy",
    "no-repair",
    "majority",
    "best",
    "weighted",
    "default",
)


@dataclass(frozen=True)
class Sampling:
    n: int = 8
    seed: int = 0
    temperature: float = 0.7
    strategy: str = "sample"
    select: str = "weighted"
    chain_score: str = "product"  # A reasoner also takes "auto", and puts its own in its place.

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", whole("The number of chains", self.n, 1, MAX_CHAINS))
        object.__setattr__(self, "seed", whole("The seed", self.seed, -(2**63), 2**64))
        heat: object = self.temperature
        if not isinstance(heat, Real) or not 0 <= float(heat) <= MAX_TEMPERATURE:
            raise StepcotError(f"The temperature must be a number from 0 to {MAX_TEMPERATURE:g}.")
        object.__setattr__(self, "temperature", float(heat))
        one_of("strategy", self.strategy, STRATEGIES)
        one_of("rule", self.select, RULES)
        one_of("chain score", self.chain_score, ("auto", *CHAIN_SCORES))


def is_default(model: str) -> bool:
    return Path(model).name.lower() == Path(MODEL).name.lower()


def is_preset(model: str) -> bool:
    return Path(model).name.lower() in (Path(one).name.lower() for one in (MODEL, FAST_MODEL))


def tiles_for(model: str, tiles: Tiles | None) -> Tiles:
    """The tiles that were asked for. By default only the default model chooses them by image."""
    if tiles is None:
        return "auto" if is_default(model) else 1
    if isinstance(tiles, str) and tiles == "auto":
        return tiles
    return whole('The number of tiles, unless it is "auto",', tiles, 1, MAX_TILES)


def whole(what: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        limits = f" from {low} to {high}" if low >= 0 else ""
        raise StepcotError(f"{what} must be a whole number{limits}, not {repr(value)[:30]}.")
    return int(value)


def one_of(what: str, value: object, known: Collection[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise StepcotError(
            f"There is no {what} {repr(value)[:40]}: choose from {', '.join(known)}."
        )
