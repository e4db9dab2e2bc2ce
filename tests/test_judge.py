"""The judge beside a verifier: which steps it is asked about, and what it is told."""

import json
from dataclasses import replace

import pytest
import tiny_families

from stepcot import Reasoner
from stepcot.core.errors import Failure
from stepcot.core.problem import Problem
from stepcot.core.protocols import Scorer
from stepcot.core.steps import parse_step
from stepcot.core.tree import DIMENSIONS, Score
from stepcot.facts.fact import Fact
from stepcot.models.chat import Completion
from stepcot.models.local import Local
from stepcot.reasoner import pipeline_of
from stepcot.trace import chain_of
from stepcot.verify.judge import JudgeScorer

STEPS = tuple(map(parse_step, ["I will look.", "Japan is 43.", "Peru is poor."]))
RATINGS = "\n".join(f"{name}: 2" for name in DIMENSIONS)
SCORES = {
    "I will look.": Score(1, 0.5, finding="", remark=True),
    "Japan is 43.": Score(0.9, 0.5, finding="Japan: 43"),
    "Peru is poor.": Score(0.4, 0.5, finding=""),
}
FACTS = [
    Fact(row, "", "12", 12, 0, (0, 0, 1, 1), 1)
    for row in [*map("Land {}".format, range(300)), "Peru"]
]


class Verifier(Scorer):
    def start(self, problem):
        return self

    def score(self, chains):
        return [SCORES[steps[-1].text] for steps in chains]


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    folder = tiny_families.save(next(iter(tiny_families.RECIPES)), tmp_path_factory.mktemp("chat"))
    return pipeline_of(Reasoner(folder, scorer="confidence", device="cpu", tools=()))


@pytest.fixture
def judged(pipeline, chart):
    def chain(facts=FACTS):
        policy = pipeline.policy
        judge = JudgeScorer(policy.chat, policy.untuned, Verifier(), lambda problem: facts)
        return chain_of(
            replace(pipeline, scorer=judge).auditor.audit(Problem(chart, "Gap?"), STEPS)
        )

    return chain


def replying(monkeypatch, reply):
    asked = []
    monkeypatch.setattr(
        Local, "complete", lambda _, asks: asked.extend(asks) or [reply] * len(asks)
    )
    return asked


def test_only_an_unsettled_step_is_rated_and_its_facts_come_first(judged, monkeypatch):
    asked = replying(monkeypatch, Completion(RATINGS))
    chain = judged()
    assert [node.score for node in chain.nodes[:2]] == [*SCORES.values()][:2]
    assert (chain.first_wrong.step, chain.first_wrong.score.correctness) == (STEPS[2], 0.2)
    (ask,) = asked
    case = json.loads(ask.text.split("\n\n")[1])
    assert case["facts"][:2] == ["Peru: 12", "Land 0: 12"]
    assert 1900 < len(json.dumps(case["facts"])) <= 2000


def test_a_local_model_that_gives_no_rating_leaves_the_step_unchecked(judged):
    chain = judged(FACTS[-1:])
    assert [node.verdict for node in chain.nodes] == ["remark", "supported", "unchecked"]
    assert (chain.first_wrong, chain.nodes[2].score) == (None, SCORES["Peru is poor."])


def test_a_failure_is_not_taken_for_an_unreadable_rating(judged, monkeypatch):
    replying(monkeypatch, Completion(failure="The server refused."))
    with pytest.raises(Failure, match="refused"):
        judged()
