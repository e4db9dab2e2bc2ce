"""Looking values up and combining them, and the plans that are taught with them."""

import re

import pytest
from drawings import chain
from PIL import Image

from stepcot.core.known import knowing
from stepcot.facts.bills import total_of
from stepcot.facts.fact import Fact, amount
from stepcot.facts.ocr import Line
from stepcot.facts.text import in_rows
from stepcot.tools.toolbox import failed

SALES = {"Peru": (12, 15, 11), "Chile": (30, 24, 27)}
PAINTS = {"Peru": (220, 30, 30), "Chile": (30, 60, 220)}


@pytest.fixture(scope="module")
def sales():
    facts = [
        Fact(str(2019 + n), name, str(value), value, 0, box, 0.99, "line", colour=PAINTS[name])
        for name, values in SALES.items()
        for n, value in enumerate(values)
        for box in [(0.3 * n, 0.9 - value / 40, 0.3 * n + 0.1, 1 - value / 40)]
    ]
    return knowing(Image.new("RGB", (64, 64), "white"), facts=tuple(facts))


@pytest.mark.parametrize(
    ("openings", "result"),
    [
        (['I look up "Peru, 2020":'], "Peru for 2020 is 15."),
        (['I look up "red line in 2021":'], "Peru for 2021 is 11."),
        (['I look up "Chile 2020 to 2021":'], "2 values for Chile: 2020 is 24; 2021 is 27."),
        (['I look up the second highest of "Chile":'], "for Chile, 2021 is 27."),
        (['I look up those above 11 of "Peru":'], "2 values for Peru: 2019 is 12; 2020 is 15."),
        (['I look up those above 99 of "Peru":'], "0 values for Peru."),
        (['I look up "Peru":', "Their sum is"], "38."),
        (['I look up "Chile":', "Their median is"], "27."),
        (['I look up "Chile":', "They are drawn in"], "blue."),
        (['I look up "Peru":', "Their changes are"], "2 values for Peru: 2020 is 3; 2021 is -4."),
        (
            ["I look up all values:", "Their gaps are", "I look up the lowest of them:"],
            "2020 is 9.",
        ),
    ],
)
def test_cells_are_named_picked_and_combined(sales, openings, result):
    *_, last = chain(sales, *openings)[0]
    assert last.call.result == result and not failed(last)


@pytest.mark.parametrize("labels", ["Peru, 1999", "Bolivia"])
def test_what_is_not_there_is_not_found(sales, labels):
    (step,), _ = chain(sales, f'I look up "{labels}":')
    assert (step.call.result, step.call.boxes, failed(step)) == ("nothing is found.", (), True)


def table(rows, columns, heading=""):
    facts = [
        Fact(
            row, column, value, amount(value), 0, (0, n / 9, 1, n / 9 + 0.1), 0.99, "table", heading
        )
        for n, (row, values) in enumerate(rows.items())
        for column, value in zip(columns, values, strict=True)
    ]
    return knowing(Image.new("RGB", (64, 64), "white"), facts=tuple(facts))


@pytest.mark.parametrize(
    ("labels", "values"),
    [("rent, 2019", ["40"]), ("change in rent", ["8"]), ("wages", ["7", "9"])],
)
def test_footnotes_and_a_column_of_changes_do_not_mislead(labels, values):
    rows = {"Rent (1)": ("40", "32", "8"), "Wages(2)(3)": ("7", "9", "-2")}
    image = table(rows, ("Year to June 2019", "Year to June 2018", "Change 2019"))
    (step,), _ = chain(image, f'I look up "{labels}":')
    assert re.findall(r" is (\d+)", step.call.result) == values


def test_a_year_of_the_title_does_not_narrow_a_ranking_to_itself():
    image = table({"2018": ["4"], "2019": ["9"], "2020": ["6"]}, [""])
    (step,), _ = chain(image, 'I look up the highest of "output since 2018":')
    assert step.call.result == "2019 is 9."


def test_a_stem_and_leaf_plot_gives_each_of_its_values():
    image = table({"1": ["3, 8"], "2": ["0, 0, 5"], "4": ["1"]}, [""], "Leaf")
    openings = "I look up those at least 20 of all values:", "Their sum is"
    (found, total), _ = chain(image, *openings)
    assert found.call.result.startswith("4 values") and total.call.result == "106."


def test_a_lookup_in_other_words_is_still_a_call(sales):
    (step,), _ = chain(sales, "I look up the figure for Peru in 2020:")
    assert step.call.result == "Peru for 2020 is 15."
    (step,), _ = chain(sales, "I look up the share of Bolivia:")
    assert failed(step)


def test_a_value_is_looked_up_in_a_drawn_chart_with_its_box(bars):
    (step,), _ = chain(Image.open(bars).convert("RGB"), "I look up the lowest of all values:")
    ((left, _, right, _),) = step.call.boxes
    assert step.call.result == "Peru is 12." and left < 0.51 < right


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("Subtotal 20.00|Tax 1.20|Total 21.20|Cash 50.00|Change 28.80", "21.20"),
        ("Total 9.98|Rounding adj 0.02|Grand total 10.00|Total GST 0.57", "10.00"),
        ("Total qty 3.00|T0tal 1,204.50|Total saving 5.00|Visa 1,204.50", "1204.50"),
        ("Soup 6.50|Bread 2.25", None),
    ],
)
def test_a_bill_s_total_is_told_from_its_other_totals(text, total):
    lines = [
        Line(words, ((0, 30 * n), (200, 30 * n), (200, 30 * n + 20), (0, 30 * n + 20)))
        for n, words in enumerate(text.split("|"))
    ]
    found = total_of(in_rows(lines), (200, 200))
    assert (found and found.value) == total
