"""The headline figures are those of the kept runs, and those runs used the shipped weights."""

import json
from pathlib import Path

import pytest

from stepcot.core.intervals import percent
from stepcot.core.settings import FAST_MODEL, MODEL
from stepcot.engine.adapter import find_adapter
from stepcot.runs import SUMMARY, Run
from stepcot.scorers.prm.weights import load_prm
from stepcot.ui.examples import recorded

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("name", ["generated", "chartqa", "tabmwp", "daquar", "coco", "nlvr"])
@pytest.mark.parametrize(
    ("model", "folder", "pages"),
    [(MODEL, "", ("README.md", "docs/results.md")), (FAST_MODEL, "fast", ("docs/fast-preset.md",))],
)
def test_a_headline_figure_comes_from_its_run(name, model, folder, pages):
    run = Run(ROOT / "assets" / "results" / folder / name)
    summary = run.read(SUMMARY)
    assert run.header["settings"]["adapter"] == find_adapter("auto", model).name
    assert run.header["settings"]["scorer"] == load_prm("auto", model).name
    before, after = (percent(summary["accuracy"][m]) for m in (summary["baseline"], "default"))
    for page in pages:
        assert f"| {summary['graded']} | {before} | {after} |" in (ROOT / page).read_text("utf-8")


def test_the_ablation_s_figures_come_from_its_file():
    sets = json.loads((ROOT / "assets" / "results" / "ablation.json").read_text("utf-8"))
    text = (ROOT / "docs" / "results.md").read_text("utf-8")
    for part in sets["real"]:
        cells = (percent(own[part], signed=True) for own in sets.values() if part in own)
        assert " | ".join(cells) in text


def test_the_prm_s_figures_are_of_the_shipped_prm():
    measured = json.loads((ROOT / "assets" / "results" / "prm.json").read_text("utf-8"))
    assert measured["scorer"] == load_prm("auto").name
    gain = percent(measured["selection"]["majority"], signed=True)
    assert f"| majority | 530 | {gain} |" in (ROOT / "docs" / "fast-preset.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("ppo-test", "ppo"),
        ("search", "fast-preset"),
        ("tiles", "results"),
        ("tiles-augmented", "results"),
    ],
)
def test_a_comparison_s_figures_come_from_its_file(name, page):
    _, *rows = json.loads((ROOT / "assets" / "results" / f"{name}.json").read_text()).values()
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    for row in rows:
        assert f"| {percent(row['accuracy'])} | {percent(row['gain'], signed=True)} |" in text


def test_the_recorded_examples_are_of_the_shipped_weights():
    used = {(t.settings["adapter"], t.settings["scorer"]) for t in recorded().values()}
    assert used == {(find_adapter("auto", MODEL).name, load_prm("auto", MODEL).name)}


def test_the_speed_table_comes_from_its_files():
    text = (ROOT / "docs" / "speed.md").read_text("utf-8")
    for name in ("speed", "speed-llama-cpp"):
        for row in json.loads((ROOT / "assets" / "results" / f"{name}.json").read_text())["rows"]:
            turns = (row[turn] for turn in ("new image", "second question"))
            cells = " | ".join(f"{t['first_step']:.1f} | {t['total']:.1f}" for t in turns)
            assert f"| {row['engine']} | {cells} | {row['peak_gb']:.1f} |" in text


@pytest.mark.parametrize("name", ["app", "app-five-tiles"])
def test_the_app_s_times_come_from_their_file(name):
    found = json.loads((ROOT / "assets" / "results" / f"{name}.json").read_text())
    first, answer, each = found["first_card"], found["answer"], found["answer"]["each"]
    late = f"{sum(seconds > 20 for seconds in each)} of {len(each)}"
    row = f"| {first['median']:.1f} | {answer['median']:.1f} | {max(each):.1f} | {late} |"
    assert row in (ROOT / "docs" / "speed.md").read_text("utf-8")
