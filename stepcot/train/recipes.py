"""The settings of each kind of training run. A field made by `_flag` is also a command's flag."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from stepcot.core.settings import FAST_MODEL, MAX_CHAINS, MAX_TEMPERATURE, TOOLS, Sampling, Tiles

BASELINES = ("critic", "group")
GENERATED_IMAGES = 400
REPLAYED = 48  # Images, for a run on a user's data that starts from an adapter.
SKILLS = 96  # Questions.


def _flag(default: float | None, low: float, high: float, meaning: str, name: str = "") -> Any:
    """A number from `low` to `high`. If its default is None, `meaning` says what that means."""
    return field(default=default, metadata={"range": (low, high), "help": meaning, "name": name})


@dataclass(frozen=True)
class _Recipe:
    model: str = FAST_MODEL
    adapter: str = "auto"  # The policy to start from: a folder, "auto" for the shipped one, "none".


@dataclass(frozen=True)
class SftRecipe(_Recipe):
    images: int = GENERATED_IMAGES
    drills: int = _flag(0, 0, 10**6, "harder generated images")
    replay: int = 0  # Generated images on which it is held to the starting adapter.
    grounded: int = 0  # Generated images whose questions are solved with tools.
    questions: int = _flag(7, 1, 64, "the most for an image in a pass")
    batch: int = _flag(1, 1, 1024, "images in an update")
    passes: int = _flag(1, 1, 1000, "over the images")
    rank: int = _flag(16, 1, 256, "of a fresh adapter")
    rate: float = _flag(6e-4, 0.0, 1.0, "the peak learning rate")
    tiles: Tiles = 1
    seed: int = 0
    int8: bool = False


@dataclass(frozen=True)
class PrmRecipe(_Recipe):
    """The adapter is the policy whose steps are labelled. A fresh PRM also reads with it."""

    scorer: str = "none"  # The PRM to start from, named as an adapter is.
    images: int = GENERATED_IMAGES
    drills: int = _flag(0, 0, 10**6, "harder generated images")
    questions: int = _flag(4, 1, 64, "for each generated image")
    rollouts: int = _flag(4, 1, 64, "from each step of your rows")
    epochs: int = _flag(12, 1, 1000, "over the labelled steps")
    rate: float | None = _flag(None, 0.0, 1.0, "the peak (0.003, or 0.0005 from a trained PRM)")
    tiles: Tiles | None = None  # By default those of the PRM to start from, or 1.
    seed: int = 0
    int8: bool = False


@dataclass(frozen=True)
class PpoRecipe(_Recipe):
    """The adapter is also the reference for the KL term."""

    scorer: str = "auto"
    reward: str | Callable = "prm"  # A built-in one's name, `module:name`, or the user's own.
    images: int = GENERATED_IMAGES
    replay: int = 0  # Generated images on which it is held to the starting adapter.
    batch: int = _flag(1, 1, 256, "images in an update")
    questions: int | None = _flag(None, 1, 64, "for each of them (4; with agents 1)")
    chains: int = _flag(6, 1, MAX_CHAINS, "for each question")
    epochs: int = _flag(1, 1, 16, "over an update's rollouts")
    temperature: float = _flag(Sampling.temperature, 0.1, MAX_TEMPERATURE, "of sampling")
    rate: float = _flag(1e-4, 0.0, 1.0, "the learning rate")
    kl: float = _flag(0.05, 0.0, 100.0, "the KL term's weight")
    held_out: int = _flag(40, 0, 10**4, "images")
    every: int = _flag(20, 1, 10**6, "updates between checks")
    seed: int = 0
    tiles: Tiles = 1
    tools: tuple[str, ...] = TOOLS
    baseline: str = "critic"  # "group" leaves GAE out, and only centres returns on the group's.
    draws: int = _flag(1, 1, 64, "images to try in turn while all chains agree")
    entropy_floor: float = _flag(0.1, 0.0, 20.0, "nats a token, below which entropy is pushed up")
    int8: bool = False


@dataclass(frozen=True)
class AllRecipe(_Recipe):
    scorer: str = "auto"
    tiles: Tiles = 1
    chains: int = _flag(Sampling.n, 1, MAX_CHAINS, "chains in a check", name="n")
    rate: float = _flag(3e-4, 0.0, 1.0, "step tuning's peak")
    replay: int = REPLAYED
    skills: int = SKILLS
    seed: int = 0
    int8: bool = False  # For drafting and training. The checks answer as `ask` does.
