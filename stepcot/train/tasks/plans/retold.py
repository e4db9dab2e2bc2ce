"""A chain that reads a table by sight, retold so that it looks its values up."""

import re
from collections.abc import Callable
from dataclasses import replace

from stepcot.core.steps import Step
from stepcot.text import claims
from stepcot.text.words import squeeze, values
from stepcot.tools.calculator import recalculated
from stepcot.train.tasks.chains import Question
from stepcot.train.tasks.content import Grid
from stepcot.train.tasks.script import Script
from stepcot.train.tasks.voice import Voice

_BY_SIGHT = ("function", "pattern", "frequency", "two-way")  # Their rows are no labels.
_STATISTICS = ("sum", "mean", "median", "mode", "range")


def retold(kind: Callable[[Grid, Voice], Question | None]) -> Callable[..., Question | None]:
    def ask(grid: Grid, voice: Voice, script: Script) -> Question | None:
        if (asked := kind(grid, voice)) is None:
            return None
        steps = list(asked.chain[:-1])
        if grid.form == "stem":
            return _from_leaves(asked, script)
        while steps:
            steps = _retell(grid, asked.text, steps, script)
        if grid.form in _BY_SIGHT:
            return asked
        chain = tuple(map(_ungrouped, (*dict.fromkeys(script.steps), asked.chain[-1])))
        told = replace(asked, chain=chain, truth=asked.answer, by_sight=asked.chain)
        return told if any(step.call for step in chain) else None

    return ask


def _from_leaves(asked: Question, script: Script) -> Question | None:
    """One call counts the values of a stem-and-leaf plot, or finds its extreme."""
    function, _, operands = asked.chain[-2].text.partition("(")
    if function == "count":
        cells = script.look_up(
            f"those {operands.partition('; ')[2].partition(')')[0]} of all values"
        )
        found = str(len(cells))
    elif function in ("max", "min"):
        cells = script.look_up(f"the {'highest' if function == 'max' else 'lowest'} of all values")
        found = cells[0].value
    else:
        return None
    told = script.solved(asked.type, asked.text, found, *asked.chain[:-1])
    return told if found == asked.answer else None


def _retell(grid: Grid, question: str, steps: list[Step], script: Script) -> list[Step]:
    """Retell the first step, or the first few if one call does for them. Return the others."""
    first, after = steps[0], steps[1].text if steps[1:] else ""
    function, _, operands = after.partition("(")
    reading, listed = claims.READING.parse(first.text), claims.VALUES.parse(first.text)
    scope = (listed or claims.READINGS.parse(first.text) or {}).get("scope", "")
    quoted = f'"{scope}"' if scope else "all values"
    if first.kind == "localization" and (owner := claims.BELONGS_TO.parse(first.text)):
        script.look_up(f"those equal to {owner['value'].replace(',', '')} of all values")
        if squeeze(owner["name"]) not in squeeze(script.steps[-1].text):
            raise LookupError(owner["name"])
    elif grid.form in _BY_SIGHT or first.kind != "perception":
        script.steps += (first,)
    elif function in ("max", "min") and (listed or ";" in first.text or ", " in first.text):
        script.look_up(f"the {'highest' if function == 'max' else 'lowest'} of {quoted}")
        _check(script, after.rpartition("=")[2])
        return steps[2 if listed else 3 :]
    elif reading:
        names = [name.removeprefix("row ") for name in reading["name"].split(" for ", 1)]
        names = [name for name in names if squeeze(name) in squeeze(question)] or names
        names.sort(key=lambda name: squeeze(question).find(squeeze(name)))
        script.look_up(f'"{", ".join(_as_asked(name, question) for name in names)}"')
        _check(script, reading["value"])
    elif listed and len(script.look_up(quoted)) == len(listed["values"]):
        if function in _STATISTICS and ";" not in operands:
            script.combine(function)
            _check(script, after.rpartition("=")[2])
            return steps[2:]
    else:
        raise LookupError(first.text)
    return steps[1:]


def _ungrouped(step: Step) -> Step:
    """The tool writes numbers without commas, and later steps copy them."""
    plain = replace(step, text=re.sub(r"(?<=\d),(?=\d{3})", "", step.text))
    return step if step.call else recalculated(plain)


def _as_asked(name: str, question: str) -> str:
    start = question.lower().find(name.lower())
    return name if start < 0 else question[start : start + len(name)]


def _check(script: Script, true: str) -> None:
    if not {*values(true)} <= {*values(script.steps[-1].text)}:
        raise LookupError(true)
