"""One question played with a run's last policy and value head, for a person to read."""

from dataclasses import dataclass

import torch

from stepcot.core.errors import StepcotError
from stepcot.core.problem import Problem
from stepcot.core.settings import WITNESSES
from stepcot.engine.adapter import load_adapter
from stepcot.engine.model import Model
from stepcot.policies.local import LocalPolicy
from stepcot.runs import Run
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.scorers.prm.weights import load_prm
from stepcot.train.loop import read_checkpoint
from stepcot.train.ppo.advantages import normalise, token_rewards
from stepcot.train.ppo.arena import Arena
from stepcot.train.ppo.learner import state_values
from stepcot.train.ppo.objective import gae
from stepcot.train.ppo.rewards import SOURCES


@dataclass(frozen=True)
class Replayed:
    """A chain. All but its steps have a number for each token that was sampled."""

    steps: list[tuple[str, int]]  # Each one's line, and how many tokens of it were sampled.
    rewards: list[float]
    values: list[float]
    advantages: list[float]
    normalised: list[float]


@torch.no_grad()
def replay(run: Run, problem: Problem, answer: str, lam: float, seed: int) -> list[Replayed]:
    """The chains are paid by the run's source of reward, with the shipped PRM."""
    if run.header["kind"] != "ppo" or not run.checkpoint.exists():
        raise StepcotError(f"{run.folder} is not a PPO run with a checkpoint.")
    settings = run.header["settings"]
    weights = read_checkpoint(run)["weights"]
    critic = weights["critic.weight"], weights["critic.bias"]
    model, source = Model(settings["model"]), SOURCES[settings["reward"]]
    policy = LocalPolicy(model, load_adapter(run.folder / "last"), 1, arithmetic=True)
    prm = load_prm("auto", settings["model"])
    scorer = PrmScorer(prm, model, WITNESSES) if source.scorer else None
    arena = Arena(policy, scorer, settings["chains"], settings["temperature"], str(seed))
    (turns,) = source.play(arena, [problem], *[[[answer]]] * source.answers).solutions
    slots = [[action.slot for step in turn.actions for action in step] for turn in turns]
    states = [turn.tree.hidden[own].cpu() for turn, own in zip(turns, slots, strict=True)]
    values = [state_values(own, *critic).tolist() for own in states]
    raw = [gae(token_rewards(t), own, lam=lam) for t, own in zip(turns, values, strict=True)]
    return [
        Replayed(
            [
                (s.line, len(own))
                for s, own in zip(turn.steps[::-1], turn.actions[::-1], strict=False)
            ][::-1],
            token_rewards(turn),
            *columns,
        )
        for turn, *columns in zip(turns, values, raw, normalise(turns, raw), strict=True)
    ]
