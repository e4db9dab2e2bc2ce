"""The tools, on images that no generator of ours drew."""

import pytest
from drawings import chain, draw
from matplotlib.cbook import get_sample_data
from matplotlib.patches import FancyBboxPatch, Polygon, Rectangle
from PIL import Image

from stepcot import StepcotError
from stepcot.core.images import load_image
from stepcot.core.settings import TOOLS
from stepcot.core.steps import Step
from stepcot.facts.detector import Detection
from stepcot.facts.objects import parse
from stepcot.facts.ocr import Line, Ocr
from stepcot.facts.store import Specialists
from stepcot.facts.text import about, in_rows
from stepcot.tools.toolbox import BUILT_IN, choose_tools


def results(steps):
    return [step.text[slice(*step.computed[0])] for step in steps]


class Street:
    """A detector that sees a dog, two cars, a car twice, and a faint cat."""

    names = frozenset({"dog", "car", "cat", "horse"})

    def detect(self, image):
        return [
            Detection("dog", 0.99, (0.05, 0.6, 0.2, 0.9)),
            Detection("car", 0.98, (0.3, 0.2, 0.5, 0.5)),
            Detection("car", 0.93, (0.31, 0.2, 0.5, 0.49)),
            Detection("car", 0.95, (0.6, 0.2, 0.95, 0.6)),
            Detection("cat", 0.1, (0.0, 0.0, 0.1, 0.1)),
        ]


@pytest.fixture
def street():
    specialists = Specialists(Ocr())
    specialists.detector = Street()
    return {"image": Image.effect_noise((320, 240), 60).convert("RGB"), "specialists": specialists}


def test_things_are_found_told_apart_counted_and_looked_at(dots):
    steps, calls = chain(dots, "I look for balls:", "The red ones are", "That makes")
    assert results(steps) == ["5 found (1 to 5).", "1, 3 and 4; the others are blue.", "3."]
    assert steps[1].call.tool == "tell apart" and steps[1].call.numbers == (1, 3, 4)
    assert steps[1].call.boxes[0] == pytest.approx((0.7 / 6, 0.425, 1.3 / 6, 0.575), abs=0.01)
    assert "_network" not in vars(calls.toolbox.specialists.detector)


@pytest.mark.parametrize(("sees", "count"), [(0.9, 3), (0.01, 2)])
def test_a_second_look_can_correct_the_count(dots, sees, count):
    openings = "I look for red circles:", "Looking closely at", "That makes"
    steps, _ = chain(dots, *openings, sees=sees)
    assert ("not a red circle, which leaves 2" in steps[1].text) == (count == 2)
    assert steps[2].text == f"That makes {count}."


def test_numbers_go_on_through_a_chain_and_a_thing_keeps_its_own(dots):
    steps, _ = chain(dots, "I look for blue dots:", "I look for a triangle:", "I look for shapes:")
    assert results(steps) == ["2 found (1 and 2).", "1 found (3).", "6 found (1 to 6)."]


def test_statements_about_boxes_are_checked():
    def paint(axes):
        for left, tower in ((0, "kb"), (2, "bbk"), (4, "k")):
            axes.add_patch(Rectangle((left, 0), 1.6, 1.6, fc="gainsboro"))
            for level, colour in enumerate(tower):
                axes.add_patch(Rectangle((left + 0.65, 0.33 * level), 0.3, 0.3, fc=colour))

    image = draw(paint, 5.6, 1.6, "dimgray")
    tall = "I look for blocks:", "Groups with at least 2 of them:", "The top ones are"
    steps, _ = chain(image, *tall, "The black ones are", "Is that exactly 2?")
    assert results(steps)[1::3] == ["2 (of 2, 3, 1).", "No, it is 1."]
    steps, _ = chain(image, "I look for blue blocks:", "The ones on a black block are")
    assert results(steps) == ["3 found (1 to 3).", "1."]


def test_a_photo_s_things_come_from_the_detector(street):
    openings = [f"I look for {name}:" for name in ("vehicles", "a cat", "the horses")]
    steps, _ = chain(street["image"], *openings, specialists=street["specialists"])
    assert results(steps) == ["2 found (1 and 2).", "none found.", "none found."]
    openings = "I look for cars:", "The largest ones are", "Relative to the car, the dog is"
    steps, _ = chain(street["image"], *openings, specialists=street["specialists"])
    assert results(steps)[1:] == ["2.", "to the left and below."]


def test_a_thing_is_not_taken_for_its_place(street):
    opening = "I look for dogs next to the car:"
    (step,), _ = chain(street["image"], opening, specialists=street["specialists"])
    (dog,), _ = chain(street["image"], "I look for dogs:", specialists=street["specialists"])
    assert step.call.boxes == dog.call.boxes and step.call.score == 0.7 < dog.call.score


def test_a_name_that_the_detector_lacks_goes_to_the_image_text_model(street):
    evidence = street["specialists"].evidence(street["image"])
    evidence.fit = lambda box, names: [2.0 if names == ["a puppy", "a dog"] else -9.0, 0.0]
    openings = "I look for puppies:", "I look for lamps:"
    steps, _ = chain(street["image"], *openings, specialists=street["specialists"])
    assert results(steps) == ["1 found (1).", "the detector knows no such kind."]


def test_the_real_detector_finds_a_person():
    portrait = load_image(get_sample_data("grace_hopper.jpg", asfileobj=False))
    steps, _ = chain(portrait, "I look for people:", "I look for a zebra:")
    assert results(steps) == ["1 found (1).", "none found."]


@pytest.mark.parametrize(
    ("phrase", "noun", "colours", "size"),
    [
        ("the small red balls", "ball", {"red"}, -1),
        ("an orange", "orange", set(), 0),
        ("orange wine glasses", "wine glass", {"orange"}, 0),
        ("gray puppies", "puppy", {"grey"}, 0),
        ("People", "person", set(), 0),
        ("a bus", "bus", set(), 0),
        ("?!", "", set(), 0),
    ],
)
def test_a_phrase_is_read(phrase, noun, colours, size):
    found = parse(phrase)
    assert (found.noun, found.colours, found.size) == (noun, colours, size)


def test_rows_are_joined_on_a_tilted_page_and_found_by_their_words():
    def line(text, x, y):
        places = ((x, y), (x + 90, y), (x + 90, y + 16), (x, y + 16))
        return Line(text, tuple((a, b + 0.05 * a) for a, b in places))

    cells = [("T0TAL", "9.90"), ("Exit 2", "Zoo"), ("Exit 20", "Port"), ("Name", ""), ("Ada", "")]
    lines = [
        line(t, 400 * c, 22 * r) for r, row in enumerate(cells) for c, t in enumerate(row) if t
    ]
    rows = in_rows(lines[::-1])
    found = {q: [row.text for row in about(rows, [q])] for q in ("total", "exit 2", "name", "tip")}
    assert found == {
        "total": ["T0TAL 9.90"],
        "exit 2": ["Exit 2 Zoo"],
        "name": ["Name Ada"],
        "tip": [],
    }


@pytest.mark.parametrize("end", [1.35, 1.48])  # The second stops short of its box.
def test_a_flowchart_is_read_and_its_arrows_followed(end):
    def paint(axes):
        axes.add_patch(Polygon([(3, 3.8), (4.1, 3.1), (3, 2.4), (1.9, 3.1)], fc="ivory", ec="k"))
        axes.text(3, 3.1, "Hungry?", ha="center", va="center", size=13)
        for x, start, label, text in ((1.1, 2.45, "Yes", "Cook"), (4.9, 3.55, "No", "Sleep")):
            axes.add_patch(FancyBboxPatch((x - 0.6, 0.9), 1.2, 0.4, "round,pad=0.05", fc="azure"))
            axes.text(x, 1.1, text, ha="center", va="center", size=13)
            axes.annotate("", (x, end), (start, 2.75), arrowprops={"arrowstyle": "-|>"}, size=18)
            axes.text((x + start) / 2 + (0.25 if x > 3 else -0.6), 2.15, label, size=13)

    openings = [f'I follow the arrows from "{name}":' for name in ("hungry", "Cook")]
    steps, _ = chain(draw(paint), *openings)
    ways = set(results(steps)[0].removesuffix(".").split("; "))
    assert ways == {'Yes leads to "Cook"', 'No leads to "Sleep"'}
    assert results(steps)[1:] == ["I find none."]


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (64, 64)])
def test_a_blank_image_of_any_shape_gives_nothing(size):
    specialists = Specialists(Ocr())
    specialists.detector = Street()
    openings = "I read the text:", 'I follow the arrows from "A":', "I look for stars:"
    steps, _ = chain(Image.new("RGB", size, "white"), *openings, specialists=specialists)
    assert [step.call.boxes for step in steps] == [(), (), ()]


def test_a_call_with_nothing_to_refer_to_is_left_to_the_model(dots):
    _, calls = chain(dots)
    for text in ("That makes", "The red ones are", "Looking closely at", "I look for", "Hello:"):
        assert calls.complete((), Step("counting", text)) is None


def test_a_missing_model_or_tool_is_said(street):
    def offline(image):
        raise OSError("no network")

    street["specialists"].detector.detect = offline
    openings = "I look for dogs:", "I read the text:"
    steps, calls = chain(
        street["image"], *openings, specialists=street["specialists"], tools="find"
    )
    assert results(steps) == ["that tool is not available."] * 2
    assert "find tool was not used: its model could not" in calls.note
    assert "read tool was not used: it is turned off" in calls.note


def test_the_flags_know_every_built_in_tool():
    assert tuple(BUILT_IN) == TOOLS


def test_an_opening_s_fields_are_the_arguments(dots):
    class Euros:
        name, opening = "euros", "I convert {amount} to euros:"

        def run(self, image, amount: float):
            return f"{amount * 2:g}." if amount else None

    _, calls = chain(dots, tools=[Euros()])
    step, declined, unread = (
        calls.complete((), Step("perception", f"I convert {word} to euros:"))
        for word in ("1.5", "0", "it")
    )
    assert (step.text, step.call.arguments) == ("I convert 1.5 to euros: 3.", {"amount": "1.5"})
    assert declined is unread is None


def test_a_pattern_s_groups_come_in_order_whatever_their_names_and_types(dots):
    class Old:
        name, pattern = "old", r"I take (?P<first>\w+) and (\w+)( too)?:"

        def run(self, image: "Unimported", _, b: "str", more: str):  # noqa: F821
            return f"{_}, {b}, {more}."

    (step,), _ = chain(dots, "I take x and y:", tools=[Old()])
    assert step.call.result == "x, y, None."


def test_a_user_s_tool_is_checked(dots):
    class Odd:
        name, pattern = "odd", r"It is (\w+):"

        def run(self, image, word):
            return {"boxed": ("a\nb", [(0, 0, 2, 0.5)]), "wrong": 3}[word]

    (step,), _ = chain(dots, "It is boxed:", tools=[Odd()])
    assert (step.text, step.call.boxes) == ("It is boxed: a b", ((0, 0, 1, 0.5),))
    with pytest.raises(StepcotError, match="odd must give a text"):
        chain(dots, "It is wrong:", tools=[Odd()])
    with pytest.raises(StepcotError, match="no tool 'zoom': choose from find"):
        choose_tools(["zoom"])
