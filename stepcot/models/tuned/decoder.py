"""Running the waiting tokens of token trees, with each tree as its own key-value cache."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from stepcot.models.adapter import Adapter, merged
from stepcot.models.tuned.attention import attention
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.families import Family
from stepcot.models.tuned.linear import MakeLinear
from stepcot.models.tuned.text import Span, Text

_CHUNK = 768  # Tokens a pass: enough to fill the cores, few enough to stay in their caches.

Place = tuple[TokenTree, int]
"""A tree, and one of its slots."""


class Decoder(ABC):
    """A text model, with its adapter if it has one."""

    head: Callable[[Tensor], Tensor]
    """From the last layer's states to logits."""
    cheap_rows = 0
    """Up to this many tokens, a pass costs so little more that guessing pays."""

    @torch.inference_mode()
    def run(self, trees: Iterable[TokenTree]) -> None:
        """Compute the waiting slots of all `trees`, sharing each matrix product among them."""
        waiting = list(dict.fromkeys(trees))
        while waiting := [tree for tree in waiting if tree.computed < len(tree.tokens)]:
            spans, room = [], _CHUNK
            for tree in waiting:
                if room > 0:
                    stop = min(tree.computed + room, len(tree.tokens))
                    # An image is not cut, since its tokens may attend to each other.
                    stop = max(tree.features) + 1 if stop in tree.features else stop
                    spans.append((tree, tree.computed, stop))
                    room -= stop - tree.computed
            states = self._forward(spans).split([stop - start for _, start, stop in spans])
            for (tree, start, stop), hidden in zip(spans, states, strict=True):
                tree.hidden[start:stop] = hidden
                tree.computed = stop

    @torch.inference_mode()
    def logits(self, places: Sequence[Place]) -> Tensor:
        """The next-token logits after each slot, [places, vocabulary], on the CPU."""
        self.run(tree for tree, _ in places)
        return self.head(torch.stack([tree.hidden[slot] for tree, slot in places])).cpu()

    @abstractmethod
    def _forward(self, spans: list[Span]) -> Tensor:
        """Fill the trees' keys and values, and return the last layer's states, [slots, width]."""


class GeneralDecoder(Decoder):
    """For any family."""

    def __init__(self, text: Text, head: Callable[[Tensor], Tensor], device: torch.device) -> None:
        self.head, self._text, self._device = head, text, device
        config = self._text.layers.config
        size = self._text.layers.layers[0].self_attn.head_dim
        self._shape = config.num_hidden_layers, config.num_key_value_heads, size
        self._like = torch.empty(0, config.hidden_size, device=device)

    def _forward(self, spans: list[Span]) -> Tensor:
        counts = [stop - start for _, start, stop in spans]
        for tree, _, _ in spans:
            tree.reserve(*self._shape, self._like)

        @functools.cache
        def masks(window: int | None) -> list[Tensor]:
            return [self._text.visible(span, span[2], window).to(self._device) for span in spans]

        def attend(
            layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float
        ) -> Tensor:
            parts, fresh = [], torch.cat([key, value]).split(counts, 2)
            for (tree, start, stop), rows, new, mask in zip(
                spans, query.split(counts, 2), fresh, masks(window), strict=True
            ):
                cache = tree.keys_values[layer, :, :, :stop]  # [2, kv heads, slots, size]
                cache[:, :, start:] = new
                parts.append(
                    attention(rows, cache[:1], cache[1:], mask, scale=scale, enable_gqa=True)
                )
            return torch.cat(parts, 2)

        return self._text(spans, attend)


def merged_decoder(
    network: Any, family: Family, adapter: Adapter | None, device: torch.device, frozen: MakeLinear
) -> GeneralDecoder:
    """The network's own layers are replaced, by frozen ones with the adapter merged into them."""
    for name, module in list(network.named_modules()):
        if type(module) is nn.Linear and name.startswith((f"model.{family.text}.", "lm_head")):
            network.set_submodule(name, frozen(merged(adapter, name, module.weight), module.bias))
    return GeneralDecoder(Text(network, family, device), network.lm_head, device)
