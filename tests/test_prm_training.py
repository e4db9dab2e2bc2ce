import json
import math
from dataclasses import replace

import pytest
import torch

from stepcot import Reasoner, StepcotError
from stepcot.cli import main
from stepcot.core.agreement import calibration_error
from stepcot.data.rows import read_rows
from stepcot.reasoner import pipeline_of
from stepcot.runs import METRICS, Run
from stepcot.train import loop
from stepcot.train.prm import fit, samples, training
from stepcot.train.prm.batch import Batch
from stepcot.train.prm.dataset import own_units
from stepcot.train.recipes import PrmRecipe
from stepcot.verify.prm.weights import load_prm

pytestmark = pytest.mark.usefixtures("short_chains")


@pytest.fixture(scope="module")
def recipe(tiny, adapter):
    return PrmRecipe(tiny, adapter, "none", 5, questions=2, rollouts=2, epochs=3, rate=0.01, seed=0)


def test_a_run_killed_in_each_stage_equals_an_unbroken_one(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "_IMAGES_AT_ONCE", 2)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    training.train_prm(recipe, tmp_path / "whole")
    for owner, name in ((samples, "_sample"), (training, "read_steps"), (fit, "label_loss")):
        calls, real = [], getattr(owner, name)

        def dies_on_the_second(*arguments, calls=calls, real=real):
            calls.append(1)
            if len(calls) == 2:
                raise KeyboardInterrupt
            return real(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, name, dies_on_the_second)
            training.train_prm(recipe, tmp_path / "broken", resume=True)
    training.train_prm(recipe, tmp_path / "broken", resume=True)
    whole, broken = (load_prm(tmp_path / name).name.split("@")[1] for name in ("whole", "broken"))
    assert whole == broken
    ends = [row for row in Run(tmp_path / "broken").rows(METRICS) if "held_out_loss" in row]
    assert [row["epoch"] for row in ends] == [1, 2, 3]
    assert ends[-1]["held_out_loss"] < ends[0]["held_out_loss"]
    assert all(-1 <= row["correlation"] <= 1 for row in ends)
    with pytest.raises(StepcotError, match="add --resume"):
        training.train_prm(recipe, tmp_path / "whole")


def test_marks_and_bare_answers_train_a_prm_that_can_be_used(tiny, adapter, data, tmp_path, capsys):
    marked = [
        {"image": "red.png", "prompt": "Shade?", "completions": [text], "labels": [right]}
        for text, right in (("It is red.", True), ("It is a green frog.", False))
    ]
    data.write_text(data.read_text() + "".join(json.dumps(row) + "\n" for row in marked))
    out = tmp_path / "run"
    options = ["--model", tiny, "--adapter", adapter, "--scorer", "none", "--epochs", "400"]
    assert main(["train", "prm", "--data", str(data), "--out", str(out), *options]) == 0
    assert "Row 5 is skipped. It has neither an answer nor steps." in capsys.readouterr().err
    rollouts = Run(out).rows("samples.jsonl")[0]["rollouts"][0]
    for first in {lines[0] for _, lines, _ in rollouts}:
        assert sum(lines[0] == first and given <= 1 for given, lines, _ in rollouts) >= 4
    reasoner = Reasoner(tiny, adapter, out)
    right, wrong = (
        reasoner.score(tmp_path / "red.png", "Shade?", m["completions"])[0] for m in marked
    )
    assert right["scores"]["correctness"] > 0.5 > wrong["scores"]["correctness"]
    assert f"trained on 6 questions from {tmp_path.name}." in pipeline_of(reasoner).scorer.note


def test_rows_that_share_an_image_stay_on_one_side(data, tmp_path):
    (item, *_), _ = read_rows(data)
    for number in range(20):
        (tmp_path / str(number)).write_bytes(bytes([number]))
    items = [replace(item, id=f"{i}", image=tmp_path / str(i % 20)) for i in range(400)]
    sides = {(u.id.split("-")[1], u.held_out) for u in own_units(items, 2, seed=0)}
    assert (len(sides), sum(held for _, held in sides)) == (20, 3)


def test_platt_scaling_mends_overconfident_scores():
    torch.manual_seed(0)
    true = torch.randn(4000)
    labels, logits = torch.bernoulli(true.sigmoid()), 4 * true + 2
    scale, shift = fit._platt(logits, labels, torch.ones(4000)).tolist()
    assert math.isclose(scale, 0.25, abs_tol=0.03) and math.isclose(shift, -0.5, abs_tol=0.1)
    assert calibration_error((logits * scale + shift).sigmoid(), labels) < 0.03


def test_a_prm_of_another_model_lends_its_upper_layers(recipe, tiny, adapter, tmp_path):
    lent = replace(recipe, scorer="auto", images=0, drills=1, rate=0.0, epochs=1, tiles=3)
    training.train_prm(lent, tmp_path)
    new, old = load_prm(tmp_path), load_prm("auto")
    assert new.head.body[0].weight[:, :-3].equal(old.head.body[0].weight)
    assert new.features[-3:] == ("ocr: supported", "ocr: contradicted", "ocr: beside the point")
    assert (new.adapter.is_for(tiny), len(new.head.centre), new.tiles) == (True, 64, 3)
    assert [row["id"] for row in Run(tmp_path).rows("samples.jsonl")] == [
        "drill-1000000",
        "drill-1000001",
    ]
    for tiles in (1, 5):
        reasoner = Reasoner(tiny, adapter, tmp_path, tiles)
        assert (pipeline_of(reasoner).scorer.backbone.tiles, pipeline_of(reasoner).chain_score) == (
            tiles,
            "product",
        )


def test_the_vote_s_loss_is_minus_the_log_of_the_right_chains_share():
    # A step of reward 1/16 leads to a right answer in one chain; three chains answer wrongly.
    logits = torch.full((4, 5), 30.0)
    logits[0] = 0
    labels = torch.tensor([[1.0], [1.0], [0.0], [1.0]]).repeat(1, 5)
    earlier, answers = torch.tensor([[-1], [0], [-1], [-1]]), torch.tensor([0, 1, 1, 1]).bool()
    chains, question = torch.tensor([1.0, 1, 3, 6]), torch.tensor([0, 0, 0, 1])
    batch = Batch(logits, logits, earlier, answers, labels, chains, question)
    assert fit.vote_loss(logits, batch).item() == pytest.approx(-math.log(1 / (1 + 3 * 16)))
    assert fit.vote_loss(logits, replace(batch, labels=torch.ones(4, 5))) == 0
