import random
from fractions import Fraction

import pytest

from stepcot.text.arithmetic import check, complete


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("43 - 12 =", "31"),
        ("So the total is 0.1 + 0.2 =", "0.3"),
        ("2 + 3 × 4 =", "14"),
        ("(2 + 3) x 4 =", "20"),
        ("$1,250.50 + $49.50 =", "$1,300.00"),
        ("3 × $1.50 =", "$4.50"),
        ("20% of $50 =", "$10"),
        ("45% - 12% =", "33%"),
        ("10 / 3 =", "3.3333"),
        ("4/14 =", "2/7"),
        ("5 - -3 =", "8"),
        ("|12 - 43| =", "31"),
        ("|$0.13 - $0.30| =", "$0.17"),
        ("mean(72, 49) =", "60.5"),
        ("median(9, 1, 4, 2) =", "3"),
        ("mode(3, 7, 7, 1) =", "7"),
        ("range(-2, 5, 3) =", "7"),
        ("max(1,993, 6,656) =", "6,656"),
        ("min($9.50, $17.10) =", "$9.50"),
        ("Values above 30: count(33, 34) =", "2"),
        ("max(1, 9) - min(4, 2) =", "7"),
        ("count(30, 36, 51, 54; at least 36 and below 54) =", "2"),
        ("count(44; equal to 43) =", "0"),
        ("sum($1,200, $80, $950; above $100) =", "$2,150"),
        ("mean(-4, -2, 9; at most -2) =", "-3"),
        ("11:00 - 10:30 =", "30 minutes"),
        ("1:05 P.M. - 11:50 A.M. =", "1 hour and 15 minutes"),
        ("So 12:01 a.m. - 12:00 a.m. =", "1 minute"),
    ],
)
def test_results_are_exact(text, result):
    assert complete(text) == result


@pytest.mark.parametrize(
    "text",
    [
        "43 =",
        "1 / 0 =",
        "50 + 10% =",
        "2x + 3 =",
        "n - 3 + 2 =",
        "2^3 + 1 =",
        "10:30 - 5 =",
        "max(100,200) =",
        "max($1, 5%) =",
        "max(1, 2; above 5) =",
        "count(1, 2; about 5) =",
        "10:30 - 11:00 =",
        "11:00 A.M. - 10:30 A.M. - 10:00 A.M. =",
        "14:75 P.M. - 1:00 P.M. =",
        "__import__('os') =",
        "(" * 500 + "1 + 1 =",
        "1 + 1",
    ],
)
def test_doubtful_expressions_are_left_to_the_model(text):
    assert complete(text) is None


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("43 - 12 = 31", True),
        ("43 - 12 = 32", False),
        ("10 / 3 = 3.33", True),
        ("10 / 3 = 3", False),
        ("1 / 4 = 25%", True),
        ("7 / 2 = 3 1/2", True),
        ("6 / 2 = 3 1/2", False),
        ("1 - 13 / 4 = -2 1/4", True),
        ("2 + 2 = 4, and 4 × 2 = 9", False),
        ("Japan is 43.", None),
    ],
)
def test_check(text, verdict):
    assert check(text) is verdict


def test_random_expressions_agree_with_fractions():
    rng = random.Random(0)

    def expression(depth):
        if depth == 0:
            number = rng.randint(1, 99999)
            return f"{number / 100:,.2f}", Fraction(number, 100)
        (left, a), (right, b) = expression(depth - 1), expression(rng.randrange(depth))
        sign, value = rng.choice([("+", a + b), ("-", a - b), ("×", a * b)])
        return f"({left} {sign} {right})", value

    for _ in range(300):
        text, value = expression(rng.randint(1, 2))
        result = complete(f"{text} =")
        assert Fraction(result.replace(",", "")) == value
        assert check(f"{text} = {result}")


def test_whatever_is_completed_passes_the_check():
    rng = random.Random(1)
    pieces = [*"0123456789" * 2, *"+-×/()$%.,| ", " + ", " / ", "max(", "mean(", ", ", " of "]
    completed = 0
    for _ in range(20000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 8))) + " ="
        if (result := complete(text)) is not None:
            completed += 1
            assert check(f"{text} {result}"), text
    assert completed > 500


def test_a_condition_keeps_what_a_plain_filter_keeps():
    rng = random.Random(0)
    for _ in range(200):
        values, (low, high) = rng.choices(range(-9, 30), k=6), rng.sample(range(-9, 30), 2)
        call = f"({', '.join(map(str, values))}; at least {low} and below {high}) ="
        kept = [value for value in values if low <= value < high]
        assert (complete(f"count{call}"), complete(f"sum{call}")) == (
            f"{len(kept)}",
            f"{sum(kept)}",
        )


@pytest.mark.parametrize(
    ("said", "verdict"), [("1 hour and 15 minutes", True), ("75 minutes", True), ("1 hour", False)]
)
def test_a_span_of_time_is_checked_in_any_unit(said, verdict):
    assert check(f"1:05 P.M. - 11:50 A.M. = {said}") is verdict
