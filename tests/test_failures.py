"""Evaluations, audits and gradings lose no finished row, and never grade a failed one."""

import copy
import json
from dataclasses import replace

import pytest
from replies import write_replies

from stepcot import StepcotError
from stepcot.cli import auditing, main, measuring
from stepcot.core.errors import Failure
from stepcot.core.protocols import Scorer
from stepcot.core.tree import Score
from stepcot.pipeline import Pipeline
from stepcot.reasoner import pipeline_of
from stepcot.runs import PREDICTIONS, SUMMARY, Run

EVAL = ["eval", "--n", "2", "--methods", "default"]
KINDS = {
    "eval": (EVAL, {"answer": "3"}),
    "audit": (["audit"], {"answer": "3", "reasoning": "It is 3.\nAnswer: 3"}),
    "steps": (["eval"], {"steps": ["It is 3.", "It is 4."], "labels": [True, False]}),
}
pytestmark = pytest.mark.usefixtures("short_chains")


class Moody(Scorer):
    """A scorer that raises what `errors` has for a question."""

    name, note = "moody", "Scores are made up. It cannot see."

    def __init__(self):
        self.errors, self.asked = {}, []

    def start(self, problem):
        self.asked.append(problem.question)
        if error := self.errors.get(problem.question):
            raise error
        return self

    def score(self, chains):
        return [Score(0.9, 0.9) for _ in chains]


@pytest.fixture
def scorer():
    return Moody()


@pytest.fixture
def command(reasoner, scorer, tmp_path, monkeypatch):
    """Runs a command on the rows q0 to q3, and gives its exit code and its run."""
    moody = copy.copy(reasoner)
    moody._pipeline = replace(pipeline_of(reasoner), scorer=scorer)
    for module in (auditing, measuring):
        monkeypatch.setattr(module, "auditor_of", lambda _: moody._pipeline.auditor)
    monkeypatch.setattr(measuring, "reasoner_of", lambda _: moody)

    def run(kind, device="server", *more):
        monkeypatch.setattr(pipeline_of(moody).policy, "device", device)
        (name, *options), fields = KINDS[kind]
        rows = [{"id": f"id{n}", "image": "red.png", "question": f"q{n}"} for n in range(4)]
        file = write_replies(tmp_path, [row | fields for row in rows])
        out = tmp_path / "run"
        return main([name, str(file), "--out", str(out), *options, *more]), Run(out)

    return run


def ids(run):
    return [row["id"] for row in run.rows(PREDICTIONS)]


@pytest.mark.parametrize(("kind", "device"), [*((k, "server") for k in KINDS), ("eval", "cpu")])
def test_a_failed_row_is_named_left_out_and_tried_again(command, scorer, kind, device, capsys):
    scorer.errors["q1"] = Failure("The reply was cut short.")
    code, run = command(kind, device)
    out, err = capsys.readouterr()
    summary = run.read(SUMMARY)
    assert (code, ids(run), run.header["status"]) == (0, ["id0", "id2", "id3"], "incomplete")
    assert [(one["id"], one["reason"]) for one in summary["failed"]] == [
        ("id1", "The reply was cut short.")
    ]
    assert summary.get("graded", summary.get("chains")) == 3 and summary["skipped"] == []
    assert "Row 2 (id id1" in err and "cut short" in err and "1 row failed: id1." in out
    report = (run.folder / "report.html").read_text()
    assert "1 row failed: id1." in report and "cut short" in report
    scorer.errors, scorer.asked = {}, []
    assert command(kind, device)[0] == 0 and scorer.asked == ["q1"]
    assert (len(ids(run)), run.read(SUMMARY)["failed"], run.header["status"]) == (4, [], "finished")
    assert " failed" not in capsys.readouterr().out


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_in_which_every_row_fails_gives_no_accuracy(command, scorer, kind, capsys):
    scorer.errors = dict.fromkeys(["q0", "q1", "q2", "q3"], Failure("The reply was empty."))
    code, run = command(kind)
    out, err = capsys.readouterr()
    assert (code, out, ids(run)) == (1, "", [])
    assert err.endswith("could be used: 4 failed. The first: The reply was empty.\n")
    assert len(run.read(SUMMARY)["failed"]) == 4
    assert "accuracy" not in json.dumps(run.read(SUMMARY))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("error", "code"), [(StepcotError("401"), 1), (KeyboardInterrupt(), 130)])
def test_a_run_that_is_ended_keeps_each_finished_row(command, scorer, kind, error, code):
    scorer.errors["q2"] = error
    found, run = command(kind)
    assert (found, ids(run), scorer.asked) == (code, ["id0", "id1"], ["q0", "q1", "q2"])


@pytest.mark.parametrize("kind", KINDS)
def test_the_note_is_said_once_for_a_run_and_again_on_resume(command, kind, capsys):
    for _ in range(2):
        _, run = command(kind)
        assert "".join(capsys.readouterr()).count("It cannot see.") == 1
    assert "It cannot see." in (run.folder / "report.html").read_text()


def test_dropped_chains_are_summed(command, monkeypatch, capsys):
    def trace(*given, make=Pipeline.trace, **more):
        found = make(*given, **more)
        note = "It cannot see. 2 of the chains gave no vote. They looped."
        return replace(found, usage={**found.usage, "failed_chains": 2}, _note=note)

    monkeypatch.setattr(Pipeline, "trace", trace)
    summary = command("eval")[1].read(SUMMARY)
    assert (summary["failed_chains"], summary["note"], len(summary["curve"])) == (
        8,
        "It cannot see.",
        2,
    )
    assert "8 chains failed, and did not vote." in capsys.readouterr().out


def test_a_strategy_that_the_model_cannot_follow_is_named(command, reasoner, monkeypatch, capsys):
    monkeypatch.setattr(type(pipeline_of(reasoner).policy), "stepwise", False)
    command("eval", "server", "--strategy", "beam")
    assert capsys.readouterr().err.count("sampled in place of beam") == 1
