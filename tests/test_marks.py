"""Files of marked steps, and the measures that grade a scorer on them."""

import csv
import json
import random

import pytest
from PIL import Image

from stepcot.cli import main
from stepcot.core.agreement import auroc, calibration_error, correlation, macro_f1
from stepcot.core.settings import Sampling
from stepcot.data.rows import read_rows
from stepcot.evaluate.report import tables
from stepcot.evaluate.run import evaluate
from stepcot.evaluate.steps import summarise_steps
from stepcot.runs import PREDICTIONS, REPORT, SUMMARY, Run

TRL = {"prompt": "Sum?", "completions": ["1 + 1 = 2", "2 + 2 = 5"], "labels": [True, False]}
BENCH = {"image": ["red.png"], "question": "Sum?", "answer": "B", "data_source": "Sums"}
BENCH["response"] = {"steps": ["Hmm.", "1 + 1 = 3", "2 + 2 = 4"], "process_correctness": [0, -1, 1]}


def write(tmp_path, *rows):
    Image.new("RGB", (40, 30), "red").save(tmp_path / "red.png")
    (tmp_path / "marks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "marks.jsonl"


def test_zero_is_neutral_in_one_format_and_wrong_in_the_other(tmp_path):
    (bench, trl), bad = read_rows(write(tmp_path, BENCH, TRL | {"labels": [1, 0]}))
    assert (bench.marks, bench.type, bench.image.name) == ((None, False, True), "Sums", "red.png")
    assert (trl.marks, trl.problem().image.getpixel((0, 0)), bad) == ((True, False), (255,) * 3, [])


def test_a_spreadsheet_of_marks_is_read(tmp_path):
    with (tmp_path / "marks.csv").open("w", newline="") as file:
        csv.writer(file).writerows([TRL, TRL.values()])
    (item,), _ = read_rows(tmp_path / "marks.csv")
    assert ([step.text for step in item.steps], item.marks) == (TRL["completions"], (True, False))


def test_steps_are_cut_whole_with_their_marks(tmp_path):
    steps = [" ", "start " + "word " * 400 + "end", *(f"Step {i}" for i in range(70))]
    row = TRL | {"completions": steps, "labels": [True, False, *[True] * 70]}
    (item,), _ = read_rows(write(tmp_path, row))
    assert (len(item.steps), item.marks[:2]) == (64, (False, True))
    assert item.steps[0].text.startswith("start") and item.steps[0].text.endswith("end")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (TRL | {"labels": [True]}, "2 steps and 1 labels"),
        (TRL | {"labels": [True, "maybe"]}, "'maybe' is none of"),
        (TRL | {"labels": None}, "no labels"),
        (TRL | {"completions": "text"}, "two lists"),
        (BENCH | {"image": ["red.png"] * 5}, "at most 4"),
        (BENCH | {"image": ["gone.png"]}, "no image file 'gone.png'"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_are_kept(row, cause, tmp_path):
    items, (bad,) = read_rows(write(tmp_path, TRL, row))
    assert (len(items), bad.row) == (1, 2)
    assert cause in bad.reason


def test_any_spoiled_row_is_read_or_reported(tmp_path):
    rng, spoilers = (
        random.Random(0),
        [None, 1, "x", [], [[1]], {}, {"steps": 1}, [None, None], "[1"],
    )
    rows = [row | {rng.choice(list(row)): rng.choice(spoilers)} for row in [TRL, BENCH] * 150]
    items, bad = read_rows(write(tmp_path, *rows))
    assert len(items) + len(bad) == 300 and len(bad) > 100
    assert all(len(item.marks) in (0, len(item.steps)) for item in items)


def test_eval_grades_a_scorer_by_macro_f1_and_resumes(tiny, tmp_path, capsys):
    command = ["eval", str(write(tmp_path, TRL, BENCH)), "--out", str(tmp_path / "run")]
    command += ["--model", tiny, "--scorer", "confidence"]
    assert main([*command, "--limit", "1"]) == main(command) == 0
    run = Run(tmp_path / "run")
    summary = run.read(SUMMARY)
    assert [len(row["scores"]) for row in run.rows(PREDICTIONS)] == [2, 3]
    assert (summary["steps"], summary["wrong"], summary["types"]["Sums"]["steps"]) == (4, 2, 2)
    assert [summary["types"]["Sums"]["macro_f1"][end] for end in ("low", "high")] == [0, 1]
    # A random model finds every step unlikely, so it calls all four wrong.
    assert summary["macro_f1"]["mean"] == pytest.approx(1 / 3, abs=1e-3)
    assert "macro F1" in capsys.readouterr().out


def test_the_measures_against_values_worked_by_hand():
    assert macro_f1([1, 1, 1, 0], [1, 1, 0, 0]) == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert auroc([0.9, 0.5, 0.5, 0.1], [1, 1, 0, 0]) == 3.5 / 4
    assert calibration_error([0.95, 0.95, 0.25, 1.0], [1, 0, 0, 1]) == pytest.approx(
        (0.9 + 0.25) / 4
    )
    assert correlation([1, 2, 3], [6, 4, 2]) == pytest.approx(-1)
    assert auroc([0.1], [1]) is correlation([1, 2], [1, 1]) is None


def test_kinds_of_error_stay_with_their_steps(tmp_path):
    row = TRL | {"completions": [" ", "a", "b"], "labels": [False, False, True]}
    rows = [row | {"errors": errors} for errors in ([["x"], ["Value", "ooc"], []], "none", [[]])]
    kept, *others = read_rows(write(tmp_path, *rows))[0]
    assert kept.errors == (("value", "ooc"), ())
    assert [item.errors for item in others] == [((), ())] * 2


def test_verdicts_are_graded_by_precision_recall_and_kind_of_error():
    row = {"type": "", "image": "a", "scores": [0.1, 0.2, 0.4, 0.9, 0.8, 0.1]}
    row["labels"] = [False, True, False, True, False, None]
    row["verdicts"] = ["contradicted"] * 2 + ["unchecked"] + ["supported"] * 2 + ["contradicted"]
    row["errors"] = [["value", "label"], [], ["ooc"], [], ["trend"], ["value"]]
    older = {"type": "", "image": "b", "scores": [0.0], "labels": [False]}
    summary = summarise_steps([row, older])
    assert {k: (v["n"], v["mean"]) for k, v in summary["measures"].items()} == {
        "contradicted_wrong": (2, 0.5),
        "wrong_contradicted": (3, 0.3333),
        "supported_true": (2, 0.5),
        "true_supported": (2, 0.5),
        "auroc": (6, 0.75),
    }
    assert {k: (v["n"], v["mean"]) for k, v in summary["errors"].items()} == {
        "label": (1, 1),
        "ooc": (1, 0),
        "trend": (1, 0),
        "value": (1, 1),
        "value, label, trend or magnitude": (2, 0.5),
    }
    assert tables(summarise_steps([older]))["Verdicts"][1][1:] == ["0", "none"]


def test_a_scorer_without_findings_judges_every_step_and_an_older_run_resumes(doubter, tmp_path):
    row = TRL | {"completions": ["It is 12.", "It is 21."], "errors": [[], ["value"]]}
    file, run = write(tmp_path, row, row | {"prompt": "Gap?"}), Run(tmp_path / "run")
    evaluate(file, run.folder, lambda: doubter, Sampling(n=1), ["greedy"], limit=1)
    (first,) = run.rows(PREDICTIONS)
    assert (first.pop("verdicts"), first.pop("errors")) == (
        ["supported", "contradicted"],
        [[], ["value"]],
    )
    run.rewrite(PREDICTIONS, [first])
    summary = evaluate(file, run.folder, lambda: doubter, Sampling(n=1), ["greedy"])
    assert (summary["steps"], summary["errors"]["value"]["n"]) == (4, 1)
    assert "contradicted steps that are wrong" in (run.folder / REPORT).read_text("utf-8")
