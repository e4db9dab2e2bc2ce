"""`python app.py`, with the real model, in a real browser."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from explorer import ask, card, check, open_trace, settle, tab, upload
from matplotlib.cbook import get_sample_data
from mock_server import Mock
from playwright.sync_api import expect

from stepcot.core.settings import FAST_MODEL

pytestmark = pytest.mark.real
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def window(browser):
    command = [sys.executable, ROOT / "app.py", "--model", FAST_MODEL]
    empty, here = Mock(models=()), os.environ.copy()  # In place of this machine's Ollama.
    here["OLLAMA_HOST"] = empty.url.removesuffix("/v1")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=here) as app:
        try:
            url = next(line.split()[-1] for line in app.stdout if "running at" in line)
            page, outside = browser.new_page(reduced_motion="reduce"), []
            page.route(
                lambda to: not to.startswith(url),
                lambda route: (outside.append(route.request.url), route.abort()),
            )
            page.goto(url)
            yield page
            page.close()
        finally:
            app.kill()
            empty.shutdown()
    assert outside == []


@pytest.fixture
def page(window):
    settle(window, "idle", "working")
    window.evaluate("stepcot.send('forget'); stepcot.send('fill', {name: 'n', value: 2})")
    settle(window, "idle", "working")
    return window


def test_a_chart_gets_scored_steps_and_the_right_answer(page, bars):
    upload(page, bars)
    ask(page, "How much more than Peru has Japan?")
    expect(page.locator(".stepcot-answer")).to_have_text("31")
    winner = page.locator("#cards")
    for text in ("Japan is 43", "Peru is 12", "computed", "reward", "confidence"):
        expect(winner).to_contain_text(text)
    expect(winner.locator(".stepcot-step").first).to_have_css(
        "border-left-color", "rgb(52, 152, 219)"
    )
    tab(page, "Scores")
    expect(page.locator("#chart .scatterlayer .point").first).to_be_visible()
    step = winner.locator(".stepcot-step", has_text="Japan is 43").first
    expect(step.get_by_text("informativeness")).to_be_hidden()
    step.locator("summary").click()
    expect(step.locator(".stepcot-detail .stepcot-bar:visible")).to_have_count(5)
    expect(page.locator("#image .stepcot-boxes i").first).to_be_visible()
    expect(page.locator(".stepcot-winner .stepcot-flag")).to_have_count(0)
    expect(page.locator(".stepcot-caveat")).to_contain_text("process reward model trained on")


def test_a_photo_gets_an_answer_after_a_stop(page):
    upload(page, get_sample_data("grace_hopper.jpg", asfileobj=False))
    ask(page, "Describe the image.")
    page.locator("#stop").click()
    ask(page, "How many people are there? <image> ${1+1}")
    expect(page.locator("#cards .stepcot-problem")).to_contain_text("<image> ${1+1}")
    expect(page.locator(".stepcot-answer")).to_have_text("1")


def test_a_saved_trace_is_masked_edited_audited_and_rolled_out(page):
    """On its price list a candle is $7.51, and a vase $6.13."""
    open_trace(page, ROOT / "tests" / "samples" / "trace-v1-prm.json")
    expect(page.locator(".stepcot-answer")).to_have_text("$1.38")
    vase = card(page, "White vase is")
    tab(page, "Mask")
    expect(page.locator("#pad")).to_contain_text("evidence for “White vase")
    page.get_by_text("Hide what is boxed").click()
    expect(page.locator("#masked")).to_contain_text("2 fell by more than half")

    vase.locator("textarea").fill("White vase is $2.01.")
    vase.locator("textarea").press("Enter")
    expect(page.locator(".stepcot-verdict")).to_contain_text("from $1.38 to $5.50")
    expect(page.locator("#cards .stepcot-doubtful")).to_contain_text("branched here")
    expect(page.locator("#cards .stepcot-idle")).to_contain_text("White vase is $6.13.")

    steps = "1. Small candle is $7.51.\n2. White vase is $4.13.\n3. $7.51 - $4.13 = $3.38"
    check(page, f"{steps}\nThe answer is $3.38")
    expect(page.locator("#cards .stepcot-doubtful")).to_contain_text("$4.13")
    tab(page, "Rollouts")
    page.locator("#truth textarea, #truth input").fill("1.38")
    page.locator("#rollouts input[type=number]").fill("4")
    page.locator("#roll").click()
    expect(page.locator("#rolled")).to_contain_text("“1.38” is lost mostly at step 2")
    expect(page.locator("#rollout_plot .point").first).to_be_visible()
