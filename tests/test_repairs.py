"""From a refuted step to the chain that goes on from the evidence."""

from dataclasses import replace

import pytest
from drawings import draw
from matplotlib.patches import Rectangle

from stepcot.core.nodes import node_dict, read_tree
from stepcot.core.problem import Problem
from stepcot.core.protocols import Proposal
from stepcot.core.settings import Sampling
from stepcot.core.steps import Call, Step, parse_step
from stepcot.core.tree import Score
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.search.growth import Search
from stepcot.search.outcome import Outcome
from stepcot.search.strategies import grow
from stepcot.verify.witnesses.text import TextWitness
from stepcot.view import captions

VALUES = {"Portugal": 43.5, "Lithuania": 12.8, "Chile": 27.1, "Kenya": 19.6}


def published(axes):
    """A chart with a toolbar, a logo and credits around it."""
    for place, (name, value) in enumerate(VALUES.items()):
        y = 3.9 - 0.8 * place
        axes.add_patch(Rectangle((1.6, y - 0.2), value / 12, 0.4))
        axes.text(1.5, y, name, ha="right", va="center", size=13)
        axes.text(1.7 + value / 12, y, f"{value}%", va="center", size=13)
    axes.text(7.6, 2.7, "99", color="#bcc5d0", size=15)
    axes.text(7.1, 4.7, "Acme", color="white", size=13, bbox={"color": "navy"})
    axes.text(0.2, 0.5, "Source: Acme 2021", size=11)
    axes.text(6.3, 0.5, "Show more", size=11)


def bill(axes):
    for place, line in enumerate(["Tea 4.20", "Rice 18.55", "Cake 11.15", "Total RM33.90"]):
        axes.text(0.5, 3.2 - 0.7 * place, line, size=16)


@pytest.fixture(scope="module")
def ocr():
    return Ocr()


@pytest.fixture(scope="module")
def pages():
    return {"chart": draw(published, 8, 5), "bill": draw(bill, 4, 4)}


def finding(ocr, image, *lines, question="Why?"):
    return TextWitness(Specialists(ocr)).start(Problem(image, question))(
        tuple(map(parse_step, lines))
    )


def test_what_stands_around_a_chart_is_not_its_data(ocr, pages):
    lines = ocr.read(pages["chart"])
    facts = Specialists(ocr).evidence(pages["chart"]).facts
    assert {"99", "Acme", "Show more"} <= {line.text for line in lines}
    assert {fact.row: fact.number for fact in facts} == VALUES


@pytest.mark.parametrize(
    ("step", "repair"),
    [
        ("Chile is 21.7.", "Chile is 27.1."),
        ("Chile is 27.1.", ""),
        ("Chile is 3 and Kenya is 4.", "Chile is 27.1 and Kenya is 19.6."),
        ("The highest value is 34.5.", "The highest value is 43.5."),
        ("The lowest two values are 12.8, 27.1.", "The lowest two values are 12.8, 19.6."),
        ("The values are 43.5, 12.8, 27.1.", "The values are 43.5, 12.8, 27.1, 19.6."),
        ("The values are 1, 2, 27.1.", ""),  # It may be a list of anything.
        ("The values for Chile, Kenya are 27.1, 19.6.", ""),
        ("The lowest one is Kenya.", "The lowest one is Lithuania."),
        ("The highest one is Narnia.", "The highest one is Portugal."),
        ("The last one is Chile.", "The last one is Kenya."),
        ("Lithuana is 12.8.", "Lithuania is 12.8."),
        ("Narnia is 55.5.", ""),
        ("Chile is 20 + 1 = 21", ""),
    ],
)
def test_a_step_is_repaired_where_the_image_leaves_no_choice(ocr, pages, step, repair):
    assert finding(ocr, pages["chart"], step).repair == repair


def test_a_spelling_of_the_question_s_stands(ocr, pages):
    assert not finding(ocr, pages["chart"], "Lithuana is 12.8.", question="And Lithuana?").repair


def test_an_amount_is_checked_behind_its_currency(ocr, pages):
    said = (finding(ocr, pages["bill"], f"The total is RM{x}.") for x in ("33.90", "38.90"))
    true, false = said
    assert false.support < 0.5 < true.support
    assert false.repair == "The total is RM33.90."


def test_the_numbers_that_a_tool_quoted_excuse_no_misreading(ocr, pages):
    quoted = 'I read the lines about "total": "Rice 18.55"; "Cake 11.15"; "Total RM33.90".'
    steps = replace(parse_step(quoted), call=Call("read")), parse_step("The total is 29.70.")
    assert TextWitness(Specialists(ocr)).start(Problem(pages["bill"], "Why?"))(steps).support < 0.5
    added = finding(ocr, pages["bill"], "Rice is 18.55.", "Cake is 11.15.", "That makes 29.70.")
    assert added.support is None


@pytest.mark.parametrize(
    ("lines", "founded"),
    [
        (["100 - 33.90 = 66.10"], True),
        (["A dozen is 12.", "12 × 4.20 = 50.40"], True),
        (["100 - 35.90 = 64.10"], False),
        (["Tea is 4.20.", "4.20 + 18.55 = 22.75"], True),
        (["The total is 33.90."], False),
    ],
)
def test_a_calculation_may_take_its_operands_from_the_image(ocr, pages, lines, founded):
    assert finding(ocr, pages["bill"], *lines).founded is founded


class Misreader:
    """It reads 21 for 27, and answers what it read. As a scorer it knows better."""

    routes, stepwise = ("",), True

    def propose(self, requests):
        steps = (r.steps and Step("answer", r.steps[0].text) for r in requests)
        return [Proposal(step or Step("perception", "21"), 1) for step in steps]

    def read(self, context, steps):
        return tuple(replace(step, probabilities=(0.5,)) for step in steps)

    def score(self, chains):
        refuted = Score(0.1, 0.1, finding="the image has 27", repair="27")
        sound = Score(0.9, 0.9, finding="the image has 27")
        return [refuted if steps[-1].line == "Perception: 21" else sound for steps in chains]


def search(n, **options):
    found = Search(None, Misreader(), **options)
    list(grow(Misreader(), [found], Sampling(n)))
    return Outcome(found.tree, (), "weighted", "product")


def test_every_second_chain_goes_on_from_the_repair_and_the_vote_decides():
    outcome = search(5)
    assert [chain.answer for chain in outcome.chains] == ["21", "27", "21", "27", "21"]
    assert (outcome.winner.answer, outcome.winner.votes) == ("27", 2)
    assert {chain.answer for chain in search(5, repairs=False).chains} == {"21"}


def test_a_repair_is_stored_and_shown_with_what_the_model_wrote():
    tree = search(2).tree
    assert read_tree([node_dict(node) for node in tree]) == tree
    kept, repaired = (captions.check(chain.nodes[0]) for chain in tree.chains())
    assert kept == "Found: the image has 27."
    assert repaired == f"Repaired from the image: the model wrote “21” {kept}"


def test_a_chain_with_a_repair_is_tagged():
    groups = search(2).groups()
    assert ["repaired" in captions.tags(group) for group in groups].count(True) == 1


def pie(axes):
    shares = {"Norway": 46, "Germany": 27, "France": 18, "Spain": 9}
    labels = [f"{name} {share}%" for name, share in shares.items()]
    axes.pie(list(shares.values()), labels=labels, center=(3, 2), radius=1.4, frame=True)
    axes.set(xlim=(0, 6), ylim=(0, 4))


def test_a_finding_puts_a_value_beside_its_own_label_alone(ocr):
    found = finding(ocr, draw(pie), "Germany has the largest share").found
    assert "46%" in found and "Norway" in found and "Germany" not in found


def test_a_finding_never_says_that_the_image_has_nothing(ocr, pages):
    assert "nothing" not in finding(ocr, pages["chart"], "The first one is Narnia.").found


def timetable(axes):
    rows = [
        ("Station", "Arrives", "Leaves"),
        ("Leeds", "09:15", "09:20"),
        ("York", "09:40", "09:55"),
    ]
    for n, row in enumerate([*rows, ("Durham", "10:25", "10:30")]):
        for x, text in zip((0.4, 2.2, 4), row, strict=True):
            axes.text(x, 3.2 - 0.6 * n, text, size=14)


def test_a_cell_of_the_right_row_and_the_wrong_column_is_refuted(ocr):
    wrong = finding(ocr, draw(timetable), "Arrives for York is 09:55.")
    assert wrong.support < 0.5 and wrong.repair == "Arrives for York is 09:40."
    assert wrong.found == "York under Arrives is 09:40, not 09:55"


def test_a_fact_that_is_not_sure_neither_refutes_nor_repairs(ocr, pages):
    specialists = Specialists(ocr)
    evidence = specialists.evidence(pages["chart"])
    evidence.printed = [replace(fact, score=0.75) for fact in evidence.printed]
    check = TextWitness(specialists).start(Problem(pages["chart"], "Why?"))
    found = check((parse_step("The highest one is Kenya."),))
    assert (found.support, found.repair, found.suspect) == (None, "", True)
    assert not check((parse_step("Chile is 21.7."),)).repair
