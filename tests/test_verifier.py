"""The shipped claim reader and the exact checks, on facts that are given."""

import random
from dataclasses import replace

import pytest
from PIL import Image

from stepcot import Reasoner
from stepcot.assembly import verifying
from stepcot.cli import main
from stepcot.core.problem import Problem
from stepcot.facts.fact import Fact, amount
from stepcot.facts.lookup.labels import Axis, terms
from stepcot.models.tuned.model import Model
from stepcot.runs import SUMMARY, Run
from stepcot.text.prose import read_chain
from stepcot.trace import chain_of


def facts(columns, *rows, kind="bar", error=0.0):
    return [
        Fact(row, column, value, amount(value), error, (0, 0, 1, 1), 0.98, kind)
        for row, *values in rows
        for column, value in zip(columns, values, strict=True)
    ]


PAGES = {
    "sales": facts(
        ("2023", "2024"),
        *(("North", "42.5", "40.1"), ("South", "28.4", "31.0"), ("West", "17.2", "22.9")),
        kind="table",
    ),
    "survey": facts(
        ("Too strict", "About right", "Too lax"),
        ("All adults", "57", "31", "11"),
        ("Rep/Lean Rep", "28", "52", "20"),
        ("Dem/Lean Dem", "80", "15", "4"),
    ),
    "ages": facts(("Men", "Women"), ("16-24 years", "12.3", "7.1"), ("25-34 years", "13.0", "8.2")),
    "years": facts(
        ("",),
        *(("2016", "0.21"), ("2017", "0.30"), ("2018", "0.44"), ("2019", "0.38"), ("2020", "0.52")),
        error=0.005,
    ),
    "ranks": facts(("",), ("Kenya", "43%"), ("Peru", "12%"), ("Chile", "27%"), ("Nepal", "19%")),
}


@pytest.fixture(scope="module")
def audit():
    auditor = verifying(["arithmetic", "ocr"], "cpu")
    image = Image.new("RGB", (64, 64), "white")

    def chain(page, reasoning, question="Describe this."):
        evidence = auditor.scorer.specialists.evidence(image)
        evidence.printed, evidence.lines = PAGES[page] if isinstance(page, str) else page, []
        return chain_of(auditor.audit(Problem(image, question), read_chain(reasoning)))

    return chain


@pytest.mark.parametrize(
    ("page", "template", "true", "false"),
    [
        ("sales", "In 2024 the South brought in {}.", "31.0", "35.1"),
        ("sales", "West went from 17.2 in 2023 to {} in 2024.", "22.9", "28.4"),
        ("sales", "North and South had 42.5 and {}, respectively, in 2023.", "28.4", "17.2"),
        ("sales", "Sales in the {} fell between 2023 and 2024.", "North", "West"),
        ("sales", "In 2023, South sold {} than West.", "more", "less"),
        ("sales", "The total for all regions in 2024 is {}.", "94.0", "84.0"),
        ("survey", "{} of Democrats find them too strict.", "80%", "28%"),
        ("survey", "Among Republicans, 52% say about right and {} say too lax.", "20%", "4%"),
        ("ages", "At 16 to 24, men consumed 12.3 units, while women consumed {}.", "7.1", "8.2"),
        ("years", "The share was roughly {} in 2018.", "45%", "60%"),
        ("years", "It stayed {} 25% in 2016.", "below", "above"),
        ("years", "The rate peaked in {}.", "2020", "2018"),
        ("years", "The rate has {} steadily over the period.", "risen", "declined"),
        ("years", "From 2018 to 2019 there was a slight {}.", "drop", "increase"),
        ("ranks", "{} has the second highest share.", "Chile", "Nepal"),
        ("ranks", "Kenya has the largest share, followed by {}.", "Chile", "Peru"),
        ("ranks", "The smallest bar is {}.", "12%", "19%"),
        ("ranks", "Kenya leads Chile by {} points.", "16", "24"),
        ("ranks", "The average of Peru and Chile is {}.", "19.5%", "22%"),
        ("ranks", "The chart shows {} countries.", "four", "three"),
    ],
)
def test_a_true_claim_is_supported_and_its_twin_contradicted(audit, page, template, true, false):
    nodes = [audit(page, [template.format(one), "Let me go on."]).nodes[0] for one in (true, false)]
    assert [node.verdict for node in nodes] == ["supported", "contradicted"]
    assert nodes[1].score.correctness < 0.5 < nodes[0].score.correctness


@pytest.mark.parametrize(
    ("page", "step", "verdict"),
    [
        (
            "survey",
            'Looking at the chart, I need to find the "All adults" row at the top.',
            "remark",
        ),
        ("ranks", "Identify the highest and the lowest bar.", "remark"),
        ("ranks", "The y-axis runs from 4,000 to 16,000.", "unchecked"),
        ("ranks", "Peru is not the highest.", "unchecked"),
        ("ranks", "Narnia has 55%.", "unchecked"),
        ("years", "The rate was 70% in 2012.", "unchecked"),
        ("years", "This is probably due to the 2018 reform.", "unchecked"),
        ("ranks", "21.67 rounds to 21.7.", "supported"),
        ("ranks", "7 / 2 = 3 1/2", "supported"),
    ],
)
def test_what_names_no_fact_is_not_contradicted(audit, page, step, verdict):
    assert audit(page, ["Let me look.", step, "Let me go on."]).nodes[1].verdict == verdict


def test_a_contradicted_step_names_the_fact(audit):
    node = audit("sales", ["South had 35.1 in 2024.", "So."]).nodes[0]
    assert (node.score.finding, node.score.witness) == ("South in 2024 is 31.0, not 35.1", "ocr")


def test_a_claim_goes_on_from_the_row_that_was_named_before(audit):
    first = 'I need to find the "All adults" row.'
    said = "Another {}% say they are about right."
    true, false = (audit("survey", [first, said.format(n), "So."]).nodes[1] for n in (31, 37))
    assert (true.verdict, false.verdict) == ("supported", "contradicted")
    assert false.score.finding == "All adults under About right is 31, not 37%"


def test_each_row_of_a_markdown_table_is_checked(audit):
    table = (
        "| Region | 2023 | 2024 |\n|---|---|---|\n| North | 42.5 | 40.1 |\n| West | 17.2 | 29.2 |"
    )
    chain = audit("sales", f"{table}\nSouth had 31.0 in 2024.\n\nAnswer: South")
    assert [node.verdict for node in chain.nodes[:3]] == ["supported", "contradicted", "supported"]


def test_a_value_without_its_minus_sign_is_not_supported(audit):
    losses = facts(("",), ("Kenya", "-6.4"), ("Peru", "2.5"), ("Chile", "1.0"))
    verdicts = [audit(losses, [f"Kenya is {n}.", "So."]).nodes[0].verdict for n in (-6.4, 6.4, 9)]
    assert verdicts == ["supported", "unchecked", "contradicted"]


def test_a_fact_that_is_not_sure_contradicts_nothing(audit):
    unsure = [replace(fact, score=0.85) for fact in PAGES["ranks"]]
    for step in ("Peru has 21%.", "Peru has the largest share."):
        assert audit(unsure, [step, "So."]).nodes[0].verdict == "unchecked"


@pytest.mark.parametrize(
    ("page", "question", "true", "false"),
    [
        ("sales", "What were the South's sales in 2024?", "31", "28.4"),
        ("sales", "Which region had the lowest sales in 2023?", "West", "South"),
        ("ranks", "What is the difference between the highest and the lowest bar?", "31", "24"),
        ("ranks", "What's the sum of the two smallest values?", "31", "39"),
        ("ranks", "How many countries are above 20%?", "2", "3"),
        ("ranks", "Is the sum of Peru and Chile greater than Kenya?", "No", "Yes"),
        ("ranks", "Which country has 19%?", "Nepal", "Peru"),
    ],
)
def test_an_answer_is_held_against_what_the_question_asks(audit, page, question, true, false):
    good, bad = (audit(page, f"Answer: {one}", question).nodes[-1] for one in (true, false))
    assert (good.verdict, bad.verdict) == ("supported", "contradicted")
    assert good.score.reward > 0.8 > 0.2 > bad.score.reward


def test_an_answer_that_the_facts_cannot_give_is_unchecked(audit):
    question = "Ada buys 3 lots from the South in 2024. What is the total cost?"
    chain = audit("sales", "Answer: 93", question)
    assert (chain.nodes[-1].verdict, chain.first_wrong) == ("unchecked", None)


@pytest.mark.parametrize(
    ("page", "question", "true"),
    [
        ("sales", "What was the increase / (decrease) in the West from 2023 to 2024?", "5.7"),
        ("sales", "In 2024, what is the percentage constitution of West among North?", "57.11"),
        ("ranks", "How many countries have at least 27%?", "2"),
        ("years", "Which was smaller, 2018 or 2020?", "2018"),
    ],
)
def test_a_right_answer_to_a_harder_question_is_not_contradicted(audit, page, question, true):
    assert audit(page, f"Answer: {true}", question).first_wrong is None


def test_only_a_chart_s_answer_may_be_an_estimate(audit):
    assert audit("ranks", "Answer: 42", "What is Kenya's share?").nodes[0].verdict == "unchecked"
    assert audit("sales", "Answer: 41", "What did North sell in 2023?").first_wrong


@pytest.mark.parametrize(
    ("bad", "dimension"),
    [
        ("Chile shows 27%.", "relevance"),
        ("43 + 12 = 55", "relevance"),
        ("58 - 12 = 46", "coherence"),
        ("The value of Kenya is 43%.", "informativeness"),
    ],
)
def test_a_true_step_may_fail_in_one_other_dimension(audit, bad, dimension):
    steps = ["Kenya's bar is labelled 43%.", "Peru shows 12%.", bad, "Answer: 31"]
    first, _, node, _ = audit("ranks", steps, "How much more than Peru has Kenya?").nodes
    low = [name for name, value in node.score.dimensions.items() if value < 0.5]
    assert (node.verdict, low, first.score.reward > 0.85) == ("supported", [dimension], True)


@pytest.mark.parametrize(
    ("labels", "said", "named"),
    [
        (["Male", "Female"], "women", ["Female"]),
        (["Favorable", "Unfavorable"], "an unfavorable view", ["Unfavorable"]),
        (["Believe", "Don't believe"], "do not believe", ["Don't believe"]),
        (["Austria", "Australia"], "Australia", ["Australia"]),
        (["U.S.", "UK"], "the United States", ["U.S."]),
        (["Hispa nic", "White"], "Hispanics", ["Hispa nic"]),
        (["Apr '19", "Apr '20", "May '20"], "April 2020", ["Apr '20"]),
        (["18-24", "18-29"], "aged 18 to 29", ["18-29"]),
        (["North West", "East of England"], "the North West of England", ["North West"]),
    ],
)
def test_words_name_a_label_as_people_would_take_them(labels, said, named):
    assert list(Axis(labels).named(terms(said)).labels) == named


def test_any_text_gets_scores_that_agree_with_its_verdict(audit):
    rng = random.Random(0)
    words = """Kenya Peru South 2018 2024 43% -1 $5 0 9:15 1e9 12k highest second two top sum mean
    rose fell same than more followed by is are of in from to and , : = + ( ) ? dark red İ ٣ _"""
    words = [*words.split(), "9" * 400, "1" + ",000" * 99]
    for _ in range(400):
        texts = [" ".join(rng.choices(words, k=rng.randint(1, 12)))[:990] for _ in range(3)]
        chain = audit(rng.choice(list(PAGES)), [texts[0], f"Answer: {texts[1][:200]}"], texts[2])
        for node in chain.nodes:
            assert all(0 <= value <= 1 for value in node.score.dimensions.values())
            assert node.verdict != "contradicted" or node.score.finding


def test_an_audit_and_a_server_load_no_vision_language_model(bars, tmp_path, monkeypatch, serve):
    monkeypatch.setattr(Model, "__init__", pytest.fail)
    file = tmp_path / "replies.csv"
    file.write_text(f"image,question,answer,reasoning\n{bars},Peru?,12,Peru is 21. Answer: 21\n")
    main(["audit", str(file), "--out", str(tmp_path / "run")])
    assert Run(tmp_path / "run").read(SUMMARY)["models"]["replies"]["flagged_wrong"] == 1
    trace = Reasoner(server=serve().url).audit(bars, "Peru?", ["Peru is 21.", "So."])
    assert trace.nodes[0]["finding"] == "Peru is 12, not 21"
