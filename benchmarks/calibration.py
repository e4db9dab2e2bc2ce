"""Fit `trace.confidence`, or measure it.

`python benchmarks/calibration.py fit RUN...` prints the weights for the `calibration` of
`prm.json`, and takes tuning runs. `python benchmarks/calibration.py measure RUN...`
takes test runs.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
import torch.nn.functional as F

from stepcot.core.agreement import auroc, calibration_error
from stepcot.core.intervals import resampled, share
from stepcot.evaluate.predictions import trace_of
from stepcot.runs import PREDICTIONS, Row, Run
from stepcot.search.calibration import signs
from stepcot.text.grading import is_right
from stepcot.trace import Trace, outcome_of

_VOTERS = (1, 2, 4, 8, 8)  # It must hold for few chains too, and 8 is the default.
_DECAY = 0.005
_SURE = 0.7


def answered(folders: list[str]) -> Iterator[tuple[Row, Trace]]:
    for run in (Run(Path(folder)) for folder in folders):
        for row in run.rows(PREDICTIONS):
            if "right" in row and row["answers"]["default"] is not None:
                yield row, trace_of(run, row)


def fit(folders: list[str]) -> Row:
    """Logistic regression."""
    found, marks = [], []
    for _, trace in answered(folders):
        for outcome in (outcome_of(trace.revote(n)) for n in _VOTERS):
            if winner := outcome.winner:
                found.append(signs(outcome.candidates, len(outcome.voters)))
                marks.append(
                    is_right(winner.answer, outcome.truth, trace.choices, outcome.tolerance)
                )
    inputs, targets = torch.tensor([list(one.values()) for one in found]), torch.tensor(marks)
    weights = torch.zeros(inputs.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(inputs @ weights, targets.float())
        (value := value + _DECAY * weights[1:].square().sum()).backward()
        return value

    optimiser.step(loss)
    return {name: round(weight, 2) for name, weight in zip(found[0], weights.tolist(), strict=True)}


def measure(folders: list[str]) -> Row:
    rows = [(row["image"], t.confidence, row["right"]["default"]) for row, t in answered(folders)]
    images, chances, marks = zip(*rows, strict=True)
    measures = {"calibration error": calibration_error, "auroc": auroc}
    found = {name: resampled(one, images, chances, marks) for name, one in measures.items()}
    sure = [(not right, image) for image, chance, right in rows if chance > _SURE]
    return found | {"n": len(rows), "sure and wrong": share(*zip(*sure, strict=True))}


if __name__ == "__main__":
    print(json.dumps({"fit": fit, "measure": measure}[sys.argv[1]](sys.argv[2:]), indent=1))
