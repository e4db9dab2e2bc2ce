"""`stepcot train all`, on a tiny model."""

import json
import math
import time
from types import SimpleNamespace

import pytest
from PIL import Image
from torch.nn import Linear

from stepcot import Reasoner
from stepcot.cli import main
from stepcot.facts.ocr import Ocr
from stepcot.models.adapter import load_adapter
from stepcot.runs import CHECKS, METRICS, SUMMARY, Run, open_run
from stepcot.train import budget, drafts, loop, phases, skills
from stepcot.train.budget import Budget
from stepcot.verify.prm.weights import load_prm

pytestmark = pytest.mark.usefixtures("short_chains")


@pytest.fixture
def command(taught, tmp_path, monkeypatch):
    """Six images with two questions each."""
    monkeypatch.setattr(Ocr, "read", lambda *_, **__: [])
    monkeypatch.setattr(budget, "_MOST_PPO_UPDATES", 1)
    monkeypatch.setattr(drafts, "_SAMPLE", drafts.Sampling(n=3))
    rows = []
    for number in range(6):
        Image.new("RGB", (40 + number, 30), "red").save(tmp_path / f"{number}.png")
        row = {"image": f"{number}.png", "answer": "west", "choices": ["north", "east", "west"]}
        rows += [row | {"question": "Where?", "steps": ["It is west."]}, row | {"question": "Way?"}]
    (tmp_path / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    words = ["train", "all", "--data", tmp_path / "items.jsonl", "--out", tmp_path / "run"]
    words += [*taught, "--n", 2]
    return [*map(str, words), "--rate", "0.03", "--tiles", "2"]


def test_all_phases_run_resume_and_bring_their_prm(command, tmp_path, monkeypatch, capsys):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(phases.ppo, "train_ppo", stop)
        assert main(command) == 130
    run, printed = Run(tmp_path / "run"), capsys.readouterr().out
    assert printed.index("the estimate for the whole run") < printed.index("After the start")
    assert "8 questions are for training, 2 decide what is kept, and 2 are held out" in printed
    before = run.rows(CHECKS)
    assert main(command) == 1 and "add --resume" in capsys.readouterr().err
    assert main([*command, "--resume"]) == 0
    checks, summary = run.rows(CHECKS), run.read(SUMMARY)
    assert checks[:3] == before and [c["phase"] for c in checks] == ["start", "sft", "prm", "ppo"]
    assert summary["final"]["mean"] == 1 > summary["final"]["low"]
    assert sum(summary["chains"].values()) == 8 and summary["chains"]["given"] == 4

    held = {mark["id"] for part in ("tuning", "held_out") for mark in checks[0][part]}
    assert not held & {row["id"] for row in run.rows("drafts.jsonl")}
    assert checks[0]["tuning"][0]["image"] != checks[0]["held_out"][0]["image"]
    tuned = load_adapter(run.folder / "phases" / "sft")
    assert load_prm(run.folder).adapter.digest == tuned.digest and tuned.tools

    trace = Reasoner(adapter=run.folder).solve(tmp_path / "0.png", "Way?", 1)
    assert trace.settings["scorer"].startswith("run@") and trace.settings["tiles"] == 2
    assert "8 questions from" in trace.to_dict()["note"]


def test_a_harmful_phase_is_not_kept_and_the_report_says_so(command, tmp_path, monkeypatch, capsys):
    # Two marks of the tuning part and two held out, after the start and after step tuning.
    outcomes = iter([[1, 1, 0, 1], [1, 0, 1, 0]])

    def check(pipeline, rows, *_):
        marks = zip(rows, next(outcomes), strict=True)
        same = {"truth": ["west"], "image": "", "question": "Way?"}
        return [same | {"id": row.id, "right": mark, "answer": str(mark)} for row, mark in marks]

    monkeypatch.setattr(phases, "check", check)
    monkeypatch.setattr(Budget, "seconds_for", lambda _, phase, n: 1e9 if phase == "sft" else 0)
    monkeypatch.setattr(budget, "_UPDATES", 1)
    assert main(command) == 0
    run, printed = Run(tmp_path / "run"), capsys.readouterr().out
    assert "step tuning is not kept: right answers on the tuning part fell from 2 to 1" in printed
    assert "There was no PPO: the time ran out." in printed
    summary = run.read(SUMMARY)
    assert [len(summary["phases"][1][change]) for change in ("won", "lost")] == [1, 1]
    assert summary["final"] == summary["start"] and summary["won"] == summary["lost"] == []
    assert load_adapter(run.folder).digest == load_adapter(tmp_path / "taught").digest


def test_too_few_images_are_refused(data, tmp_path, capsys):
    assert main(["train", "all", "--data", str(data), "--out", str(tmp_path / "run")]) == 1
    printed = capsys.readouterr()
    assert "Training HuggingFaceTB/SmolVLM-500M-Instruct." in printed.out
    assert "the data has 2" in printed.err
    assert not (tmp_path / "run").exists()


def test_the_rate_falls_to_a_deadline_that_comes_before_the_last_update(tmp_path, monkeypatch):
    run, layer, clock = open_run(tmp_path, "sft", {"seed": 0}, "", "", False), Linear(1, 1), [0]
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def losses(update):
        clock[0] += 1
        yield layer.weight.sum(), {}

    loop.optimise(run, layer, losses, 20, 1.0, lambda: None, deadline=4)
    assert [row["rate"] for row in run.rows(METRICS)] == [1, 0.75, 0.5, 0.25]


def test_a_budget_shrinks_the_checks_and_the_phases(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    free, tight = Budget(10.0, math.inf), Budget(10.0, 5600.0)
    assert (free.images_to_hold(600, 1200), tight.images_to_hold(600, 1200)) == (120, 25)
    assert tight.seconds_for("drafts", 50) == pytest.approx(0.35 * (5600 - 3 * 300))
    assert tight.seconds_for("ppo", 50) == pytest.approx(5600 - 300)
    passes = [free.sizes("sft", 75, 75, seconds)["passes"] for seconds in (math.inf, 1100, 1)]
    assert passes == [3, 2, 1]


def marks(*rights):
    return [{"right": right, "image": str(number)} for number, right in enumerate(rights)]


@pytest.mark.parametrize(("lost", "won", "harmful"), [(3, 0, False), (4, 0, True), (9, 5, False)])
def test_skills_are_lost_only_by_two_points_beyond_noise(lost, won, harmful):
    before = marks(*[1] * 50, *[0] * 50)
    after = marks(*[0] * lost, *[1] * (50 - lost + won), *[0] * (50 - won))
    assert skills.compare(before, after)["lost"] is harmful


def test_a_phase_that_forgets_is_not_kept(command, tmp_path, monkeypatch, capsys):
    measured = iter([marks(1, 1, 1, 1), marks(1, 0, 0, 0)])
    monkeypatch.setattr(skills, "measure", lambda *_: next(measured))
    same = {"truth": ["west"], "image": "", "question": "", "id": "", "right": 1, "answer": ""}
    monkeypatch.setattr(phases, "check", lambda _, rows, *rest: [same] * len(rows))
    monkeypatch.setattr(Budget, "seconds_for", lambda _, phase, n: 1e9 if phase == "sft" else 0)
    monkeypatch.setattr(budget, "_UPDATES", 1)
    assert main([*command, "--skills", "4"]) == 0
    printed = capsys.readouterr().out
    assert "it forgot too much. On 4 questions of the shipped skills" in printed
    assert "from 100.0% to 25.0%" in printed and "from 100.0% to 100.0%: +0.0" in printed
    assert load_adapter(tmp_path / "run").digest == load_adapter(tmp_path / "taught").digest


def test_one_phase_that_forgets_keeps_its_start_and_loses_no_weights(
    command, tmp_path, monkeypatch, capsys
):
    measured = iter([marks(1, 1, 1, 1), marks(1, 0, 0, 0)])
    monkeypatch.setattr(skills, "measure", lambda *_: next(measured))
    monkeypatch.setattr(skills, "assemble", lambda *_: None)
    words = ["train", "sft", *command[2:8], "--skills", "4", "--replay", "1", "--rate", "0.03"]
    start, run = load_adapter(tmp_path / "taught").digest, Run(tmp_path / "run")
    for more in ([], ["--resume"]):
        assert main([*words, *more]) == 0
        assert f"--adapter {run.folder / 'rejected'}" in capsys.readouterr().out
        assert load_adapter(run.folder).digest == start
        assert load_adapter(run.folder / "rejected").digest != start
    drift = [row["replay_kl"] for row in run.rows(METRICS)]
    assert abs(drift[0]) < 1e-5 < drift[-1]


def test_a_folder_of_images_with_one_question_is_judged_by_the_verifier(
    command, tmp_path, monkeypatch, capsys
):
    (folder := tmp_path / "images").mkdir()
    for image in tmp_path.glob("*.png"):
        image.rename(folder / image.name)
    command[3] = str(folder)
    assert main(command) == 1 and "give --question" in capsys.readouterr().err
    assert main([*command, "--question", "Which way?", "--skills", "2"]) == 0
    run, printed = Run(tmp_path / "run"), capsys.readouterr().out
    assert "There was no PRM tuning: no question has an answer." in printed
    assert "the share that the verifier accepts went from 0.0%" in printed
    assert "Accuracy is not measured" in printed and "On 2 questions of the shipped" in printed
    # Nothing is printed on these images, so no chain has evidence for it.
    assert run.read(SUMMARY)["chains"] == {"none": 4}
    assert Run(run.folder / "phases" / "ppo").header["settings"]["reward"] == "verifier"
