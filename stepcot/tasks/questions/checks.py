"""Verification steps, added to gold chains: a second reading, or a sum worked backwards."""

import re
from dataclasses import replace

from stepcot.core.steps import Step
from stepcot.language.arithmetic import NUMBER
from stepcot.tasks.questions.voice import Question, Voice, calculate, step

_READING = re.compile(rf"([^,;:]+) is (\$?(?:{NUMBER}))\.")
_OPERATION = re.compile(rf"(\$?(?:{NUMBER})) ([-+]) (\$?(?:{NUMBER})) = (\S+)")


def verify(question: Question, voice: Voice) -> Question:
    """The question with a verification after one of its steps, if any can take one.

    Half of the second readings follow a slip, and correct it.
    """
    places = list(range(len(question.chain) - 1))
    for place in voice.rng.sample(places, len(places)):
        checked, slipped = question.chain[place], False
        if checked.kind == "perception" and (reading := _READING.fullmatch(checked.text)):
            name, value = reading.groups()
            text = f"Reading again, {name} is {value}"
            if slipped := voice.chance(0.5):
                wrong = _misread(value, voice)
                checked, text = Step(checked.kind, f"{name} is {wrong}."), f"{text}, not {wrong}"
            check = step("verification", text)
        elif operation := _OPERATION.fullmatch(checked.text):
            _, sign, operand, result = operation.groups()
            undone = f"{result} {'-' if sign == '+' else '+'} {operand}"
            check = calculate(undone, "verification", "Working back, ")[0]
        else:
            continue
        chain = (*question.chain[:place], checked, check, *question.chain[place + 1 :])
        return replace(question, chain=chain, slips=(place,) * slipped)
    return question


def _misread(value: str, voice: Voice) -> str:
    digit = voice.rng.choice(list(re.finditer(r"\d", value)))
    other = voice.rng.choice([d for d in "123456789" if d != digit[0]])
    return value[: digit.start()] + other + value[digit.end() :]
