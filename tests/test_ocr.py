"""What is read of a page, and what is known not to have been."""

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from stepcot.core.problem import Problem
from stepcot.core.steps import parse_step
from stepcot.facts import ocr as reader
from stepcot.facts.ocr import Line, Ocr
from stepcot.facts.store import Specialists
from stepcot.facts.text import in_rows
from stepcot.verify.witnesses.text import TextWitness

BILL = ["Green tea 4.20", "Fried rice 18.55", "Lemon cake 11.15", "Total due 33.90"]


@pytest.fixture(scope="module")
def ocr():
    return Ocr()


def page(lines, size=(420, 260), points=20):
    image = Image.new("RGB", size, "white")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), points)
    for place, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 15 + 2.2 * points * place), line, "black", font)
    return image


def finding(ocr, image, step):
    return TextWitness(Specialists(ocr)).start(Problem(image, "Why?"))((parse_step(step),))


def test_the_small_text_of_a_screenshot_is_read(ocr):
    lines = [f"Server number {n} answered {137 * n} requests" for n in range(1, 7)]
    image = page(lines, (2560, 1440), 13)
    read = in_rows([*ocr.read(image), *ocr.read(image, prose=True)])
    assert [row.text for row in read] == lines


def test_large_print_and_photos_get_no_finer_look():
    grain = np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8)
    for image in (page(BILL * 2, (1600, 1200), 40), Image.fromarray(grain).resize((1600, 1200))):
        assert reader._zoom_for_small_text(image, 0.5) is None


def test_a_page_is_read_upside_down(ocr):
    assert [row.text for row in in_rows(ocr.read(page(BILL).rotate(180)))] == BILL


def test_a_number_is_absent_only_from_a_page_that_was_read_whole(ocr):
    absent = finding(ocr, page(BILL), "It came to 715.25.")
    assert (absent.suspect, absent.support) == (True, None)  # It proves nothing.
    foreign = page([*BILL, "Выручка за прошлый год"])
    assert len(ocr.unread(foreign)) == 1
    assert not finding(ocr, foreign, "It came to 715.25.").suspect


def test_a_line_past_the_limit_is_unchecked(monkeypatch):
    monkeypatch.setattr(reader, "_MAX_LINES", 3)
    assert not finding(Ocr(), page(BILL), "They paid 33.90.").suspect


def test_a_number_in_a_long_line_is_not_called_absent(ocr):
    image = page(
        [*BILL, "A deposit of 715.25 was paid when the table was booked last week"], (760, 260)
    )
    assert not finding(ocr, image, "It came to 715.25.").suspect


def test_a_long_row_is_never_cut_inside_a_number():
    line = Line(f"{'a' * 85} 1,234,567", ((0, 0), (900, 0), (900, 12), (0, 12)))
    assert in_rows([line])[0].text == "a" * 85
