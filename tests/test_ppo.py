import json
import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from PIL import Image

from stepcot import Reasoner, StepcotError
from stepcot.cli import main
from stepcot.core.problem import Problem
from stepcot.core.protocols import Request
from stepcot.core.steps import Step
from stepcot.models.adapter import load_adapter
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.models.tuned.trainable import Trainable
from stepcot.runs import METRICS, Run
from stepcot.train.rl import monitor, ppo, training
from stepcot.train.rl.rollout import Rollout, groups, propose
from stepcot.train.rl.sampler import Sampler

pytestmark = pytest.mark.usefixtures("short_chains")
PROBLEM = Problem(None, "Why?")
LOGGED = {"entropy", "tokens", "reward", "kl", "policy_loss", "value_loss", "clip_fraction"}


@pytest.fixture(scope="module")
def recipe(tiny, adapter):
    sizes = {"images": 3, "batch": 2, "questions": 1, "chains": 3, "held_out": 1, "every": 3}
    rates = {"epochs": 2, "temperature": 0.7, "rate": 0.01, "kl": 0.05, "seed": 0}
    return training.Recipe(tiny, adapter, "auto", "self-vote", **sizes, **rates)


def same_weights(first, second):
    ours, theirs = load_adapter(first).tensors, load_adapter(second).tensors
    return all(ours[name].equal(theirs[name]) for name in theirs)


def test_gae_against_values_worked_by_hand():
    # The deltas are 0 + 0.9 * 0.4 - 0.5, 1 + 0.9 * 0.8 - 0.4, and 2 - 0.8.
    found = ppo.gae([0, 1, 2], [0.5, 0.4, 0.8], gamma=0.9, lam=0.5)
    assert found == pytest.approx([-0.14 + 0.45 * 1.86, 1.32 + 0.45 * 1.2, 1.2])
    assert ppo.gae([0, 1, 2], [0.5, 0.4, 0.8], 1, 1) == pytest.approx([2.5, 2.6, 1.2])


def test_the_clipped_losses_against_values_worked_by_hand():
    ratios, advantages = torch.tensor([1.5, 1.5, 0.5, 0.5]), torch.tensor([1.0, -1, 1, -1])
    loss = ppo.policy_loss(ratios, advantages)
    assert loss.item() == pytest.approx(-(1.2 - 1.5 + 0.5 - 0.8) / 4)
    one, zero = torch.ones(1), torch.zeros(1)
    assert ppo.value_loss(one, zero, one).item() == pytest.approx(0.5 * 0.8**2)
    assert ppo.explained_variance(zero, one) == 0


def test_the_kl_is_exact_and_a_token_that_has_become_unlikely_does_not_blow_it_up():
    now, start = (
        torch.tensor([[0.5, 0.5], [1 - 1e-6, 1e-6]]),
        torch.tensor([[0.2, 0.8], [0.5, 0.5]]),
    )
    found = ppo.divergence(now.log(), start.log()).tolist()
    assert found == pytest.approx([0.5 * math.log(2.5 * 0.625), math.log(2)], abs=1e-4)


def paid(role, *rewards, answer="1", **fields):
    steps, actions = (Step("answer", answer),), [["token"]] * len(rewards)
    return Rollout(PROBLEM, role, "", steps, actions, rewards, **fields)


def test_a_group_of_one_and_equal_rewards_give_finite_advantages():
    rollouts = [paid("a", 1, dropped=True), paid("a", 1, dropped=True), paid("b", 0)]
    assert ppo.normalise(rollouts, [[0.9], [0.6], [0.0]]) == [[0.0]] * 3
    assert ppo.normalise([paid("a", 2)], [[2.0]]) == [[1.0]]


def test_a_group_agrees_by_its_returns_or_by_its_answers():
    assert ppo.all_agree([paid("a", 1), paid("a", 0.98, answer="2")], by_answer=False)
    assert not ppo.all_agree([paid("a", 1), paid("a", 0.7)], by_answer=False)
    assert ppo.all_agree([paid("a", 1), paid("a", 0.7)], by_answer=True)
    assert not ppo.all_agree([paid("a", 1), paid("a", 0, answer="2")], by_answer=True)
    assert not ppo.all_agree([paid("a", 1)], by_answer=True)


def test_the_group_baseline_owes_nothing_to_the_critic():
    torch.manual_seed(0)
    critic, rollouts = ppo.Critic(4, "cpu"), [paid("a", 0, 1), paid("a", 0, 0)]
    torch.nn.init.normal_(critic.weight)
    for rollout in rollouts:
        rollout.tree = SimpleNamespace(hidden=torch.randn(2, 4))
        rollout.actions = [[SimpleNamespace(slot=slot)] for slot in (0, 1)]
    group, own = (ppo.estimate(rollouts, critic, baseline=name) for name in ("group", "critic"))
    assert [one.normalised for one in group] == [[1, 1], [-1, -1]] != [e.normalised for e in own]


def test_entropy_is_pushed_up_hard_only_below_its_floor():
    def slope(value):
        entropy = torch.tensor([value], requires_grad=True)
        ppo.entropy_bonus(entropy, floor=0.1).backward()
        return entropy.grad.item()

    assert [slope(0.05), slope(0.3)] == pytest.approx([0.101, 0.001])


def test_an_advantage_is_measured_against_the_same_step_of_the_other_rollouts():
    """Both lose 0.5 at the first step, which must not make their second steps look good."""
    rollouts = [paid("a", -0.5, 1), paid("a", -0.5, 0)]
    assert ppo.normalise(rollouts, [[0.5, 1], [-0.5, 0]]) == [[1, 1], [-1, -1]]


def test_a_step_s_reward_falls_on_its_last_sampled_token():
    rollout = SimpleNamespace(actions=[[], ["a", "b"], ["c"], []], rewards=[1, 2, 4, 8])
    assert ppo.token_rewards(rollout) == [0, 3, 12]


def writing(token):
    """A decoder that is sure of each next `token()`."""
    return SimpleNamespace(logits=lambda _: 99 * torch.eye(1, 49280).roll(token()), cheap_rows=0)


def test_forced_tokens_are_not_actions(model, chart, monkeypatch):
    policy = TunedPolicy(model, None, 1, arithmetic=True)
    policy._openings = lambda *_: {"calculation": "20 + 11"}
    monkeypatch.setattr("stepcot.models.tuned.policy.STEP_TOKENS", 12)
    equals, newline = model.vocabulary.encode(" =")[0], model.vocabulary.newline
    script = iter([equals, newline])
    policy.decoder = writing(lambda: next(script))
    request = Request(policy.start(Problem(chart, "Sum?"), TokenTree()), (), 0.7, "")
    (draft,) = policy.draft([request], ["calculation"])
    assert draft.step.line == "Calculation: 20 + 11 = 31"
    assert [action.token for action in draft.actions] == [equals, newline]


def test_chains_take_the_routes_of_inference_and_a_tool_s_words_are_not_actions(model, dots):
    policy = TunedPolicy(model, Trainable(model, 2, None, tools=True).adapter(), 1, True)
    problems = [Problem(dots, "How many?")]
    rollouts = propose(Sampler(policy, 6, 0.7, {"": problems}), problems)
    routes = [[one.steps[0].route for one in group] for group in groups(rollouts)]
    assert routes == [["tools"] * 4, ["sight"] * 2]

    policy._openings = lambda *_: {"localization": "I look for dots"}
    (colon,) = model.vocabulary.encode(":")
    policy.decoder = writing(lambda: colon)
    request = Request(policy.start(Problem(dots, "How many?"), TokenTree()), (), 0.7, "")
    (draft,) = policy.draft([request], ["localization"])
    assert "found (1 to" in draft.step.text
    assert [action.token for action in draft.actions] == [colon]


def test_where_all_chains_agree_more_images_are_drawn_and_the_policy_stays(recipe, tmp_path):
    asked = []

    def flat(completions, prompts, **_):
        asked.append(prompts[0])
        return [1.0] * len(completions)

    own = replace(recipe, reward=flat, batch=1, draws=3, held_out=0, epochs=1)
    training.train_ppo(own, 1, tmp_path)
    (row,) = Run(tmp_path).rows(METRICS)
    assert len(asked) == 3 and row["dropped"] == 1 and row["value_loss"] > 0
    assert same_weights(tmp_path, Path(recipe.adapter))


def test_a_learner_s_own_formulas_are_the_ones_that_train(recipe, tmp_path):
    recipe = replace(recipe, reward=lambda completions, **_: [len(c) / 50 for c in completions])
    recipe = replace(recipe, batch=1, held_out=0, epochs=1)
    flat = ppo.Method(gae=lambda rewards, values: [0.0] * len(rewards))
    training.train_ppo(recipe, 1, tmp_path / "flat", method=flat)
    assert same_weights(tmp_path / "flat", Path(recipe.adapter))
    seven = ppo.Method(policy_loss=lambda ratio, advantages: 7 * ratio.mean())
    training.train_ppo(replace(recipe, int8=True), 1, tmp_path / "seven", method=seven)
    (row,) = Run(tmp_path / "seven").rows(METRICS)
    assert row["policy_loss"] == pytest.approx(7, rel=0.05)


def test_four_updates_equal_two_a_resume_and_two_more(recipe, tmp_path):
    recipe = replace(recipe, reward=lambda completions, **_: [len(c) / 50 for c in completions])
    training.train_ppo(recipe, 4, tmp_path / "whole")
    training.train_ppo(recipe, 2, tmp_path / "parts")
    training.train_ppo(recipe, 4, tmp_path / "parts", resume=True)
    whole, parts = (Run(tmp_path / name).rows(METRICS) for name in ("whole", "parts"))
    assert [[row[k] for k in LOGGED] for row in whole] == [
        [row[k] for k in LOGGED] for row in parts
    ]
    for kept in ("adapter", "last"):
        assert same_weights(tmp_path / "whole" / kept, tmp_path / "parts" / kept)
    assert not same_weights(tmp_path / "whole", Path(recipe.adapter))
    assert all(abs(row["first_ratio"] - 1) < 0.01 for row in whole)
    assert whole[-1]["kl"] > 0
    assert ["accuracy" in row for row in whole] == [False, False, True, True]
    with pytest.raises(StepcotError, match="reward = .*lambda>, not outcome"):
        training.train_ppo(replace(recipe, reward="outcome"), 5, tmp_path / "parts", resume=True)


def test_the_policy_samples_and_learns_at_the_tiles_that_were_asked_for(recipe, tmp_path):
    for tiles in (1, 3):
        training.train_ppo(replace(recipe, tiles=tiles, held_out=0), 1, tmp_path / str(tiles))
    one, three = (Run(tmp_path / name).rows(METRICS)[0] for name in "13")
    assert one["entropy"] != three["entropy"]
    assert three["first_ratio"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("baseline", "reached"), [("critic", 0.85), ("group", 0.7)])
def test_a_tiny_task_is_learned_and_its_best_adapter_kept(
    baseline, reached, tiny, adapter, data, tmp_path, capsys
):
    """Of four choices one is always right, so the best policy earns 1, and chance earns 0.25."""
    row = {"question": "Which?", "answer": "west", "choices": ["north", "south", "east", "west"]}
    for number in range(7):
        Image.new("RGB", (40 + number, 30), "red").save(tmp_path / f"{number}.png")
    data.write_text("".join(json.dumps(row | {"image": f"{n}.png"}) + "\n" for n in range(7)))
    options = ["--model", tiny, "--adapter", adapter, "--reward", "outcome", "--updates", "20"]
    options += ["--baseline", baseline]
    options += ["--batch", "1", "--chains", "12", "--rate", "0.02", "--kl", "0", "--every", "5"]
    assert (
        main(["train", "ppo", "--data", str(data), "--out", str(tmp_path / "run"), *options]) == 0
    )
    rewards = [row["reward"] for row in Run(tmp_path / "run").rows(METRICS)]
    assert sum(rewards[:3]) / 3 < 0.6 and sum(rewards[-5:]) / 5 > reached
    assert Run(tmp_path / "run").rows("checks.jsonl")[-1]["same_answer"] == 1
    assert "100.0% at update" in capsys.readouterr().out
    trained = Reasoner(tiny, tmp_path / "run", "confidence")
    assert trained.solve(tmp_path / "0.png", "Which?", 1, choices=row["choices"]).answer == "west"


def test_a_run_that_only_loses_accuracy_keeps_its_start(recipe, data, tmp_path, monkeypatch):
    def check(run, ppo, done):
        run.append("checks.jsonl", [{"update": done, "accuracy": 1 - done / 4, "right": [1] * 4}])

    monkeypatch.setattr(training, "_check", check)
    data.write_text(json.dumps({"image": "red.png", "question": "Red?", "choices": ["so", "not"]}))
    own = replace(recipe, reward="self-vote", images=0, batch=1, epochs=1, every=1)
    summary = training.train_ppo(own, 2, tmp_path / "run", [data])
    assert (summary["best_update"], summary["best"]) == (0, 1)
    assert same_weights(tmp_path / "run", Path(recipe.adapter))
    assert not same_weights(tmp_path / "run" / "last", Path(recipe.adapter))


@pytest.mark.parametrize("reward", ["self-vote", "multi-vote", "peer-review"])
def test_a_reward_without_labels_learns_the_same_from_any_answers(recipe, reward, data, tmp_path):
    for name, answer in (("one", "so"), ("other", "not"), ("none", None)):
        row = {"image": "red.png", "question": "Red?", "choices": ["so", "not"], "answer": answer}
        data.write_text(json.dumps(row))
        own = replace(recipe, reward=reward, images=0, batch=1, epochs=1)
        training.train_ppo(own, 2, tmp_path / name, [data])
    assert same_weights(tmp_path / "one", tmp_path / "other")
    assert same_weights(tmp_path / "one", tmp_path / "none")
    assert not same_weights(tmp_path / "one", Path(recipe.adapter))
    assert all(set(row) >= LOGGED for row in Run(tmp_path / "none").rows(METRICS))


def test_reward_hacking_is_warned_of():
    rows = [{"reward": 0.5 + update / 100, "tokens": 30} for update in range(20)]
    assert monitor.warnings([*rows, rows[-1] | {"accuracy": 0.61}], 0.6) == []
    (fall,) = monitor.warnings([*rows, rows[-1] | {"accuracy": 0.5}], 0.6)
    assert "fallen from 60.0% to 50.0%" in fall
    (growth,) = monitor.warnings(rows + [rows[0] | {"tokens": 70}] * 10, 0.6)
    assert "from 30 to 70 tokens" in growth
    (idle,) = monitor.warnings([rows[0] | {"dropped": 0.95}] * 20, 0.6)
    assert "In 95% of the groups all chains agree" in idle
