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
from stepcot.engine.adapter import load_adapter
from stepcot.engine.cache import TokenTree
from stepcot.policies.local import LocalPolicy
from stepcot.runs import METRICS, Run
from stepcot.train.rl import monitor, ppo, training
from stepcot.train.rl.rollout import Rollout

pytestmark = pytest.mark.usefixtures("short_chains")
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
    assert ppo.divergence(zero, -one).item() == pytest.approx(math.exp(-1))
    assert ppo.explained_variance(zero, one) == 0


def paid(role, *rewards):
    return Rollout(None, role, actions=[["token"]] * len(rewards), rewards=rewards)


def test_a_group_of_one_and_equal_rewards_give_finite_advantages():
    rollouts = [paid("a", 1), paid("a", 1), paid("b", 0)]
    assert ppo.normalise(rollouts, [[0.9], [0.6], [0.0]]) == [[0.0]] * 3
    assert ppo.normalise([paid("a", 2)], [[2.0]]) == [[1.0]]


def test_an_advantage_is_measured_against_the_same_step_of_the_other_rollouts():
    """Both lose 0.5 at the first step, which must not make their second steps look good."""
    rollouts = [paid("a", -0.5, 1), paid("a", -0.5, 0)]
    assert ppo.normalise(rollouts, [[0.5, 1], [-0.5, 0]]) == [[1, 1], [-1, -1]]


def test_a_step_s_reward_falls_on_its_last_sampled_token():
    rollout = SimpleNamespace(actions=[[], ["a", "b"], ["c"], []], rewards=[1, 2, 4, 8])
    assert ppo.token_rewards(rollout) == [0, 3, 12]


def test_forced_tokens_are_not_actions(model, chart):
    policy = LocalPolicy(model, None, 1, arithmetic=True)
    policy.style = replace(policy.style, openings={"calculation": "20 + 11"}, step_tokens=12)
    equals, newline = model.vocabulary.encode(" =")[0], model.vocabulary.newline
    script = iter([equals, newline])
    policy.decoder = SimpleNamespace(logits=lambda _: 99 * torch.eye(1, 49280).roll(next(script)))
    request = Request(policy.start(Problem(chart, "Sum?"), TokenTree()), (), 0.7, "")
    (draft,) = policy.draft([request], ["calculation"])
    assert draft.step.line == "Calculation: 20 + 11 = 31"
    assert [action.token for action in draft.actions] == [equals, newline]


def test_four_updates_equal_two_a_resume_and_two_more(recipe, tmp_path):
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
    with pytest.raises(StepcotError, match="reward = self-vote, not outcome"):
        training.train_ppo(replace(recipe, reward="outcome"), 5, tmp_path / "parts", resume=True)


def test_the_policy_samples_and_learns_at_the_tiles_that_were_asked_for(recipe, tmp_path):
    for tiles in (1, 3):
        training.train_ppo(replace(recipe, tiles=tiles, held_out=0), 1, tmp_path / str(tiles))
    one, three = (Run(tmp_path / name).rows(METRICS)[0] for name in "13")
    assert one["entropy"] != three["entropy"]
    assert three["first_ratio"] == pytest.approx(1, abs=0.01)


def test_a_tiny_task_is_learned_and_its_best_adapter_kept(tiny, adapter, data, tmp_path, capsys):
    """Of four choices one is always right, so the best policy earns 1, and chance earns 0.25."""
    row = {"question": "Which?", "answer": "west", "choices": ["north", "south", "east", "west"]}
    for number in range(7):
        Image.new("RGB", (40 + number, 30), "red").save(tmp_path / f"{number}.png")
    data.write_text("".join(json.dumps(row | {"image": f"{n}.png"}) + "\n" for n in range(7)))
    options = ["--model", tiny, "--adapter", adapter, "--reward", "outcome", "--updates", "30"]
    options += ["--batch", "1", "--chains", "12", "--rate", "0.02", "--kl", "0", "--every", "5"]
    assert (
        main(["train", "ppo", "--data", str(data), "--out", str(tmp_path / "run"), *options]) == 0
    )
    rewards = [row["reward"] for row in Run(tmp_path / "run").rows(METRICS)]
    assert sum(rewards[:3]) / 3 < 0.6 and sum(rewards[-5:]) / 5 > 0.85
    assert Run(tmp_path / "run").rows("checks.jsonl")[-1]["same_answer"] == 1
    assert "100.0% at update" in capsys.readouterr().out
    trained = Reasoner(tiny, tmp_path / "run", "confidence")
    assert trained.solve(tmp_path / "0.png", "Which?", 1, choices=row["choices"]).answer == "west"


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
