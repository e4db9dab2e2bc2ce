"""The manual's figures are those of the kept files, and those used the shipped weights."""

import pytest

from stepcot.app.examples import recorded
from stepcot.core.settings import FAST_MODEL, MODEL
from stepcot.evaluate.figures.records import FILES
from stepcot.evaluate.figures.shipped import ASSETS, MEASUREMENTS, RUNS, SETS
from stepcot.models.adapter import find_adapter
from stepcot.runs import Run
from stepcot.verify.prm.weights import load_prm


@pytest.fixture(scope="module")
def weights():
    """The names of each model's shipped adapter and PRM, which hold their digests."""
    return {
        m: (find_adapter("auto", m).name, load_prm("auto", m).name) for m in (MODEL, FAST_MODEL)
    }


def test_the_manual_has_the_figures_of_the_kept_files(script):
    assert script("tables").missing() == []


def test_the_reference_is_that_of_the_docstrings_and_the_help(script):
    reference = script("reference")
    assert reference.PAGE.read_text("utf-8") == reference.text()


def test_assets_hold_only_what_the_product_shows():
    shown = {ASSETS / run / name for run in RUNS for name in FILES}
    shown |= {ASSETS / "results" / f"{name}.json" for name in MEASUREMENTS}
    kept = {file for folder in ("results", "training") for file in (ASSETS / folder).rglob("*.*")}
    assert kept - shown == set()
    assert {ASSETS / run / "run.json" for run in RUNS} - kept == set()


def test_every_shipped_evaluation_is_of_the_shipped_weights(weights):
    for run in (run for run in RUNS if run.startswith("results/")):
        settings = Run(ASSETS / run).header["settings"]
        adapter, scorer = weights[settings["model"]]
        if settings["methods"] != ["greedy"]:  # One chain needs no scorer.
            assert settings["scorer"].split("@")[1] == scorer.split("@")[1], run
        if not run.endswith("-0"):  # Those measure adapters that PPO made.
            assert settings["adapter"] == adapter, run


def test_the_examples_are_of_the_shipped_weights(weights):
    made_by = {(one.settings["adapter"], one.settings["scorer"]) for one in recorded().values()}
    assert made_by == {weights[MODEL]}


@pytest.mark.parametrize("name", SETS)
def test_the_ablation_is_of_the_shipped_runs(script, name):
    tables = script("tables")
    summary, whole = tables.summary_of(name), tables.study("ablation")[name]["all"]
    assert whole["n"] == summary["graded"]
    assert tables.headline(summary).items() <= whole.items()
