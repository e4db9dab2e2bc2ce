"""The arithmetic witness: what it supports, what it contradicts, and where it abstains."""

import pytest

from stepcot.core.steps import parse_step
from stepcot.verify.witnesses.sums import check_step


def verdict(*lines):
    support = check_step(tuple(map(parse_step, lines))).support
    return None if support is None else support > 0.5


@pytest.mark.parametrize(
    "line",
    [
        "7 / 2 = 3 1/2",
        "21.67 rounds to 21.7.",
        "Rounding 21.67 to one decimal place gives 21.7.",
        "21.67 ≈ 21.7",
        "65 / 3 = 21.666, which is approximately 21.67.",
        "21.67, rounded to the nearest whole number, is 22.",
        "21.67% rounded to 1 decimal place is 21.7%.",
        "Round 1,249 to the nearest hundred: 1,200",
        "The mean is 21.666..., which rounds to about 21.67.",
        "21.2 rounds up to 22.",
        "2.5 rounds to 2.",
        "Rounded to one decimal place, 21.67 is 21.7.",
        "21.67 is 21.7 when rounded to one decimal place.",
        "23 rounded to the nearest ten is 20.",
        "21.67 is approximately 22.",
        "31.7% / 3 = 10.566666666666666%",
        "1,500,000 + 500,000 = 2 million",
        "1234 / 2 ≈ 600",
        "33% (Not too much) + 23% (Not at all) = 56%",
        "Since 52 is greater than 50, it is larger.",
    ],
)
def test_true_arithmetic_is_supported(line):
    assert verdict(line) is True


@pytest.mark.parametrize(
    "line",
    [
        "7 / 2 = 3 1/4",
        "21.67 rounds to 21.6.",
        "Rounding 21.67 to one decimal place gives 22.",
        "Rounding 21.67 to two decimal places, we get 21.76.",
        "21.67 ≈ 21.9",
        "21.67 is 21.6 when rounded to one decimal place.",
        "65 / 3 = 21.666, which is approximately 22.67.",
        "21.67 rounds down to 22.",
        "21.67% rounds to 23%.",
        "8.38 / 2 = 4.195",
        "52 is less than 50.",
    ],
)
def test_false_arithmetic_is_contradicted(line):
    assert verdict(line) is False


@pytest.mark.parametrize(
    "line",
    [
        "The value in 2019 is approximately 7000.",
        "2019 ≈ 2000",
        "The value of 2019 rounds to 70.",
        "The value at x = 2.5 is about 4.",
        "12.5, which is about 25% of the total.",
        "1,234,567 rounds to 1.2 million.",
        "21.67 is rounded to 1 decimal place.",
        "23 rounded to the nearest dozen is 24.",
        "73.8 is about 75.",
        "21.67 ≈ 21.6",
        "The value in 2019 is less than 50.",
        "2018 is higher than 2019.",
        "Check whether 52 is greater than 60.",
        "3 + 4 is more than 5.",
        "900 is less than 2 million.",
        "Ages 16-24 = 12.3",
        "2019/20 = 45",
        "6 / 4 = 3:2",
        "7 / 2 = 3 remainder 1",
    ],
)
def test_what_can_be_read_in_two_ways_is_left_alone(line):
    assert verdict(line) is None


@pytest.mark.parametrize(
    ("before", "answer", "expected"),
    [
        ("43 - 12 = 31", "57", False),
        ("43 - 12 = 31", "Yes", None),
        ("43 - 12 = 31", "2019", None),
        ("43 - 12 = 31", "31,000", None),
        ("3 / 2 = 1.5 hours", "90", None),
        ("1000 + 234 = 1234", "1200", None),
        ("Japan = 43", "31", None),
    ],
)
def test_an_answer_may_differ_from_the_last_result_for_a_reason(before, answer, expected):
    assert verdict(before, f"Answer: {answer}") is expected
