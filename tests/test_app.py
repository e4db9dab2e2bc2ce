"""`python app.py`, with the real model, in a real browser."""

import http.server
import threading

import httpx
import pytest
from explorer import ask, upload
from matplotlib.cbook import get_sample_data
from playwright.sync_api import expect


@pytest.mark.real
def test_a_chart_gets_scored_steps_and_the_right_answer(page, bars):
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


@pytest.mark.real
def test_a_photo_gets_an_answer_after_a_stop(page):
    upload(page, get_sample_data("grace_hopper.jpg", asfileobj=False))
    ask(page, "Describe the image.")
    page.locator("#stop").click()
    ask(page, "How many people are there? <image> ${1+1}")
    expect(page.locator("#cards .stepcot-problem")).to_contain_text("<image> ${1+1}")
    expect(page.locator(".stepcot-answer")).to_have_text("1")


@pytest.mark.real
@pytest.mark.parametrize("place", [1, 2])
def test_a_url_is_refused_and_not_fetched(url, place):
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
        event = httpx.post(call, json={"data": inputs}, trust_env=False, timeout=60).json()[
            "event_id"
        ]
        reply = httpx.get(f"{call}/{event}", trust_env=False, timeout=60).text
        server.shutdown()
    assert "fetches no URLs" in reply
    assert hits == []
