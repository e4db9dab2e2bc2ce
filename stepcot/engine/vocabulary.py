"""Text to tokens and back, such that no text can spell a control token."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from stepcot.engine.vision import Visual

_SLOT = "\x00question\x00"


class Vocabulary:
    def __init__(self, processor: Any, size: int) -> None:
        self._processor = processor
        tokenizer = processor.tokenizer
        self._control = tokenizer.backend_tokenizer
        # The same vocabulary without its added tokens: "<image>" is then three ordinary ones.
        self._plain = Tokenizer(self._control.model)
        self._plain.normalizer = self._control.normalizer
        self._plain.pre_tokenizer = self._control.pre_tokenizer
        self._pieces = self._control.decode_batch([[i] for i in range(size)])
        self.image: int = tokenizer.convert_tokens_to_ids(processor.image_token)
        self.end_of_turn: int = tokenizer.eos_token_id
        (self.newline,) = self.encode("\n")
        self.control = self.where(lambda piece: not piece)
        self.control[list(tokenizer.added_tokens_decoder)] = True

    def encode(self, text: str) -> list[int]:
        return self._plain.encode(text).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._control.decode(list(tokens))

    def where(self, test: Callable[[str], object]) -> Tensor:
        """A bool mask of the tokens whose text passes `test`."""
        return torch.tensor([bool(test(piece)) for piece in self._pieces])

    def prompt(self, visual: Visual, text: str) -> list[int]:
        """A user's turn with the image and `text`, up to where the reply begins."""
        before, after = self._template
        tiles = visual.rows * visual.columns + 1
        mark = "<fake_token_around_image>"
        tile = self._processor.image_token * (len(visual.features) // tiles)
        grid = "".join(
            "".join(f"{mark}<row_{r + 1}_col_{c + 1}>{tile}" for c in range(visual.columns)) + "\n"
            for r in range(visual.rows)
        )
        image = f"{grid}\n" * bool(grid) + f"{mark}<global-img>{tile}{mark}"
        before = re.sub(re.escape(self._processor.image_token), lambda _: image, before)
        return [*self._trusted(before), *self.encode(text), *self._trusted(after)]

    @functools.cached_property
    def _template(self) -> list[str]:
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _SLOT}]}
        return self._processor.apply_chat_template([turn], add_generation_prompt=True).split(_SLOT)

    def _trusted(self, text: str) -> list[int]:
        return self._control.encode(text, add_special_tokens=False).ids
