"""A fresh adapter for a training loop of one's own, and the lessons that it learns from."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from stepcot.core.images import ImageSource, load_image
from stepcot.core.steps import parse_step
from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.trainable import Trainable
from stepcot.notebook.tokens import Tokens, tokenise
from stepcot.tools.calculator import recalculated
from stepcot.train.packing import pack, pack_loss
from stepcot.train.routes import with_calls
from stepcot.train.tasks.catalogue import make_task
from stepcot.train.tasks.chains import Question

Lesson = tuple[Image.Image, Sequence[Question]]


def generated(split: str, index: int, questions: int) -> Lesson:
    """A generated image of the split "train", "tune" or "test", with questions and gold chains."""
    task = make_task(split, index)
    return task.image, task.questions(questions)


def written(image: ImageSource, question: str, steps: Sequence[str]) -> Lesson:
    """A lesson from your own chain. Results of tools and of the calculator are recognised."""
    chain = tuple(recalculated(parse_step(line)) for line in steps)
    return load_image(image), [with_calls(Question("", question, chain))]


class Student:
    """A model with a fresh LoRA adapter. Give its `weights` to an optimiser."""

    def __init__(self, model: str, rank: int = 16, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self._model = Model(model)
        self._network = Trainable(self._model, rank, None)
        self.weights = [weight for weight in self._network.parameters() if weight.requires_grad]

    def tokenise(self, lesson: Lesson) -> Tokens:
        """The lesson's tokens: their `pieces` of text, their `targets` and their `writers`."""
        return tokenise(self._model, *lesson)

    def logits(self, tokens: Tokens) -> Tensor:
        """The prediction for each of the tokens, [tokens, vocabulary], with gradients."""
        return self._network.head(self._network(tokens.tree)[tokens.slots])

    def library_loss(self, lesson: Lesson) -> Tensor:
        """The loss that `stepcot train sft` takes on the lesson."""
        packed = pack(self._model, Grammar(self._model.vocabulary), *lesson, tiles=1)
        return pack_loss(self._network, packed) / sum(packed.weights)

    def save(self, folder: str) -> None:
        """Write an adapter that `Reasoner(adapter=folder)` takes."""
        self._network.save(Path(folder))
