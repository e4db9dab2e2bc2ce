"""The rewards, on a sampler whose replies are scripted."""

import itertools
import random
import sys
from types import SimpleNamespace

import pytest
import torch

from stepcot import StepcotError
from stepcot.core.problem import Problem
from stepcot.core.steps import Step
from stepcot.core.tree import Score
from stepcot.train.rl import agents, rewards
from stepcot.train.rl.agents import Ballot, Ranking
from stepcot.train.rl.custom import find_reward
from stepcot.train.rl.ppo import collect
from stepcot.train.rl.rollout import PROPOSE, Rollout, in_role

PROBLEM = Problem(None, "Why?")
SCORING = SimpleNamespace(score=lambda chains: [SimpleNamespace(reward=0.5) for _ in chains])
SCORER = SimpleNamespace(start=lambda problem: SCORING)


class Scripted:
    """Each chain is one step and the next of `answers`. Agents prefer the larger answer."""

    def __init__(self, answers):
        self.answers, self.chains, self.random = iter(answers), 4, {PROBLEM: random.Random(0)}
        self.routes = [""]
        self.trees = {PROBLEM: SimpleNamespace(keys_values=torch.empty(0))}

    def finish(self, rollouts, steps=None):
        for rollout in rollouts:
            if not rollout.steps:
                self.write(rollout, Step("perception", "Look."))
            if not steps:
                self.write(rollout, Step("answer", next(self.answers)))

    def choose(self, rollouts, options):
        for rollout, own in zip(rollouts, options, strict=True):
            a, b = (line[-1] for line in rollout.instruction.splitlines()[:2])
            self.write(rollout, Step("answer", own["A" in own and b > a]))

    def write(self, rollout, step):
        rollout.steps += (step,)
        rollout.actions.append([1])
        rollout.rewards.append(0.0)


def scored(reward, answers):
    return collect(Scripted(answers), {PROBLEM: ("1",)}, find_reward(reward)[1], SCORER)


def paid(rollouts):
    return [sum(rollout.rewards) for rollout in rollouts]


def test_only_two_rewards_see_answers():
    assert [name for name, one in rewards.REWARDS.items() if one.sees_answers] == ["prm", "outcome"]


def test_outcome_and_process_rewards():
    assert paid(scored("outcome", "1231")) == [1, 0, 0, 1]
    right, wrong, *_ = scored("prm", "1231")
    assert (right.rewards, wrong.rewards) == ([-0.25, 0.875], [-0.25, -0.125])
    assert scored("prm-sum", "1231")[0].rewards == [0.5, 0.5]


def test_the_verifier_pays_the_answers_of_accepted_chains_and_nothing_for_evading_it():
    findings = {"It is 1.": (0.9, "ocr"), "It is 2.": (0.1, "ocr"), "It is 3.": (0.6, "")}

    def score(chains):
        chance, witness = findings.get(chains[0][0].text, (0.9, ""))
        return [Score(chance, chance, finding=witness, witness=witness)] * len(chains)

    said = [*((f"It is {n}.", n) for n in "1123"), ("A guess.", "1")]
    chains = [(Step("perception", text), Step("answer", answer)) for text, answer in said]
    rollouts = [Rollout(PROBLEM, PROPOSE, steps=one, rewards=[0.0, 0.0]) for one in chains]
    rewards.verified(rollouts, (), SimpleNamespace(start=lambda _: SimpleNamespace(score=score)))
    assert paid(rollouts) == pytest.approx([0.36, 0.36, 0, 0, 0.36])


def test_padding_cannot_raise_the_process_term():
    rng = random.Random(0)
    for _ in range(300):
        steps = [rng.random() for _ in range(rng.randint(1, 8))]
        padded = list(steps)
        padded.insert(rng.randrange(len(steps)), rng.choice([1.0, rng.random()]))
        before, after = (sum(rewards.process_term(one)) for one in (steps, padded))
        assert -rewards.PROCESS - 1e-9 <= after <= before + 1e-9 <= 1e-9


def test_votes_pay_the_majority():
    assert paid(scored("self-vote", ["2", "two", "3", "..."])) == [1, 1, 0, 0]
    assert paid(scored("self-vote", "1122")) == [0.5] * 4
    rollouts = scored("multi-vote", "11123332")
    assert paid(rollouts) == [0, 0, 0, 0, 1, 1, 1, 0]
    assert rollouts[-1].instruction.endswith("Others answered: 1; 1; 1.")


def cast(shown, picked):
    return Ranking(PROBLEM, "rank", steps=(Step("answer", picked),), shown=shown).ballot


def test_a_over_b_and_b_under_a_count_the_same():
    assert cast((2, 3), "A") == cast((3, 2), "B") == Ballot(2, 3)
    ballots = [cast((0, 1), "A"), cast((1, 0), "B"), cast((1, 0), "A"), Ballot(2, 3)]
    assert [agents.agreement(ballot, ballots) for ballot in ballots] == [1, 1, 0, 1]
    assert agents.agreement(ballots[0], ballots[1:]) == 0.5


def test_bradley_terry_orders_chains_and_survives_a_clean_sweep():
    sweep = [Ballot(a, b) for a, b in itertools.combinations(range(4), 2)] * 4
    scores = agents.bradley_terry(sweep, 4)
    assert 1 > scores[0] > scores[1] > 0.5 > scores[2] > scores[3] > 0
    assert scores[0] + scores[3] == pytest.approx(1, abs=1e-3)
    assert agents.bradley_terry([Ballot(0, 1), Ballot(1, 0)], 2) == pytest.approx([0.5, 0.5])
    first, second = agents.bradley_terry([Ballot(0, 1)] * 300 + [Ballot(1, 0)] * 100, 2)
    assert first / (1 - first) / (second / (1 - second)) == pytest.approx(3, rel=0.02)


def test_peer_review_pays_chains_critiques_and_the_final_ranking_alone():
    rollouts = scored("peer-review", "1234" + "9234")  # The worst chain is revised into the best.
    sweep = [Ballot(a, b) for a, b in itertools.combinations(range(4), 2)] * 4
    best, second, third, worst = agents.bradley_terry(sweep, 4)
    assert paid(in_role(rollouts, PROPOSE)) == pytest.approx([best, worst, third, second])
    assert paid(in_role(rollouts, "critique")) == pytest.approx([2 * (best - worst), 0, 0, 0])
    assert not any(ranking.all_actions for ranking in in_role(rollouts, "rank"))
    assert paid(in_role(rollouts, "rank again")) == [1] * 24


def test_a_user_s_reward_pays_the_chain_or_each_step():
    def mine(completions, answers, **columns):
        assert (completions[1], answers[1]) == ("Perception: Look.\nAnswer: 2", ("1",))
        return [True, 0.5, torch.tensor(2.0), [0.25, -1]]

    assert [one.rewards for one in scored(mine, "1231")] == [[0, 1], [0, 0.5], [0, 2], [0.25, -1]]


def test_a_user_s_reward_is_found_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_reward.py").write_text("def flat(prompts, **_): return [3] * len(prompts)")
    assert paid(scored("own_reward:flat", "1231")) == [3] * 4


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        ("outcom", "choose from prm, outcome"),
        ("no_such_module:reward", "cannot be imported"),
        (SimpleNamespace, "give an instance"),
        (3, "must be a function"),
        (lambda completions: [], "by keyword"),
        (lambda **_: None, "finite number"),
        (lambda **_: [1], "finite number"),
        (lambda **_: ["12"] * 4, "finite number"),
        (lambda **_: [float("nan")] * 4, "finite number"),
        (lambda **_: [[1, 2, 3]] * 4, "each of its steps"),
    ],
)
def test_a_faulty_reward_is_refused_with_its_cause(reward, cause):
    with pytest.raises(StepcotError, match=cause):
        scored(reward, "1231")
