"""The witnesses that a PRM hears."""

import warnings
from collections.abc import Callable, Mapping, Sequence

from stepcot.core.problem import Problem
from stepcot.core.steps import Path
from stepcot.engine.ocr import Ocr
from stepcot.scorers.witnesses import shapes, sums, text
from stepcot.scorers.witnesses.finding import Finding, Witness

_WITNESSES: dict[str, tuple[Callable[[Ocr], Witness], tuple[str, ...]]] = {
    "arithmetic": (lambda _: sums.ArithmeticWitness(), sums.FEATURES),
    "ocr": (text.TextWitness, text.FEATURES),
    "shapes": (lambda _: shapes.ShapeWitness(), shapes.FEATURES),
}
FEATURES = tuple(f"{name}: {one}" for name, (_, own) in _WITNESSES.items() for one in own)


class Panel:
    def __init__(self, names: Sequence[str], ocr: Ocr) -> None:
        """A witness whose library cannot be loaded is left out, with a warning."""
        self.witnesses: dict[str, Witness] = {}
        for name in names:
            try:
                self.witnesses[name] = _WITNESSES[name][0](ocr)
            except (ImportError, OSError) as error:
                warnings.warn(
                    f"The {name} witness cannot be loaded, and abstains: {error}", stacklevel=2
                )

    def start(self, problem: Problem) -> Callable[[Path], Mapping[str, Finding]]:
        testimonies = {name: witness.start(problem) for name, witness in self.witnesses.items()}
        return lambda path: {name: testify(path) for name, testify in testimonies.items()}
