"""The head's inputs and targets for the steps of one or more questions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from stepcot.core.problem import Problem
from stepcot.core.tree import DIMENSIONS
from stepcot.models.tuned.cache import TokenTree
from stepcot.train.prm.labels.labelled import LabelledQuestion
from stepcot.train.routes import rerun
from stepcot.verify.prm.features import Backbone, StepFeatures


@dataclass(frozen=True)
class Batch:
    """Each tensor has a row for each step."""

    states: Tensor
    features: Tensor
    earlier: Tensor
    answers: Tensor
    labels: Tensor  # [steps, dimensions]; NaN where nothing is known.
    chains: Tensor  # How many of the policy's chains went through the step.
    question: Tensor  # A number that the steps of one question share.

    @property
    def inputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.states.float(), self.features, self.earlier, self.answers


def read_steps(
    backbone: Backbone, image: Image.Image, questions: Sequence[LabelledQuestion]
) -> Batch:
    """All labelled steps about one image, read behind one copy of it."""
    tree = TokenTree()
    tables = [
        StepFeatures(backbone, Problem(image, one.question, one.choices), tree) for one in questions
    ]
    calls = backbone.toolbox.start(image)
    rows = [
        [s.add(rerun(calls, e.steps)) for e in one.steps]
        for s, one in zip(tables, questions, strict=True)
    ]
    batches = []
    for table, asked, own in zip(tables, questions, rows, strict=True):
        count = len(table.rows)
        labels = torch.full((count, len(DIMENSIONS)), math.nan)
        chains = torch.zeros(count)
        for row, step in zip(own, asked.steps, strict=True):
            for name, value in step.labels.items():
                labels[row, DIMENSIONS.index(name)] = value
            chains[row] += step.chains
        states, features, earlier, answers = table.inputs()
        question = torch.zeros(count, dtype=torch.long)
        batches.append(Batch(states.half(), features, earlier, answers, labels, chains, question))
    return join(batches)


def join(batches: Sequence[Batch]) -> Batch:
    """One batch with the steps of all."""
    depth, rows, questions, shifted = max(b.earlier.shape[1] for b in batches), 0, 0, []
    for batch in batches:
        earlier = torch.where(batch.earlier < 0, -1, batch.earlier + rows)
        earlier = F.pad(earlier, (0, depth - earlier.shape[1]), value=-1)
        shifted.append(replace(batch, earlier=earlier, question=batch.question + questions))
        rows, questions = rows + len(earlier), questions + int(batch.question.max()) + 1
    return Batch(*(torch.cat([getattr(b, field.name) for b in shifted]) for field in fields(Batch)))
