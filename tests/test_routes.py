"""Tools and routes in the policy, the trace, the PRM and training."""

import json

import pytest
import torch
from drawings import chain

from stepcot import Reasoner, Trace
from stepcot.core.problem import Problem
from stepcot.core.protocols import Request
from stepcot.core.steps import Step, parse_step
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.models.adapter import find_adapter
from stepcot.models.tuned.decoder import GeneralDecoder
from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.models.tuned.trainable import Trainable
from stepcot.reasoner import pipeline_of
from stepcot.train.packing import pack
from stepcot.train.routes import rerun, with_calls, with_routes
from stepcot.train.tasks.catalogue import make_task
from stepcot.train.tasks.chains import Question
from stepcot.verify.prm.calls import call_features
from stepcot.verify.prm.head import Head


class Width:
    name, opening, pattern = "width", "I measure the width:", "I measure the width:"

    def run(self, image):
        return f"{image.width} pixels.", [(0, 0.4, 1, 0.6)]


@pytest.fixture(scope="module")
def taught(model, tmp_path_factory):
    Trainable(model, 2, None, tools=True).save(folder := tmp_path_factory.mktemp("taught"))
    return folder


def first_steps(trace):
    return [node for node in trace.nodes if node["parent"] is None]


def test_chains_take_routes_only_with_an_adapter_that_knows_them(
    tiny, taught, adapter, chart, short_chains
):
    def routes(folder, **options):
        trace = Reasoner(tiny, folder, "confidence", **options).solve(chart, "What?", n=5)
        return [node.get("route") for node in first_steps(trace)], trace

    found, trace = routes(taught)
    assert found == ["tools", "tools", "sight", "tools", "plain"]
    assert first_steps(trace)[4]["kind"] == "answer"
    found, trace = routes(taught, tools=())
    assert found == ["sight"] * 4 + ["plain"] and "tools are turned off" in trace.to_dict()["note"]
    found, trace = routes(adapter)
    assert found == [None] * 5 and trace.settings["tools"] == []


def test_after_a_head_start_no_route_reads_the_image_again(
    tiny, taught, chart, short_chains, monkeypatch
):
    reasoner, read = Reasoner(tiny, taught, "confidence"), []
    pipeline_of(reasoner).anticipate(chart)
    forward = GeneralDecoder._forward

    def watched(decoder, spans):
        read.extend(start for tree, start, _ in spans if start <= max(tree.features))
        return forward(decoder, spans)

    monkeypatch.setattr(GeneralDecoder, "_forward", watched)
    assert first_steps(reasoner.solve(chart, "What?", n=5))[4]["route"] == "plain"
    assert read == []
    reasoner.solve(chart.rotate(90), "What?", n=5)
    assert read == [0, 0]  # Once with the adapter, and once without.


@pytest.mark.parametrize(
    ("words", "tools", "tiles"),
    [
        ("I read the text:", ["read"], 1),
        ("I look for balls:", ["read", "find"], 1),
        ("I look for balls:", ["read"], 3),
        ("I see a chart.", ["read"], 3),
        ("That makes 3.", ["count"], 3),
    ],
)
def test_extra_tiles_are_spared_where_a_tool_will_see(
    model, taught, chart, short_chains, monkeypatch, words, tools, tiles
):
    monkeypatch.setattr("stepcot.models.tuned.model.choose_tiles", lambda image, ocr: 3)
    policy = TunedPolicy(model, find_adapter(taught, ""), "auto", True, tools, spares_tiles=True)
    line = policy._grammar.tokens(Step("perception", words))
    asked = model.prompt(chart, "Total?", 1).end

    def logits(places):
        wanted = [line[min(t.positions[slot] - asked, len(line) - 1)] for t, slot in places]
        return torch.nn.functional.one_hot(torch.tensor(wanted), 49280) * 50.0

    problem, masked = Problem(chart, "Total?"), Problem(chart.rotate(5), "Total?", (), chart)
    with monkeypatch.context() as scripted:
        scripted.setattr(policy.decoder, "logits", logits)
        context, hidden = policy.start(problem), policy.start(masked)
    seen = []
    see = model.vision.see
    monkeypatch.setattr(model.vision, "see", lambda image, k: seen.append(k) or see(image, k))
    policy.propose([Request(context, (), 0.0, "", "plain")])
    assert len(context.prompt.tree.features) == len(hidden.prompt.tree.features) == 4 * tiles
    assert set(seen) == {tiles}
    assert model.shared_prompt(policy.decoder, problem, "Total?", "auto", None) is context.prompt


def test_a_user_s_tool_writes_in_a_chain_and_survives_saving(
    tiny, adapter, chart, short_chains, tmp_path
):
    trace = Reasoner(tiny, adapter, "confidence", tools=[Width()]).solve(chart, "Width?", n=1)
    trace.save(tmp_path / "trace.json")
    node = Trace.load(tmp_path / "trace.json").nodes[0]
    assert node["text"] == f"I measure the width: {chart.width} pixels."
    assert node["evidence"] == {"width": [[0, 0.4, 1, 0.6]]}
    assert node["text"][slice(*node["computed"][0])] == f"{chart.width} pixels."


@pytest.mark.parametrize(
    ("old", "edit", "new"),
    [
        ("7 + 2 =", "7 + 5 = 9", "7 + 5 = 12"),
        ("7 + 2 =", "7 + 5 = 13", "7 + 5 = 13"),
        ("I look for red dots:", "I look for blue dots: 3 found (1 to 3).", "2 found (1 and 2)."),
    ],
)
def test_an_edit_that_leaves_the_result_has_it_worked_out_again(
    tiny, taught, dots, short_chains, old, edit, new
):
    reasoner = Reasoner(tiny, taught, "confidence")
    trace = reasoner.branch(reasoner.solve(dots, "How many?", n=1), 1, old, n=1)
    trace = reasoner.branch(trace, first_steps(trace)[1]["id"], edit, n=1)
    assert first_steps(trace)[2]["text"].endswith(new)


def test_a_chain_whose_tool_is_missing_goes_on_by_sight(model, taught, dots, short_chains):
    policy = TunedPolicy(model, find_adapter(taught, ""), 1, True, ["read"])
    context = policy.start(Problem(dots, "How many?"))
    call = context.calls.complete((), Step("localization", "I look for dots:", route="tools"))
    after, afresh = policy.propose(
        [Request(context, (call,), 0, ""), Request(context, (), 0, "", "sight")]
    )
    assert after.step == afresh.step and after.step.route == "sight"
    assert "find tool was not used" in policy.note(context)


def test_a_tool_s_words_are_not_learned_and_a_second_chain_is_by_sight(model, chart):
    def asked(*lines):
        return with_calls(Question("", "How many?", tuple(map(parse_step, lines))))

    grounded = asked("Localization: I look for cats: 2 found (1 and 2).", "Answer: 2")
    questions = with_routes([grounded, asked("Counting: That makes 2.", "Answer: 2")])
    assert [question.chain[0].route for question in questions] == ["", "sight"]
    learned = [pack(model, Grammar(model.vocabulary), chart, [q], 1) for q in questions]
    assert [model.vocabulary.decode(one.targets) for one in learned] == [
        " Localization: I look for cats: Answer: 2\n",
        " Counting: That makes 2.\n Answer: 2\n",
    ]
    assert "By sight." in model.vocabulary.decode(learned[1].tree.tokens)


def test_the_prm_holds_a_step_against_what_its_call_gave(dots):
    (found, red), calls = chain(dots, "I look for dots:", "The red ones are")
    true, false = (
        call_features(rerun(calls, (parse_step(found.line), Step("comparison", text))))
        for text in (red.text, "The red ones are 1 and 2.")
    )
    assert not any(call_features((parse_step(found.line),)).values())
    assert (true["agrees"], true["disagrees"], true["after find"]) == (1, 0, 1)
    assert (false["agrees"], false["disagrees"]) == (0, 1)


def test_a_widened_head_scores_as_before():
    head, states, features = Head(4, 3).eval(), torch.randn(2, 8), torch.randn(2, 5)
    rest = torch.tensor([[-1], [0]]), torch.tensor([False, True])
    wide = head.widened(5).eval()(states, features, *rest)
    assert torch.allclose(wide, head(states, features[:, :3], *rest), atol=1e-6)


@pytest.mark.parametrize(
    ("index", "family"),
    [(2, "panels"), (3, "bills"), (5, "notices"), (6, "geometry"), (9, "flowcharts")],
)
def test_gold_chains_call_tools_and_mostly_reach_the_truth(index, family):
    task = make_task("tune", index, grounded=True)
    asked = task.questions(22, tools=Specialists(Ocr()))
    assert task.family == family and all(one.chain[0].call for one in asked)
    assert sum(one.chain[-1].text == one.truth for one in asked) >= 0.8 * len(asked) > 0
    assert not set("{}<>~") & set(json.dumps([one.text for one in asked]))
