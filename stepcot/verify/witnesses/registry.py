"""The witnesses that a PRM hears."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.problem import Problem
from stepcot.core.settings import WITNESSES, one_of
from stepcot.core.steps import Steps
from stepcot.facts.fact import Fact
from stepcot.facts.store import Specialists
from stepcot.verify.witnesses import objects, shapes, sums, text
from stepcot.verify.witnesses.finding import Finding, Witness

_WITNESSES: dict[str, tuple[Callable[[Specialists], Witness], tuple[str, ...]]] = {
    "arithmetic": (lambda _: sums.ArithmeticWitness(), sums.FEATURES),
    "ocr": (text.TextWitness, text.FEATURES),
    "shapes": (lambda _: shapes.ShapeWitness(), shapes.FEATURES),
    "objects": (objects.ObjectWitness, objects.FEATURES),
}
FEATURES = {name: [f"{name}: {one}" for one in own] for name, (_, own) in _WITNESSES.items()}


def choose_witnesses(given: Sequence[str | Witness] | None) -> list[str | Witness]:
    """The named ones in their usual order, then the user's own."""
    listed = WITNESSES if given is None else given if isinstance(given, Iterable) else [given]
    listed = [listed] if isinstance(listed, str) else list(listed)
    own = [one for one in listed if callable(getattr(one, "start", None))]
    for one in listed:
        if one not in own:
            one_of("witness", one, WITNESSES)
    return [*(name for name in WITNESSES if name in listed), *own]


class Witnesses:
    def __init__(self, chosen: Sequence[str | Witness], specialists: Specialists) -> None:
        """A witness whose library cannot be loaded is left out, with a warning."""
        self.named: dict[str, Witness] = {}
        self._specialists = specialists
        for one in chosen:
            name = one if isinstance(one, str) else str(getattr(one, "name", type(one).__name__))
            if name in self.named:
                raise StepcotError(f"Two witnesses are named {name!r}: give each its own name.")
            try:
                self.named[name] = _WITNESSES[one][0](specialists) if isinstance(one, str) else one
            except (ImportError, OSError) as error:
                warnings.warn(
                    f"The {name} witness cannot be loaded, and abstains: {error}", stacklevel=2
                )

    def facts(self, problem: Problem) -> Sequence[Fact]:
        return self._specialists.facts_of(problem) if "ocr" in self.named else ()

    def start(self, problem: Problem) -> Callable[[Steps], Mapping[str, Finding]]:
        checks = {name: witness.start(problem) for name, witness in self.named.items()}
        return lambda steps: {name: _finding(name, check(steps)) for name, check in checks.items()}


def _finding(name: str, said: Any) -> Finding:
    found = said if isinstance(said, Finding) else Finding(verdict=said)
    verdict: object = found.verdict
    if verdict is not None and not (isinstance(verdict, Real) and 0 <= float(verdict) <= 1):
        raise StepcotError(f"The witness {name} must give a number from 0 to 1, or None.")
    if found.features and verdict is None and name not in _WITNESSES:
        raise StepcotError(f"The PRM has not learned the features of {name}: give a verdict.")
    if found.verdict is None:
        return found
    said = found.found or f"{name} gives it a chance of {float(found.verdict):.0%}"
    return replace(found, found=said, support=float(found.verdict))
