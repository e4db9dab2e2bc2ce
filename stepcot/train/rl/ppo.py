"""One update of PPO, top to bottom: collect, score, estimate advantages, take clipped steps.

The papers are Schulman et al.'s on PPO (2017) and on GAE (2016). An episode is a rollout, an action
is a token that the policy sampled (never one that a tool wrote), and a state is the policy's last
hidden state before it. In the shapes, T counts the actions of one rollout, N those of all rollouts
on an image, and A those of N that train the policy.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stepcot.core import team
from stepcot.core.protocols import Scorer
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.grammar import Action, Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.models.tuned.trainable import Trainable
from stepcot.text.answers import answer_key
from stepcot.text.grading import is_right
from stepcot.tools.toolbox import Toolbox
from stepcot.train import replay
from stepcot.train.recipes import PpoRecipe
from stepcot.train.rl.monitor import describe
from stepcot.train.rl.questions import Answers, QuestionPool
from stepcot.train.rl.rewards import Reward
from stepcot.train.rl.rollout import Rollout, by_problem, groups
from stepcot.train.rl.sampler import Sampler

GAMMA = 1.0
LAMBDA = 0.99  # At 0.95 a first step, which reads the image, would get an eighth of the outcome.
EPSILON = 0.2  # The clipping range, for both the ratio and the value.
VALUE_WEIGHT = 0.5  # The paper's c1.
ENTROPY_WEIGHT = 0.001  # The paper's c2.
FLOOR_WEIGHT = 0.1  # What c2 rises by while the entropy is below its floor.

_ALIKE = 0.05  # Returns that differ by no more than this tell the policy nothing.
_LEAST_SPREAD = 0.1


def gae(
    rewards: Sequence[float], values: Sequence[float], gamma: float = GAMMA, lam: float = LAMBDA
) -> list[float]:
    """The advantage of each action of one rollout. Its return is that plus its value."""
    advantages, advantage, next_value = [], 0.0, 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        delta = reward + gamma * next_value - value
        advantage = delta + gamma * lam * advantage
        advantages.append(advantage)
        next_value = value
    return advantages[::-1]


def policy_loss(ratio: Tensor, advantages: Tensor) -> Tensor:
    """The clipped surrogate objective, negated."""
    clipped = ratio.clamp(1 - EPSILON, 1 + EPSILON)
    return -torch.minimum(ratio * advantages, clipped * advantages).mean()


@dataclass(frozen=True)
class Method:
    """The two formulas that a learner may replace with their own."""

    gae: Callable[[Sequence[float], Sequence[float]], Sequence[float]] = gae
    policy_loss: Callable[[Tensor, Tensor], Tensor] = policy_loss


METHOD = Method()


class Critic(nn.Linear):
    """V(s), linear in the policy's state. It starts at zero."""

    def __init__(self, width: int, device: torch.device | str) -> None:
        super().__init__(width, 1, device=device)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, states: Tensor) -> Tensor:
        """[N, width] -> [N]. Detached, so that fitting the values cannot move the policy."""
        return super().forward(F.layer_norm(states.detach(), states.shape[-1:]))[:, 0]


@dataclass(frozen=True)
class Estimate:
    """What GAE makes of one rollout."""

    rollout: Rollout
    states: Tensor  # [T, width]
    rewards: list[float]  # [T], as are the rest.
    values: list[float]
    advantages: list[float]
    normalised: list[float]


@dataclass(frozen=True)
class Minibatch:
    """The rollouts on one image. The critic learns from all, and the policy from some."""

    states: Tensor  # [N, width]
    old_values: Tensor  # [N]
    returns: Tensor  # [N]
    tree: TokenTree  # The tokens that lead to `actions`.
    actions: Sequence[Action]  # [A]
    advantages: Tensor  # [A]
    dropped: bool  # Whether all its groups were. Then the actions serve only the metrics.


@dataclass(frozen=True)
class PPO:
    recipe: PpoRecipe
    questions: QuestionPool
    reward: Reward
    scorer: Scorer | None
    model: Model
    actor: Trainable
    critic: Critic
    grammar: Grammar
    toolbox: Toolbox  # It outlives each update's policy, and keeps its models loaded.
    replay: replay.Replay | None
    method: Method = METHOD

    def policy(self) -> TunedPolicy:
        """The actor's present weights, ready to sample from."""
        adapter, compiled, recipe = self.actor.adapter(), self.model.tunable, self.recipe
        decoder = compiled.tuned(adapter) if compiled else self.actor.decoder()
        policy = TunedPolicy(self.model, adapter, recipe.tiles, True, recipe.tools, decoder=decoder)
        policy.toolbox = replace(self.toolbox, chosen=policy.toolbox.chosen)
        return policy

    def update(self, number: int) -> Iterator[tuple[Tensor, dict[str, float]]]:
        """A loss and its metrics for each minibatch of each epoch. The caller steps after each."""
        # 1 and 2. Collect rollouts with the old policy, and score them.
        places = range(number * self.recipe.batch, (number + 1) * self.recipe.batch)
        rollouts = team.spread(self._collect, places)
        described = describe(rollouts)

        # 3. Estimate each action's advantage.
        acted = [rollout for rollout in rollouts if rollout.all_actions]
        estimates = estimate(acted, self.critic, self.method, self.recipe.baseline)
        trees = dict.fromkeys(e.rollout.tree for e in estimates)
        batches = [self._minibatch([e for e in estimates if e.rollout.tree is t]) for t in trees]
        explained = explained_variance(
            torch.cat([b.old_values for b in batches]), torch.cat([b.returns for b in batches])
        )

        # 4. Optimise the clipped objective.
        batches = [batch for batch in batches if not batch.dropped] or batches[:1]
        for index, batch in enumerate(batches * self.recipe.epochs):
            loss, metrics = self._loss(batch)
            ratio = metrics.pop("ratio")
            if index == 0:
                metrics |= {"explained_variance": explained, "first_ratio": ratio}
            if self.replay and not batch.dropped:
                drift = self.replay.divergence(number * self.recipe.batch + index)
                loss, metrics["replay_kl"] = loss + replay.WEIGHT * drift, drift.item()
            yield loss, metrics | described

    def _collect(self, places: Sequence[int]) -> list[Rollout]:
        """For each place, images are drawn until one has a group that is not dropped."""
        recipe, policy = self.recipe, self.policy()
        found: dict[int, list[Rollout]] = {place: [] for place in places}
        for draw in range(recipe.draws):
            waiting = [p for p, own in found.items() if all(rollout.dropped for rollout in own)]
            if not waiting:
                break
            asked = {p: self.questions.for_image(p * recipe.draws + draw) for p in waiting}
            images = {f"{recipe.seed}/{p}/{draw}": list(own) for p, own in asked.items()}
            sampler = Sampler(policy, recipe.chains, recipe.temperature, images)
            answers = {problem: truth for own in asked.values() for problem, truth in own.items()}
            drawn = collect(sampler, answers, self.reward, self.scorer)
            for place, own in asked.items():
                found[place] += [rollout for rollout in drawn if rollout.problem in own]
        return [rollout for own in found.values() for rollout in own]

    @torch.no_grad()
    def _minibatch(self, estimates: Sequence[Estimate]) -> Minibatch:
        # Rollouts without an advantage would cost half of the update, and add no gradient.
        trained = [e for e in estimates if any(e.normalised)] or estimates[:1]
        actions = [action for e in trained for action in e.rollout.all_actions]
        tree, slots = trained[0].rollout.tree.subtree(action.slot for action in actions)
        actions = [action._replace(slot=slots[action.slot]) for action in actions]

        device = self.actor.device
        states = torch.cat([e.states for e in estimates])
        values = torch.tensor([v for e in estimates for v in e.values], device=device)
        returns = values + torch.tensor([a for e in estimates for a in e.advantages], device=device)
        advantages = torch.tensor([a for e in trained for a in e.normalised], device=device)
        dropped = not advantages.any()
        return Minibatch(states, values, returns, tree, actions, advantages, dropped)

    def _loss(self, batch: Minibatch) -> tuple[Tensor, dict[str, float]]:
        # Adam would blow the small terms up to a full step, if they were all the gradient.
        with torch.set_grad_enabled(not batch.dropped):
            hidden = self.actor(batch.tree)  # [slots, width]
            log_probs, entropy, kl = self._log_probs(hidden, batch)  # [A] each
        old_log_probs = log_probs.new_tensor([action.log_prob for action in batch.actions])  # [A]
        values = self.critic(batch.states)  # [N]

        ratio = (log_probs - old_log_probs).exp()  # [A]
        surrogate = self.method.policy_loss(ratio, batch.advantages)
        value = value_loss(values, batch.old_values, batch.returns)
        kl = kl.mean()
        loss = surrogate + self.recipe.kl * kl - entropy_bonus(entropy, self.recipe.entropy_floor)
        # A / N, since the actions that were left out count as zeros in those means.
        loss = loss * len(log_probs) / len(values) + VALUE_WEIGHT * value

        metrics = {"policy_loss": surrogate, "value_loss": value, "kl": kl, "ratio": ratio.mean()}
        metrics["clip_fraction"] = ((ratio - 1).abs() > EPSILON).float().mean()
        return loss, {name: metric.item() for name, metric in metrics.items()}

    def _log_probs(self, hidden: Tensor, batch: Minibatch) -> tuple[Tensor, Tensor, Tensor]:
        """log pi(a | s), the entropy of pi(. | s), and its KL from the reference, as sampled."""
        # Rollouts that agree so far share a state, and its logits are worked out once.
        states = dict.fromkeys((action.slot, action.allowed) for action in batch.actions)
        slots, allowed = map(list, zip(*states, strict=True))
        every, reference = (  # [states, vocabulary], under the sampler's mask and temperature.
            self.grammar.log_probs(self.actor.head(own[slots]), allowed, self.recipe.temperature)
            for own in (hidden, self.actor.at_start(batch.tree))
        )
        entropy = -(every.exp() * every).sum(1)  # [states]
        row_of = {state: row for row, state in enumerate(states)}
        rows = [row_of[action.slot, action.allowed] for action in batch.actions]
        chosen = every[rows, [action.token for action in batch.actions]]
        return chosen, entropy[rows], divergence(every, reference)[rows]


def collect(
    sampler: Sampler, answers: Answers, reward: Reward, scorer: Scorer | None
) -> list[Rollout]:
    """Rollouts on the sampler's questions, with a reward for each step."""
    rollouts = reward.sample(sampler, list(answers))
    # Learning needs the hidden states alone, and the cache is most of the memory.
    for tree in sampler.trees.values():
        tree.keys_values = tree.keys_values.new_empty(0)
    for own in by_problem(rollouts):
        problem = own[0].problem
        reward.score(own, answers[problem] if reward.sees_answers else (), scorer)
        for rollout in own if answers[problem] else ():
            rollout.right = is_right(rollout.answer, answers[problem], problem.choices)
    for group in groups(rollouts):
        dropped = all_agree(group, reward.needs_dissent)
        for rollout in group:
            rollout.dropped = dropped
    return rollouts


def all_agree(group: Sequence[Rollout], by_answer: bool) -> bool:
    """Whether several rollouts earned the same or, with `by_answer`, answered the same."""
    returns = [sum(rollout.rewards) for rollout in group]
    answers = {answer_key(rollout.answer, rollout.problem.choices) for rollout in group}
    alike = max(returns) - min(returns) <= _ALIKE or (by_answer and len(answers) == 1)
    return len(group) > 1 and alike


@torch.no_grad()
def estimate(
    rollouts: Sequence[Rollout], critic: Critic, method: Method = METHOD, baseline: str = "critic"
) -> list[Estimate]:
    """With the "group" baseline the critic is still fitted, but the policy does not hear of it."""
    # Sampling left the old policy's state at each slot.
    states = [r.tree.hidden[[action.slot for action in r.all_actions]] for r in rollouts]
    states = [own.to(critic.weight.device).clone() for own in states]
    rewards = [token_rewards(rollout) for rollout in rollouts]
    values = [critic(own).tolist() for own in states]
    advantages = [list(map(float, method.gae(r, v))) for r, v in zip(rewards, values, strict=True)]
    if baseline == "group":
        normalised = normalise(rollouts, [gae(r, [0.0] * len(r), lam=1.0) for r in rewards])
    else:
        normalised = normalise(rollouts, advantages)
    return list(map(Estimate, rollouts, states, rewards, values, advantages, normalised))


def token_rewards(rollout: Rollout) -> list[float]:
    """Each step's reward falls on its last action, or on the one before if all of it was forced."""
    rewards: list[float] = []
    waiting = 0.0
    for actions, reward in zip(rollout.actions, rollout.rewards, strict=True):
        rewards += [0.0] * len(actions)
        waiting += reward
        if rewards:
            rewards[-1], waiting = rewards[-1] + waiting, 0.0
    return rewards


def normalise(
    rollouts: Sequence[Rollout], advantages: Sequence[Sequence[float]]
) -> list[list[float]]:
    """Centred on the same step of the group's rollouts, and scaled over the whole update.

    A young critic knows neither how hard a question is nor how much reward is still to come at a
    step, and centring does both for it. A group that was dropped gets zeros.
    """
    steps = {r: _by_step(r, own) for r, own in zip(rollouts, advantages, strict=True)}
    group_of = {rollout: group for group in groups(rollouts) for rollout in group}
    centred = []
    for rollout, own in steps.items():
        rivals = [steps[rival] for rival in group_of[rollout]]
        if rollout.dropped:
            centred.append([0.0 for step in own for _ in step])
        elif len(rivals) == 1:
            centred.append([a for step in own for a in step])
        else:
            means = [fmean(fmean(r[min(k, len(r) - 1)]) for r in rivals) for k in range(len(own))]
            centred.append([a - mean for step, mean in zip(own, means, strict=True) for a in step])
    spread = fmean([a**2 for own in centred if any(own) for a in own] or [0.0]) ** 0.5
    return [[a / max(spread, _LEAST_SPREAD) for a in own] for own in centred]


def _by_step(rollout: Rollout, advantages: Sequence[float]) -> list[list[float]]:
    rest = iter(advantages)
    return [list(itertools.islice(rest, len(actions))) for actions in rollout.actions if actions]


def value_loss(values: Tensor, old_values: Tensor, returns: Tensor) -> Tensor:
    clipped = old_values + (values - old_values).clamp(-EPSILON, EPSILON)
    return 0.5 * torch.maximum((values - returns) ** 2, (clipped - returns) ** 2).mean()


def entropy_bonus(entropy: Tensor, floor: float) -> Tensor:
    """Small, until the mean falls below the floor: a policy without entropy explores no more."""
    mean = entropy.mean()
    return ENTROPY_WEIGHT * mean - FLOOR_WEIGHT * (floor - mean).clamp(min=0)


def divergence(log_probs: Tensor, reference: Tensor) -> Tensor:
    """KL(policy || reference) of each row, summed over the whole vocabulary.

    The usual estimate from the sampled token, r - 1 - log r, holds only while the policy is the one
    that sampled. After a step it is not, and one token that has become unlikely adds thousands.
    """
    return (log_probs.exp() * (log_probs - reference)).sum(1)


def explained_variance(values: Tensor, returns: Tensor) -> float:
    """1 if the values predict the returns, and 0 if they do no better than their mean."""
    spread = float(returns.var(correction=0))
    if spread < _ALIKE**2:  # There is nothing to explain.
        return 0.0
    return 1 - float((returns - values).var(correction=0)) / spread
