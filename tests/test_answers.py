import random
import re

import pytest

from stepcot import answer_key
from stepcot.text.answers import brief_answer, choice_index, vote_keys
from stepcot.text.grading import is_right

SAME = [
    [
        "7",
        "seven",
        "7.0",
        "7.",
        "There are 7 cats.",
        "**7**",
        "Answer: 7",
        "\\boxed{7}",
        "7 apples",
    ],
    ["1200", "1,200", "$1,200.00", "one thousand two hundred", "1.2 thousand"],
    ["0.75", "3/4", "\\frac{3}{4}", "¾", ".75", "three quarters"],
    ["-4", "−4", "minus four", "-$4"],
    ["yes", "Yes.", "True", "Yes, it is."],
    ["gray", "Grey", "The cat is grey."],
    ["2:10 P.M.", "2:10 pm", "2.10 p.m."],
]


@pytest.mark.parametrize("spellings", SAME)
def test_spellings_of_one_answer_share_a_key(spellings):
    assert {answer_key(text) for text in spellings} == {answer_key(spellings[0])}


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("2019", "2020"),
        ("4", "-4"),
        ("1.5", "15"),
        ("yes", "no"),
        ("2:10 A.M.", "2:10 P.M."),
        ("18-24", "18"),
        ("65+", "65"),
        ("not red", "red"),
        ("more than 3", "3"),
        ("100", "100.1"),
    ],
)
def test_different_answers_do_not(a, b):
    assert answer_key(a) != answer_key(b)


@pytest.mark.parametrize("text", [None, "", "  ", "...", "Answer:"])
def test_no_answer_has_no_key(text):
    assert answer_key(text) is None


def test_a_choice_is_picked_by_letter_or_wording():
    choices = ["linear", "nonlinear"]
    picks = ["B", "(b)", "B. nonlinear", "Nonlinear.", "The function is nonlinear"]
    assert {answer_key(text, choices) for text in picks} == {"nonlinear"}
    assert answer_key("cubic", choices) is None
    assert answer_key("linear or nonlinear", choices) is None


def test_any_text_gets_a_key_or_none_and_padding_does_not_change_it():
    rng = random.Random(0)
    pieces = [*"0123456789./,-$%e(){}\\ ", "frac", "one", "half", "million", "½", "٣", "is ", "A"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 8)))
        assert answer_key(f"  {text}\n") == answer_key(text)
        assert answer_key(text, ["1", "one half"]) in (None, "1", "0.5")


@pytest.mark.parametrize(
    ("answer", "truth", "tolerance", "right"),
    [
        ("104", "100", 0.05, True),
        ("106", "100", 0.05, False),
        ("101", "100", 0, False),
        ("2018", "2019", 0.05, False),
        ("0.3333", "0.33", 0, True),
        ("3.3333", "3", 0, False),
        ("4.2 million", "4.2", 0, True),
        (None, "3", 0, False),
        ("", "?", 0, False),
    ],
)
def test_grading(answer, truth, tolerance, right):
    assert is_right(answer, [truth], tolerance=tolerance) is right


def test_a_list_may_end_with_and():
    assert is_right("2017, 2018 and 2019", ["2017, 2018, 2019"])
    assert not is_right("2017, 2018 and 2019", ["2017, 2019"])
    assert not is_right("-1 and 2", ["1, 2"])


DIFFERENT = """5k|5M, 5k|5m, 5 K|5 M, $5M|$5B, 5 million|5 billion, 5bn|5 million, 5 kg|5 m, 5kg|5g,
5 kg|5 thousand, 5%|$5, $5|€5, 5 dollars|5 cents, 5 cm|5 cm², 60 km|60 km/h, 60 mph|60 km/h,
20°C|20°F, 3 hours|3 minutes, $8 per hour|$8 per day, It weighs 5 kg.|It is 5 m long.,
5% increase|5% decrease, 5% up|5% down, up 5%|down 5%, $40 profit|$40 loss, +5%|a 5% drop,
It rose by 8.|It fell by 8., an increase of 5%|a decrease of 5%, 5% higher|5% lower,
90° clockwise|90° anticlockwise, 5% increase|-5%, - \\frac{1}{2}|0.5, \\boxed{- 3}|3, - 3|3, ‑7|7,
6 degrees below zero|6, $(250)|250, 2√2 cm|2√2 m,
5% ↑|5% ↓, 5 points higher|5 points lower, 3 units left|3 units right, (3.5)|3.5, 3.5-|3.5,
3 bars fell.|-3, 10 minutes earlier|10 minutes later"""
ALIKE = """5k|5000, 5k|5, 5M|5 million, 5m|5 million, 3.2M|3200000, 5bn|5 billion, $5M|5, 5 kg|5,
5 kg|5 kilograms, 5 m|5 metres, $5|5 dollars, 5%|5 percent, 20°C|20 degrees, 5 pounds|£5, 300 K|300,
5 pounds|5 lbs, 60 mph|60 miles per hour, 5 cm²|5 square centimeters, $8 an hour|$8, 7 cats|7 pets,
5% decrease|It fell by 5%., 5% decrease|-5%, 5% decrease|5, down 5%|a 5% drop, 5% increase|+5%,
- \\frac{1}{2}|-0.5, So $\\boxed{- \\frac{1}{2}}$|-0.5, ‑7|-7, $(250)|-250, 2√2 cm|2√2,
6 degrees below zero|-6°C, 12.5 B|12.5, (1,250)|-1250, (3)|3,
They dropped 3 games.|3, 5 million tonnes|5 tonnes"""


@pytest.mark.parametrize(
    ("pair", "same"),
    [(pair, t is ALIKE) for t in (DIFFERENT, ALIKE) for pair in re.split(r",\s", t)],
)
def test_sign_scale_unit_and_direction_count_where_both_answers_state_them(pair, same):
    a, b = pair.split("|")
    for given, truth in ((a, b), (b, a), (brief_answer(a), b), (brief_answer(b), a)):
        assert is_right(given, [truth]) is is_right(given, [truth], tolerance=0.05) is same
    assert len(set(vote_keys([a, b]).values())) == 2 - same


@pytest.mark.parametrize(
    "groups",
    [
        [["5", "five"], ["5 kg", "5 kilograms"], ["5 m"]],
        [["5", "5%"], ["5% up", "It rose by 5%."], ["5% down"]],
        [["5k", "5,000"], ["5"], ["5M"]],
        [["5", "5 kg", "It is 5kg."], ["6 kg"]],
    ],
)
def test_an_answer_votes_with_a_fuller_one_only_if_no_other_fits_it(groups):
    texts = [text for group in groups for text in group]
    for seed in range(5):
        keys = vote_keys(random.Random(seed).sample(texts, len(texts)))
        assert [[t for t in texts if keys[t] == keys[group[0]]] for group in groups] == groups


def test_a_choice_is_picked_by_its_unit_and_direction():
    choices = ["5% increase", "5% decrease", "8 hours", "8 minutes", "9% decrease", "2 million"]
    texts = ["It fell by 5%.", "up 5%", "5", "8 min", "8 days", "9", "2M", "2k"]
    assert [choice_index(text, choices) for text in texts] == [1, 0, None, 3, None, 4, 5, None]
