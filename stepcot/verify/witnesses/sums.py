"""The witness that checks what a step says about numbers alone."""

import re

from stepcot.core.problem import Problem
from stepcot.core.steps import ANSWER, Steps
from stepcot.text import arithmetic
from stepcot.text.clauses import normalized
from stepcot.text.references import without_references
from stepcot.text.rounding import check_rounding
from stepcot.text.words import (
    FIGURE,
    YEAR,
    bounds,
    content,
    figure_value,
    in_digits,
    in_signs,
    stands_alone,
    values,
)
from stepcot.verify.witnesses.finding import Check, Finding

FEATURES = ("sound", "unsound")

_SOUND = 0.96
# A name beside an operand, as in "33% (Men) + 23% (Women) = 56%".
_ASIDE = re.compile(r"(?<=[\d%]) \((?=[^()]*[A-Za-z]{3})[^()+×*/]*\)(?= [-+×*/=] )")
# A year stands for its value, and a word or a sign after the bound may change it.
_COMPARED = re.compile(
    rf"(?<![\w.,])(?!{YEAR} )({FIGURE}) is ((?:[a-z]+ ){{1,2}}(?>{FIGURE}))"
    r"(?![a-zA-Z]| ?[-+×*/÷] ?\d| (?:times|of|hundred|thousand|[a-z]+illion)\b)"
)
_ELAPSED = re.compile(
    rf"from ({FIGURE}) to ({FIGURE}) (?:is|takes) (?:(\d+) hours?)?\D*(?:(\d+) min)?", re.I
)


class ArithmeticWitness:
    def start(self, problem: Problem) -> Check:
        return check_step


def _check_answer(steps: Steps) -> Finding:
    """An answer that drops the result just before it, for a number that no step has.

    Other words beside it may name another unit, and a year may be what the result belongs to.
    """
    answer, before = steps[-1].text, steps[-2].text
    stated, result = values(answer), before.rpartition("=")[2]
    if len(stated) != 1 or len(values(result)) != 1 or arithmetic.check(before) is None:
        return Finding()
    if content(answer) - {"answer", "final"} != content(result) or re.search(
        rf"\b{YEAR}\b", answer
    ):
        return Finding()
    number, said = (
        abs(stated[0]),
        [abs(value) for step in steps[:-1] for value in values(step.text)],
    )
    scaled = (value * 10.0**power for value in said for power in (0, 2, -2, 3, -3, 6, -6, 9, -9))
    slack = 1.0 if number.is_integer() else 0.1  # It may be rounded, either way.
    coarse = arithmetic.last_place(f"{number:.15g}", zeros=True) if number >= 100 else 0
    if (
        any(abs(number - value) < slack for value in scaled)
        or 2 * abs(number - abs(values(result)[0])) <= coarse
    ):
        return Finding()
    return Finding(found=f"the step before gives {result.strip(' .')}", support=0.2)


def check_step(steps: Steps) -> Finding:
    text = _ASIDE.sub("", in_digits(without_references(normalized(steps[-1].text))))
    rounded = list(check_rounding(text))
    # A comma may be a decimal mark, so a sum is false only if it fails when read that way too.
    pointed = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d)\.(?=\d{3}\b)", "", text))
    if (sums := arithmetic.check(in_signs(text))) is False and re.search(r"\d,\d\d?\b", text):
        sums = bool(arithmetic.check(in_signs(pointed)))
    verdicts = [sums, *rounded]
    for said in _COMPARED.finditer(text):
        if stands_alone(text, said.start()) and (test := bounds(said[2])):
            verdicts.append(test(figure_value(said[1])))
    kept = re.match(r"values (.+): count\((.+)\)", text, re.IGNORECASE)
    if kept and (test := bounds(kept[1])):
        verdicts.append(all(map(test, values(kept[2]))))
    if (span := _ELAPSED.search(text)) and (span[3] or span[4]) and ":" in span[1]:
        minutes = (figure_value(span[2]) - figure_value(span[1])) % 1440
        verdicts.append(minutes == 60 * int(span[3] or 0) + int(span[4] or 0))
    settled = [verdict for verdict in verdicts if verdict is not None]
    if not settled:
        return _check_answer(steps) if steps[-1].kind == ANSWER and steps[:-1] else Finding()
    if all(settled):
        return Finding({"sound": 1.0}, found="the arithmetic holds", support=_SOUND)
    found = "the rounding is wrong" if False in rounded else "the arithmetic fails"
    if sums is False and text.count("=") == 1:
        result = arithmetic.complete(f"{in_signs(text).partition('=')[0]}=")
        found = f"the calculator gives {result}" if result else found
    return Finding({"unsound": 1.0}, found=found, support=1 - _SOUND)
