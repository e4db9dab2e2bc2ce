"""The witness that checks what a step says about numbers alone."""

import re

from stepcot.core.problem import Problem
from stepcot.core.steps import Steps
from stepcot.language import arithmetic
from stepcot.language.words import (
    FIGURE,
    bounds,
    figure_value,
    in_digits,
    in_signs,
    values,
)
from stepcot.scorers.witnesses.finding import Check, Finding

FEATURES = ("sound", "unsound")

_ELAPSED = re.compile(
    rf"from ({FIGURE}) to ({FIGURE}) (?:is|takes) (?:(\d+) hours?)?\D*(?:(\d+) min)?", re.I
)


class ArithmeticWitness:
    def start(self, problem: Problem) -> Check:
        return check_step


def check_step(steps: Steps) -> Finding:
    text = in_digits(steps[-1].text)
    verdicts = [arithmetic.check(in_signs(text))]
    for said in re.finditer(rf"({FIGURE}) is ((?:[a-z]+ ){{1,2}}{FIGURE})", text):
        if test := bounds(said[2]):
            verdicts.append(test(figure_value(said[1])))
    kept = re.match(r"values (.+): count\((.+)\)", text, re.IGNORECASE)
    if kept and (test := bounds(kept[1])):
        verdicts.append(all(map(test, values(kept[2]))))
    if (span := _ELAPSED.search(text)) and (span[3] or span[4]) and ":" in span[1]:
        minutes = (figure_value(span[2]) - figure_value(span[1])) % 1440
        verdicts.append(minutes == 60 * int(span[3] or 0) + int(span[4] or 0))
    settled = [verdict for verdict in verdicts if verdict is not None]
    return Finding({"sound" if all(settled) else "unsound": 1.0} if settled else {})
