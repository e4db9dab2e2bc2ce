"""The table of claim forms."""

import math
import random
import re

import pytest

from stepcot.text import claims
from stepcot.text.times import clock
from stepcot.verify.claims.answers import number_in

FORMS = {name: form for name, form in vars(claims).items() if isinstance(form, claims.Form)}
LABELS = ["Japan", "South Africa", "2019", "18-24", "Q1 (est)", "Côte d'Ivoire", "C++", "{x} [y]"]


def number(rng):
    digits = rng.choice([str(rng.randrange(999)), f"{rng.uniform(0, 9e4):,.2f}"])
    return rng.choice(["{}", "-{}", "${}", "{}%"]).format(digits)


def draw(rng, form, slot):
    pattern = form.patterns.get(slot, "")
    if re.fullmatch(r"[a-z ]+(\|[a-z ]+)+", pattern):
        return rng.choice(pattern.split("|"))
    kinds = {
        "value slip": [number(rng)],
        "values": [tuple(number(rng) for _ in range(rng.randint(1, 6)))],
        "names": [tuple(rng.sample(LABELS, rng.randint(1, 5)))],
        "count stem": [str(rng.randrange(40))],
        "condition": [f"above {number(rng)}", f"at least {number(rng)} and below {number(rng)}"],
        "rank": ["highest", "lowest", "second highest", "second lowest"],
        "things others place colour sort sign": ["red", "small blue circles", "top left"],
        "start stop": [clock(rng.randrange(1440))],
        "name scope title readings length": LABELS,
    }
    return rng.choice(next(pool for names, pool in kinds.items() if slot in names.split()))


@pytest.mark.parametrize("name", FORMS)
def test_every_written_form_parses_back(name):
    form, rng = FORMS[name], random.Random(name)
    optional = "".join(re.findall(r"\[.*?\]", form.template))
    for _ in range(200):
        slots = {
            slot: "" if f"{{{slot}}}" in optional and rng.random() < 0.5 else draw(rng, form, slot)
            for slot in re.findall(r"\{(\w+)\}", form.template)
        }
        text = form.write(**slots)
        assert form.parse(text) == form.parse(text + ".") == slots, text


def test_an_optional_part_is_written_only_with_its_slot():
    assert claims.VALUES.write(values=["3", "1,200"]) == "The values are 3, 1,200"
    assert claims.VALUES.write(values=["3"], scope="Men") == "The values for Men are 3"
    assert claims.THING.write(things="star") == "There is a star"
    assert claims.THING.parse("there is an orange star.") == {"things": "orange star"}
    assert claims.VALUES.parse("The labels are Peru, Chile.") is None


def test_any_run_of_digits_and_signs_is_read_as_a_number_or_as_none():
    rng = random.Random(0)
    for _ in range(2000):
        found = number_in("".join(rng.choices("0159--.,:%$ k/", k=rng.randint(1, 8))))
        assert found is None or math.isfinite(found.number)
    assert number_in("5-").number == 5
