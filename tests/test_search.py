"""The strategies, with a policy and a scorer whose every move is known."""

import pytest

from stepcot.core.protocols import Proposal
from stepcot.core.settings import STRATEGIES, Sampling
from stepcot.core.steps import Step
from stepcot.core.tree import Score
from stepcot.search import stopping
from stepcot.search.growth import Search
from stepcot.search.outcome import Outcome
from stepcot.search.strategies import grow
from stepcot.view.branches import branches


class Script:
    """Chain i writes `levels[depth][i]`, which is its own reward, and then sums its steps up."""

    routes = ("",)

    def __init__(self, *levels):
        self.levels = levels

    def propose(self, requests):
        proposals = []
        for request in requests:
            index, depth = map(int, request.seed.split("/")[1:3])
            levels = request.context.levels
            if depth < len(levels):
                step = Step("perception", str(levels[depth][index]))
            else:
                step = Step("answer", f"{sum(float(s.text) for s in request.steps):.2f}")
            proposals.append(Proposal(step, 10))
        return proposals

    def score(self, paths):
        return [Score(1 if p[-1].kind == "answer" else float(p[-1].text), 0.5) for p in paths]


def run(strategy, n, *scripts, **options):
    searches = [Search(script, script) for script in scripts]
    sampling = Sampling(n, strategy=strategy, **options)
    list(grow(scripts[0], searches, sampling))
    return [(Outcome(s.tree, (), sampling.select, "product"), s.tokens) for s in searches]


def texts(outcome):
    return [[step.text for step in chain.steps[:-1]] for chain in outcome.voters]


def test_only_the_best_first_steps_go_on():
    script = Script([0.1, 0.9, 0.2, 0.3, 0.8, 0.4, 0.5, 0.6], [0.5] * 8)
    ((outcome, tokens),) = run("first-step", 8, script)
    assert texts(outcome) == [["0.9", "0.5"], ["0.8", "0.5"]]
    assert tokens == 10 * (8 + 2 + 2)
    assert branches(outcome).count("stepcot-pruned") == 6


def test_a_beam_joins_good_steps_that_no_one_sample_has():
    script = Script([0.1, 0.1, 0.9, 0.1], [0.2, 0.8, 0.1, 0.3])
    (sampled, spent), (searched, same) = (run(name, 4, script)[0] for name in ("sample", "beam"))
    assert (sampled.winner.answer, searched.winner.answer) == ("1.00", "1.70")
    assert texts(searched) == [["0.9", "0.8"]] * 4
    assert spent == same


def test_a_beam_keeps_distinct_prefixes():
    ((outcome, _),) = run("beam", 8, Script([0.9] * 7 + [0.2]))
    assert sorted(texts(outcome)) == [["0.2"]] * 4 + [["0.9"]] * 4


def test_adaptive_sampling_stops_each_question_when_its_own_vote_is_settled():
    sure, torn = Script([0.9] * 16), Script([0.01 * (1 + index % 4) for index in range(16)])
    (first, few), (second, many) = run("adaptive", 16, sure, torn)
    assert (len(first.voters), len(second.voters)) == (2, 16)
    assert (few, many) == (40, 320)
    assert texts(second) == texts(run("sample", 16, torn)[0][0])


def test_a_faint_answer_is_settled_once_it_dwarfs_many_others():
    ((outcome, _),) = run("adaptive", 16, Script([0.09, *[0.001, 0.006] * 8]))
    assert (len(outcome.voters), outcome.winner.answer) == (8, "0.09")


def test_a_majority_is_settled_by_votes_alone():
    ((outcome, _),) = run("adaptive", 16, Script([0.9] * 16), select="majority")
    assert len(outcome.voters) == 4
    assert [stopping.ahead(*votes) for votes in ((4, 0), (2, 2), (3, 1))] == [31 / 32, 0.5, 26 / 32]


def test_under_soft_the_floor_of_two_votes_settles_nothing():
    ((outcome, _),) = run("adaptive", 16, Script([0.001] * 16), chain_score="soft")
    assert len(outcome.voters) == 4


@pytest.mark.parametrize("n", range(1, 20))
def test_waves_cover_each_chain_once(n):
    assert [index for wave in stopping.waves(n) for index in wave] == list(range(n))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_one_chain_is_the_greedy_one_under_every_strategy(strategy):
    ((outcome, _),) = run(strategy, 1, Script([0.3], [0.4]))
    assert texts(outcome) == [["0.3", "0.4"]]
