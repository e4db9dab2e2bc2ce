"""The chance of an answer, which the PRM works out from the whole chain."""

import random
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from stepcot import Reasoner
from stepcot.core.steps import ANSWER, Call, Step
from stepcot.core.tree import DIMENSIONS, Score
from stepcot.verify.prm.answers import answer_signs, weighed


def score(correctness, finding=""):
    found = dict.fromkeys(DIMENSIONS, 1.0) | {"correctness": correctness, "relevance": 0.5}
    return Score(correctness / 2, 1.0, found, finding=finding)


def signs(question, call, answer, verified, witness="calls"):
    steps = Step("perception", call.result, call=call), Step(ANSWER, answer)
    return answer_signs(question, steps, [replace(score(0.9), witness=witness)] * 2, verified)


@pytest.mark.parametrize(("answer", "stated"), [("Peru", True), ("Kenya", False)])
def test_an_answer_that_no_step_gave_is_noticed(answer, stated):
    found = signs("Which is lowest?", Call("look up", {}, "Peru is 12."), answer, 0.5)
    assert (found["not stated"], found["looked up"], found["verifier"]) == (not stated, 1, 0)


def test_without_facts_only_outlines_give_signs():
    call = Call("find", {}, "1 found.")
    assert signs("How many?", call, "1", None, "shapes")["outlined"] == 1
    assert signs("How many?", call, "1", None) is None


@pytest.mark.parametrize(
    ("before", "bias", "after"),
    [
        (score(0.1), 2, 0.881),
        (score(0.1, "Peru is 12"), 2, 0.1),
        (score(0.9), -2, 0.119),
        (score(0.9, "Peru is 12"), -2, 0.5),
    ],
)
def test_the_chance_never_overturns_a_verdict(before, bias, after):
    found = weighed(before, {"bias": 1}, {"bias": bias})
    assert (found.correctness, 2 * found.reward) == pytest.approx((after, after), abs=1e-3)


@pytest.mark.real
def test_four_outlined_balls_give_a_sure_answer(tmp_path):
    colours = ["blue"] * 4 + ["green"] * 2
    scatter = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "drawings.py")["scatter"]
    scatter(file := tmp_path / "balls.png", "balls", colours, random.Random(8))
    trace = Reasoner().solve(file, "How many blue balls are there?")
    assert trace.answer == "4" and trace.confidence > 0.7
