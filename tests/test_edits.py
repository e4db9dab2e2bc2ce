"""What follows from an edit, a mask or a prefix is what the model and its tools would really do."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from drawings import chain

from stepcot import Reasoner, Trace
from stepcot.core.problem import pose
from stepcot.core.protocols import Request
from stepcot.core.settings import FAST_MODEL
from stepcot.core.steps import USER, Step
from stepcot.models.tuned.trainable import Trainable
from stepcot.reasoner import pipeline_of
from stepcot.tools.calculator import recalculated
from stepcot.trace import chain_of, note_of, trace_from

SAMPLES = Path(__file__).parent / "samples"
FIND, RED = "I look for balls:", "The red ones are"


@pytest.fixture(scope="module")
def taught(tiny, model, tmp_path_factory):
    Trainable(model, 2, None, tools=True).save(folder := tmp_path_factory.mktemp("taught"))
    return Reasoner(tiny, folder, "confidence")


@pytest.mark.parametrize(
    ("openings", "edit", "count"),
    [
        ([FIND], "I look for balls: 3 found (1 to 5).", 3),
        ([FIND], "I look for balls: 5 found (1 and 2).", 2),
        ([FIND], "I look for balls: seven found.", 7),
        ([FIND], "I look for balls: none found.", 0),
        ([FIND], "I look for blue balls: 5 found (1 to 5).", 2),
        ([FIND, RED], "The red ones are 1 and 3", 2),
        ([FIND, RED], "The red ones are 1-4; the other 1 is blue.", 4),
        ([FIND, RED], "The red ones are 1, 3, 4 and 9.", 4),
        ([FIND, RED], "The red ones are none.", 0),
        ([FIND, "Looking closely at"], "Looking closely at 5: not a ball, which leaves 4.", 4),
        ([FIND, RED], "Only two of them are red.", None),
        ([FIND, RED], "The red ones are hard to see.", None),
    ],
)
def test_a_count_follows_the_edit_or_is_left_to_the_model(dots, openings, edit, count):
    (*before, old), calls = chain(dots, *openings)
    edited = calls.stated(tuple(before), Step(old.kind, edit, author=USER), old)
    counted = calls.complete((*before, edited), Step("counting", "That makes"))
    assert (counted and counted.text) == (None if count is None else f"That makes {count}.")


def test_things_are_told_apart_among_those_that_an_edit_leaves(dots):
    (old,), calls = chain(dots, FIND)
    edited = calls.stated((), Step(old.kind, f"{FIND} 2 found (1 and 2).", author=USER), old)
    assert calls.complete((edited,), Step("comparison", RED)).call.numbers == (1,)
    assert edited.call.result == "5 found (1 to 5)." and not edited.computed


def test_words_that_begin_as_a_call_does_are_no_call(taught, dots, short_chains):
    audited = taught.audit(dots, "How many?", ["I look for balls: 9 found.", "That makes 9."])
    edited = taught.branch(audited, 2, "That makes Japan the highest.", n=1)
    assert not any("tool" in node for node in edited.nodes[:3])
    assert edited.nodes[2]["author"] == "user"


def test_a_tool_that_raises_costs_no_other_chain(tiny, adapter, dots, short_chains):
    class Broken:
        name, opening = "broken", "I try:"

        def run(self, image):
            raise KeyError("gone")

    trace = Reasoner(tiny, adapter, "confidence", tools=[Broken()]).solve(dots, "What?", 3)
    assert trace.nodes[0]["text"] == "I try: that tool is not available."
    assert sum(row["votes"] for row in trace.tally) == 3
    assert "The broken tool failed with KeyError: 'gone'." in note_of(trace)


def test_a_mask_runs_the_tools_again(taught, dots, short_chains):
    trace = taught.branch(taught.audit(dots, "How many?", ["So."]), 1, FIND, n=1)
    boxes = chain_of(trace).steps[0].call.boxes
    whole, one, blank = (taught.mask(trace, regions=r) for r in (None, boxes[0], (0, 0.9, 1, 1)))
    assert not whole.rows[0]["masked_result"].startswith("5") and "relied on" in whole.summary
    assert (one.rows[0]["masked_result"], one.rows[0]["likelihood"]) == ("4 found (1 to 4).", None)
    assert "Each tool gives the same" in blank.summary and "relied" not in blank.summary


def test_rollouts_reach_every_answer_that_a_chain_did(taught, dots, short_chains):
    trace = taught.solve(dots, "How many?", 5)
    assert {node.get("route") for node in trace.nodes} == {"tools", "sight", "plain"}
    for row in trace.tally:
        found = taught.rollouts(trace, answer=row["texts"][0], n=5)
        assert found.rows[0]["reached"] >= row["votes"]


@pytest.mark.parametrize(
    ("question", "choices"),
    [
        ("Sum?", ["A) 30", "B) 42", "C) 40"]),
        ("Sum?", ["(i) $30.00", "(ii) $42.00", "(iii) $40.00"]),
        ("Sum?\n1. 30\n2. 42\n3. 40", None),
    ],
)
def test_the_answer_is_the_choice_that_the_steps_computed(taught, chart, question, choices):
    policy = pipeline_of(taught).policy
    context = policy.start(pose(chart, question, choices))
    steps = (recalculated(Step("calculation", "30 + 12 =")),)
    drafts = policy.draft([Request(context, steps, 2.0, str(s)) for s in range(6)], ["answer"])
    assert {draft.step.text.strip("$").removesuffix(".00") for draft in drafts} == {"42"}


def test_confidence_is_the_vote_s_share_without_a_calibration():
    trace = Trace.load(SAMPLES / "trace-v1-prm.json")
    assert trace.confidence == trace.tally[0]["votes"] / 3 and "calibration" not in trace.settings


def test_a_trace_of_version_1_gains_its_calls_authors_and_calibration():
    stored = json.loads((SAMPLES / "trace-v1-tools.json").read_bytes())
    trace = Trace.load(SAMPLES / "trace-v1-tools.json")
    assert (trace.answer, trace.confidence) == (stored["answer"], stored["confidence"])
    for old, new in zip(stored["nodes"], trace.nodes, strict=True):
        assert old.items() <= new.items() and new["author"] == "cd143909"
    found = next(node for node in trace.nodes if node.get("tool") == "find")
    assert found["text"] == f"I look for {found['arguments']['things']}: {found['result']}"
    assert trace_from(trace.to_dict()).to_dict() == trace.to_dict()


def test_a_trace_of_version_2_opens_whole():
    stored = json.loads((SAMPLES / "trace-v2.json").read_bytes())
    assert Trace.load(SAMPLES / "trace-v2.json").to_dict() == stored | {"facts": []}


@pytest.mark.real
def test_a_sure_fact_overrules_the_prm_s_head_whoever_wrote_the_step(bars, monkeypatch):
    pipeline = pipeline_of(Reasoner(FAST_MODEL))
    monkeypatch.setattr(pipeline.scorer.head, "probabilities", lambda logits: logits * 0 + 0.99)
    false, own = Step("perception", "Peru is 72."), pipeline.settings["adapter"].partition("@")[2]
    steps = [replace(false, probabilities=(0.9,), author=author) for author in (own, "", "another")]
    scores = pipeline.scorer.start(pose(bars, "How much has Peru?")).score([(s,) for s in steps])
    assert [score.correctness < 0.5 for score in scores] == [True, True, True]
    assert "calibration" not in pipeline.settings
