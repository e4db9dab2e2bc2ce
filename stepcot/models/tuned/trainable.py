"""The language model with a LoRA adapter that takes gradients, over a token tree."""

import functools
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import save
from torch import Tensor, nn

from stepcot.core.files import write_bytes
from stepcot.models.adapter import TARGETS, TOOLS_METADATA, WEIGHTS, Adapter, write_config
from stepcot.models.fast.int8_lora import quantise_linears
from stepcot.models.tuned.attention import attention
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.decoder import GeneralDecoder
from stepcot.models.tuned.linear import freeze_linears
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.text import Text

_BLOCK = 128


class Trainable(nn.Module):
    def __init__(self, model: Model, rank: int, start: Adapter | None, tools: bool = False) -> None:
        """A fresh adapter of the given rank, or one that goes on from `start`.

        `tools` is whether this training teaches it to call them.
        """
        super().__init__()
        network = model.checkpoint.network()
        family = model.checkpoint.family
        for name in [name for name, _ in network.model.named_children() if name != family.text]:
            setattr(network.model, name, None)
        self.tools = tools or bool(start and start.tools)
        self._id = start.id if start else ""
        self._rank = start.rank if start else rank
        self._alpha = start.scale * start.rank if start else 2 * rank
        self._base, self.device = model.checkpoint.name, model.device
        self.width: int = network.lm_head.in_features
        config = LoraConfig(r=self._rank, lora_alpha=self._alpha, target_modules=TARGETS)
        self.peft = get_peft_model(network, config)
        if start:
            model.check_adapter(start)
            set_peft_model_state_dict(self.peft, start.tensors)
        if model.int8:
            quantise_linears(network)
        else:
            freeze_linears(network, model.device)
        self._text, self.head = Text(network, family, model.device), network.lm_head
        self._start = {n: w.detach().clone() for n, w in self.named_parameters() if w.requires_grad}
        self.eval()  # No dropout.

    def forward(self, tree: TokenTree) -> Tensor:
        """The last layer's state at every slot, [slots, width].

        Chains behind one image do not see each other, so most of a full mask would be wasted work.
        Attention runs in blocks of rows instead, each against only the slots that it can see.
        """
        count, device = len(tree.tokens), self.device

        @functools.cache
        def blocks(window: int | None) -> list[tuple[Tensor, Tensor]]:
            spans = [(tree, start, min(start + _BLOCK, count)) for start in range(0, count, _BLOCK)]
            masks = [self._text.visible(span, count, window) for span in spans]
            return [(m.any(0).nonzero()[:, 0].to(device), m[:, m.any(0)].to(device)) for m in masks]

        def attend(
            layer: int, query: Tensor, key: Tensor, value: Tensor, window: int | None, scale: float
        ) -> Tensor:
            parts = []
            for rows, (seen, mask) in zip(query.split(_BLOCK, 2), blocks(window), strict=True):
                own = key.index_select(2, seen), value.index_select(2, seen)
                parts.append(attention(rows, *own, mask, scale=scale, enable_gqa=True))
            return torch.cat(parts, 2)

        return self._text([(tree, 0, count)], attend)

    @torch.no_grad()
    def at_start(self, tree: TokenTree) -> Tensor:
        """The states that `forward` gave before any training."""
        return torch.func.functional_call(self, self._start, (tree,), tie_weights=False)

    def decoder(self) -> GeneralDecoder:
        """It runs these very weights, so what it has cached is stale after a step of training."""
        return GeneralDecoder(self._text, self.head, self.device)

    def adapter(self) -> Adapter:
        """A copy of the weights as they are now."""
        # PEFT's own export looks for its layers, which int8 training has replaced.
        tensors = {
            name.replace(".default.", "."): weight.detach().cpu().clone()
            for name, weight in self.peft.named_parameters()
            if ".lora_" in name
        }
        return Adapter(
            Path(), self._base, self._rank, self._alpha / self._rank, tensors, self.tools, self._id
        )

    def save(self, folder: Path) -> None:
        """Write the adapter in PEFT's format, in fp16."""
        tensors = {name: tensor.half() for name, tensor in self.adapter().tensors.items()}
        write_bytes(folder / WEIGHTS, save(tensors, TOOLS_METADATA if self.tools else None))
        write_config(folder, self._base, self._rank, self._alpha)
