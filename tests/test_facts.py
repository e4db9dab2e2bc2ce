"""Facts from charts, tables and fields whose values are known, with the real OCR."""

import io
import json
import random
from pathlib import Path

import numpy as np
import pytest
from drawings import draw
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from PIL import Image

from stepcot.cli import main
from stepcot.facts.detector import Detection
from stepcot.facts.fact import FIELDS, SURE, Fact, amount
from stepcot.facts.ocr import Ocr
from stepcot.facts.reading import read_facts
from stepcot.facts.store import Specialists

REGIONS = ["North", "South", "West"]
SALES = {"Online": [31, 58, 47], "Shops": [64, 22, 39]}
CELLS = {(r, name): own[n] for name, own in SALES.items() for n, r in enumerate(REGIONS)}


@pytest.fixture(scope="module")
def specialists():
    return Specialists(Ocr())


@pytest.fixture(scope="module")
def read(specialists):
    return lambda image: specialists.evidence(image).facts


def chart(paint, size=(6, 4)):
    figure = Figure(size, layout="constrained")
    paint(figure.add_subplot(title="Sales in 2020"))
    figure.savefig(buffer := io.BytesIO())
    return Image.open(buffer).convert("RGB")


def numbers(facts):
    assert len({(fact.row, fact.column) for fact in facts}) == len(facts)
    return {(fact.row, fact.column): fact.number for fact in facts}


def assert_measured(facts, truth):
    assert numbers(facts).keys() == truth.keys()
    for fact in facts:
        assert 0 < fact.error < 0.03 * max(truth.values())
        assert abs(fact.number - truth[fact.row, fact.column]) <= fact.error


def grouped(axes):
    for shift, (name, values) in zip((-0.2, 0.2), SALES.items(), strict=True):
        axes.bar_label(axes.bar(np.arange(3) + shift, values, 0.4, label=name))
    axes.set(xticks=range(3), xticklabels=REGIONS, ylim=(0, 90), ylabel="Tonnes sold")
    axes.legend(ncols=2)


def test_grouped_bars_give_their_printed_values_with_colour_unit_and_box(read):
    facts = read(chart(grouped))
    assert numbers(facts) == CELLS
    first = facts[0]
    assert (first.sentence, first.error, first.heading) == ("North, Online: 31", 0, "Tonnes sold")
    assert first.score >= SURE and first.colour == (31, 119, 180)
    assert first.box[0] < 0.19 < first.box[2] and first.box[1] < 0.61 < first.box[3]


def test_stacked_horizontal_bars_are_measured(read):
    def paint(axes):
        axes.barh(REGIONS, SALES["Online"], label="Online")
        axes.barh(REGIONS, SALES["Shops"], left=SALES["Online"], label="Shops")
        axes.figure.legend(loc="outside lower center", ncols=2)

    assert_measured(read(chart(paint)), CELLS)


def test_slanted_labels_negative_bars_and_thousands(read):
    names = ["Garden tools", "Office supplies", "Frozen food", "Pet care", "Bicycles", "Lamps"]
    values = [12000, -4000, 7500, 3000, -1500, 9000]

    def paint(axes):
        axes.bar(names, values)
        axes.set_xticks(names, names, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(-4000, 13000, 4000), ["-4k", "0", "4k", "8k", "12k"])

    assert_measured(read(chart(paint)), {(n, ""): v for n, v in zip(names, values, strict=True)})


def test_lines_are_measured_between_ticks_on_an_axis_that_starts_above_zero(read):
    series = {"Oak": [52, 58, 55, 61, 67, 64, 70], "Elm": [80, 77, 83, 79, 74, 78, 86]}

    def paint(axes):
        for name, values in series.items():
            axes.plot(range(2010, 2017), values, label=name)
        axes.set(xticks=[2010, 2013, 2016], ylim=(50, 100))
        axes.legend(loc="upper left")

    truth = {(str(2010 + n), name): v for name, own in series.items() for n, v in enumerate(own)}
    assert_measured(read(chart(paint)), truth)


def test_stacked_areas_give_each_layer_s_thickness(read):
    def paint(axes):
        axes.stackplot([2019, 2020, 2021], *SALES.values(), labels=list(SALES))
        axes.set_xticks([2019, 2020, 2021])
        axes.figure.legend(loc="outside right upper")

    truth = {(str(2019 + REGIONS.index(r)), name): value for (r, name), value in CELLS.items()}
    assert_measured(read(chart(paint)), truth)


def test_a_printed_value_that_its_bar_belies_is_not_believed(read):
    def paint(axes):
        bars = axes.bar(["Oak", "Elm", "Ash", "Fir"], [35, 80, 55, 20])
        axes.bar_label(bars, ["35", "80", "95", "20"])

    ash = next(fact for fact in read(chart(paint)) if fact.row == "Ash")
    assert ash.error and ash.number == pytest.approx(55, abs=1)


@pytest.mark.parametrize("printed", [True, False])
def test_a_pie_s_slices_have_their_own_shares(read, printed):
    shares = {"Norway": 46, "Germany": 27, "France": 18, "Spain": 9}
    form = "%d%%" if printed else None
    facts = read(chart(lambda a: a.pie([*shares.values()], labels=[*shares], autopct=form)))
    assert {f.row: f.number for f in facts} == pytest.approx(shares, abs=0 if printed else 0.6)


def report(axes):
    rows = [
        ("", "Year ended", "Year ended"),
        ("", "2024", "2023"),
        ("Revenue", "12,400", "11,950"),
        ("Costs of goods sold and", "", ""),
        ("of services", "(1,250)", "(980)"),
        ("Other income", "—", "7"),
        ("Net profit", "11,150", "10,977"),
    ]
    axes.text(0.3, 4.6, "Results for 2024 were better than we had expected in the spring", size=11)
    for y, row in zip((4.1, 3.9, 3.55, 3.2, 3.0, 2.65, 2.3), rows, strict=True):
        for x, text, side in zip((0.3, 4.2, 5.6), row, ("left", "right", "right"), strict=True):
            axes.text(x, y, text, ha=side, size=11)
    for y, row in zip((1.3, 1, 0.7, 0.4), TRAINS, strict=True):
        for x, text in zip((0.3, 2, 3.5), row, strict=True):
            axes.text(x, y, text, size=11)


TRAINS = [
    ("Station", "Arrives", "Platform"),
    ("Leeds", "09:15", "4"),
    ("York", "09:40", "11"),
    ("Durham", "10:25", "2"),
]


@pytest.mark.parametrize("turn", [0, 180])
def test_two_tables_on_a_page_keep_their_own_headers_and_wrapped_labels(read, turn):
    facts = read(draw(report, 6, 5).rotate(turn))
    found = {(fact.row, fact.column.removeprefix("Year ended ")): fact for fact in facts}
    assert len(facts) == 13
    assert found["Costs of goods sold and of services", "2024"].number == -1250
    assert ("Other income", "2024") not in found and found["Other income", "2023"].number == 7
    york = found["York", "Arrives"]
    assert (york.value, york.number, found["Durham", "Platform"].number) == ("09:40", None, 2)
    assert (york.box[1] < 0.5) == bool(turn)  # Boxes are on the image as it was given.


def test_a_dashboard_s_cards_are_read_apart(read):
    def paint(axes):
        cards = {
            0.2: [("Service", "Requests"), ("Search", "9,120"), ("Login", "455"), ("Cart", "78")],
            4.1: [("Region", "Error rate"), ("Asia", "0.4%"), ("Europe", "1.9%"), ("Peru", "2%")],
        }
        for x, rows in cards.items():
            axes.add_patch(Rectangle((x, 0.2), 3.7, 2, color="white"))
            for n, (label, value) in enumerate(rows):
                axes.text(x + 0.2, 1.8 - 0.45 * n, label, size=11)
                axes.text(x + 3.4, 1.8 - 0.45 * n, value, size=11, ha="right")
        axes.text(0.4, 3.3, "Active users", size=10)
        axes.text(0.4, 2.9, "1,204", size=22)

    said = {(fact.sentence, fact.heading) for fact in read(draw(paint, 8, 3.8, "#e4e7ec"))}
    assert len(said) == 7
    assert {("Login: 455", "Requests"), ("Europe: 1.9%", "Error rate")} < said
    assert ("Active users: 1,204", "") in said


def test_a_form_s_fields_are_labels_with_values(read):
    def paint(axes):
        for n, line in enumerate(["Invoice no: A-1042", "Customer: Ada King", "Total due $33.90"]):
            axes.text(0.4, 2.4 - 0.6 * n, line, size=14)
        axes.text(0.4, 0.3, "Source: our own records", size=14)

    facts = read(draw(paint, 4, 3))
    assert [f.sentence for f in facts] == [
        "Invoice no: A-1042",
        "Customer: Ada King",
        "Total due: $33.90",
    ]
    assert facts[-1].number == 33.9


def test_drawn_shapes_and_a_photo_s_objects_are_counted(read):
    def paint(axes):
        for x in (1, 2.5, 4):
            axes.add_patch(Circle((x, 3), 0.5, color="red"))
        axes.add_patch(Rectangle((1, 0.5), 1, 1, color="blue"))

    assert numbers(read(draw(paint))) == {("red circle", "count"): 3, ("blue square", "count"): 1}

    class Dogs:
        def detect(self, image):
            return [Detection("dog", s, (x, 0, x + 0.2, 1)) for x, s in ((0, 0.99), (0.5, 0.4))]

    specialists = Specialists(Ocr())
    specialists.detector = Dogs()
    photo = Image.effect_noise((320, 240), 60).convert("RGB")
    assert [fact.sentence for fact in specialists.evidence(photo).facts] == ["dog, count: 1"]


@pytest.mark.parametrize("size", [(1, 1), (5000, 3), (900, 700)])
def test_a_blank_image_has_no_facts(read, size):
    assert read(Image.new("RGB", size, "white")) == []


def test_any_part_of_a_chart_is_read_without_failing(specialists):
    rng, image = random.Random(0), chart(grouped)
    for _ in range(4):
        left, top = rng.randrange(300), rng.randrange(200)
        part = image.crop((left, top, left + rng.randrange(150, 300), top + rng.randrange(99, 200)))
        for fact in read_facts(part, specialists.ocr):
            assert fact.row and all(0 <= edge <= 1 for edge in fact.box)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("(1,250)", -1250),
        ("$(89.7)", -89.7),
        ("(8.4)%", -8.4),
        ("12k", 12000),
        ("$1.2M", 1.2e6),
        ("£5m", 5e6),
        ("5 m", 5),
        ("16.26 million t", 16_260_000),
        ("1 327.7%", 1327.7),
        ("1.250,75", 1250.75),
        ("0,125", 0.125),
        ("−3", -3),
        ("$0.75 per kilogram", 0.75),
        ("18-25 years", None),
        ("9:15 A.M.", None),
        ("3 March", None),
        ("2nd", None),
        ("Q4 2019", None),
    ],
)
def test_a_printed_amount_has_its_sign_and_scale(text, number):
    assert amount(text) == number


def test_amounts_survive_any_grouping_and_any_text_is_safe():
    rng = random.Random(0)
    for _ in range(500):
        number = round(rng.uniform(-1e7, 1e7), 2)
        assert amount(f"{number:,.2f}".replace(",", rng.choice([",", " ", "'", ""]))) == number
        amount("".join(rng.choices("0123456789,. $%()-kM٣", k=rng.randint(0, 70))))


def test_a_measured_fact_says_so():
    assert Fact("Elm", "", "80", 80, 0.5, (0, 0, 1, 1), 0.9).sentence == "Elm: about 80"


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    chart(grouped).save(file := tmp_path / "chart.png")
    assert main(["facts", str(file), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert all(tuple(one) == FIELDS for one in listed)
    assert {(one["row"], one["column"]): one["number"] for one in listed} == CELLS
    assert main(["facts", str(file)]) == 0
    printed = capsys.readouterr().out
    assert "Title: Sales in 2020" in printed and "South   Shops    22" in printed
    assert main(["facts", str(tmp_path / "none.png")]) == 1
    assert "none.png" in capsys.readouterr().err


def test_charts_side_by_side_keep_their_own_scales_legends_and_titles(read):
    figure = Figure((11, 3.4), layout="constrained")
    days, (left, middle, right) = ["Mon", "Tue", "Wed"], figure.subplots(1, 3, width_ratios=[2] * 3)
    figure.get_layout_engine().set(wspace=0.2)
    left.bar(days, [120, 340, 290])
    middle.bar(days, [2, 5, 3], color="C3")
    right.pie([50, 30, 20], labels=["Chrome", "Safari", "Edge"], autopct="%d%%")
    left.set_title("Requests")
    middle.set_title("Errors")
    figure.savefig(buffer := io.BytesIO())
    found = numbers(read(Image.open(buffer).convert("RGB")))
    assert len(found) == 9 and found["Safari", ""] == 30
    assert (found["Tue", "Requests"], found["Tue", "Errors"]) == pytest.approx((340, 5), rel=0.02)


def test_a_span_in_a_header_is_no_value_and_a_label_may_straddle_its_row(read):
    def paint(axes):
        rows = {2.5: ("Total", "1 year", "1-3 years"), 1.9: ("950", "400", "550")}
        rows |= {1.3: ("75", "25", "50"), 0.7: ("1,025", "425", "600")}
        for y, row in rows.items():
            for x, text in zip((3, 4.3, 5.7), row, strict=True):
                axes.text(x, y, text, ha="right", va="center", size=12)
        for y, label in ((1.9, "Notes payable\nAnd debt"), (1.3, "Leases"), (0.7, "All")):
            axes.text(0.2, y, label, va="center", size=12)

    found = numbers(read(draw(paint, 6, 3)))
    assert len(found) == 9 and found["Notes payable And debt", "1 year"] == 400


def test_the_manual_has_the_measured_figures():
    root = Path(__file__).parent.parent
    results = json.loads((root / "benchmarks/results/facts.json").read_text("utf-8"))
    page = (root / "docs/results.md").read_text("utf-8")
    for one in results["sets"].values():
        found = one["found"]
        assert f"| {one['images']} | {found['n']:,} | {100 * found['value']:.1f} (" in page
        assert f"| {100 * one['false']['value']:.1f} (" in page
