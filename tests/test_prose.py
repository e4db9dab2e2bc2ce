import random

import pytest

from stepcot import StepcotError
from stepcot.text.answers import short_answer
from stepcot.text.prose import read_chain, split_steps

STEPS = ["Japan is 43.5.", "Peru is 12.", "43.5 - 12 = 31.5"]


@pytest.mark.parametrize(
    "text",
    [
        "1. Japan is 43.5.\n2. Peru is 12.\n3. 43.5 - 12 = 31.5",
        "\ufeff1) Japan is 43.5.\r\n\r\n2) Peru is 12.\r\n\r\n3) 43.5 - 12 = 31.5\r\n",
        "Let us see:\n- Japan is 43.5.\n  * Peru is 12.\n• 43.5 - 12 = 31.5",
        "**Step 1:** Japan is 43.5.\n### Step 2\nPeru is 12.\nStep 3 - \\[43.5 - 12 = 31.5\\]",
        "1. Japan is 43.5. 2. Peru is 12. 3. 43.5 - 12 = 31.5",
        "Step 1: Japan is 43.5. Step 2: Peru is 12. Step 3: 43.5 - 12 = 31.5",
        "<think>Japan is 43.5. Peru is 12. 43.5 - 12 = 31.5</think>",
        "Japan is 43.5.\nPeru is 12.\n43.5 - 12 = 31.5",
    ],
)
def test_one_chain_in_many_forms(text):
    assert split_steps(text) == STEPS


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("The U.S. Army has approx. 3 bars. Done.", ["The U.S. Army has approx. 3 bars.", "Done."]),
        ("Chile is 1. Peru is 2. So it is 3.", ["Chile is 1.", "Peru is 2.", "So it is 3."]),
        ("-5 + 3 = -2\n3.5 is the mean", ["-5 + 3 = -2", "3.5 is the mean"]),
        ("1. It is red. It is tall.\n2. So yes.", ["It is red. It is tall.", "So yes."]),
        (
            "The tallest bar in the chart is the one that stands\nfor Japan. It is 43.",
            ["The tallest bar in the chart is the one that stands for Japan.", "It is 43."],
        ),
        ("1. Subtract:\n   $$4 \\times 2 = 8$$", ["Subtract: 4 × 2 = 8"]),
        ("\\frac{4 + 2}{2} = 3", ["(4 + 2) / 2 = 3"]),
        ("We get \\boxed{31} more.", ["We get 31 more.", "Answer: 31"]),
        ("It is 4.\n\n**Final answer:**\n4", ["It is 4.", "Final answer: 4"]),
    ],
)
def test_what_is_and_is_not_a_break(text, steps):
    assert split_steps(text) == steps


def test_only_the_last_step_can_be_the_answer():
    kinds = [step.kind for step in read_chain(["43.", "Answer: 12", "The answer is 31."])]
    assert kinds == ["inference", "inference", "answer"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n---\n", "empty"), ("It is. " * 65, "65 steps"), ("x" * 64_001, "limit"), (7, "a text")],
    ids=range(4),
)
def test_bad_reasoning_is_refused_by_cause(text, cause):
    with pytest.raises(StepcotError, match=cause):
        read_chain(text)


def test_no_word_is_lost_or_moved_whatever_stands_between_the_words():
    rng = random.Random(0)
    gaps = [" ", ". ", "\n", "\n\n", "\n- ", "\n3. ", "! ", " ** ", "\nStep 2: ", ".\r\n", "\t"]
    for _ in range(300):
        words = [f"{rng.choice('Ww')}ord{index}x" for index in range(rng.randint(1, 40))]
        steps = read_chain("".join(word + rng.choice(gaps) for word in words))
        found = [word.strip(".!") for step in steps for word in step.text.split()]
        assert [word for word in found if "ord" in word] == words


def test_a_sentence_on_the_line_after_a_table_is_a_step():
    reply = "| Land | Value |\n|---|---|\n| Japan | 43 |\nJapan is the highest.\nAnswer: Japan"
    assert [step.text for step in read_chain(reply)] == [
        "Japan: 43",
        "Japan is the highest.",
        "Japan",
    ]


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        (
            "| | 2023 | 2024 |\n|:-|--:|---|\n| **South** | 28.4 | 31.0 |\n| North | - | 7 |",
            ["South: 2023 is 28.4, 2024 is 31.0", "North: 2024 is 7"],
        ),
        ("Item|Old|New\n-|-|-\nTea|$5|$6", ["Tea: Old is $5, New is $6"]),
        ("| Year | Sales |\n| 2019 | 4 |\n| 2020 | 5 |", ["2019: 4", "2020: 5"]),
        ("Japan | 43\nPeru | 12", ["Japan: 43", "Peru: 12"]),
        ("| Men | Women |\n|---|---|\n| 12.3 | 7.1 |", ["Men is 12.3, Women is 7.1"]),
        ("| a | b |\n|-|-|\n| Tea | 5 |\n|-|-|\n| Sum | 5 + 1 = 6 |", ["Tea: 5", "Sum: 5 + 1 = 6"]),
        ("| a | b | c |\n|-|-|-|\n| Tea | 5 |", ["Tea: 5"]),
    ],
)
def test_each_row_of_a_table_is_a_step(table, rows):
    reply = f"The values are:\n{table}\n|43 - 12| = 31\nAnswer: 31"
    assert split_steps(reply) == [*rows, "|43 - 12| = 31", "Answer: 31"]


def test_a_table_never_answers_and_yields_to_the_limit_on_steps():
    table = "| Land | Value |\n|---|---|\n" + "".join(f"| Land {n} | {n} |\n" for n in range(99))
    steps = read_chain(f"So the gap is 31.\n\n{table}")
    assert (len(steps), steps[-1].text) == (64, "Land 62: 62")
    assert steps[-1].answer == short_answer(f"So the gap is 31.\n\n{table}") + "."
    assert read_chain(table)[-1].answer is None
