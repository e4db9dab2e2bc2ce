"""The failure browser and the comparison's page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect
from replies import ROWS, write_replies

from stepcot.cli import main
from stepcot.evaluate.audit import audit
from stepcot.evaluate.browser import pictures


@pytest.fixture
def visit(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def visit(file):
        page.goto(file.as_uri())
        return page

    yield visit
    page.close()
    assert faults == []


def listed(page):
    return page.locator(".row > summary > div:first-of-type > small").all_text_contents()


def width(page):
    """Of the image in the opened row."""
    return page.locator(".row .stepcot-image").evaluate(
        """async (element) => {
          const src = getComputedStyle(element).backgroundImage.slice(5, -2);
          const image = Object.assign(new Image(), { src });
          return image.decode().then(() => image.naturalWidth);
        }"""
    )


def test_rows_are_filtered_searched_sorted_and_opened(visit, audit_run):
    page = visit(audit_run / "report.html")
    for view, rows in [
        ("right answer by wrong steps", ["c · old"]),
        ("no answer", ["d · old"]),
        ("flagged", ["b · old", "c · old", "a · new"]),
        ("wrong", ["b · old", "d · old", "a · new"]),
    ]:
        page.locator(f"input[value='{view}']").check()
        assert listed(page) == rows
    page.select_option("#model", "old")
    page.reload()
    assert listed(page) == ["b · old", "d · old"]
    page.locator(".row").first.click()
    expect(page.locator(".stepcot-step[open] .stepcot-text")).to_have_text("Peru is 21.")
    expect(page.locator(".stepcot-verdict")).to_contain_text("the true answer is “55”")
    assert width(page) == 40
    page.locator("input[value='']").check()
    page.select_option("#sort", "earliest wrong step")
    assert listed(page) == ["c · old", "b · old", "a · old", "d · old"]
    page.fill("#search", "JAPAN 43")
    assert listed(page) == ["b · old", "a · old"]
    page.select_option("#kind", "perception")
    assert listed(page) == ["b · old"]


def test_text_stays_text(visit, doubter, tmp_path):
    text = '</script><!-- <b id=made>21</b> & "so" ${x}'
    row = dict.fromkeys(("id", "question", "model", "type", "answer", "reasoning"), text)
    audit(
        {"": write_replies(tmp_path, [ROWS[0] | row])},
        tmp_path / "run",
        lambda: doubter._pipeline.auditor,
    )
    page = visit(tmp_path / "run" / "report.html")
    page.locator(".row").click()
    expect(page.locator(".reply")).to_have_text(text)
    assert listed(page) == [" · ".join([text] * 3)]
    assert page.locator("#made").count() == 0


def test_a_large_run_is_drawn_in_parts_and_keeps_its_images_beside_it(
    visit, doubter, tmp_path, monkeypatch
):
    monkeypatch.setattr(pictures, "_MOST_EMBEDDED", 0)
    monkeypatch.setattr("stepcot.core.picture._THUMBNAIL_SIDE", 20)
    rows = [ROWS[0] | {"id": f"row {number}"} for number in range(70)]
    audit({"": write_replies(tmp_path, rows)}, tmp_path / "run", lambda: doubter._pipeline.auditor)
    page = visit(tmp_path / "run" / "report.html")
    assert len(listed(page)) == 60
    page.keyboard.press("End")
    expect(page.locator(".row")).to_have_count(70)
    page.locator(".row").last.click()
    assert width(page) == 40
    shutil.copy(tmp_path / "run" / "report.html", tmp_path)
    visit(tmp_path / "report.html").locator(".row").first.click()
    assert width(page) == 20


def test_a_comparison_opens_into_both_chains_from_where_they_part(visit, audit_run, tmp_path):
    assert main(["compare", str(audit_run), "--html", str(tmp_path / "pairs.html")]) == 0
    page = visit(tmp_path / "pairs.html")
    page.locator("input[value=won]").check()
    assert listed(page) == ["b", "d"]
    page.locator(".row").first.click()
    for side, text in enumerate(["Peru is 21.", "Peru is 12."]):
        expect(page.locator(".side").nth(side).locator(".stepcot-text").first).to_have_text(text)
