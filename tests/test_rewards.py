"""The reward sources, on an arena whose replies are scripted."""

import itertools
import random
from types import SimpleNamespace

import pytest

from stepcot.core.problem import Problem
from stepcot.core.settings import REWARDS
from stepcot.core.steps import Step
from stepcot.train.ppo import review, rewards
from stepcot.train.ppo.arena import Turn
from stepcot.train.ppo.review import Ballot

PROBLEM = Problem(None, "Why?")


class Scripted:
    """Each chain is one step and the next of `answers`. Agents prefer the larger answer."""

    def __init__(self, answers, chains=4):
        self.answers, self.chains, self.random = iter(answers), chains, random.Random(0)
        self.cues = []
        scoring = SimpleNamespace(score=lambda paths: [SimpleNamespace(reward=0.5) for _ in paths])
        self.scorer = SimpleNamespace(start=lambda problem: scoring)

    def write(self, cues, steps=None):
        self.cues += cues
        turns = []
        for cue in cues:
            new = [] if cue.steps else [Step("perception", "Look.")]
            new += [] if steps else [Step("answer", next(self.answers))]
            turns.append(
                Turn(None, cue.group, (*cue.steps, *new), [[1]] * len(new), [0.0] * len(new))
            )
        return turns

    def choose(self, cues, options):
        self.cues += cues
        shown = [[line[-1] for line in cue.aside.splitlines()[:2]] for cue in cues]
        picks = [int("A" in own and b > a) for (a, b), own in zip(shown, options, strict=True)]
        return [
            (p, Turn(None, c.group, (), [[1]], [0.0])) for p, c in zip(picks, cues, strict=True)
        ]


def paid(turns):
    return [sum(turn.rewards) for turn in turns]


def test_the_flags_name_every_source_and_only_two_see_answers():
    assert tuple(rewards.SOURCES) == REWARDS
    assert [name for name, source in rewards.SOURCES.items() if source.answers] == [
        "prm",
        "outcome",
    ]


def test_outcome_and_process_rewards():
    assert paid(rewards.outcome(Scripted("1231"), [PROBLEM], [["1"]]).turns) == [1, 0, 0, 1]
    right, wrong, *_ = rewards.prm(Scripted("1231"), [PROBLEM], [["1"]]).turns
    assert (right.rewards, wrong.rewards) == ([-0.25, 0.875], [-0.25, -0.125])
    assert rewards.prm_sum(Scripted("1231"), [PROBLEM]).turns[0].rewards == [0.5, 0.5]


def test_padding_cannot_raise_the_process_term():
    rng = random.Random(0)
    for _ in range(300):
        steps = [rng.random() for _ in range(rng.randint(1, 8))]
        padded = list(steps)
        padded.insert(rng.randrange(len(steps)), rng.choice([1.0, rng.random()]))
        before, after = (sum(rewards.process_term(one)) for one in (steps, padded))
        assert -rewards.PROCESS - 1e-9 <= after <= before + 1e-9 <= 1e-9


def test_votes_pay_the_majority():
    assert paid(rewards.self_vote(Scripted(["2", "two", "3", "..."]), [PROBLEM]).turns) == [
        1,
        1,
        0,
        0,
    ]
    assert paid(rewards.self_vote(Scripted("1122"), [PROBLEM]).turns) == [0.5] * 4
    arena = Scripted("11123332")
    assert paid(rewards.multi_vote(arena, [PROBLEM]).turns) == [0, 0, 0, 0, 1, 1, 1, 0]
    assert arena.cues[-1].aside.endswith("Others answered: 1; 1; 1.")


def test_a_over_b_and_b_under_a_count_the_same():
    assert Ballot.cast((2, 3), picked=0) == Ballot.cast((3, 2), picked=1) == Ballot(2, 3)
    ballots = [Ballot.cast((0, 1), 0), Ballot.cast((1, 0), 1), Ballot.cast((1, 0), 0), Ballot(2, 3)]
    assert [review.agreement(ballot, ballots) for ballot in ballots] == [1, 1, 0, 1]
    assert review.agreement(ballots[0], ballots[1:]) == 0.5


def test_bradley_terry_orders_solutions_and_survives_a_clean_sweep():
    sweep = [Ballot(a, b) for a, b in itertools.combinations(range(4), 2)] * 4
    scores = review.bradley_terry(sweep, 4)
    assert 1 > scores[0] > scores[1] > 0.5 > scores[2] > scores[3] > 0
    assert scores[0] + scores[3] == pytest.approx(1, abs=1e-3)
    assert review.bradley_terry([Ballot(0, 1), Ballot(1, 0)], 2) == pytest.approx([0.5, 0.5])
    first, second = review.bradley_terry([Ballot(0, 1)] * 300 + [Ballot(1, 0)] * 100, 2)
    assert first / (1 - first) / (second / (1 - second)) == pytest.approx(3, rel=0.02)


def test_peer_review_pays_solutions_critiques_and_the_final_ranking_alone():
    arena = Scripted("1234" + "9234")  # The worst solution is revised into the best.
    play = review.peer_review(arena, [PROBLEM])
    scores = review.bradley_terry(
        [Ballot(a, b) for a, b in itertools.combinations(range(4), 2)] * 4, 4
    )
    by_group = {
        g: paid(t for t in play.turns if t.group == f"0/{g}")
        for g in ("solve", "critique", "first", "final")
    }
    assert by_group["solve"] == pytest.approx([scores[0], scores[3], scores[2], scores[1]])
    assert by_group["critique"] == pytest.approx([2 * (scores[0] - scores[3]), 0, 0, 0])
    assert (by_group["first"], by_group["final"]) == ([], [1] * 24)
