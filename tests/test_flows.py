"""Replies, facts, documents and other models on the page, with the real verifier, at two widths."""

import csv
from dataclasses import replace

import pytest
from explorer import App, Fake, ask, card, check, choose, download, settle, tab, unfold, upload
from pdfs import PRICES, write_pdf
from playwright.sync_api import expect

from stepcot.assembly import verifying

SOUND = "Japan is 43.\nPeru is 12.\n43 - 12 = 31\nAnswer: 31"
MISREAD = "Japan is 43.\nPeru is 21.\n43 - 21 = 22\nAnswer: 22"
QUESTION = "How much more than Peru has Japan?"
FALSE = '#cards [data-verdict="contradicted"]'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    reasoner, auditor = Fake().reasoner(), verifying(None, "cpu")
    reasoner._pipeline = replace(reasoner._pipeline, verifier=auditor)
    yield (started := App(tmp_path_factory.mktemp("kept"), load=lambda: reasoner))
    started.close()


@pytest.fixture(scope="module", params=[(1366, 768), (390, 750)], ids=["laptop", "phone"])
def window(browser, app, request):
    size = dict(zip(("width", "height"), request.param, strict=True))
    (page := browser.new_page(viewport=size, reduced_motion="reduce")).goto(app.url)
    yield page
    page.close()


@pytest.fixture
def page(window, bars):
    settle(window)
    window.evaluate("stepcot.send('forget')")
    settle(window)
    upload(window, bars)
    window.locator("#question textarea").fill(QUESTION)
    yield window
    window.wait_for_function("document.documentElement.scrollWidth <= innerWidth")


def test_replies_are_compared_and_the_mistake_is_seen_first(page):
    check(page, SOUND, MISREAD)
    page.evaluate("document.querySelector('#cards').scrollIntoView()")
    expect(page.locator(".stepcot-mistake")).to_contain_text("Step 2 of Reply 2 says “Peru is 21")
    for shown in (".stepcot-mistake", ".stepcot-answer", "#image .stepcot-boxes i"):
        expect(page.locator(shown).first).to_be_in_viewport()
    expect(page.locator(f"{FALSE} .stepcot-text")).to_have_text(["Peru is 21.", "22"])
    expect(page.locator(FALSE).first).to_contain_text("✗ Contradicted")
    sound, wrong = (side.bounding_box() for side in page.locator(".stepcot-side").all())
    assert (sound["y"] == wrong["y"]) == (page.viewport_size["width"] > 1000)
    card(page, "Peru is 21").locator(".stepcot-meters").click()
    tab(page, "Mask")
    expect(page.locator("#mask_chain")).to_contain_text("“22”")
    tab(page, "What stepcot read")


def test_a_fact_is_found_in_the_image_corrected_and_downloaded(page, tmp_path):
    check(page, SOUND, MISREAD)
    row = page.locator("#facts [data-fact]", has=page.locator("input[value=Peru]"))
    left, top, right, bottom = map(float, row.get_attribute("data-box").split())
    size = (image := page.locator(".stepcot-stage img")).bounding_box()
    middle = {"x": size["width"] * (left + right) / 2, "y": size["height"] * (top + bottom) / 2}
    image.click(position=middle)
    expect(row).to_have_class("stepcot-pointed")
    for box, text in (
        (row.get_by_label("value"), "21"),
        (page.locator("#facts input[value=Chile]"), "=1+1"),
    ):
        box.fill(text)
        box.press("Enter")
    settle(page)
    expect(page.locator(FALSE).first).to_contain_text("Peru is 12")
    expect(page.locator(".stepcot-answer")).to_have_text("22")
    lines = download(page, "Download as CSV", tmp_path).read_text("utf-8-sig").splitlines()
    found = {line["row"]: line["value"] for line in csv.DictReader(lines)}
    assert found == {"Japan": "43", "Peru": "21", "'=1+1": "27"}


def test_the_image_zooms(page):
    before = (image := page.locator(".stepcot-stage img")).bounding_box()["width"]
    page.get_by_label("Zoom in").click()
    assert image.bounding_box()["width"] == pytest.approx(1.5 * before, abs=2)


def test_a_page_of_a_pdf_is_chosen_and_an_image_is_added(page, bars, tmp_path):
    upload(page, write_pdf(tmp_path / "menu.pdf", [("Cover", "page")], PRICES))
    page.get_by_label("Page 2").click()
    choose(page, "#image [data-act=add]", bars)
    check(page, "Bread costs 2.52.\nAnswer: 2.52")
    expect(page.locator(FALSE).first).to_contain_text("2.25")
    expect(page.locator("#facts input[value=Peru]")).to_have_count(1)
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    upload(page, tmp_path / "cut.pdf")
    expect(page.locator(".stepcot-error")).to_contain_text("truncated or damaged")
    expect(page.locator(".stepcot-answer")).to_have_text("2.52")


def test_a_server_s_models_are_added_and_compared(page, serve):
    mock = serve(models=("big", "small"))
    unfold(page, "Settings", "#server")
    page.locator("#server [name=address]").fill(mock.url)
    page.locator("#server [name=key]").fill("s3cret")
    page.get_by_text("Add its models").click()
    expect(page.locator("#model input")).to_have_value("big")
    assert "s3cret" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    page.locator("#rival input").click()
    page.get_by_role("option", name="small").click()
    ask(page, QUESTION)
    for name in ("big", "small"):
        expect(page.locator(".stepcot-verdict")).to_contain_text(f"{name} answers “31”")
    assert {request["model"] for request in mock.requests} == {"big", "small"}
