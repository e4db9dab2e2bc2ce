"""PDFs, and several images for one question."""

import json

import pytest
from pdfs import PRICES, write_pdf
from PIL import Image

from stepcot import Reasoner, StepcotError, Trace
from stepcot.cli import main
from stepcot.core import pdfs
from stepcot.core.images import load_image
from stepcot.core.known import known_of
from stepcot.data.rows import read_rows

LATER = [("Item", "Price"), ("Soup", "7.25"), ("Tea", "1.80"), ("Bread", "2.40")]
LOCKED = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[]/Count 0>>endobj
3 0 obj<</Filter/Standard/V 1/R 2/P -4/O(%032d)/U(%032d)>>endobj
trailer<</Root 1 0 R/Encrypt 3 0 R/ID[(a)(a)]>>""".replace(b"%032d", b"0" * 32)


@pytest.fixture(scope="module")
def menu(tmp_path_factory):
    return write_pdf(tmp_path_factory.mktemp("pdf") / "menu.pdf", PRICES, LATER, hidden="Soup 99")


def facts_of(capsys, *words):
    assert main(["facts", *map(str, words), "--json"]) == 0
    return {(f["row"], f["column"], f["value"]) for f in json.loads(capsys.readouterr().out)}


def test_a_page_s_own_text_is_exact_and_what_is_hidden_is_left_out(menu, capsys):
    found = facts_of(capsys, menu, "--page", 1)
    assert {(row, value) for row, _, value in found} == set(PRICES[1:])
    assert [text for text, _ in known_of(load_image(menu, 1)).text] == [*sum(PRICES, ())]


def test_labels_that_two_pages_share_get_their_numbers(menu, capsys):
    found = facts_of(capsys, menu, "--page", 1, "--page", 2)
    soups = {(column[:7], value) for row, column, value in found if row == "Soup"}
    assert soups == {("Image 1", "6.50"), ("Image 2", "7.25")}


def test_images_are_joined_whole_and_in_order():
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    sheet = load_image([Image.new("RGB", (90, 30 * n), c) for n, c in enumerate(colours, 1)])
    parts = [sheet.crop(box).getcolors() for box in known_of(sheet).parts]
    assert parts == [[(2700 * n, colour)] for n, colour in enumerate(colours, 1)]
    assert not known_of(sheet.resize((50, 50))).parts


def test_a_pdf_that_cannot_be_used_is_refused_with_its_cause(menu, bars, monkeypatch):
    for source, page, cause in [
        (menu, None, "has 2 pages: choose one"),
        (menu, 3, "no page 3: its last is 2"),
        (menu, 0, "page must be a whole number"),
        (bars, 2, "Only a PDF has pages"),
        ([bars] * 5, None, "1 to 4 images or pages, not 5"),
        (menu.read_bytes()[:300], 1, "truncated or damaged"),
        (LOCKED, 1, "encrypted"),
    ]:
        with pytest.raises(StepcotError, match=cause):
            load_image(source, page)
    monkeypatch.setattr(pdfs, "MAX_PAGES", 1)
    with pytest.raises(StepcotError, match="more pages than the limit"):
        load_image(menu, 1)


def test_a_row_may_have_several_images_or_a_page(menu, bars):
    asked = "Is <image 1> like <image 2>?"
    rows = [
        {"images": [str(bars), str(bars)], "question": asked},
        {"image_1": str(bars), "image_2": "menu.pdf", "page": 2, "question": asked},
        *({"pdf": "menu.pdf", "page": page, "question": "Soup?"} for page in (1, "2")),
        {"image": str(bars), "page": 17, "question": "A scan?"},
    ]
    (file := menu.with_name("rows.jsonl")).write_text("\n".join(map(json.dumps, rows)))
    items, bad = read_rows(file)
    known = [known_of(item.problem().image) for item in items]
    assert not bad and items[0].question == "Is Image 1 like Image 2?"
    assert [len(one.parts) for one in known] == [2, 2, 0, 0, 0]
    assert [one.text[3][0] for one in known[1:4]] == ["7.25", "6.50", "7.25"]
    assert len({item.image_key for item in items}) == 5


def test_a_corrected_fact_rechecks_every_chain_and_is_saved(tiny, menu, tmp_path):
    def verdicts(trace):
        return [node["verdict"] for node in trace.nodes if "Soup" in node["text"]]

    reasoner = Reasoner(tiny, device="cpu")
    replies = {n: f"Soup costs {n}.\nAnswer: {n}" for n in ("6.50", "8.50")}
    before = reasoner.audit(menu, "What does the soup cost?", replies, page=1)
    assert verdicts(before) == ["supported", "contradicted"] and before.answer == "6.50"
    index = [fact.row for fact in before.facts].index("Soup")
    reasoner.correct(before, index, "8.50").save(tmp_path / "trace.html")
    after = Trace.load(tmp_path / "trace.html")
    assert verdicts(after) == ["contradicted", "supported"] and after.answer == "8.50"
    assert (after.facts[index].number, "6.50" in after.facts[index].read) == (8.5, True)
    assert before.facts[index].value == "6.50"
    with pytest.raises(StepcotError, match="cannot be empty"):
        reasoner.correct(before, index, " ")
