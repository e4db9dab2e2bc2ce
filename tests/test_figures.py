import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from stepcot import StepcotError, Trace
from stepcot.app.imports import read_run
from stepcot.cli import main
from stepcot.evaluate.figures import shipped
from stepcot.evaluate.figures.catalogue import PLOTS, chain_figure, draw
from stepcot.evaluate.figures.records import read_record
from stepcot.evaluate.figures.shipped import shipped_records
from stepcot.trace import chain_of
from stepcot.view.interactive import figures

ASSETS = Path(__file__).parent.parent / "assets"
CHARTQA = ASSETS / "results" / "chartqa"


def test_the_shipped_figures_are_all_drawn_in_both_forms(tmp_path):
    assert main(["figures", "--out", str(tmp_path)]) == 0
    names = {"architecture", "chain", "similarity", *PLOTS}
    assert {f.name for f in tmp_path.iterdir()} == {
        f"{n}.{k}" for n in names for k in ("png", "svg")
    }
    assert "tabmwp (n=100)" in (tmp_path / "scaling.svg").read_text("utf-8")
    assert [name for name in PLOTS if not figures(draw(name, shipped_records(name)))] == []


def test_every_accuracy_has_its_n_and_an_interval():
    panels = [panel for name in PLOTS for panel in draw(name, shipped_records(name)).panels]
    own = [panel for panel in panels if "accuracy" in f"{panel.title} {panel.y_label}"]
    assert len(own) > 10 and all("(n=" in panel.title for panel in own)
    assert all(len(series.low) == len(series.y) for panel in own for series in panel.series)


def test_the_ablation_joins_only_runs_on_the_same_questions():
    record = read_record(CHARTQA)
    ppo = replace(record, settings=record.settings | {"adapter": "ppo@1"})
    wide = replace(record, settings=record.settings | {"n": 32})
    ladder = ["untuned", "+ steps", "+ 8 chains", "+ repairs", "+ PRM"]
    bars = draw("ablation", [record, ppo, wide]).panels[0].series[0]
    assert bars.x == [*ladder, "PPO", "32 chains"]
    assert bars.y[4] == 100 * record.summary["accuracy"]["default"]["mean"]
    others = [record, replace(ppo, metrics=ppo.metrics[1:])]
    assert draw("ablation", others).panels[0].series[0].x == ladder


def test_the_chain_figure_shows_the_trace_s_steps_and_totals():
    trace = Trace.load(shipped.CHAIN)
    texts = [text.get_text() for text in chain_figure(trace).axes[0].texts]
    nodes = chain_of(trace).nodes
    drawn = "".join(texts).replace(" ", "")  # A tool's words, and each line, are drawn apart.
    assert [node for node in nodes if node.step.text.replace(" ", "") not in drawn] == []
    assert f"{nodes[0].score.reward:.2f}" in texts
    assert texts[-2].startswith(f"Total reward {sum(node.score.reward for node in nodes):.2f}")


def test_a_missing_run_is_named(tmp_path, capsys, monkeypatch):
    assert main(["figures", str(CHARTQA), "gone", "--out", str(tmp_path)]) == 1
    assert "The run gone is missing" in capsys.readouterr().err
    monkeypatch.setattr(shipped, "ASSETS", tmp_path)
    assert main(["figures", "--out", str(tmp_path)]) == 1
    assert "chartqa is missing" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_plots_show_the_run_s_own_numbers():
    record = read_record(CHARTQA)
    summary = record.summary
    weighted = draw("scaling", [record]).panels[0].series[0]
    assert list(weighted.x) == [1, 2, 4, 8]
    assert weighted.y[-1] == 100 * summary["accuracy"]["weighted"]["mean"]
    assert weighted.low[0] == 100 * summary["accuracy"]["greedy"]["low"]
    line, direct = draw("tokens", [record]).panels[0].series
    assert line.x[-1] == 8 * line.x[0] == summary["costs"]["steps"]["tokens"]
    assert direct.y == [100 * summary["accuracy"]["direct"]["mean"]]
    every, selected = draw("rewards", [record]).panels[0].series
    assert sum(every.y) == pytest.approx(100) and selected.y[0] < every.y[0]


def test_the_command_draws_what_applies_to_its_runs(tmp_path, capsys):
    assert main(["figures", str(ASSETS / "training" / "prm"), "--out", str(tmp_path)]) == 0
    assert {file.stem for file in tmp_path.iterdir()} == {"architecture", "prm"}
    assert len(Image.open(tmp_path / "prm.png").getcolors(10**6)) > 50
    assert main(["figures", str(tmp_path), "--out", str(tmp_path)]) == 1
    assert "not a run folder" in capsys.readouterr().err


def test_a_run_s_name_stays_text():
    (figure,) = figures(draw("scaling", [replace(read_record(CHARTQA), name="<a href=x>")]))
    assert figure.layout.title.text.startswith("&lt;a href=x&gt;")


def test_an_uploaded_run_is_refused_by_cause(tmp_path):
    shutil.copytree(CHARTQA, run := tmp_path / "run")
    assert read_run(list(run.iterdir())).summary["graded"] == 200
    with pytest.raises(StepcotError, match="together"):
        read_run([run / "summary.json"])
    summary = json.loads((run / "summary.json").read_text())
    (run / "summary.json").write_text(json.dumps(summary | {"curve": {"1": 3, "2": 4}}))
    with pytest.raises(StepcotError, match="the upload is damaged"):
        read_run(list(run.iterdir()))
    (run / "summary.json").write_text("{")
    with pytest.raises(StepcotError, match="^the upload/summary.json is damaged"):
        read_run(list(run.iterdir()))


@pytest.mark.real
def test_a_user_s_evaluation_gives_its_own_chain_and_similarity(tmp_path):
    run = Path(__file__).parent / "samples" / "run-v1"
    assert main(["figures", str(run), "--out", str(tmp_path)]) == 0
    question = Trace.load(run / "traces" / "00001.json").question
    assert question[:20] in (tmp_path / "chain.svg").read_text("utf-8")
    assert "run-v1 (n=" in (tmp_path / "similarity.svg").read_text("utf-8")
