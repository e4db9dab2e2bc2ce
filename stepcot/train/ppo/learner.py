"""One PPO update: from paid turns to losses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stepcot.engine.cache import TokenTree
from stepcot.engine.decoder import Decoder
from stepcot.engine.grammar import Action, Grammar
from stepcot.engine.trainable import Trainable
from stepcot.train.ppo import objective
from stepcot.train.ppo.arena import Turn

_VALUE = 0.5
_ENTROPY = 0.001


class ActorCritic(nn.Module):
    def __init__(self, actor: Trainable) -> None:
        super().__init__()
        self.actor = actor
        self.critic = nn.Linear(actor.width, 1, device=actor.device)
        nn.init.zeros_(self.critic.weight)
        nn.init.zeros_(self.critic.bias)

    def values(self, hidden: Tensor) -> Tensor:
        # Detached, so that fitting the values cannot move the policy.
        return self.critic(F.layer_norm(hidden.detach(), hidden.shape[-1:]))[:, 0]


@dataclass(frozen=True)
class Experience:
    """The actions of all turns in one token tree. Each tensor has a value for each action."""

    tree: TokenTree
    actions: Sequence[Action]
    reference_log_probs: Tensor
    values: Tensor
    advantages: Tensor
    returns: Tensor


@dataclass(frozen=True)
class Learner:
    network: ActorCritic
    reference: Decoder  # The policy that training started from.
    grammar: Grammar
    temperature: float
    kl: float
    epochs: int

    def losses(self, turns: Sequence[Turn]) -> Iterator[tuple[Tensor, dict[str, float]]]:
        """A loss for each image in each epoch. The weights move between one and the next."""
        batches = self._experience([turn for turn in turns if any(turn.actions)])
        values, returns = (
            torch.cat([getattr(b, k) for b in batches]) for k in ("values", "returns")
        )
        once = {"explained_variance": objective.explained_variance(values, returns)}
        for number, batch in enumerate(batches * self.epochs):
            loss, logged = self._loss(batch)
            ratio = logged.pop("ratio")
            yield loss, logged | ({} if number else once | {"first_ratio": ratio})

    @torch.no_grad()
    def _experience(self, turns: Sequence[Turn]) -> list[Experience]:
        device = self.network.actor.device
        values, advantages = [], []
        for turn in turns:
            # The rollout left the state of the policy, as it is now, at each slot.
            slots = [action.slot for step in turn.actions for action in step]
            values.append(self.network.values(turn.tree.hidden[slots].clone()).tolist())
            advantages.append(objective.gae(_token_rewards(turn), values[-1]))
        scaled = _normalise(advantages, [turn.group for turn in turns])
        batches = []
        for tree in dict.fromkeys(turn.tree for turn in turns):
            own = [index for index, turn in enumerate(turns) if turn.tree is tree]
            actions = [action for i in own for step in turns[i].actions for action in step]
            value, advantage, normalised = (
                torch.tensor([x for i in own for x in column[i]], device=device)
                for column in (values, advantages, scaled)
            )
            pruned, actions = _prune(tree, actions)
            self.reference.run([pruned])
            reference, _ = self._log_probs(pruned.hidden.clone(), self.reference.head, actions)
            batches.append(
                Experience(pruned, actions, reference, value, normalised, advantage + value)
            )
        return batches

    def _loss(self, batch: Experience) -> tuple[Tensor, dict[str, float]]:
        actor = self.network.actor
        hidden = actor(batch.tree)
        log_probs, entropy = self._log_probs(hidden, actor.head, batch.actions)
        old = log_probs.new_tensor([action.log_prob for action in batch.actions])
        values = self.network.values(hidden[[action.slot for action in batch.actions]])
        parts = {
            "policy_loss": objective.policy_loss(log_probs, old, batch.advantages),
            "value_loss": objective.value_loss(values, batch.values, batch.returns),
            "kl": objective.divergence(log_probs, batch.reference_log_probs),
            "entropy": entropy.mean(),
        }
        loss = parts["policy_loss"] + _VALUE * parts["value_loss"]
        loss = loss + self.kl * parts["kl"] - _ENTROPY * parts["entropy"]
        ratio = (log_probs.detach() - old).exp()
        parts |= {"clip_fraction": ((ratio - 1).abs() > objective.CLIP).float().mean()}
        return loss, {name: part.item() for name, part in (parts | {"ratio": ratio.mean()}).items()}

    def _log_probs(
        self, hidden: Tensor, head: nn.Module, actions: Sequence[Action]
    ) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the entropy of the choice that it came from."""
        places = {
            place: row
            for row, place in enumerate(dict.fromkeys((a.slot, a.allowed) for a in actions))
        }
        logits = head(hidden[[slot for slot, _ in places]])
        allowed = [allowed for _, allowed in places]
        every = self.grammar.log_probs(logits, allowed, self.temperature)  # [places, vocabulary]
        entropy = -(every.exp() * every).sum(1)
        rows = [places[action.slot, action.allowed] for action in actions]
        return every[rows, [action.token for action in actions]], entropy[rows]


def _token_rewards(turn: Turn) -> list[float]:
    """Each step's reward falls on its last action, or on the one before if all of it was forced."""
    rewards: list[float] = []
    waiting = 0.0
    for actions, reward in zip(turn.actions, turn.rewards, strict=True):
        rewards += [0.0] * len(actions)
        waiting += reward
        if rewards:
            rewards[-1], waiting = rewards[-1] + waiting, 0.0
    return rewards


def _normalise(advantages: Sequence[Sequence[float]], groups: Sequence[str]) -> list[list[float]]:
    """Centred within each group of several turns, and scaled over the whole update.

    A young critic cannot tell a hard question from an easy one, and centring does that for it.
    """
    means: dict[str, list[float]] = {}
    for group, own in zip(groups, advantages, strict=True):
        means.setdefault(group, []).append(fmean(own))
    centred = [
        [value - fmean(means[group]) * (len(means[group]) > 1) for value in own]
        for group, own in zip(groups, advantages, strict=True)
    ]
    spread = fmean(value**2 for own in centred for value in own) ** 0.5
    return [[value / max(spread, 0.1) for value in own] for own in centred]


def _prune(tree: TokenTree, actions: Sequence[Action]) -> tuple[TokenTree, list[Action]]:
    pruned, slots = tree.subtree(action.slot for action in actions)
    return pruned, [action._replace(slot=slots[action.slot]) for action in actions]
