"""What the cards, the terminal and the figures say of a trace, and how that looks in a browser."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from stepcot import Trace
from stepcot.core.picture import Picture
from stepcot.evaluate.figures.catalogue import chain_figure
from stepcot.trace import cards_of, outcome_of, page_of, picture_of
from stepcot.view import terminal
from stepcot.view.branches import branches
from stepcot.view.chart import score_chart
from stepcot.view.interactive import figures
from stepcot.view.palette import SERIES_COLOURS, TOOL
from stepcot.view.plot import Panel, Plot, Series
from stepcot.view.votes import ballots

QUESTION = "How many red balls are there?"
BALLS = [[0.1, 0.2, 0.3, 0.5], [0.4, 0.5, 0.6, 0.8], [0.7, 0.1, 0.9, 0.4]]
FIT = {"bias": -0.65, "votes": 0.53, "confidence": 0.63, "score": 0.18, "routes": 0.15}
PAGES = {"light": "#ffffff", "dark": "#0f0f11"}


def step(text, reward=0.9, kind="perception", **fields):
    return {"kind": kind, "text": text, "reward": reward, "confidence": 0.9} | fields


def answer(text, reward=0.9, **fields):
    return step(text, reward, "answer", **fields)


def called(tool, kind, own, written, numbers, **fields):
    """A step that a tool finishes, about the balls with these numbers."""
    call = {"tool": tool, "numbers": numbers, "evidence": {tool: [BALLS[n - 1] for n in numbers]}}
    return step(
        own + written, kind=kind, computed=[[len(own), len(own + written)]], **call | fields
    )


GROUNDED = [
    called("find", "localization", "I look for balls: ", "3 found (1 to 3).", [1, 2, 3]),
    called("tell apart", "comparison", "The red ones are ", "1 and 3; the other is blue.", [1, 3]),
    called("look", "verification", "Looking closely at 2, the least clear: ", "a blue ball.", [2]),
    answer("2"),
]
OTHER = [
    called("find", "localization", "I look for red balls: ", "1 found.", [3]),
    answer("1", 0.5),
]


def trace_of(folder, *chains, **settings):
    image = Image.new("RGB", (600, 400), "#d9d2c5")
    for box, colour in zip(BALLS, ("red", "blue", "red"), strict=True):
        ImageDraw.Draw(image).ellipse(list(np.multiply(box, image.size * 2)), colour)
    nodes = []
    for chain in chains:
        for place, row in enumerate(chain):
            nodes.append(row | {"id": len(nodes) + 1, "parent": len(nodes) if place else None})
    data = {"format": "stepcot.trace", "version": 1, "question": QUESTION, "nodes": nodes}
    data |= {"settings": settings, "image": Picture(image).url}
    (folder / "t.json").write_text(json.dumps(data))
    return Trace.load(folder / "t.json")


def texts(trace):
    """What the cards, the terminal and the figure say."""
    drawn = " ".join(text.get_text() for text in chain_figure(trace).axes[0].texts)
    return [
        re.sub("<[^>]*>", "", cards_of(trace)),
        terminal.render(outcome_of(trace), "", colour=False),
        drawn.replace("\n", " "),
    ]


def contrast(one, other):
    """WCAG's ratio, of two colours with channels from 0 to 1."""
    rgb = np.array([one, other])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    low, high = sorted(linear @ [0.2126, 0.7152, 0.0722])
    return (high + 0.05) / (low + 0.05)


def pixels(locator):
    return np.array(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")) / 255


@pytest.mark.parametrize(
    ("chain", "truth", "standing", "words"),
    [
        ([step("A"), answer("2")], None, "trusted", QUESTION),
        ([step("A"), answer("2")], 2, "trusted", "It matches the true answer."),
        ([step("A"), answer("2")], "4", "wrong", "the true answer is “4”"),
        ([step("A", 0.1), answer("2")], ["4", "IV"], "wrong", "is “4” or “IV”"),
        ([step("A"), step("B", 3e-6), answer("2")], None, "distrusted", "judges step 2"),
        ([step("A"), answer("2", confidence=0.2)], "two", "distrusted", "less than even"),
        ([step("A", 1e-5, scores={"correctness": 1}), answer("2")], None, "distrusted", "very low"),
        ([step("A", 0.3, scores={"correctness": 1}), answer("2")], None, "trusted", QUESTION),
    ],
)
def test_every_view_says_how_far_to_trust_the_answer(chain, truth, standing, words, tmp_path):
    trace = trace_of(tmp_path, chain, [step("C", 1e-9), answer("3")], truth=truth, calibration=FIT)
    assert f'data-standing="{standing}"' in cards_of(trace)
    for text in texts(trace):
        assert words in text and QUESTION in text
    for shown in (trace, trace.revote(select="best")):
        said = " ".join([*texts(shown)[:2], shown.explain(), ballots(outcome_of(shown))])
        assert not re.search(r"\de-\d", said)


def test_the_tally_shows_the_number_that_decided(tmp_path):
    trace = trace_of(tmp_path, [answer("7", 0.8)], [answer("2", 0.6)], [answer("2", 0.6)])
    assert all("2 votes, 60% of the weight" in text for text in texts(trace))
    assert all("best score 0.8, 1 vote" in text for text in texts(trace.revote(select="best")))


def test_a_pruned_search_says_what_it_pruned(tmp_path):
    lost = [[step(text, 0.2, pruned=True)] for text in ("Peru is 9.", "Peru is 9.", "A")]
    for text in texts(trace_of(tmp_path, [step("A"), answer("2")], *lost)):
        assert "pruned 3 unfinished chains: 2 at “Peru is 9.”; 1 at a step that another" in text


def test_thousands_of_chains_all_vote_and_the_first_are_drawn(tmp_path):
    trace = trace_of(tmp_path, *([answer(str(n))] for n in range(3999)), [answer("3998")])
    outcome, html = outcome_of(trace), cards_of(trace)
    assert trace.answer == "3998"
    assert html.count("<details") == 128 == ballots(outcome).count("<tr><td>") - 8
    for text in (html, ballots(outcome), terminal.render(outcome, "", colour=False)):
        assert "Only 128 of the 3,999 distinct chains are shown" in text
    assert "Only 1,001 of the 4,000 steps" in branches(outcome)
    assert "stepcot-chosen" in branches(outcome)
    assert [len(series.x) for series in score_chart(outcome).data] == [253, 253, 1, 1]


def test_a_tool_s_words_are_marked_with_its_name(tmp_path):
    trace = trace_of(tmp_path, GROUNDED)
    html, drawn = cards_of(trace), chain_figure(trace).axes[0]
    assert re.search(r'computed">3 found \(1 to 3\).</span> <small[^>]*>find<', html)
    assert html.count(picture_of(trace).preview_url) == 1
    assert "I look for balls: «3 found (1 to 3).» [find]" in texts(trace)[1]
    marked = [text.get_text() for text in drawn.texts if text.get_color() == TOOL]
    assert marked[:2] == ["find", "3 found (1 to 3)."]
    assert [t.get_text() for t in drawn.texts if t.get_bbox_patch()] == ["1", "2", "3"]
    assert [image.get_array().shape[:2] for image in drawn.images] == [(400, 600), (120, 120)]


def test_a_chain_is_listed_with_its_route(tmp_path):
    chains = {"tools": GROUNDED, "sight": [answer("1", 0.5)], "plain": [answer("5", 0.1)]}
    routed = ([one | {"route": route} for one in chain] for route, chain in chains.items())
    trace = trace_of(tmp_path, *routed)
    assert "with tools" in texts(trace)[2]
    for text in (*texts(trace)[:2], ballots(outcome_of(trace))):
        assert re.search("with tools.*by sight.*plain reply", text, re.DOTALL)


def test_without_a_calibration_confidence_is_called_the_vote_s_share(tmp_path):
    chains = [[answer(text)] for text in "22345"]
    plain, fitted = trace_of(tmp_path, *chains), trace_of(tmp_path, *chains, calibration=FIT)
    assert 'data-standing="trusted"' in cards_of(plain)
    for text in texts(plain):
        assert (
            "share is 40%: 2 of 5 chains" in text and "in 10" not in text and "chance" not in text
        )
    assert all("6 in 10 answers like this" in text for text in texts(fitted))


def test_a_chain_that_called_no_tool_is_not_said_to(tmp_path):
    trace = trace_of(tmp_path, [step("A", route="tools"), answer("2", route="tools")])
    assert all("with tools" not in text for text in (*texts(trace), ballots(outcome_of(trace))))
    assert all("with tools" in text for text in texts(trace_of(tmp_path, GROUNDED)))


@pytest.mark.parametrize("finding", ["", "58 beside Rome"])
def test_every_view_shows_a_repair(finding, tmp_path):
    trace = trace_of(
        tmp_path, [step("Rome: 58", replaces="Rome: 76", finding=finding), answer("2")]
    )
    assert all("“Rome: 76”" in text for text in (*texts(trace), branches(outcome_of(trace))))


def test_a_user_s_step_is_not_shown_as_the_model_s(tmp_path):
    trace = trace_of(tmp_path, [answer("2", route="plain", author="user")])
    for text in texts(trace):
        assert "a user wrote this step" in text and "plain reply" not in text


def test_only_chains_that_look_alike_are_merged_and_the_vote_adds_up(tmp_path):
    same = [step("A", 0.5), answer("2", 1)]
    others = [[same[0] | own, same[1]] for own in ({"reward": 0.2}, {"replaces": "B"})]
    others.append([one | {"route": "plain"} for one in same])
    outcome = outcome_of(trace_of(tmp_path, same, *others, same, [answer("7", 0.3)]))
    assert sorted(group.numbers for group in outcome.groups()) == [(1, 5), (2,), (3,), (4,), (6,)]
    lines = [re.findall("<t[dh]>(.*?)</t", line) for line in ballots(outcome).split("<tr>")[1:]]
    assert [[line[0], *line[-3:]] for line in lines] == [
        ["chains", "product score of each", "votes", "weight"],
        ["1, 5", "0.5", "2", "1"],
        ["2", "0.2", "1", "0.2"],
        ["3", "0.5", "1", "0.5"],
        ["4", "0.5", "1", "0.5"],
        ["6", "0.3", "1", "0.3"],
        ["total", "", "5", "2.2"],
        ["total", "", "1", "0.3"],
    ]
    assert "reward 0.20 to 0.50, 5 alike" in branches(outcome)


def test_the_note_stands_once_after_the_chains(tmp_path):
    html = cards_of(replace(trace_of(tmp_path, GROUNDED, OTHER), _note="It cannot see."))
    before, after = html.split("It cannot see.")
    assert "stepcot-answer" in before and "<details" in before and "stepcot-step" not in after


def test_a_user_s_tool_is_named_as_text(tmp_path):
    trace = trace_of(tmp_path, [called("<u>\x1b[2J", "perception", "It is ", "<u>", [1])])
    assert "<u>" not in cards_of(trace) and "\x1b" not in texts(trace)[1]


@pytest.mark.parametrize("theme", PAGES)
def test_whiskers_stand_out_from_the_page_and_from_their_bars(theme):
    page, count = np.array(to_rgb(PAGES[theme])), len(SERIES_COLOURS)
    series = [Series(str(n), ["a"], [2], "bars", [1], [3]) for n in range(count)]
    series.append(Series("point", ["a"], [2], "points", [1], [3]))
    (figure,) = figures(Plot("", "", [Panel("", "", "", series)]))
    assert min(contrast(to_rgb(one.error_y.color), page) for one in figure.data) >= 3
    for bar in figure.data[:count]:
        *rgb, alpha = map(float, re.findall(r"[\d.]+", bar.marker.color))
        fill = alpha * np.array(rgb) / 255 + (1 - alpha) * page
        assert contrast(to_rgb(bar.error_y.color), fill) >= 3


@pytest.fixture
def show(browser):
    """Opens HTML in a page of its own, which may load nothing."""
    pages = []

    def open_page(html, width, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **options))
        page.route("**/*", lambda route: route.abort())
        page.set_content(html)
        return page

    yield open_page
    for page in pages:
        page.close()


def test_hover_and_focus_draw_a_card_s_boxes_on_the_image(show, tmp_path):
    page = show(page_of(trace_of(tmp_path, GROUNDED, OTHER)), 1200)
    cards, numbers = page.locator(".stepcot-step > summary"), page.locator("i > b:visible")
    expect(numbers).to_have_count(0)
    cards.nth(0).focus()
    expect(numbers).to_have_text(["1", "2", "3"])
    cards.nth(1).hover()
    expect(numbers).to_have_text(["1", "3"])
    x, y, width, height = page.locator(".stepcot-problem img").bounding_box().values()
    box = page.locator(".stepcot-evidence i:visible").last.bounding_box()
    wanted = [x + 0.7 * width, y + 0.1 * height, 0.2 * width, 0.3 * height]
    assert list(box.values()) == pytest.approx(wanted, abs=1)
    cards.nth(4).hover()
    expect(numbers.last).to_have_text("3")
    expect(cards.nth(4).locator("figure")).to_be_in_viewport(ratio=1)


def test_the_boxes_come_into_view_for_a_card_far_below_the_image(show, tmp_path):
    trace = trace_of(tmp_path, [*[step("It is there.")] * 25, *GROUNDED])
    page = show(f'<div style="overflow:auto">{trace._repr_html_()}</div>', 1200)  # As in Jupyter.
    page.locator(".stepcot-text", has_text="The red ones").hover()
    expect(page.locator(".stepcot-problem img")).not_to_be_in_viewport()
    shown = pixels(page)
    assert ((shown - to_rgb(TOOL)) ** 2).sum(2)[:400, :400].min() < 1e-3


def test_on_a_phone_a_tap_shows_the_boxes_and_a_look_shows_its_crop(show, tmp_path):
    page = show(page_of(trace_of(tmp_path, GROUNDED, OTHER)), 390, has_touch=True, is_mobile=True)
    crop = pixels(page.locator(".stepcot-crop"))
    assert crop.shape[0] == pytest.approx(crop.shape[1], abs=2)
    assert (crop[..., 2] - crop[..., 0] > 0.5).mean() == pytest.approx(np.pi / 4, abs=0.05)
    for numbers in (["1", "3"], []):
        page.locator(".stepcot-text").nth(1).tap()
        expect(page.locator("i > b:visible")).to_have_text(numbers)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("theme", PAGES)
def test_a_pruned_step_can_be_read_and_a_distrusted_answer_is_not_green(theme, show, tmp_path):
    trace = trace_of(tmp_path, [step("A", 0.1), answer("2")], [step("Peru is 9.", pruned=True)])
    page = show(page_of(trace), 700, color_scheme=theme, device_scale_factor=2)
    small = pixels(page.locator(".stepcot-pruned small")).reshape(-1, 3)
    assert contrast(small[small.sum(1).argmin()], small[small.sum(1).argmax()]) >= 4.5
    edge = page.locator(".stepcot-verdict").evaluate("box => getComputedStyle(box).borderColor")
    red, green, _ = map(int, re.findall(r"\d+", edge))
    assert red > green


def test_on_a_phone_no_caption_or_toolbar_covers_a_title(show, tmp_path):
    series = [Series(f"a method with a long name, {n}", [1, 2], [n, 2]) for n in range(7)]
    title = "The shipped default on a set with a long name, from the first step to the last"
    charts = figures(Plot("", "", [Panel(title, "chains", "accuracy, %", series)]))
    charts.append(score_chart(outcome_of(trace_of(tmp_path, GROUNDED, OTHER))))
    html = [
        chart.to_html({"displayModeBar": True}, include_plotlyjs=not place, full_html=False)
        for place, chart in enumerate(charts)
    ]
    page = show("".join(html), 390)
    parts = page.locator(".modebar, .gtitle, .annotation-text, .xtitle, .x2title, .legend")
    expect(parts).to_have_count(10)
    boxes = parts.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    for place, a in enumerate(boxes):
        assert a["left"] >= 0 and a["right"] <= 390
        for b in boxes[:place]:
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


@pytest.mark.parametrize(("finding", "standing"), [("", "trusted"), ("A is 3", "distrusted")])
def test_a_low_score_casts_doubt_only_on_a_checked_step(finding, standing, tmp_path):
    low = step("A", 1e-5, scores={"correctness": 1}, finding=finding)
    assert f'data-standing="{standing}"' in cards_of(trace_of(tmp_path, [low, answer("2")]))
