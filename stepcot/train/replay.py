"""Replay: a KL term that holds a policy to its starting self on the tasks that it already knew.

Gold chains would pull the policy towards themselves. This term is zero until the policy drifts.
"""

import functools

import torch.nn.functional as F
from torch import Tensor

from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import local_toolbox
from stepcot.models.tuned.trainable import Trainable
from stepcot.train.examples import generated, grounded
from stepcot.train.packing import Pack, pack

WEIGHT = 2.0  # Of the KL in nats a token, beside a phase's own loss.

_QUESTIONS = 3  # For each image.


class Replay:
    def __init__(self, model: Model, network: Trainable, images: int) -> None:
        """It takes `images` generated ones in turn, and makes each when it is first needed."""
        self._model, self._network, self._images = model, network, images
        self._grammar, self._specialists = (
            Grammar(model.vocabulary),
            local_toolbox(model).specialists,
        )
        self._example = functools.cache(self._make)

    def divergence(self, number: int) -> Tensor:
        """KL(start || policy) along the chains of that update's image, as a mean over tokens."""
        packed, states = self._example(number % self._images)
        head = self._network.head
        now = head(self._network(packed.tree)[list(packed.slots)]).log_softmax(1)
        return F.kl_div(now, head(states).log_softmax(1), reduction="batchmean", log_target=True)

    def _make(self, index: int) -> tuple[Pack, Tensor]:
        """Of an adapter with tools, two images in three are solved with them."""
        tools = self._network.tools
        if tools and index % 3:
            image, asked = grounded(index - 1 - index // 3, _QUESTIONS, self._specialists)
        else:
            image, asked = generated("train", index // 3 if tools else index, _QUESTIONS, "", tools)
        packed = pack(self._model, self._grammar, image, asked, 1)
        return packed, self._network.at_start(packed.tree)[list(packed.slots)]
