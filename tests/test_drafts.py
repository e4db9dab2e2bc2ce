"""Chains for rows that have only an answer."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image

from stepcot.core.problem import pose
from stepcot.core.steps import parse_step
from stepcot.data.rows import DataRow
from stepcot.facts.ocr import Line
from stepcot.facts.store import Specialists
from stepcot.models.adapter import find_adapter
from stepcot.runs import Run
from stepcot.tools.toolbox import Toolbox
from stepcot.train import drafts
from stepcot.train.backwards import Backwards
from stepcot.train.routes import with_calls
from stepcot.train.soundness import is_sound
from stepcot.train.tasks.chains import Question


class Printed:
    """An OCR that knows each page by its width."""

    def __init__(self, folder):
        self.folder, self.pages = folder, {}

    def row(self, question, answer, *texts):
        width = 300 + len(self.pages)
        self.pages[width] = [
            Line(text, ((x, y), (x + 50, y), (x + 50, y + 12), (x, y + 12))) for text, x, y in texts
        ]
        Image.new("RGB", (width, 300), "white").save(file := self.folder / f"{width}.png")
        return DataRow(str(width), 1, file, question, (answer,))

    def read(self, image, prose=False):
        return [] if prose else self.pages[image.width]

    survey = read

    def recognise(self, crops):
        return [("", 0.0)] * len(crops)

    def chain(self, rows, row, tools=False):
        specialists = Specialists(self)
        calls = Toolbox(specialists, None).start(row.problem().image) if tools else None
        return [step.line for step in Backwards(rows, specialists).chain(row, calls)]


@pytest.fixture
def printed(tmp_path):
    return Printed(tmp_path)


def form(printed, code, label):
    texts = (label, 170, 10), (code, 240, 10), ("771", 10, 10), ("902", 240, 280)
    return printed.row("What is the code?", code, *texts)


def bill(printed, question, answer, total="8.50"):
    lines = ("Tea", "3.25"), ("Cake", "5.25"), ("TOTAL", f"RM{total}"), ("Cash", total)
    texts = [(t, 10 + 200 * x, 40 * y) for y, line in enumerate(lines) for x, t in enumerate(line)]
    return printed.row(question, answer, *texts[: 6 if printed.pages else 8])


def test_a_place_that_the_answers_share_is_named(printed):
    rows = [form(printed, *own) for own in (("4821", "Ref"), ("1330", "Lot"), ("5006", "Job"))]
    found = ["Localization: The number at the top right is 4821.", "Answer: 4821"]
    assert printed.chain(rows, rows[0]) == found
    read = 'Perception: I read the text: "771 Ref 4821"; "902".'
    assert printed.chain(rows, rows[0], tools=True) == [read, *found]
    assert printed.chain(rows[:2], rows[0]) == []  # Two may agree by chance.


@pytest.mark.parametrize(
    ("question", "answer", "calculation"),
    [
        ("What is the change from 20?", "11.50", "20 - 8.50 = 11.5"),
        ("What do three such bills cost?", "25.50", "8.50 × 3 = 25.5"),
        ("What is half of it?", "4.25", "8.50 ÷ 2 = 4.25"),
    ],
)
def test_a_sum_is_found_from_the_label_that_the_answers_share(
    printed, question, answer, calculation
):
    rows = [bill(printed, question, answer) for _ in range(3)]
    assert printed.chain(rows, rows[0], tools=True) == [
        'Perception: I read the lines about "total": "TOTAL RM8.50".',
        "Inference: The total is 8.50.",
        f"Calculation: {calculation}",
        f"Answer: {answer}",
    ]


def test_labels_that_the_question_names_need_no_other_image(printed):
    row = bill(printed, "How much more is the cake than the tea?", "2")
    assert printed.chain([row], row) == [
        "Perception: The cake is 5.25.",
        "Perception: The tea is 3.25.",
        "Calculation: 5.25 - 3.25 = 2",
        "Answer: 2",
    ]
    row = printed.row("Who is the buyer?", "Ann Lee", ("Buyer: ANN LEE", 100, 100))
    assert printed.chain([row], row) == ["Perception: The buyer is Ann Lee.", "Answer: Ann Lee"]


def ticket(printed, question, answer, **fields):
    texts = [(f"{name}: {value}", 10, 30 * y) for y, (name, value) in enumerate(fields.items())]
    return printed.row(question, answer, *texts)


def test_operands_that_no_question_names_are_found_from_other_images(printed):
    weights = (900, 350), (720, 410), (655, 120)
    rows = [
        ticket(printed, "How heavy is the load?", str(a - b), Bay=7, Tare=b, Gross=a)
        for a, b in weights
    ]
    found = ["The gross is 900.", "The tare is 350.", "900 - 350 = 550", "550"]
    assert [line.partition(": ")[2] for line in printed.chain(rows, rows[0])] == found
    assert printed.chain(rows[:2], rows[0]) == []


def test_a_sum_has_one_order_however_its_lines_are_printed(printed):
    bills = {"Toll": 30, "Fee": 12}, {"Fee": 40, "Toll": 9}, {"Toll": 25, "Fee": 70}
    rows = [ticket(printed, "What is owed?", str(sum(own.values())), **own) for own in bills]
    sums = [printed.chain(rows, row)[-2].partition(": ")[2] for row in rows]
    assert sums == ["12 + 30 = 42", "40 + 9 = 49", "70 + 25 = 95"]


def test_a_label_that_only_often_marks_the_answer_does_not_stand_in_for_a_misread_one(printed):
    paid = [(8, 8), (6, 6), (5, 5), (9, 10), (7, 20), (4, 50), (3, 5)]
    rows = [ticket(printed, "How much was it?", str(a), Total=a, Cash=b) for a, b in paid]
    rows.append(ticket(printed, "How much was it?", "15", Total="1S", Cash=15))
    assert printed.chain(rows, rows[0])[0] == "Perception: The total is 8."
    assert printed.chain(rows, rows[-1]) == []


@pytest.mark.parametrize("answer", ["3.25", "25", "yes", "77"])
def test_an_answer_that_is_printed_by_chance_or_not_at_all_gives_no_chain(printed, answer):
    row = bill(printed, "How long did we stay?", answer)
    assert printed.chain([row], row) == []


@pytest.mark.parametrize(
    ("lines", "sound"),
    [
        (["Japan is 43.", "43 - 20 = 23", "Answer: 23"], True),
        (["Japan is 43.", "45 - 22 = 23", "Answer: 23"], False),
        (["Japan is 43.", "43 - 20 = 24", "Answer: 24"], False),
        (["Japan is 43.", "Answer: 23"], False),
        (["Japan is 43.", "Japan is 43.", "Answer: 43"], False),
        (["Japan is highest.", "Answer: Peru"], False),
        (["Japan is highest.", "Answer: Yes"], True),
        (["I look for cats: that tool is not available.", "Answer: No"], False),
        (["Answer: 23"], False),
    ],
)
def test_a_chain_is_sound_if_its_answer_comes_from_its_steps(lines, sound):
    steps = with_calls(Question("", "", tuple(map(parse_step, lines)))).chain
    assert is_sound(steps, "How far above 20?", False) is sound


def test_each_row_is_counted_under_the_way_that_gave_its_chain(
    model, adapter, printed, tmp_path, monkeypatch
):
    def finish(policy, requests):
        """It says 7, and in a wider search 8."""
        said = [8 if request.seed.startswith("1/") else 7 for request in requests]
        return [(parse_step(f"I see {n}."), parse_step(f"Answer: {n}")) for n in said]

    monkeypatch.setattr(drafts, "finish", finish)
    monkeypatch.setattr(drafts, "score_every_step", lambda *_: [SimpleNamespace(reward=1)])
    monkeypatch.setattr(model, "ocr", printed)
    rows = [
        printed.row("Which tag?", answer, ("Tag 55", 9, 9)) for answer in ["7", "55", "8", "9", "7"]
    ]
    rows.append(replace(rows[0], id="own", steps=(parse_step("Mine."),)))
    drafter, run = drafts.Drafter(rows, model, find_adapter(adapter, ""), 1), Run(tmp_path / "run")
    found = drafter.complete(run, deadline=0)
    assert [row.steps[0].text for row in found] == [
        "I see 7.",
        "The tag is 55.",
        "I see 8.",
        "Mine.",
    ]
    ways = ["given", "sampled", "worked back", "searched", "none", "no time"]
    assert (counts := drafts.count_sources(run, 6)) == dict.fromkeys(ways, 1)
    assert drafts.describe_sources(counts).startswith("4 of 6 questions gave a chain")
    monkeypatch.setattr(drafts, "finish", None)
    assert drafter.complete(run) == found


@pytest.mark.real
@pytest.mark.parametrize(
    ("read", "chosen"), [((43, 43, 48), ("31",)), ((48, 48, 43), ("31",)), ((48, 48, 45), ())]
)
def test_without_a_true_answer_the_verifier_chooses_one_or_none(model, bars, read, chosen):
    lines = (f"Japan is {n}.|Peru is 12.|{n} - 12 = {n - 12}|Answer: {n - 12}" for n in read)
    samples = [tuple(map(parse_step, one.split("|"))) for one in lines]
    problem = pose(bars, "What is the difference between Japan and Peru?")
    assert drafts.Drafter([], model, None, 1)._verified(problem, samples) == chosen
