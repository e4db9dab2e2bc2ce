"""The tool that looks values up in a chart, a table or a form."""

import re
from typing import Annotated

from PIL import Image

from stepcot.facts.bills import names_total
from stepcot.facts.lookup import cells as lookup
from stepcot.tools.readings import amended, result_of
from stepcot.tools.state import Result, State

NOTHING = "nothing is found."

_WHICH = rf"(?:the (?P<pick>{lookup.PICK}) of |those (?P<condition>{lookup.CONDITION}) of )?"


class LookUp:
    name = "look up"
    description = (
        "Look up the values of a chart, a table or a form: a cell, a row or a column, by its "
        "labels or its colour. Without labels, it takes all the values."
    )
    opening = 'I look up "{labels}":'
    sentences = {
        rf'I look up {_WHICH}(?:"(?P<labels>[^"]{{1,200}})"|all values|(?P<among>them)):': (
            "perception"
        ),
        # Any other wording is a call too, or the model would go on to make the result up.
        r'I look up (?P<labels>(?:[^":]|"[^"]*"){1,200}"?):': "perception",
    }

    def run(
        self,
        image: Image.Image,
        state: State,
        labels: Annotated[str, 'Such as "Peru, 2019", "2011 to 2014" or "dark blue".'] = "",
        pick: Annotated[str, 'Such as "highest", "second lowest", "last 3" or "topmost".'] = "",
        condition: Annotated[str, 'Such as "above 5" or "at least 2 and below 9".'] = "",
        among: Annotated[str, '"them", to choose among the last result.'] = "",
    ) -> Result | None:
        labels, fit = labels or "", 1.0
        for given, form in ((pick, lookup.PICK), (condition, lookup.CONDITION)):
            if given and not re.fullmatch(form, given):
                return None
        found: lookup.Cells
        if among:
            if state.cells is None:
                return None
            found = state.cells
        elif names_total(labels) and not (pick or condition) and state.evidence.total:
            found = [state.evidence.total]
        else:
            found, fit = lookup.named(state.evidence.table, labels, bool(pick or condition))
        kept = lookup.meeting(found, condition) if condition else found
        kept = lookup.picked(kept, pick) if pick and kept else kept
        if not found or not (kept or condition):
            return Result(NOTHING, state, score=0.0)
        return result_of(state, kept, found, fit)

    def amend(self, state: State, result: str) -> State:
        return amended(state, result)
