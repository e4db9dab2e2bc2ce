"""The witnesses, with the real OCR, on images that stepcot's generators did not draw."""

import io
import random
import sys

import pytest
from matplotlib.cbook import get_sample_data
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from stepcot import load_image
from stepcot.core.problem import Problem
from stepcot.core.settings import WITNESSES
from stepcot.core.steps import parse_step
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.verify.prm.relations import FEATURES as CUES
from stepcot.verify.prm.relations import find_relations
from stepcot.verify.witnesses.registry import FEATURES, Witnesses


@pytest.fixture(scope="module")
def panel():
    return Witnesses(WITNESSES[:3], Specialists(Ocr()))


def draw(paint):
    figure = Figure((6, 4))
    paint(figure.add_subplot())
    figure.savefig(buffer := io.BytesIO())
    return load_image(buffer.getvalue())


def grouped(axes):
    for shift, name, values in ((-0.2, "Men", [31, 58, 47]), (0.2, "Women", [64, 22, 39])):
        axes.bar_label(axes.bar([i + shift for i in range(3)], values, 0.4, label=name))
    axes.set_xticks(range(3), ["2019", "2020", "2021"])
    axes.set_ylim(0, 90)
    axes.legend(ncols=2)


def table(axes):
    axes.axis("off")
    rows = [
        ["Shop", "Apples", "Pears"],
        ["North", "14", "9"],
        ["South", "23", "31"],
        ["West", "8", "17"],
    ]
    axes.table(rows, loc="center", cellLoc="center").scale(1, 2.5)


def diagram():
    image = Image.new("RGB", (400, 300), "white")
    pen = ImageDraw.Draw(image)
    for x in (20, 110, 200):
        pen.ellipse((x, 20, x + 60, 80), "red")
    pen.rectangle((300, 200, 370, 270), "blue")
    pen.polygon([(20, 280), (100, 280), (60, 210)], "green")
    return image


@pytest.fixture(scope="module")
def images(bars):
    return {
        "bars": load_image(bars),
        "grouped": draw(grouped),
        "table": draw(table),
        "unlabelled": draw(lambda axes: axes.bar(["Oak", "Elm", "Ash"], [35, 80, 55])),
        "diagram": diagram(),
        "photo": load_image(get_sample_data("grace_hopper.jpg", asfileobj=False)),
        "blank": Image.new("RGB", (1, 1)),
        "strip": Image.new("RGB", (5000, 3), "white"),
    }


def verdict(findings):
    said = {name for finding in findings.values() for name, on in finding.features.items() if on}
    agreeing = said & {"agrees", "supported", "sound"}
    return False if said & {"disagrees", "contradicted", "unsound"} else bool(agreeing) or None


@pytest.mark.parametrize(
    ("image", "step", "expected"),
    [
        ("bars", "Japan's bar is labelled 43.", True),
        ("bars", "I read twelve for Peru", True),
        ("bars", "Japan is 27.", False),
        ("bars", "Japan is 40.", False),
        ("bars", "Japan is 43 and Chile is 27.", True),
        ("bars", "Japan is 43 and Chile is 12.", False),
        ("bars", "Japan is not 27.", None),
        ("bars", "Peru has the smallest bar.", True),
        ("bars", "The highest one is Chile.", False),
        ("bars", "The highest value is 43.", True),
        ("bars", "The values are 43, 12, 27.", True),
        ("bars", "The values are 43, 12, 72.", False),
        ("bars", "The last one is Chile.", True),
        ("bars", "Peru is higher than Chile.", False),
        ("bars", "Values above 20: count(43, 27) = 2", True),
        ("bars", "count(43, 12, 27; above 20) = 2", True),
        ("bars", "count(43, 12, 17; above 20) = 1", False),  # The sum is right, of a misread list.
        ("bars", "count(2019, 2020, 2021; above 2019) = 2", True),  # Only its sum can be judged.
        ("grouped", "count(64, 22, 39; below 40) = 2", True),
        ("grouped", "count(64, 22, 49; below 40) = 1", False),
        ("unlabelled", "count(35, 80, 55; above 55) = 1", True),
        ("bars", "So Japan has 31 more than Peru.", True),
        ("bars", "Let me think.", None),
        ("grouped", "Women for 2020 is 22.", True),
        ("grouped", "In 2020, Women is 58.", False),
        ("grouped", "The highest value for Men is 58.", True),
        ("grouped", "Orange stands for Women.", True),
        ("grouped", "Blue stands for Women.", False),
        ("table", "South has 31 pears.", True),
        ("table", "South sold 31 pears while West sold 8 apples.", True),
        ("table", "Apples for South is 31.", False),
        ("unlabelled", "Ash is 55.", True),
        ("unlabelled", "Ash is 70.", False),
        ("unlabelled", "The highest one is Elm.", True),
        ("diagram", "There are three red circles.", True),
        ("diagram", "The number of circles is 4.", False),
        ("diagram", "There are no yellow squares.", True),
        ("diagram", "The blue square is at the bottom right.", True),
        ("diagram", "The green triangle is right of the blue square.", False),
        ("photo", "There are 2 red circles.", None),
        ("blank", "Japan is 43.", None),
        ("strip", "43 minus 12 is 31.", True),
        ("blank", "Subtracting 12 from 43 gives 30.", False),
        ("blank", "So 12 is more than 43.", False),
        ("blank", "From 9:15 A.M. to 10:30 A.M. is 1 hour and 15 minutes.", True),
    ],
)
def test_a_claim_is_borne_out_refuted_or_left_alone(panel, images, image, step, expected):
    assert verdict(panel.start(Problem(images[image], "Why?"))((parse_step(step),))) is expected


def test_a_refuted_reading_points_at_the_true_value(panel, images):
    check_step = panel.start(Problem(images["bars"], "Why?"))
    true, false = (check_step((parse_step(f"Japan is {n}."),))["ocr"].regions for n in (43, 27))
    (left, top, right, bottom), label = false
    assert true == false
    assert left < 0.27 < right and top < 0.13 < bottom < 0.2  # Above the first bar.
    assert label[0] < 0.27 < label[2] and label[1] > 0.85


def test_any_text_gives_known_finite_features(panel, images):
    rng = random.Random(0)
    words = "Japan Men 2020 43 -1 $5 9:15 A.M. highest values are is for than no , : ; = + | ( )"
    words = [
        *words.split(),
        "count(",
        "red circles",
        "left",
        "İ",
        "٣",
        "9" * 400,
        "1" + ",000" * 120,
    ]
    for name in ("grouped", "diagram", "unlabelled"):
        check_step = panel.start(Problem(images[name], "Is Men more than 3?"))
        for _ in range(400):
            lines = (" ".join(rng.choices(words, k=rng.randint(1, 9)))[:990] for _ in range(2))
            path = tuple(parse_step(line, rng.choice([None, "answer"])) for line in lines)
            found = {
                f"{w}: {k}": v for w, f in check_step(path).items() for k, v in f.features.items()
            }
            cues = find_relations("Is Men more than 3?", path)
            assert set(found) <= set().union(*FEATURES.values()) and set(cues) <= set(CUES)
            assert all(0 <= value <= 4 for value in (found | cues).values())


def test_a_missing_library_makes_its_witness_abstain(monkeypatch, images):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.warns(UserWarning, match="ocr witness cannot be loaded"):
        panel = Witnesses(WITNESSES[:3], Specialists(Ocr()))
    findings = panel.start(Problem(images["bars"], "Why?"))((parse_step("Japan is 27."),))
    assert (list(findings), verdict(findings)) == (["arithmetic", "shapes"], None)
