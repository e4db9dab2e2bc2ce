"""The manual's snippets run, its commands parse, and its links lead somewhere."""

import functools
import json
import random
import re
import shlex
from pathlib import Path

import pytest

import stepcot
from stepcot.cli.arguments import parser
from stepcot.core import settings
from stepcot.core.problem import pose
from stepcot.core.protocols import score_every_step
from stepcot.core.steps import Step
from stepcot.data.rows import read_rows
from stepcot.search import strategies
from stepcot.tasks.checker import check_step
from stepcot.tasks.facts import Grid
from stepcot.tasks.questions.voice import Voice

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("stepcot/weights/*/README.md")]
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda p: p.parent.name + p.stem)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [code for kind, code in found if kind == language]


@pytest.fixture(scope="module")
def loaded():
    """The fast preset stands in for the default."""
    build = functools.cache(stepcot.Reasoner)
    return lambda model=settings.FAST_MODEL: build(model)


@pytest.fixture
def run(bars, tmp_path, monkeypatch, loaded):
    """Runs a page's Python beside a chart.png, and returns its names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(stepcot, "Reasoner", loaded, raising=False)
    (tmp_path / "chart.png").write_bytes(bars.read_bytes())

    def execute(page):
        exec("\n".join(blocks(ROOT / page, "python")), names := {})
        return names

    return execute


def test_every_page_with_python_is_run_below():
    pages = {page.name for page in PAGES if blocks(page, "python")}
    assert pages == {"README.md", "usage.md", "microscope.md", "architecture.md"}


@pytest.mark.real
@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_first_snippets_answer_and_save(run, page):
    assert run(page)["trace"].answer == stepcot.Trace.load("trace.html").answer == "31"


@pytest.mark.real
def test_the_tools_snippet_edits_and_labels(run, capsys):
    run("docs/microscope.md")
    assert "The winner changed from “31”" in capsys.readouterr().out
    assert json.loads(Path("labels.jsonl").read_text())["labels"] == [True, False]


def test_the_examples_of_extension_work(run, reasoner, monkeypatch):
    names = run("docs/architecture.md")
    monkeypatch.setitem(settings.STRATEGIES, "retry", "retry when in doubt")
    monkeypatch.setitem(strategies._STRATEGIES, "retry", names["retry"])
    trace = reasoner.solve("chart.png", "Why?", n=3, strategy="retry")
    assert sum(node["parent"] is None for node in trace.nodes) == 3  # A random model is in doubt.
    path = (Step("inference", "Short."), Step("inference", "x" * 150))
    scores = score_every_step(names["Brevity"](), pose("chart.png", "Why?"), path)
    assert [score.reward for score in scores] == [0.97, 0.25]
    grid = Grid("bar", ("Peru",), (("12",),))
    asked = names["double"](grid, Voice(random.Random(0), held_out=False))
    assert asked.answer == "24" and check_step(grid, asked, asked.chain[0])


def test_the_example_rows_are_read(bars, tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("a.png", "images/a.png"):
        (tmp_path / name).write_bytes(bars.read_bytes())
    (file := tmp_path / "rows.jsonl").write_text("".join(blocks(ROOT / "docs/formats.md", "json")))
    assert [item.marks for item in read_rows(file)[0]] == [(), (True, False), (True, False)]


@each_page
def test_a_page_s_commands_parse_and_its_links_hold(page):
    for line in "".join(blocks(page, "")).replace("\\\n", "").splitlines():
        if command := re.search(r"(?:^|-m )stepcot (.*)", line):
            words = re.sub(r"\.\.\.|[\[\]]", "", command[1]).replace(" K", " 1")
            assert parser().parse_args(shlex.split(words, comments=True)).run
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / (target or page.name)
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
