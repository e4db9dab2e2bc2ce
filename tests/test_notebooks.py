"""The tutorials, at their smallest size, and the widgets and views that they use."""

import json
import math
import re
from datetime import datetime
from pathlib import Path

import nbformat
import pytest
import torch
from nbclient import NotebookClient

from stepcot import Reasoner, StepcotError
from stepcot import notebook as nb
from stepcot.core.steps import parse_step
from stepcot.data.rows import read_rows
from stepcot.notebook import display
from stepcot.tools.calculator import recalculated
from stepcot.train.routes import with_calls
from stepcot.train.tasks.chains import Question

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.stem)


def kinds(notebook):
    """The pictures and tables that each cell displays."""
    return [
        [
            k
            for o in cell.get("outputs", ())
            for k in ("image/png", "text/html")
            if k in o.get("data", ())
        ]
        for cell in notebook.cells
    ]


def printed(notebook):
    return "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", ()))


@pytest.mark.real
@pytest.mark.parametrize(
    "file",
    [NOTEBOOKS[0], *(pytest.param(file, marks=pytest.mark.slow) for file in NOTEBOOKS[1:])],
    ids=lambda file: file.stem,
)
def test_a_notebook_runs_and_displays_what_was_committed(file, tmp_path):
    notebook = nbformat.read(file, 4)
    committed = kinds(notebook)
    (sizes,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    sizes.source += "\n" + notebook.metadata.stepcot.smallest
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    assert kinds(notebook) == committed
    assert "✗" not in printed(notebook)


@each_notebook
def test_a_notebook_is_committed_as_github_can_show_it(file):
    notebook = nbformat.read(file, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = json.dumps([cell.outputs for cell in code])
    assert "image/png" in outputs and "widgets" not in notebook.metadata
    assert re.findall(r'<script|<style|widget-view|"stderr"|Traceback', outputs) == []
    checks = sum("nb.check(" in cell.source for cell in code)
    assert printed(notebook).count("✓") >= checks and "✗" not in printed(notebook)


@each_notebook
def test_all_that_a_notebook_imports_and_calls_is_there(file):
    code = "\n".join(c.source for c in nbformat.read(file, 4).cells if c.cell_type == "code")
    exec("\n".join(re.findall(r"^(?:from|import) .*", code, re.MULTILINE)), {})
    assert "from stepcot." not in code and "import stepcot." not in code
    assert code.startswith("import importlib.util") and "%pip install" in code
    assert set(re.findall(r"\bnb\.(\w+)", code)) <= set(nb.__all__)


def test_the_explorer_asks_about_each_kind_of_image_and_branches(reasoner, bars, tmp_path):
    panel = nb.explorer(reasoner)
    panel.edit.click()
    assert "press Ask" in panel.status.value
    panel.path.value = str(tmp_path / "none.png")
    assert "no image file" in panel.status.value
    panel.ask.click()
    assert "There is no image" in panel.status.value and panel.trace is None
    file = {"name": "a", "type": "", "size": 1, "last_modified": datetime.now()}
    panel.upload.value = [file | {"content": memoryview(bars.read_bytes())}]
    panel.question.value, panel.chains.value = "<b>Why?</b>", 1
    panel.ask.click()
    assert panel.trace.image.size == (500, 400) and "&lt;b&gt;Why?" in panel.cards.value
    assert panel.text.value == panel.trace.nodes[0]["text"]
    panel.text.value = "My own step."
    panel.edit.click()
    assert panel.step.label.endswith("step 1: My own step.") and panel.status.value == ""


def send(upload, data, size, finished=True):
    """What the button's script sends for a file of `size` bytes, of which `data` arrives."""
    upload._handle_custom_msg({"event": "start", "name": "big.png", "size": size}, [])
    for part in (data[:100], data[100:]):
        upload._handle_custom_msg({"event": "part"}, [memoryview(part)])
    if finished:
        upload._handle_custom_msg({"event": "end"}, [])


def test_the_explorer_says_when_an_upload_is_dropped_and_goes_on(reasoner, bars):
    panel, data = nb.explorer(reasoner), bars.read_bytes()
    panel.chains.value = 1
    panel.ask.click()
    assert panel.step.options and panel.text.value
    send(panel.upload, data[:200], len(data), finished=False)
    assert "Uploading big.png" in panel.status.value
    assert (panel.trace, panel.step.options, panel.text.value) == (None, (), "")
    panel.ask.click()
    assert "big.png was dropped before" in panel.status.value and panel.cards.value == ""
    send(panel.upload, b"", 60_000_000)
    assert "big.png was dropped: the limit is 50 MB" in panel.status.value
    send(panel.upload, data, len(data))
    panel.ask.click()
    assert panel.trace.image.size == (500, 400) and panel.status.value == ""


def test_the_sliders_vote_and_search(tiny, adapter, short_chains, bars):
    reasoner = Reasoner(tiny, adapter, "confidence")
    trace = reasoner.solve(bars, "Why?", n=3)
    panel = nb.voting(trace)
    voters, rule, _ = panel.children[1].children
    voters.value, rule.value = 2, "best"
    assert display.escape(trace.revote(2, "best").explain()) in panel.cards.value
    panel = nb.searching(reasoner, bars, "Why?")
    *_, button = panel.children[1].children
    button.click()
    assert "stepcot-pruned" in panel.cards.value


@pytest.mark.parametrize(
    ("yours", "library", "said"),
    [
        (torch.tensor([1.0, 2.00001]), (1, 2), "✓"),
        ([1, {"a": 2}], [1, {"a": 3}], "at [1]['a']: you have 2, and it has 3"),
        ({}, {"a": 0}, "you have None, and it has 0"),
        ([1], [1, 2], "your length is 1"),
        (None, [1.0], "you have None"),
        (math.nan, 1.0, "you have nan"),
    ],
)
def test_a_check_says_where_a_learner_s_result_differs(yours, library, said, capsys):
    nb.check(yours, library)
    assert said in capsys.readouterr().out


def test_each_token_is_put_down_to_its_writer(model, chart):
    lines = ["It is 5.", 'I read the text: "Peru 12".', "2 × 12 = 24", "Answer: 24"]
    chain = tuple(recalculated(parse_step(line)) for line in lines)
    tokens = nb.tokenise(model, chart, [with_calls(Question("", "Twice Peru?", chain, (), (0,)))])
    written = dict.fromkeys(tokens.writers, "")
    for piece, writer in zip(tokens.pieces, tokens.writers, strict=True):
        written[writer] += piece
    assert "Twice Peru?" in written.pop("user")
    assert written == {
        "slip": " Perception: It is 5.\n",
        "policy": " Perception: I read the text: Calculation: 2 × 12 =\n Answer: 24\n",
        "tool": ' "Peru 12".\n',
        "calculator": " 24",
    }


def test_the_code_of_a_form_is_its_top_right_corner(tmp_path):
    (code,), corners = (
        read_rows(Path(nb.forms(tmp_path / ask, 1, ask)))[0] for ask in ("code", "corners")
    )
    assert [row.question for row in corners if row.answers == code.answers] == [
        "Which number is at the top right?"
    ]
    assert nb.pay("self-vote", ["Answer: 1", "It is 2.\nAnswer: 2"], "2") == [0.5, 0.5]


def test_a_table_keeps_text_as_text(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "display", lambda bundle, raw: shown.append(bundle))
    nb.show([{"step": "<i>$1 + $2", "reward": 0.126}])
    assert shown[0]["text/plain"] == "step | reward\n<i>$1 + $2 | 0.13"
    assert "&lt;i&gt;<span>$</span>1" in shown[0]["text/html"]
    nb.accuracy({}, shipped="chartqa")
    assert "default | 63.0 (56.3 to 69.4)" in shown[1]["text/plain"]


def test_a_stored_evaluation_gives_ballots_and_a_calibration(monkeypatch):
    shown, run = [], str(ROOT / "tests" / "samples" / "run-v1")
    monkeypatch.setattr(display, "display", lambda bundle, raw: shown.append(bundle))
    first = nb.ballots(run)[0]
    assert (first.weighted, first.right) == ("$1.38", {"$1.38"})
    nb.calibration({"stored": run})
    assert "stored | 12 | 0.1 " in shown[0]["text/plain"] and "image/png" in shown[1]


def test_a_command_runs_quietly_and_its_help_is_shown(tmp_path, capsys):
    nb.run(f"data generate --out '{tmp_path / 'a b'}' --images 1")
    assert (tmp_path / "a b" / "items.jsonl").exists() and capsys.readouterr().out == ""
    nb.run("eval --help")
    assert "usage: stepcot eval" in capsys.readouterr().out


def test_a_run_s_note_is_shown_as_plain_output(tiny, tmp_path, capsys):
    nb.run(f"data generate --out {tmp_path}/set --images 1")
    options = f"--model {tiny} --scorer confidence --methods greedy --limit 1"
    nb.run(f"eval {tmp_path}/set --out {tmp_path}/run {options}")
    shown = capsys.readouterr()
    assert shown.out.count("Training-free scores") == 1 and shown.err == ""


def test_a_bad_command_or_figure_is_an_error_that_names_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [nb.workspace("a"), nb.workspace("a")] == ["runs/a-1", "runs/a-2"]
    with pytest.raises(StepcotError, match="required: --out"):
        nb.run("train sft")
    with pytest.raises(StepcotError, match="^[^:]*none.png"):
        nb.run("ask none.png Why?")
    with pytest.raises(StepcotError, match="runs/b is missing"):
        nb.figure("ppo", "runs/b")
