import json

import pytest
from replies import ROWS, write_replies

from stepcot import StepcotError, Trace
from stepcot.cli import main
from stepcot.core import images
from stepcot.core.settings import Sampling
from stepcot.evaluate.audit import audit
from stepcot.evaluate.faults import model_tables, summarise_models
from stepcot.evaluate.run import evaluate
from stepcot.runs import PREDICTIONS, REPORT, SUMMARY, Run


@pytest.fixture
def run(doubter, tmp_path):
    def run(rows=ROWS, out="run", **options):
        file = write_replies(tmp_path, rows)
        audit({"mine": file}, tmp_path / out, lambda: doubter._pipeline.auditor, **options)
        return Run(tmp_path / out)

    return run


def test_every_chain_is_split_scored_and_graded(run):
    done = run()
    rows = done.rows(PREDICTIONS)
    assert [(r["model"], r["answers"]["default"], r["first_wrong"]) for r in rows] == [
        ("old", "31", None),
        ("old", "22", "Peru is 21."),
        ("old", "12", "Japan is 21."),
        ("old", None, None),
        ("new", "22", "Peru is 21."),
        ("new", "55", None),
        ("new", "12", None),
        ("new", "Japan", None),
    ]
    assert [r["right"]["default"] for r in rows] == [1, 0, 1, 0, 0, 1, 1, 1]
    trace = Trace.load(done.folder / rows[1]["trace"])
    assert (trace.first_wrong, trace.settings["model"], trace.image.size) == (2, "old", (40, 30))
    old = done.read(SUMMARY)["models"]["old"]
    assert old.pop("accuracy")["mean"] == 0.5
    assert old.pop("causes")["lucky"]["examples"][0]["id"] == "c"
    assert old == {
        "chains": 4,
        "graded": 4,
        "right": 2,
        "no_answer": 1,
        "shortened": 0,
        "flagged": 2,
        "flagged_wrong": 1,
        "flagged_right": 1,
        "first_wrong_step": {"1": 1, "2": 1},
        "first_wrong_kind": {"perception": 2},
    }


def test_flags_scores_and_votes_are_summarised_over_all_models(run):
    done = run()
    summary = done.read(SUMMARY)
    found = {k: (v["n"], v["mean"]) for k, v in (summary["measures"] | summary["votes"]).items()}
    assert found == {
        "right_flagged": (5, 0.2),
        "wrong_flagged": (3, 0.6667),
        "auroc": (8, 1),
        "majority": (4, 0.75),  # A tie goes to the first model, which is wrong on one question.
        "weighted": (4, 1),
        "gain": (4, 0.25),
        "oracle": (4, 1),
    }
    assert model_tables(summary)["The models' vote"][3][2] == "+25.0 (+0.0 to +50.0)"
    assert "vote weighted by chain score" in (done.folder / REPORT).read_text("utf-8")
    rows = done.rows(PREDICTIONS)
    assert summarise_models(rows[:4])["votes"] == {}
    older = summarise_models([{k: v for k, v in row.items() if k != "score"} for row in rows])
    assert list(older["measures"]) == ["right_flagged", "wrong_flagged"] and "votes" not in older


def test_spellings_of_one_answer_vote_together(run):
    replies = {"a": "Answer: 4", "b": "Answer: three", "c": "Answer: 3.0"}
    rows = [ROWS[0] | {"answer": "3", "model": m, "reasoning": r} for m, r in replies.items()]
    assert run(rows).read(SUMMARY)["votes"]["majority"]["mean"] == 1


def test_an_image_is_opened_once_however_its_rows_are_scattered(run, monkeypatch, tmp_path):
    opened, read = [], images.read_bytes
    monkeypatch.setattr(images, "read_bytes", lambda source: opened.append(source) or read(source))
    run()
    assert sorted(f.name for f in opened if not isinstance(f, bytes)) == ["blue.png", "red.png"]


def test_a_killed_audit_resumes_and_refuses_changed_replies(run):
    whole, cut = run(out="whole"), run(limit=3)
    with (cut.folder / PREDICTIONS).open("a") as file:
        file.write('{"id": "d", "answ')
    first = (cut.folder / "traces" / "00001.json").stat().st_mtime_ns
    assert run().read(SUMMARY) == whole.read(SUMMARY)
    assert (cut.folder / "traces" / "00001.json").stat().st_mtime_ns == first
    for row in cut.rows(PREDICTIONS):
        assert (
            "trace" not in row or Trace.load(cut.folder / row["trace"]).question == row["question"]
        )
    with pytest.raises(StepcotError, match="other data"):
        run([ROWS[0] | {"reasoning": "Answer: 30"}, *ROWS[1:]])


def test_odd_rows_do_not_end_an_audit(run, tmp_path, capsys):
    (tmp_path / "junk.png").write_text("not an image")
    asked = {"image": "red.png", "question": "Which?"}
    long = "".join(f"Row {n} of the table shows a price of {n} dollars.\n" for n in range(300))
    done = run(
        [
            asked | {"image": "junk.png", "reasoning": "Answer: 1"},
            asked | {"reasoning": long + "Answer: 7", "answer": 7},
            asked | {"steps": ["Answer: 2", "It is 21.", "Answer: 3"]},
            asked | {"reasoning": "Answer: B", "choices": ["up", "down"], "answer": "down"},
        ]
    )
    assert "Row 1 is skipped. The file is not an image" in capsys.readouterr().err
    cut, listed, chosen = done.rows(PREDICTIONS)
    assert (cut["shortened"], cut["right"], cut["model"]) == (True, {"default": True}, "mine")
    assert (listed["answers"], listed["first_wrong"]) == ({"default": "3"}, "It is 21.")
    assert "right" not in listed and Trace.load(done.folder / listed["trace"]).answer == "3"
    assert (chosen["answers"], chosen["right"]) == ({"default": "down"}, {"default": True})


def test_rows_without_replies_are_refused_before_a_model_is_loaded(data, tmp_path):
    with pytest.raises(StepcotError, match="--column reasoning=NAME"):
        audit({"mine": data}, tmp_path / "run", pytest.fail)
    assert not (tmp_path / "run").exists()


def test_each_file_is_a_model_that_can_be_named(tiny, tmp_path, capsys):
    rows = [{key: value for key, value in row.items() if key != "model"} for row in ROWS]
    one, other = write_replies(tmp_path, rows[:4], "one"), write_replies(tmp_path, rows[4:])
    options = ["--out", str(tmp_path / "run"), "--model", tiny, "--scorer", "confidence"]
    assert main(["audit", str(one), f"tuned={other}", *options]) == 0
    lines = [line.split()[:3] for line in capsys.readouterr().out.splitlines()]
    assert ["one", "4", "50.0"] in lines and ["tuned", "4", "75.0"] in lines
    assert main(["compare", str(tmp_path / "run"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["won"] == ["b", "d"]


def test_eval_points_to_audit(reasoner, tmp_path, capsys, short_chains):
    file = write_replies(tmp_path, ROWS[:1])
    evaluate(file, tmp_path / "run", lambda: reasoner, Sampling(n=1), ["greedy"])
    assert f"stepcot audit {file} --out RUN" in capsys.readouterr().err
