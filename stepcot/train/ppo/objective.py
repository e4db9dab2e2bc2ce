"""The mathematics of PPO and of generalised advantage estimation."""

from collections.abc import Sequence

import torch
from torch import Tensor

CLIP = 0.2  # Epsilon, for both the ratio and the value.
GAMMA = 1.0
LAMBDA = 0.99  # At 0.95 a first step, which reads the image, would get an eighth of the outcome.


def gae(
    rewards: Sequence[float], values: Sequence[float], gamma: float = GAMMA, lam: float = LAMBDA
) -> list[float]:
    """The advantage of each action of one finished turn. Its return is that plus its value."""
    advantages, advantage, next_value = [], 0.0, 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        delta = reward + gamma * next_value - value
        advantage = delta + gamma * lam * advantage
        advantages.append(advantage)
        next_value = value
    return advantages[::-1]


def policy_loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor) -> Tensor:
    ratio = (log_probs - old_log_probs).exp()
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()


def value_loss(values: Tensor, old_values: Tensor, returns: Tensor) -> Tensor:
    clipped = old_values + (values - old_values).clamp(-CLIP, CLIP)
    return 0.5 * torch.maximum((values - returns) ** 2, (clipped - returns) ** 2).mean()


def divergence(log_probs: Tensor, reference_log_probs: Tensor) -> Tensor:
    """An estimate of KL(policy || reference) from sampled actions, which is never negative."""
    log_ratio = (reference_log_probs - log_probs).clamp(-10, 10)
    return (log_ratio.exp() - 1 - log_ratio).mean()


def explained_variance(values: Tensor, returns: Tensor) -> float:
    """1 if the values predict the returns, and 0 if they do no better than their mean."""
    spread = float(returns.var(correction=0))
    return 1 - float((returns - values).var(correction=0)) / spread if spread > 1e-8 else 0.0
