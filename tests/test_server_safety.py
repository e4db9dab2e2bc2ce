"""Replies that must not be graded, requests that must end, and keys that must not leak."""

import pytest
from mock_server import asked_in, saying

from stepcot import Reasoner, StepcotError
from stepcot.core import interrupts
from stepcot.core.errors import Failure
from stepcot.core.problem import Problem
from stepcot.core.tree import DIMENSIONS
from stepcot.models.server import connection
from stepcot.trace import note_of, outcome_of
from stepcot.verify.judge import read_ratings

STEPS = ["Japan is 43.", "Peru is 12.", "43 - 12 = 31", "31"]
KEY = "sk-test-0123456789"


def chains(trace):
    return [[step.text for step in chain.steps] for chain in outcome_of(trace).voters]


@pytest.mark.parametrize("ending", ["length", "MAX_TOKENS"])
def test_a_cut_reply_is_asked_for_again_and_never_becomes_the_answer(serve, chart, ending):
    mock, cut = serve(owner="openai"), saying("Japan is 43.\nAnswer: 3", ending)
    reasoner = Reasoner(server=mock.url, scorer="judge")
    mock.faults = [(200, {"choices": [cut]}, {})]
    assert reasoner.solve(chart, "Gap?", 1).answer == "31"
    assert mock.requests[1]["max_tokens"] > 5 * mock.requests[0]["max_tokens"]
    mock.script = lambda request: cut
    with pytest.raises(Failure, match="cut off"):
        reasoner.solve(chart, "Gap?", 2)


def test_a_chain_that_fails_is_counted_and_the_others_vote(serve, chart):
    mock = serve(owner="openai")
    mock.script = lambda r: "Reason in" in asked_in(r) and "n" not in r and saying("")
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 3)
    assert (chains(trace), trace.usage["failed_chains"]) == ([STEPS] * 2, 1)
    assert "1 of the chains gave no vote. The model's reply was empty." in note_of(trace)
    assert sum("Reason in" in asked_in(r) and "n" not in r for r in mock.requests) == 3


def test_an_empty_greedy_reply_is_sampled_the_next_time(serve, chart):
    mock = serve(owner="openai")
    mock.script = lambda r: "Reason in" in asked_in(r) and not r["temperature"] and saying("")
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 1)
    assert chains(trace) == [STEPS]
    assert [r["temperature"] for r in mock.requests if "Reason in" in asked_in(r)] == [0, 0.7]


def test_a_judge_that_gives_no_reply_gives_no_score(serve, chart):
    mock = serve(owner="openai")
    mock.script = lambda r: '"step": "Perception: Peru is 12' in asked_in(r) and saying("")
    reasoner = Reasoner(server=mock.url, scorer="judge")
    with pytest.raises(Failure, match="empty"):
        reasoner.audit(chart, "Gap?", STEPS[:2])
    unrated = mock.script
    mock.script = lambda r: (
        unrated(r) or ("Reason in" in asked_in(r) and r["temperature"] and saying("Answer: 7"))
    )
    trace = reasoner.solve(chart, "Gap?", 2)
    assert (chains(trace), trace.usage["failed_chains"]) == ([["7"]], 1)


@pytest.mark.parametrize("ending", ["stop", "length"])
def test_a_chain_that_repeats_a_step_is_stopped(serve, chart, ending):
    mock, lines = (
        serve(owner="openai"),
        [f"Step {n}: Japan's bar is labelled 43." for n in range(1, 19)],
    )
    looping = saying("\n".join([*lines, *["Answer: 43"] * (ending == "stop")]), ending)
    mock.script = lambda r: "tools" in r and not r["temperature"] and looping
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 2)
    assert chains(trace) == [["Japan's bar is labelled 43.", "31"], STEPS]
    assert "repeated itself was stopped" in note_of(trace)


def test_a_chain_that_thinks_for_ever_costs_only_its_vote(serve, chart):
    mock = serve(owner="openai")
    stuck = {"message": {"reasoning": "Wait, let me check. " * 99}, "finish_reason": "length"}
    mock.script = lambda r: "tools" in r and not r["temperature"] and stuck
    assert chains(Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 3)) == [STEPS] * 2


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"message": {"refusal": "I cannot help."}}, "refused: I cannot help"),
        (saying("Answer: 3", "content_filter"), "content filter"),
        (saying("Answer:"), "gave no answer"),
    ],
)
def test_a_refusal_is_a_failure_of_the_chains_and_of_the_baselines(serve, chart, choice, cause):
    mock = serve(owner="openai")
    mock.script = lambda request: choice
    reasoner = Reasoner(server=mock.url, scorer="judge")
    with pytest.raises(Failure, match=cause):
        reasoner.solve(chart, "Gap?", 1)
    with pytest.raises(Failure, match=cause):
        reasoner._pipeline.policy.untuned.direct([Problem(chart, "Gap?")])


@pytest.mark.parametrize(
    "fault", [(429, "Slow down on llama-90b-vision-preview"), (500, "error parsing tool call")]
)
def test_a_passing_fault_takes_no_ability_away(serve, chart, fault):
    mock = serve(owner="openai")
    reasoner = Reasoner(server=mock.url, scorer="judge")
    mock.faults = [(fault[0], {"error": fault[1]}, {"Retry-After": "0"})] * 2
    assert "cannot" not in note_of(reasoner.solve(chart, "Gap?", 1))
    assert mock.requests[0] == mock.requests[2]


@pytest.mark.parametrize(
    "line", ["| {} | 8 |", "**{} (0-10):** 8", "{} - 4/5", '"{}": 0.8 out of 1']
)
def test_a_rating_is_read_in_any_layout(line):
    assert read_ratings("\n".join(map(line.format, DIMENSIONS))).dimensions == dict.fromkeys(
        DIMENSIONS, 0.8
    )


def test_an_interruption_closes_a_stalled_request(serve, chart):
    mock, done = serve(owner="openai"), []
    reasoner, mock.faults = Reasoner(server=mock.url, scorer="judge"), ["stall"]
    with interrupts.while_wanted(lambda: not mock.requests):
        done.append(reasoner.solve(chart, "Gap?", 1))
    assert mock.hung_up.wait(30) and not done
    assert reasoner.solve(chart, "Gap?", 1).answer == "31"


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
        ("https://notapi.openai.com/v1", False),
        ("https://api.openai.com@example.org/v1", False),
        ("https://example.org/api.openai.com", False),
        ("ollama", False),
    ],
)
def test_openai_s_key_is_meant_only_for_openai(monkeypatch, address, sent):
    """Nothing is sent here: a connection is only set up."""
    monkeypatch.delenv("STEPCOT_API_KEY", raising=False)
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    assert (
        list(connection.Connection(address).headers.values()) == [f"Bearer {KEY}", KEY, KEY] * sent
    )


def test_another_server_is_sent_nothing_of_openai_s_and_a_401_says_so(serve, chart, monkeypatch):
    mock = serve(owner="openai")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    mock.faults = [(401, {"error": "No key."}, {})]
    with pytest.raises(
        StepcotError, match="set STEPCOT_API_KEY, since OPENAI_API_KEY is sent only"
    ):
        Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 1)
    assert mock.headers and KEY not in "".join(mock.headers)
