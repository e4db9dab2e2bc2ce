"""One question sampled with a run's last policy and value head, for a person to read."""

import functools
from collections.abc import Callable

import torch

from stepcot.core.errors import StepcotError
from stepcot.core.problem import Problem
from stepcot.core.settings import one_of
from stepcot.models.adapter import load_adapter
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.models.tuned.vocabulary import Vocabulary
from stepcot.runs import Run
from stepcot.train.loop import read_checkpoint
from stepcot.train.recipes import PpoRecipe
from stepcot.train.rl.custom import find_reward
from stepcot.train.rl.ppo import Critic, Estimate, Method, collect, estimate, gae
from stepcot.train.rl.rewards import REWARDS
from stepcot.train.rl.rollout import PROPOSE, in_role
from stepcot.train.rl.sampler import Sampler
from stepcot.train.rl.scorers import reward_scorer


@torch.no_grad()
def resample(
    run: Run, problem: Problem, answer: str, lam: float, seed: int, own: Callable | None = None
) -> tuple[list[Estimate], Vocabulary]:
    """The chains are scored by one's `own` reward, or by the run's with a shipped scorer."""
    if run.header["kind"] != "ppo" or not run.checkpoint.exists():
        raise StepcotError(f"{run.folder} is not a PPO run with a checkpoint.")
    settings = run.header["settings"]
    if own is None:  # A run folder must not name code to run.
        one_of("built-in reward", settings["reward"], REWARDS)
    weights = read_checkpoint(run)["weights"]
    critic = Critic(weights["critic.weight"].shape[1], "cpu")
    critic.load_state_dict({name: weights[f"critic.{name}"] for name in ("weight", "bias")})
    model, reward = Model(settings["model"]), find_reward(own or settings["reward"])[1]
    tiles, tools = settings.get("tiles", 1), settings.get("tools", PpoRecipe.tools)
    policy = TunedPolicy(model, load_adapter(run.folder / "last"), tiles, True, tools)
    chosen = "verifier" if str(settings.get("scorer")).startswith("verifier@") else "auto"
    scorer = reward_scorer(reward, chosen, model, tiles, policy.toolbox)
    sampler = Sampler(policy, settings["chains"], settings["temperature"], {str(seed): [problem]})
    rollouts = collect(sampler, {problem: (answer,)}, reward, scorer)
    method, baseline = Method(functools.partial(gae, lam=lam)), settings.get("baseline", "critic")
    return estimate(in_role(rollouts, PROPOSE), critic, method, baseline), model.vocabulary
