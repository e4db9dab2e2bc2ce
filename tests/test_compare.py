import json
import shutil
from pathlib import Path

import pytest
from replies import ROWS, write_replies

from stepcot.cli import main
from stepcot.evaluate.audit import audit

SAMPLE = Path(__file__).parent / "samples" / "run-v1"


@pytest.fixture
def compare(capsys):
    def compare(*arguments):
        assert main(["compare", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return compare


@pytest.fixture
def run(doubter, tmp_path):
    def run(name, rows):
        audit(
            {name: write_replies(tmp_path, rows, name)},
            tmp_path / name,
            lambda: doubter._pipeline.auditor,
        )
        return tmp_path / name

    return run


def test_won_is_what_b_gets_right_and_a_wrong(compare, run, audit_run):
    old, new = run("old", ROWS[:4]), run("new", ROWS[4:])
    found, back = compare(old, new), compare(audit_run, "--models", "new", "old")
    assert (found["won"], found["lost"]) == (back["lost"], back["won"]) == (["b", "d"], ["a"])
    # The red image's two questions change by -1 in all, and the blue one's by +2.
    assert found["difference"] == {"mean": 0.25, "low": -0.5, "high": 1}
    assert (found["both_right"], found["both_wrong"], found["notes"]) == (1, 0, [])
    change = found["changes"][0]
    assert change["shared"] == ["Japan is 43."]
    assert (change["a"]["steps"][0], change["a"]["first_wrong_step"]) == ("Peru is 21.", 2)
    assert (change["b"]["steps"][0], change["b"]["first_wrong_step"]) == ("Peru is 12.", None)
    assert compare(audit_run, audit_run, "--models", "old", "old")["won"] == []


def test_the_terminal_shows_chains_side_by_side_from_where_they_part(audit_run, capsys):
    assert main(["compare", str(audit_run)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[2:5] == [
        "both: 1. Japan is 43.",
        "A answers 22 | B answers 55",
        "2. Peru is 21. [first wrong] | 2. Peru is 12.",
    ]
    assert "B - A 2 won, 1 lost +25.0 (-50.0 to +100.0)" in lines


def test_rows_are_paired_by_their_question_and_not_by_their_number(compare, run):
    bare = [{key: value for key, value in row.items() if key != "id"} for row in ROWS]
    found = compare(run("old", bare[:4]), run("new", bare[:4:-1]))
    assert (found["won"], found["lost"], found["questions"]) == (["2", "4"], [], 3)
    assert found["notes"] == ["Rows left out because only old has their question: 1."]


def test_a_reworded_prompt_is_still_the_same_question(compare, run):
    reworded = [row | {"question": row["question"] + " Think."} for row in ROWS[4:]]
    assert compare(run("old", ROWS[:4]), run("new", reworded))["won"] == ["b", "d"]


def test_runs_of_the_same_models_are_paired_by_model_even_without_traces(compare, run, audit_run):
    after = run("after", [ROWS[4] | {"reasoning": "Answer: 31"}, *ROWS[5:], *ROWS[:4]])
    shutil.rmtree(after / "traces")
    found = compare(audit_run, after)
    assert (found["won"], found["lost"], found["changes"][0]["model"]) == (["a"], [], "new")
    assert found["notes"] == ["after has lost its traces, so its chains are not shown."]


def test_two_methods_of_a_version_1_evaluation(compare):
    found = compare(SAMPLE, "--methods", "free", "greedy")
    (change,) = found["changes"]
    assert (found["won"], change["a"]["answer"], change["b"]["answer"]) == (["a"], "1.15", "$1.38")
    assert "$7.51 - $6.46" in change["a"]["reply"] and "1.38" in change["b"]["steps"][-1]


def test_runs_that_cannot_be_compared_say_why(run, audit_run, tmp_path, capsys):
    old = run("old", ROWS[:4])
    ungraded = run("bare", [row | {"answer": None} for row in ROWS[4:]])
    for arguments, cause in [
        ([old], "Give a second run"),
        ([old, tmp_path / "gone"], "not a run folder"),
        ([old, audit_run], "--models A B"),
        ([audit_run, "--models", "old", "odd"], "no model 'odd': it has old, new"),
        ([old, old, "--methods", "free", "default"], "no method 'free'"),
        ([old, shutil.copytree(SAMPLE, tmp_path / "other")], "no question in common"),
        ([old, ungraded], "true answer"),
        ([audit_run, "--html", "rows.jsonl"], "must end in .html"),
    ]:
        assert main(["compare", *map(str, arguments)]) == 1
        assert cause in capsys.readouterr().err
