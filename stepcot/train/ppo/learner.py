"""One PPO update: from paid turns to losses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stepcot.engine.cache import TokenTree
from stepcot.engine.decoder import Decoder
from stepcot.engine.grammar import Action, Grammar
from stepcot.engine.trainable import Trainable
from stepcot.train.ppo import objective
from stepcot.train.ppo.advantages import normalise, token_rewards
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
        return state_values(hidden, self.critic.weight, self.critic.bias)


def state_values(hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    # Detached, so that fitting the values cannot move the policy.
    return F.linear(F.layer_norm(hidden.detach(), hidden.shape[-1:]), weight, bias)[:, 0]


@dataclass(frozen=True)
class Experience:
    """The turns in one token tree. The critic learns from all, and the policy from some."""

    states: Tensor  # [all actions, width]
    values: Tensor
    returns: Tensor
    tree: TokenTree
    actions: Sequence[Action]  # Of the turns that have an advantage, which the rest describe.
    reference_log_probs: Tensor
    advantages: Tensor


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
        # The rollout left the state of the policy, as it is now, at each slot.
        states = [t.tree.hidden[[a.slot for a in _actions([t])]].to(device).clone() for t in turns]
        values = [self.network.values(own).tolist() for own in states]
        raw = [objective.gae(token_rewards(t), v) for t, v in zip(turns, values, strict=True)]
        scaled = normalise(turns, raw)

        def column(lists: Sequence[Sequence[float]], indexes: Sequence[int]) -> Tensor:
            return torch.tensor([x for index in indexes for x in lists[index]], device=device)

        batches = []
        for tree in dict.fromkeys(turn.tree for turn in turns):
            own = [index for index, turn in enumerate(turns) if turn.tree is tree]
            # Running the other turns again would cost half of the update, and add no gradient.
            moved = [index for index in own if any(scaled[index])] or own[:1]
            pruned, actions = _prune(tree, _actions([turns[index] for index in moved]))
            self.reference.run([pruned])
            reference, _ = self._log_probs(pruned.hidden.clone(), self.reference.head, actions)
            value = column(values, own)
            critic = torch.cat([states[index] for index in own]), value, value + column(raw, own)
            batches.append(Experience(*critic, pruned, actions, reference, column(scaled, moved)))
        return batches

    def _loss(self, batch: Experience) -> tuple[Tensor, dict[str, float]]:
        actor = self.network.actor
        hidden = actor(batch.tree)
        log_probs, entropy = self._log_probs(hidden, actor.head, batch.actions)
        old = log_probs.new_tensor([action.log_prob for action in batch.actions])
        values = self.network.values(batch.states)
        parts = {
            "policy_loss": objective.policy_loss(log_probs, old, batch.advantages),
            "value_loss": objective.value_loss(values, batch.values, batch.returns),
            "kl": objective.divergence(log_probs, batch.reference_log_probs),
        }
        loss = parts["policy_loss"] + self.kl * parts["kl"] - _ENTROPY * entropy.mean()
        loss = loss * len(batch.actions) / len(values) + _VALUE * parts["value_loss"]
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


def _actions(turns: Sequence[Turn]) -> list[Action]:
    return [action for turn in turns for step in turn.actions for action in step]


def _prune(tree: TokenTree, actions: Sequence[Action]) -> tuple[TokenTree, list[Action]]:
    pruned, slots = tree.subtree(action.slot for action in actions)
    return pruned, [action._replace(slot=slots[action.slot]) for action in actions]
