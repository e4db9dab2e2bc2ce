"""The explorer's tools, with the real models, in a real browser."""

import json
from pathlib import Path

import pytest
from explorer import card, choose, download, open_trace, tab
from playwright.sync_api import expect

from stepcot import Trace
from stepcot.cli import main
from stepcot.scorers.prm.weights import load_prm

pytestmark = pytest.mark.real
ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "tests" / "samples" / "trace-v1-prm.json"


@pytest.fixture
def opened(page):
    """A price list on which a candle is $7.51 and a vase $6.13, with its trace."""
    open_trace(page, SAMPLE)
    expect(page.locator(".stepcot-answer")).to_have_text("$1.38")
    return page


def test_an_edit_moves_the_answer_and_the_saved_page_opens_offline_and_again(
    opened, browser, tmp_path
):
    page, vase = opened, card(opened, "White vase is")
    vase.locator("textarea").fill(" ")
    vase.get_by_text("Continue").click()
    expect(page.locator(".stepcot-error")).to_contain_text("A step is empty")
    vase.locator("textarea").fill("White vase is $2.01.")
    vase.locator("textarea").press("Enter")
    expect(page.locator(".stepcot-verdict")).to_contain_text("from $1.38 to $5.50")
    expect(page.locator("#cards .stepcot-doubtful")).to_contain_text("branched here")
    expect(page.locator("#others .stepcot-idle")).to_contain_text("White vase is $6.13.")
    tab(page, "Save")
    saved = download(page, "Save as a page", tmp_path)
    assert Trace.load(download(page, "Save as JSON", tmp_path)).nodes == Trace.load(saved).nodes
    offline = browser.new_page(offline=True)
    offline.goto(saved.as_uri())
    expect(offline.locator(".stepcot-answer")).to_have_text("$5.50")
    assert offline.locator(".stepcot-problem img").evaluate("image => image.naturalWidth") == 260
    offline.close()
    page.get_by_label("Remove Image").click()
    open_trace(page, saved)
    card(page, "$2.01").get_by_text("Resample").click()
    expect(page.locator(".stepcot-verdict")).to_contain_text("from $5.50 to $1.38")


def test_a_bad_file_is_refused_and_the_trace_stays(opened, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | {"version": 9}))
    choose(opened, "#open", tmp_path / "new.json")
    expect(opened.locator(".stepcot-error")).to_contain_text("format version 9")
    opened.locator("#status").get_by_text("Close").click()
    expect(opened.locator(".stepcot-error")).to_have_count(0)
    expect(opened.locator(".stepcot-answer")).to_have_text("$1.38")


def test_a_search_is_drawn_as_a_tree_and_can_be_voted_on_again(opened):
    page = opened
    page.get_by_text("Settings").first.click()
    page.get_by_label("prune by first step").check()
    page.locator("#temperature input[type=number]").fill("1.2")
    page.locator("#question textarea").fill("What might Sam buy with his pocket money?")
    page.locator("#ask").click()
    expect(page.locator(".stepcot-verdict")).to_contain_text("over 2 chains")
    expect(page.locator("#status .stepcot-message")).to_have_count(0)
    tab(page, "Tree")
    expect(page.locator(".stepcot-pruned").first).to_have_css("border-top-style", "dashed")
    tab(page, "Vote")
    page.locator("#lens").get_by_label("majority vote").check()
    page.locator("#voters input[type=number]").fill("1")
    expect(page.locator(".stepcot-verdict")).to_contain_text("by majority vote over 1 chain")
    expect(page.locator("#ballots")).to_contain_text("not counted")


def test_hiding_a_step_s_evidence_or_a_drawn_box_changes_its_likelihood(opened):
    page = opened
    card(page, "White vase is")
    tab(page, "Mask")
    expect(page.locator("#pad")).to_contain_text("evidence for “White vase")
    page.get_by_text("Hide what is boxed").click()
    expect(page.locator("#masked")).to_contain_text("2 fell by more than half")
    pad = page.locator("[data-regions]")
    pad.drag_to(pad, source_position={"x": 1, "y": 1}, target_position={"x": 12, "y": 12})
    page.get_by_text("Hide what is boxed").click()
    expect(page.locator("#masked")).to_contain_text("No step's likelihood fell")


def test_an_audited_chain_is_scored_rolled_out_and_labelled_for_training(opened, tmp_path):
    page = opened
    steps = "1. Small candle is $7.51.\n2. White vase is $4.13.\n3. $7.51 - $4.13 = $3.38"
    odd = "So <img src=x> {{1+1}} ${1+1}."
    page.locator("#pasted textarea").fill(f"{steps}\n4. {odd}\nThe answer is $3.38")
    page.locator("#audit").click()
    expect(page.locator("#cards .stepcot-doubtful")).to_contain_text("$4.13")
    expect(page.locator("#cards .stepcot-text").nth(3)).to_have_text(odd)
    tab(page, "Rollouts")
    page.locator("#truth textarea, #truth input").fill("1.38")
    page.locator("#rollouts input[type=number]").fill("4")
    page.locator("#roll").click()
    expect(page.locator("#rolled")).to_contain_text("“1.38” is lost mostly at step 2")
    expect(page.locator("#rollout_plot .point").first).to_be_visible()
    for text, word in (("candle is", "Right"), ("vase is", "Wrong")):
        (step := card(page, text)).get_by_text(word, exact=True).click()
        expect(step).to_contain_text(f"marked {word.lower()}")
        expect(step.locator("textarea")).to_be_visible()
    tab(page, "Save")
    labels = download(page, "Download the labels", tmp_path)
    assert json.loads(labels.read_text())["labels"] == [True, False]
    assert main(["train", "prm", "--data", str(labels), "--out", str(tmp_path / "run")]) == 0
    assert "1 questions from labels.jsonl" in load_prm(tmp_path / "run").trained_on


def test_similarity_is_plotted_beside_a_long_imported_chain(opened, tmp_path):
    page, text = opened, "".join(f"{n}. DataRow {n} costs ${n}.\n" for n in range(1, 41))
    (tmp_path / "long.txt").write_text(text, "utf-16")
    tab(page, "Similarity")
    page.get_by_text("Compare with other chains").click()
    page.locator("#imports input[type=file]").set_input_files(tmp_path / "long.txt")
    expect(page.locator("#imports")).to_contain_text("long")
    page.locator("#reference textarea").fill("Small candle is $7.51.")
    page.locator("#names textarea").fill("my model")
    page.locator("#compare").click()
    expect(page.locator("#compared tr", has_text="Small candle")).to_contain_text("100.0")
    expect(page.locator("#similarity_plot .legend")).to_contain_text("my model (n=1)")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")
