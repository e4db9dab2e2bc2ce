import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from stepcot import StepcotError
from stepcot.cli import main
from stepcot.figures.catalogue import PLOTS, draw
from stepcot.figures.records import read_record, shipped_records
from stepcot.ui.imports import read_run
from stepcot.view.interactive import figures

ASSETS = Path(__file__).parent.parent / "assets"
CHARTQA = ASSETS / "results" / "chartqa"


def test_every_plot_has_shipped_runs_to_draw():
    records = shipped_records()
    assert [name for name in PLOTS if not figures(draw(name, records))] == []


def test_plots_show_the_run_s_own_numbers():
    record = read_record(CHARTQA)
    summary = record.summary
    weighted = draw("scaling", [record]).panels[0].series[0]
    assert list(weighted.x) == [1, 2, 4, 8]
    assert weighted.y[-1] == 100 * summary["accuracy"]["weighted"]["mean"]
    assert weighted.low[0] == 100 * summary["accuracy"]["greedy"]["low"]
    line, direct, _ = draw("tokens", [record]).panels[0].series
    assert line.x[-1] == 8 * line.x[0] == summary["costs"]["steps"]["tokens"]
    assert direct.y == [100 * summary["accuracy"]["direct"]["mean"]]
    every, selected = draw("rewards", [record]).panels[0].series
    assert sum(every.y) == pytest.approx(100) and selected.y[0] < every.y[0]


def test_the_command_draws_what_applies_to_its_runs(tmp_path, capsys):
    assert main(["figures", str(ASSETS / "training" / "prm"), "--out", str(tmp_path)]) == 0
    assert [file.name for file in tmp_path.iterdir()] == ["prm.png"]
    assert len(Image.open(tmp_path / "prm.png").getcolors(10**6)) > 50
    assert main(["figures", str(tmp_path), "--out", str(tmp_path)]) == 1
    assert "not a run folder" in capsys.readouterr().err


def test_a_run_s_name_stays_text():
    (figure,) = figures(draw("scaling", [replace(read_record(CHARTQA), name="<a href=x>")]))
    assert figure.layout.title.text.startswith("&lt;a href=x&gt;")


def test_an_uploaded_run_is_refused_by_cause(tmp_path):
    shutil.copytree(CHARTQA, run := tmp_path / "run")
    assert read_run(list(run.iterdir()), "mine").summary["graded"] == 200
    with pytest.raises(StepcotError, match="together"):
        read_run([run / "summary.json"], "mine")
    summary = json.loads((run / "summary.json").read_text())
    (run / "summary.json").write_text(json.dumps(summary | {"curve": {"1": 3, "2": 4}}))
    with pytest.raises(StepcotError, match="mine is damaged"):
        read_run(list(run.iterdir()), "mine")
    (run / "summary.json").write_text("{")
    with pytest.raises(StepcotError, match="^the upload/summary.json is damaged"):
        read_run(list(run.iterdir()), "mine")
