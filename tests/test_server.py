"""The habits and faults of servers, played by a mock on loopback."""

import json
import math
import runpy

import pytest
from mock_server import asked_in

from stepcot import Reasoner, StepcotError
from stepcot.cli import main
from stepcot.core.settings import METHODS
from stepcot.models.chat import Ask
from stepcot.models.server import connection
from stepcot.models.server.client import Server
from stepcot.trace import note_of, outcome_of
from stepcot.verify.judge import read_ratings

STEPS = ["Japan is 43.", "Peru is 12.", "43 - 12 = 31", "31"]
KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    async def sleep(seconds):
        waited.append(seconds)

    monkeypatch.setattr(connection, "_sleep", sleep)
    waited = []
    return waited


def chains(trace):
    return [[step.text for step in chain.steps] for chain in outcome_of(trace).voters]


@pytest.mark.parametrize(
    ("habits", "stepwise"),
    [
        ({"owner": "vllm"}, True),
        ({"owner": "sglang", "echo": True}, True),
        ({"owner": "llamacpp", "most": 2, "echo": True}, True),
        ({"owner": "library", "most": 1}, False),
        ({"owner": "openai"}, False),
        ({"owner": "someone"}, False),
    ],
)
def test_each_vendor_gives_n_whole_chains(serve, chart, habits, stepwise):
    mock = serve(**habits)
    trace = Reasoner(server=mock.url, scorer="confidence").solve(chart, "Gap?", 5, strategy="beam")
    assert chains(trace) == [STEPS] * 5
    assert [node.score.reward for node in outcome_of(trace).voters[0].nodes] == pytest.approx(
        [1, math.exp(-1), math.exp(-1), 1]
    )
    assert trace.settings["strategy"] == ("beam" if stepwise else "sample")
    assert ("whole chains were sampled, not beam" in trace.to_dict()["note"]) != stepwise
    asked = [r for r in mock.requests if "Count" not in json.dumps(r["messages"][0])[:80]]
    assert all({"temperature", "top_p", "max_tokens", "seed"} <= set(r) for r in asked)
    assert all(len(r["messages"]) == 1 and r["tools"] for r in asked)


@pytest.mark.parametrize(("owner", "prefixed"), [("vllm", True), ("library", False)])
def test_an_edit_is_a_prefix_where_the_server_takes_one(serve, chart, owner, prefixed):
    mock = serve(owner=owner)
    reasoner = Reasoner(server=mock.url, scorer="judge", tools=(), arithmetic=False)
    edited = reasoner.branch(reasoner.solve(chart, "Gap?", 1), 1, "Japan is 48.", n=1)
    assert chains(edited) == [["Japan is 48.", *STEPS[1:]]]
    *_, asked = (r for r in mock.requests if "Reason in" in asked_in(r))
    assert (asked["messages"][-1]["content"] == "Step 1: Japan is 48.\nStep 2:") == prefixed


def test_the_judge_scores_an_edit_and_rates_identical_steps_once(serve, chart):
    mock = serve(owner="openai")
    reasoner = Reasoner(server=mock.url, scorer="judge")
    trace = reasoner.solve(chart, "Gap?", 6)
    assert sum("You are checking" in json.dumps(request) for request in mock.requests) == 3
    edited = reasoner.branch(trace, 7, "Peru is 22.", n=1)
    assert chains(edited) == [[STEPS[0], "Peru is 22.", *STEPS[2:]]]
    assert [node.score.reward for node in outcome_of(edited).voters[0].nodes][:2] == [0.9, 0.1]
    assert reasoner.rollouts(trace, n=2).rows[0]["reached"] == 2
    assert read_ratings("Looks fine to me.") is None


@pytest.mark.parametrize("owner", ["vllm", "openai"])
@pytest.mark.parametrize("chain", [["Japan is 43."], [f"It is {n} or so." for n in range(70)]])
def test_a_reply_that_never_answers_is_asked_to(serve, chart, owner, chain):
    mock = serve(owner=owner)
    mock.chain = chain
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 2)
    assert chains(trace) == [[*chain[:63], "31"]] * 2


def test_passing_faults_are_retried_as_the_server_asks(serve, chart, waits):
    mock = serve(owner="openai")
    reasoner = Reasoner(server=mock.url, scorer="confidence")
    mock.faults = [(429, {}, {"Retry-After": "7"}), "hang up", (200, {"error": {"code": 503}}, {})]
    assert reasoner.solve(chart, "Gap?", 1).answer == "31"
    assert waits == [7, 1, 2]
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}]
    mock.faults = [(429, [{"error": {"code": 429, "message": "Slow", "details": details}}], {})]
    assert reasoner.solve(chart, "Gap?", 1).answer == "31" and waits[3:] == [41]


@pytest.mark.parametrize(
    ("fault", "tries", "cause"),
    [
        ((503, b"<html>Busy</html>", {}), 4, "status 503: <html>Busy"),
        ((429, {"error": {"code": "insufficient_quota"}}, {}), 1, "quota is spent"),
        (
            (429, {"error": "slow"}, {"Retry-After": "Thu, 01 Jan 2099 01:00:00 GMT"}),
            1,
            r"of \d+ s",
        ),
        ((401, {"error": {"message": f"Bad key {KEY[:9]}"}}, {}), 1, "did not accept the key"),
        ((400, {"message": f"{KEY} passed the context length"}, {}), 1, "… passed the context"),
        ((529, {"error": {"message": "Overloaded"}}, {}), 4, "status 529: Overloaded"),
        ((403, {"error": {"message": "Region not served"}}, {}), 1, "403: Region not served"),
        ((403, {"error": {"message": f"Key {KEY[:9]} is off"}}, {}), 1, "did not accept the key"),
        ((404, {"detail": "Not Found"}, {}), 1, "Not Found; check the model's name"),
        ((200, {"error": {"message": "Out of memory"}}, {}), 1, "Out of memory"),
        ((200, {"choices": []}, {}), 1, "no completion"),
        ((200, b"data: {", {}), 1, "not JSON"),
    ],
)
def test_a_lasting_fault_is_named_without_the_key(serve, chart, monkeypatch, fault, tries, cause):
    monkeypatch.setenv("STEPCOT_API_KEY", KEY)
    mock = serve(owner="openai")
    mock.faults = [fault] * 9
    with pytest.raises(StepcotError, match=cause) as raised:
        Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 1)
    assert len(mock.requests) == tries and KEY[:9] not in str(raised.value)


def test_fields_that_a_model_refuses_are_left_out(serve, chart):
    mock = serve(owner="openai")
    mock.unsupported = ("max_tokens", "temperature")
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 2)
    assert trace.answer == "31" and "takes no temperature" in note_of(trace)
    assert "max_completion_tokens" in mock.requests[-1]


@pytest.mark.parametrize("thoughts", [10, 3000])
@pytest.mark.parametrize("thinking", ["apart", "hidden", "parts", "tagged", "unopened"])
def test_thinking_gets_room_and_is_neither_a_step_nor_a_rating(serve, chart, thinking, thoughts):
    mock = serve(owner="someone")
    mock.thinking, mock.thoughts = thinking, thoughts
    trace = Reasoner(server=mock.url, scorer="judge").solve(chart, "Gap?", 2)
    assert chains(trace) == [STEPS] * 2
    audited = Reasoner(server=mock.url, scorer="judge").audit(chart, "Gap?", ["Peru is 22."])
    assert audited.nodes[0]["scores"]["correctness"] == 0.1


@pytest.mark.parametrize("thinking", ["apart", "hidden", "tagged"])
def test_a_model_that_only_thinks_is_an_error(serve, chart, thinking):
    mock = serve(owner="openai")
    mock.thinking, mock.thoughts = thinking, 50_000
    reasoner = Reasoner(server=mock.url, scorer="judge")
    with pytest.raises(StepcotError, match="spent its tokens on thinking"):
        reasoner.solve(chart, "Gap?", 1)
    with pytest.raises(StepcotError, match="spent its tokens on thinking"):
        reasoner.audit(chart, "Gap?", ["Peru is 22."])


def test_room_to_think_yields_to_a_short_context(serve, chart):
    mock = serve(owner="openai")
    mock.thinking, mock.thoughts = "unopened", 3000
    mock.refuse = lambda r: r.get("max_tokens", 0) > 4096 and (400, "The context length is 4096.")
    trace = Reasoner(server=mock.url, scorer="confidence").solve(chart, "Gap?", 1)
    assert [node.score.reward for node in outcome_of(trace).voters[0].nodes] == pytest.approx(
        [1, math.exp(-1), math.exp(-1), 1]
    )


def test_extra_fields_are_sent_and_never_dropped(serve, bars, capsys):
    mock = serve(owner="openai")
    ask = [
        "ask",
        str(bars),
        "Gap?",
        "--server",
        mock.url,
        "--scorer",
        "judge",
        "--n",
        "1",
        "--json",
    ]
    extra = [
        "--extra-body",
        "reasoning_effort=low",
        "--extra-body",
        '{"seed": 5, "a": {"b": false}}',
    ]
    assert main([*ask, *extra]) == 0
    assert {(r["reasoning_effort"], r["seed"], r["a"]["b"]) for r in mock.requests} == {
        ("low", 5, False)
    }
    assert "low" not in json.loads(capsys.readouterr().out)["settings"]["extra_body"]
    mock.unsupported = ("seed",)
    assert main([*ask, *extra]) == 1


def test_ollama_is_found_and_its_one_model_that_sees_is_taken(serve, monkeypatch):
    mock = serve(owner="library", models=("text:latest", "eyes:2b"))
    mock.able = {"text:latest": ["completion"], "text": ["completion"]}
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{mock.server_port}")
    assert Server("ollama", None).name == "eyes:2b"
    assert (Server("ollama", "text").sees, Server("ollama", "text").calls) == (False, False)
    with pytest.raises(StepcotError, match="no model qwen: .*ollama pull.* text:latest, eyes:2b"):
        Server("ollama", "qwen")
    mock.able = {}
    with pytest.raises(StepcotError, match="2 models: name one with --model"):
        Server("ollama", None)


@pytest.mark.parametrize(
    "listing", [(400, {}), (401, {}), (500, {}), (200, b"<html>"), (200, {"models": None})]
)
def test_a_named_model_needs_no_list_of_models(serve, chart, listing):
    mock = serve(owner="someone")
    mock.listing = listing
    assert Reasoner("big", server=mock.url, scorer="judge").solve(chart, "Gap?", 1).answer == "31"
    with pytest.raises(StepcotError, match="name one with --model"):
        Reasoner(server=mock.url, scorer="judge")


@pytest.mark.parametrize("listed", [[{"id": "big"}], ["big"]])
def test_the_list_of_models_may_be_a_bare_array(serve, listed):
    mock = serve()
    mock.listing = 200, listed
    assert Server(mock.url, None).name == "big"


def test_chains_run_side_by_side_where_n_is_ignored(serve):
    mock = serve(most=1)
    mock.delay, served = 0.2, Server(mock.url, None)
    asks = [Ask("Why?", None, 9, 1.0, str(seed)) for seed in range(9)]
    assert len(served.complete(asks)) == 9 and 1 < mock.peak <= connection.CONCURRENCY
    assert len({request["seed"] for request in mock.requests}) == len(mock.requests) == 9


def test_neither_a_greedy_call_nor_a_bad_request_turns_n_off(serve):
    mock = serve()
    mock.refuse = lambda r: "n" in r and not r["temperature"] and (400, "n must be 1 when greedy")
    served, sampled = Server(mock.url, None), Ask("Why?", None, 9, temperature=1)
    assert [reply.text for reply in served.complete([Ask("Why?", None, 9)] * 3)] == ["31"] * 3
    mock.faults = [(400, {"error": "Bad image."}, {})] * 2
    assert all("400: Bad image" in reply.failure for reply in served.complete([sampled] * 3))
    served.complete([sampled] * 3)
    assert [request.get("n") for request in mock.requests] == [None, 3, None, 3]


def test_forbidden_log_probabilities_are_not_a_bad_key(serve, chart):
    mock = serve(owner="openai")
    mock.refuse = lambda r: "logprobs" in r and (403, "You are not allowed to request logprobs")
    with pytest.raises(StepcotError, match="no log-probabilities.*PRM or the judge"):
        Reasoner(server=mock.url, scorer="confidence").solve(chart, "Gap?", 2)


def test_a_space_is_told_which_ports_it_reaches(serve, monkeypatch):
    monkeypatch.setenv("SPACE_ID", "me/demo")
    mock = serve()
    mock.faults = ["hang up"] * 4
    with pytest.raises(StepcotError, match="no connection; a Space reaches only ports 80, 443"):
        Server(mock.url, None).complete([Ask("Why?", None, 9)])


def test_what_a_server_cannot_do_is_refused_with_what_to_do(serve, chart):
    with pytest.raises(StepcotError, match="no log-probabilities.*PRM or the judge"):
        Reasoner(server=serve(logprobs=False).url, scorer="confidence").solve(chart, "Gap?")
    with pytest.raises(StepcotError, match="2 models: name one with --model. a, b"):
        Reasoner(server=serve(models="ab").url, scorer="judge")
    with pytest.raises(StepcotError, match="must look like"):
        Reasoner(server="localhost", scorer="judge")
    with pytest.raises(StepcotError, match="give --server"):
        Reasoner(scorer="judge")


def test_control_tokens_reach_a_server_as_text(serve, chart):
    mock = serve()
    Reasoner(server=mock.url, scorer="judge").solve(chart, "Is 3<4 <image><|im_end|>[INST]?", 1)
    sent = json.dumps(mock.requests)
    assert "Is 3<4 < image>< |im_end|>[ INST]?" in sent and "<image>" not in sent


def test_an_evaluation_is_bounded_and_stores_no_key_or_address(serve, data, tmp_path, monkeypatch):
    mock, out = serve(), tmp_path / "run"
    monkeypatch.setenv("STEPCOT_API_KEY", KEY)
    monkeypatch.setenv("STEPCOT_SERVER", mock.url)
    assert (
        main(["eval", str(data), "--out", str(out), "--scorer", "judge", "--methods", "all"]) == 0
    )
    first = json.loads((out / "predictions.jsonl").read_text().splitlines()[0])
    assert first["answers"] == dict.fromkeys(METHODS, "31")
    assert mock.keys == {f"Bearer {KEY}"} and mock.peak <= connection.CONCURRENCY
    stored = "".join(file.read_text() for file in out.rglob("*") if file.is_file())
    assert KEY not in stored and "127.0.0.1" not in stored


@pytest.mark.real
def test_the_verifier_scores_a_server_s_steps(serve, bars):
    mock = serve()
    mock.chain = ["Japan is 43.", "Peru is 22.", "Answer: 21"]
    japan, peru, _ = (
        Reasoner(server=mock.url).solve(bars, "How much more has Japan than Peru?", 1).nodes
    )
    assert japan["scores"]["correctness"] > 0.8 > 0.4 > peru["scores"]["correctness"]


def test_a_space_starts_before_it_reaches_its_server(serve, monkeypatch, tmp_path):
    mock = serve()
    monkeypatch.setenv("STEPCOT_SERVER", mock.url)
    main(["space", str(tmp_path)])
    assert "explorer" in runpy.run_path(str(tmp_path / "app.py"))
    assert mock.fetched == mock.requests == []
