"""`python app.py`, with the real model, in a real browser."""

import http.server
import threading

import pytest
from matplotlib.cbook import get_sample_data
from playwright.sync_api import expect

from stepcot import StepcotError
from stepcot.ui.handlers import Explorer
from stepcot.ui.visit import Visit


def upload(page, file):
    page.locator("#image input[type=file]").set_input_files(file)
    expect(page.locator("#image img")).to_be_attached()


def ask(page, question):
    page.locator("#question textarea, #question input").fill(question)
    page.locator("#ask").click()


@pytest.mark.real
def test_a_chart_gets_scored_steps_and_the_right_answer(page, bars, browser, url):
    upload(page, bars)
    ask(page, "How much more than Peru has Japan?")
    expect(page.locator(".stepcot-answer")).to_have_text("31")
    winner = page.locator(".stepcot-winner")
    for text in ("Japan is 43", "Peru is 12", "computed", "reward", "confidence"):
        expect(winner).to_contain_text(text)
    expect(winner.locator(".stepcot-step").first).to_have_css(
        "border-left-color", "rgb(52, 152, 219)"
    )
    expect(page.locator("#chart .scatterlayer .point").first).to_be_visible()
    card = winner.locator(".stepcot-step", has_text="Japan is 43")
    expect(card.get_by_text("informativeness")).to_be_hidden()
    card.locator("summary").click()
    expect(card.locator(".stepcot-detail .stepcot-bar:visible")).to_have_count(5)
    expect(card.locator(".stepcot-evidence i").first).to_be_visible()
    expect(winner.locator(".stepcot-flag")).to_have_count(0)
    expect(page.locator(".stepcot-note")).to_contain_text("trained on 400 generated charts")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375")
    visitor = browser.new_page()
    visitor.goto(url)
    expect(visitor.locator("#cards")).to_contain_text("pick an example")
    visitor.close()


@pytest.mark.real
def test_bad_input_gets_a_sentence_and_then_a_photo_gets_an_answer(page, tmp_path):
    alert = page.locator(".stepcot-error")
    ask(page, "What?")
    expect(alert).to_contain_text("There is no image")
    (tmp_path / "notes.png").write_text("not an image")
    upload(page, tmp_path / "notes.png")
    ask(page, "What?")
    expect(alert).to_contain_text("not an image")
    page.locator("#image").get_by_label("Remove Image").click()
    upload(page, get_sample_data("grace_hopper.jpg", asfileobj=False))
    ask(page, " ")
    expect(alert).to_contain_text("question is empty")
    ask(page, "How many people are there? <image> ${1+1}")
    expect(page.locator(".stepcot-answer")).to_have_text("1")


@pytest.mark.real
def test_stop_ends_a_question_and_the_next_one_works(page, bars):
    upload(page, bars)
    page.get_by_text("Settings").first.click()
    page.locator("#chains input[type=number]").fill("6")
    page.locator("#temperature input[type=number]").fill("2")
    ask(page, "Describe the image.")
    expect(page.locator("#cards")).to_contain_text("…")
    page.locator("#stop").click()
    expect(page.locator("#cards")).to_contain_text("Stopped.")
    assert page.locator(".stepcot-answer").count() == 0
    page.locator("#chains input[type=number]").fill("1")
    ask(page, "What is the value of Chile?")
    expect(page.locator(".stepcot-answer")).to_have_text("27")


@pytest.mark.real
@pytest.mark.parametrize("place", [1, 2])
def test_a_url_is_refused_and_not_fetched(page, url, place):
    hits = []

    class Listener(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            hits.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Listener) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        inputs = [None, None, "What?", 1, "best", "min", 0.5, 0, "sample"]
        address = f"http://127.0.0.1:{server.server_port}/a.png"
        inputs[place] = {"path": address, "meta": {"_type": "gradio.FileData"}}
        call = f"{url}gradio_api/call/ask"
        event = page.request.post(call, data={"data": inputs}).json()["event_id"]
        reply = page.request.get(f"{call}/{event}").text()
        server.shutdown()
    assert "fetches no URLs" in reply
    assert hits == []


def test_the_app_carries_on_after_the_model_failed_to_load(reasoner, bars):
    attempts = []

    def load():
        attempts.append(1)
        if len(attempts) == 1:
            raise StepcotError("The model could not be downloaded.")
        return reasoner

    def last_page(n):
        changes = explorer.ask(Visit(), str(bars), "Why?", n, "best", "min", 0.5, None, "sample")
        return list(changes)[-1]["lead"]

    explorer = Explorer(load)
    with pytest.raises(StepcotError, match="from 1 to 32"):
        last_page(33)
    with pytest.raises(StepcotError, match="could not be downloaded"):
        last_page(1)
    assert "stepcot-answer" in last_page(1)
