"""Claims in anyone's wording, against the evidence; and what a trace makes of the findings."""

import re
from dataclasses import replace

import pytest
from drawings import chain, draw
from PIL import Image
from test_tools import Street
from test_view import answer, step, texts, trace_of

from stepcot import Trace
from stepcot.core.problem import Problem
from stepcot.core.settings import MODEL, WITNESSES
from stepcot.core.steps import Step
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.text.prose import read_chain
from stepcot.trace import cards_of
from stepcot.verify.prm.calls import check_call
from stepcot.verify.prm.weights import load_prm
from stepcot.verify.witnesses.finding import weakest
from stepcot.verify.witnesses.registry import Witnesses

BILL = {"Soup": "6.50", "Noodles": "12.90", "Green tea": "3.25", "Total": "22.65"}


@pytest.fixture(scope="module")
def judge():
    specialists = Specialists(Ocr())
    specialists.detector = Street()
    witnesses = Witnesses(WITNESSES, specialists)

    def judge(image, text):
        steps, check = read_chain(text), witnesses.start(Problem(image, "What does it show?"))
        return [weakest(check(steps[: end + 1]).values()) for end in range(len(steps))]

    return judge


@pytest.fixture(scope="module")
def bill():
    def paint(axes):
        for number, (name, price) in enumerate(BILL.items()):
            axes.text(0.6, 3.2 - 0.7 * number, name, size=20)
            axes.text(4.2, 3.2 - 0.7 * number, price, size=20)

    return draw(paint)


@pytest.mark.parametrize(
    "wording", ["The total is {}.", "The total is Rm {}.", "**Total:** ${}", "The bill totals {}."]
)
def test_a_printed_number_is_checked_in_any_wording(judge, bill, wording):
    (true,), (false,) = (judge(bill, wording.format(value)) for value in ("22.65", "28.65"))
    assert true.support > 0.5 > false.support
    assert "22.65" in true.found and true.regions


def test_the_misreading_is_refuted_and_not_the_sum_that_follows_from_it(judge, bill):
    found = judge(bill, "Soup costs 6.50. The noodles are 17.90. So 6.50 + 17.90 = 24.40.")
    assert [one.support > 0.5 for one in found] == [True, False, True]
    assert "12.90" in found[1].found


def test_pointing_back_at_the_two_claims_no_two(judge, bill):
    read = "Soup costs 6.50. The noodles are 12.90. The two add up to {}."
    true, false = (judge(bill, read.format(total))[-1] for total in ("19.40", "21.40"))
    assert (true, false) == (None, None)


@pytest.mark.parametrize("noun", ["balls", "circles", "dots"])
def test_a_count_is_checked_under_any_name(judge, dots, noun):
    (true,), (false,) = (judge(dots, f"I can see {n} red {noun}.") for n in ("three", "4"))
    assert true.support > 0.5 > false.support
    assert len(false.regions) == 3 and false.found.endswith("finds 3")


@pytest.mark.parametrize(
    ("text", "holds"),
    [("There are two cars.", True), ("Number of cars: 5", False), ("There is no dog.", False)],
)
def test_a_photo_is_checked_by_the_detector(judge, text, holds):
    (found,) = judge(Image.effect_noise((320, 240), 60).convert("RGB"), text)
    assert (found.support > 0.5) == holds


def test_no_witness_speaks_to_an_opinion(judge, bill):
    assert judge(bill, "This looks like a pleasant meal.") == [None]


def test_an_unchecked_step_is_neutral_and_never_the_first_wrong(tmp_path):
    steps = [
        step("Let me look.", 0.01, finding=""),
        step("It seems tasty.", 0.2, finding=""),
        step("Soup is 9.", 0.02, finding="the image has “<b>Soup 6.50”"),
        answer("9"),
    ]
    trace = trace_of(tmp_path, steps)
    assert [node["checked"] for node in trace.nodes] == [False, False, True, False]
    assert trace.first_wrong == 3
    assert trace.tally[0]["best"] == pytest.approx(0.2 * 0.02 * 0.9)  # Without the remark.
    assert cards_of(trace).count('data-verdict="unchecked"') == 1
    assert re.findall(r"</i> ([\w ]+)</span>", cards_of(trace))[1:] == [
        "Remark",
        "Unchecked",
        "Contradicted",
        "Follows a mistake",
    ]
    assert "Found: the image has “&lt;b&gt;Soup 6.50”." in cards_of(trace)
    trace.save(tmp_path / "again.json")
    assert Trace.load(tmp_path / "again.json").nodes == trace.nodes


def test_confidence_rises_with_agreement_and_is_put_in_words(tmp_path):
    agreed = trace_of(tmp_path, *[[step("A"), answer("2")]] * 8)
    split = trace_of(
        tmp_path, *([step("A", 0.4), answer(str(n), confidence=0.3)] for n in range(8))
    )
    fitted = {"calibration": load_prm("auto", MODEL).calibration}
    agreed, split = (replace(one, settings=one.settings | fitted) for one in (agreed, split))
    assert agreed.confidence > 0.7 and split.confidence < 0.4
    assert all("Confidence is high: about 9 in 10" in text for text in texts(agreed)[:2])
    assert all("Confidence is low" in text for text in texts(split)[:2])
    assert trace_of(tmp_path, [step("A")]).confidence is None


@pytest.mark.parametrize(
    ("text", "refuted"), [("None", True), ("There is no cat", True), ("2", False)]
)
def test_an_answer_may_not_deny_what_the_second_look_saw(dots, text, refuted):
    steps, _ = chain(dots, "Looking over the whole image for a cat:")
    assert (check_call((*steps, Step("answer", text))).verdict == 0.1) == refuted
