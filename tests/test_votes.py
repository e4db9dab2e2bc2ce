"""Voting again on a finished trace, and marking its steps."""

import json
from pathlib import Path

import pytest

from stepcot import StepcotError, Trace
from stepcot.data.rows import read_rows
from stepcot.trace import outcome_of
from stepcot.view.votes import ballots

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def trace(tmp_path):
    """Five chains of a step and an answer. The last two are identical."""
    data = json.loads((SAMPLES / "trace-v1-prm.json").read_text())
    data["nodes"] = []
    for answer, reward in (("two", 0.1), ("7", 0.9), ("2.0", 0.2), ("2", 0.3), ("2", 0.3)):
        first = len(data["nodes"]) + 1
        step = {"id": first, "parent": None, "kind": "perception", "text": f"It shows {answer}."}
        last = {"id": first + 1, "parent": first, "kind": "answer", "text": answer, "reward": 0.5}
        data["nodes"] += [step | {"reward": reward, "confidence": 1}, last | {"confidence": 1}]
    data["nodes"][2]["reward"] = 1.0
    (tmp_path / "t.json").write_text(json.dumps(data))
    return Trace.load(tmp_path / "t.json")


def test_a_re_vote_says_what_moved_the_winner(trace):
    majority = trace.revote(select="majority")
    assert (trace.answer, majority.answer) == ("7", "2")
    assert majority.explain(trace) == (
        "The winner changed from “7” to “2”, because the rule is now majority vote. "
        "“2” beats “7” on votes, 4 to 1. Before: “7” beats “2” on total weight, 0.5 to 0.45."
    )
    assert trace.revote(chain_score="last").tally[0]["key"] == "2"
    assert majority.revote(n=2).explain() == "“two” ties with “7” on votes, and came first."
    assert majority.tally[0]["texts"] == ["2", "2", "2.0", "two"]


def test_a_re_vote_keeps_every_node_and_can_be_saved_and_undone(trace, tmp_path):
    trace.revote(n=1).save(tmp_path / "one.html")
    one = Trace.load(tmp_path / "one.html")
    assert (one.answer, one.nodes, one.revote(n=5).answer) == ("two", trace.nodes, "7")
    table = ballots(outcome_of(one))
    assert "<td>two</td><td>2</td>" in table and table.count("not counted") == 3
    with pytest.raises(StepcotError, match="from 1 to 5"):
        trace.revote(n=6)
    with pytest.raises(StepcotError, match="no rule"):
        trace.revote(select="luck")


def test_marks_become_rows_that_training_reads_with_each_step_labelled_once(trace, tmp_path):
    with pytest.raises(StepcotError, match="No step"):
        trace.save_labels(tmp_path / "labels.jsonl")
    marked = trace.mark(4, True).mark(7, False).mark(1, True).mark(1, None)
    assert [node["id"] for node in marked.nodes if "mark" in node] == [4, 7, 9]
    marked.save(tmp_path / "t.html")
    Trace.load(tmp_path / "t.html").save_labels(tmp_path / "labels.jsonl")
    items, bad = read_rows(tmp_path / "labels.jsonl")
    assert [([step.text for step in item.steps], item.marks) for item in items] == [
        (["It shows 7.", "7"], (None, True)),
        (["It shows 2."], (False,)),
    ]
    assert not bad and items[0].problem().image.tobytes() == trace.image.tobytes()


def test_version_1_labels_open_and_a_newer_version_is_refused(tmp_path):
    (item,), _ = read_rows(SAMPLES / "labels-v1.jsonl")
    assert (item.marks, item.steps[1].text) == ((True, True), "White vase is $6.13.")
    newer = (SAMPLES / "labels-v1.jsonl").read_text().replace('"version": 1', '"version": 3')
    (tmp_path / "new.jsonl").write_text(newer)
    with pytest.raises(StepcotError, match="format version 3"):
        read_rows(tmp_path / "new.jsonl")


def test_version_2_labels_hold_an_image_once_and_may_be_joined_and_shuffled(tmp_path):
    first, second = (SAMPLES / "labels-v2.jsonl").read_text().splitlines(True)
    assert "data:image" in first and "data:image" not in second
    (tmp_path / "all.jsonl").write_text(second + (SAMPLES / "labels-v1.jsonl").read_text() + first)
    items, bad = read_rows(tmp_path / "all.jsonl")
    assert [item.marks for item in items] == [(None, False), (True, True), (True, True)]
    assert [item.problem().image.size for item in items] == [(8, 6), (260, 171), (8, 6)] and not bad
    (tmp_path / "cut.jsonl").write_text(second)
    with pytest.raises(StepcotError, match="No row holds its image"):
        read_rows(tmp_path / "cut.jsonl")
