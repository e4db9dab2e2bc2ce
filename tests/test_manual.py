"""The manual's snippets run, its commands parse, and its links lead somewhere."""

import functools
import json
import re
import shlex
from pathlib import Path

import pytest
from PIL import Image

import stepcot
from stepcot.cli import main
from stepcot.cli.arguments import parser
from stepcot.core.settings import FAST_MODEL
from stepcot.data.rows import read_rows
from stepcot.train import budget, drafts

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("stepcot/weights/*/README.md")]
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda p: p.parent.name + p.stem)


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    return [code for kind, code in found if kind == language]


@pytest.fixture(scope="module")
def loaded(tiny):
    """The small model stands in for the default, and a tiny model where no PRM is used."""
    build = stepcot.Reasoner
    plain = functools.cache(lambda: build(FAST_MODEL))

    def stand_in(**options):
        return build(tiny if "scorer" in options else FAST_MODEL, **options) if options else plain()

    return stand_in


@pytest.fixture
def run(bars, tmp_path, monkeypatch, loaded):
    """Runs a page's Python beside a chart.png, and returns its names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(stepcot, "Reasoner", loaded, raising=False)
    (tmp_path / "chart.png").write_bytes(bars.read_bytes())

    def execute(page):
        # TRL's example is run beside the reward function's tests.
        own = [code for code in blocks(ROOT / page, "python") if "from trl" not in code]
        exec("\n".join(own), names := {})
        return names

    return execute


def test_every_page_with_python_is_run_below():
    pages = {page.name for page in PAGES if blocks(page, "python")}
    assert pages == {"README.md", "usage.md", "audit.md"}


@pytest.mark.real
def test_the_readme_s_snippet_answers_and_saves(run):
    assert run("README.md")["trace"].answer == stepcot.Trace.load("trace.html").answer == "31"


@pytest.mark.real
def test_the_library_s_snippets_answer_edit_and_use_the_reader_s_own_objects(run, capsys):
    names = run("docs/usage.md")
    assert names["trace"].answer == stepcot.Trace.load("trace.html").answer == "31"
    assert "The winner changed from “31”" in capsys.readouterr().out

    assert re.fullmatch(r"I measure the image: it is \d+ pix.*", names["measured"].nodes[0]["text"])

    brief = names["brief"]
    assert brief.settings["scorer"] == "Brevity" and len(brief.nodes) >= 2
    for node in brief.nodes:
        assert node["reward"] == pytest.approx(max(0, 1 - len(node["text"]) / 200), abs=1e-3)

    heard = names["nodes"]
    alone = names["reasoner"].score("chart.png", "Add Japan and Chile.", [n["text"] for n in heard])
    assert heard[0]["scores"] == pytest.approx(alone[0]["scores"], abs=1e-3)  # It abstained.
    assert heard[1]["reward"] == heard[1]["scores"]["correctness"] == 0
    assert alone[1]["scores"]["correctness"] > 0.5


@pytest.mark.real
def test_the_audit_s_snippet_labels(run):
    run("docs/audit.md")
    assert json.loads(Path("labels.jsonl").read_text())["labels"] == [True, False]


def test_the_example_rows_are_read(bars, tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("a.png", "images/a.png"):
        (tmp_path / name).write_bytes(bars.read_bytes())
    (file := tmp_path / "rows.jsonl").write_text("".join(blocks(ROOT / "docs/formats.md", "json")))
    assert [item.marks for item in read_rows(file)[0]] == [(), (True, False), (True, False)]


def commands(page):
    found = re.findall(r"^stepcot (.*)", "".join(blocks(page, "")), re.M)
    return list(map(shlex.split, found))


@pytest.fixture
def folder(bars, tmp_path, monkeypatch):
    """The files that the manual's commands name."""
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    rows, reply = [], "Japan is 43. Peru is 21. So the gap is 22."
    for n in range(4):
        Image.new("RGB", (40 + n, 30), "red").save(f"scans/{n}.png")
        rows.append(
            {"image": f"scans/{n}.png", "question": "Why?", "answer": "1", "steps": ["So."]}
        )
    Path("mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("chart.png").write_bytes(bars.read_bytes())
    row = {"image": "chart.png", "question": "Gap?", "answer": "31", "reasoning": reply}
    Path("replies.jsonl").write_text(json.dumps(row))


@pytest.mark.real
@pytest.mark.usefixtures("folder", "short_chains")
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.stem)
def test_a_page_s_commands_run(page, taught, tiny, serve, monkeypatch):
    """A tiny model stands in for the default and the hub's, and a mock for each server."""
    monkeypatch.setattr(budget, "_UPDATES", 1)
    monkeypatch.setattr(drafts, "_SEARCH", drafts._SAMPLE)
    for words in commands(page):
        more = [] if "--adapter" in words else taught
        if "--server" in words:
            more = ["--server", serve().url, "--scorer", "verifier"]
        elif "--model" in words:
            more = ["--model", str(tiny), "--scorer", "verifier"]
        small = {
            "ask": [*more, "--n", "1"],
            "eval": [*more, "--n", "2", "--limit", "1"],
            "train all": [*more, "--n", "1"],
            "train sft": more[:2],
            "train prm": [*more, "--epochs", "1", "--rollouts", "1"],
            "train ppo": [*more, "--updates", "1", "--chains", "2"],
        }
        if words[0] != "app":  # It never ends, and the browser's tests start it.
            assert main([*words, *small.get(words[0], small.get(" ".join(words[:2]), []))]) == 0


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
