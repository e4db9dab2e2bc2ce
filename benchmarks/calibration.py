"""Fit an answer's chance and `trace.confidence`, or measure the second.

`python benchmarks/calibration.py fit PRM RUN... [--also RUN...]` prints that PRM's `prm.json` with
the fitted weights. The runs are its own, made before it had any, on tuning questions. Those after
`--also` are of sets that no scorer may learn from, and only calibrate the confidence.
`python benchmarks/calibration.py measure RUN...` takes test runs.
"""

import argparse
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from stepcot.core.agreement import auroc, calibration_error
from stepcot.core.intervals import resampled, share
from stepcot.core.known import knowing
from stepcot.core.problem import pose
from stepcot.core.tree import Tree
from stepcot.evaluate.predictions import trace_of
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.runs import PREDICTIONS, Row, Run
from stepcot.search.calibration import signs
from stepcot.search.outcome import Outcome
from stepcot.search.select import readable
from stepcot.text.grading import is_right
from stepcot.trace import Trace, outcome_of
from stepcot.verify.prm.answers import answer_signs, weighed
from stepcot.verify.prm.weights import CONFIG
from stepcot.verify.witnesses.text import TextWitness

Numbers = Mapping[str, float]

_VOTERS = (1, 2, 4, 8, 8)  # It must hold for few chains too, and 8 is the default.
_DECAY = 0.003
_SURE = 0.7


@dataclass(frozen=True)
class Asked:
    image: str
    outcome: Outcome
    signs: Mapping[int, Numbers]  # Of each answer, by its node.

    def is_right(self, answer: str | None) -> bool:
        own = self.outcome
        return is_right(readable(answer or "", own.choices), own.truth, own.choices, own.tolerance)

    def weighed(self, weights: Numbers) -> Outcome:
        nodes = (
            replace(node, score=weighed(node.score, self.signs[node.id], weights))
            if node.id in self.signs
            else node
            for node in self.outcome.tree
        )
        return replace(self.outcome, tree=Tree(tuple(nodes)))


def answered(folders: Sequence[Path]) -> Iterator[tuple[Row, Trace]]:
    for run in map(Run, folders):
        for row in run.rows(PREDICTIONS):
            if "right" in row and row["answers"]["default"] is not None:
                yield row, trace_of(run, row)


def read(folders: Sequence[Path]) -> Iterator[Asked]:
    (specialists := Specialists(Ocr())).use_disk_cache()
    for row, trace in answered(folders):
        problem = pose(knowing(trace.image, facts=trace.facts), trace.question)
        outcome, found = outcome_of(trace), {}
        check = TextWitness(specialists).start(problem) if trace.facts else None
        for chain in outcome.voters:
            scores = [node.score for node in chain.nodes]
            verified = check(chain.steps).outlook if check else None
            if own := answer_signs(trace.question, chain.steps, scores, verified):
                found[chain.nodes[-1].id] = own
        yield Asked(row["image"], outcome, found)


def regress(
    rows: Sequence[Numbers], marks: Sequence[bool], more: Callable[[Tensor], Tensor | int]
) -> dict[str, float]:
    """Logistic regression. `more` is a further loss on the logits."""
    inputs, targets = (
        torch.tensor([[*map(float, one.values())] for one in rows]),
        torch.tensor(marks),
    )
    weights = torch.zeros(inputs.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(logits := inputs @ weights, targets.float())
        (value := value + more(logits) + _DECAY * weights[1:].square().sum()).backward()
        return value

    optimiser.step(loss)
    return {name: round(weight, 2) for name, weight in zip(rows[0], weights.tolist(), strict=True)}


def fit_answers(asked: Sequence[Asked]) -> dict[str, float]:
    """Each chance should be true, and the right answers should also win their vote."""
    chains = [(n, one, chain) for n, one in enumerate(asked) for chain in one.outcome.voters]
    chains = [(n, one, chain) for n, one, chain in chains if chain.nodes[-1].id in one.signs]
    marks = [one.is_right(chain.answer) for _, one, chain in chains]
    before = [math.prod(node.score.reward for node in chain.nodes[:-1]) for *_, chain in chains]
    groups, right = torch.tensor([n for n, *_ in chains]), torch.tensor(marks).float()

    def summed(values: Tensor) -> Tensor:
        return torch.zeros(len(asked)).index_add(0, groups, values)

    def vote(logits: Tensor) -> Tensor:
        weights = logits.sigmoid() * torch.tensor(before) + 1e-9
        return -(summed(weights * right) / summed(weights) + 0.02)[summed(right) > 0].log().mean()

    return regress([one.signs[chain.nodes[-1].id] for _, one, chain in chains], marks, vote)


def fit_confidence(asked: Sequence[Asked], answers: Numbers) -> dict[str, float]:
    rows, marks = [], []
    for one in asked:
        for outcome in (replace(one.weighed(answers), first=n) for n in _VOTERS):
            if winner := outcome.winner:
                rows.append(signs(outcome.candidates, len(outcome.voters)))
                marks.append(one.is_right(winner.answer))
    return regress(rows, marks, lambda _: 0)


def fit(prm: Path, folders: Sequence[Path], also: Sequence[Path]) -> Row:
    answers = fit_answers(asked := [*read(folders)])
    fitted = {"answers": answers, "calibration": fit_confidence([*asked, *read(also)], answers)}
    return json.loads((prm / CONFIG).read_text("utf-8")) | fitted


def measure(folders: Sequence[Path]) -> Row:
    rows = [(row["image"], t.confidence, row["right"]["default"]) for row, t in answered(folders)]
    images, chances, marks = zip(*rows, strict=True)
    measures = {"calibration error": calibration_error, "auroc": auroc}
    found = {name: resampled(one, images, chances, marks) for name, one in measures.items()}
    sure = [(not right, image) for image, chance, right in rows if chance > _SURE]
    return found | {"n": len(rows), "sure and wrong": share(*zip(*sure, strict=True))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("fit", "measure"))
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--also", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    first, *rest = folders = options.folders
    found = fit(first, rest, options.also) if options.action == "fit" else measure(folders)
    print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
