"""The language model with a LoRA adapter that takes gradients, over a token tree."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import AttentionInterface

from stepcot.core.files import replacing
from stepcot.engine.adapter import TARGETS, WEIGHTS, Adapter, write_config
from stepcot.engine.cache import TokenTree
from stepcot.engine.decoder import embed
from stepcot.engine.linear import freeze_linears
from stepcot.engine.model import Model

_BLOCK = 128
_Block = tuple[Tensor, Tensor]  # The slots that a block of rows can see, and its mask over them.


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    """Attention in blocks of rows, each against only the slots that it can see.

    Chains behind one image do not see each other, so most of a full mask would be wasted work.
    """
    blocks: list[_Block] = options["blocks"]
    parts = [
        F.scaled_dot_product_attention(
            rows, key.index_select(2, seen), value.index_select(2, seen), visible, enable_gqa=True
        )
        for rows, (seen, visible) in zip(query.split(_BLOCK, 2), blocks, strict=True)
    ]
    return torch.cat(parts, 2).transpose(1, 2), None


AttentionInterface.register("stepcot_tree", _attend)


class Trainable(nn.Module):
    def __init__(self, model: Model, rank: int, start: Adapter | None) -> None:
        """A fresh adapter of the given rank, or one that goes on from `start`."""
        super().__init__()
        network = model.checkpoint.network()
        network.model.vision_model = network.model.connector = None
        self._rank = start.rank if start else rank
        self._alpha = start.scale * start.rank if start else 2 * rank
        self._base, self.device = model.checkpoint.name, model.device
        self.width: int = network.lm_head.in_features
        config = LoraConfig(r=self._rank, lora_alpha=self._alpha, target_modules=TARGETS)
        self.peft = get_peft_model(network.float(), config)
        if start:
            model.check_adapter(start)
            set_peft_model_state_dict(self.peft, start.tensors)
        freeze_linears(network, model.device, model.pack)
        self._text, self.head = network.model.text_model, network.lm_head
        self._embeddings = self._text.embed_tokens.weight.detach().cpu()
        self._text.config._attn_implementation = "stepcot_tree"
        self.to(model.device).eval()  # No dropout.

    def forward(self, tree: TokenTree) -> Tensor:
        """The last layer's state at every slot, [slots, width]."""
        count, device = len(tree.tokens), self.device
        blocks = []
        for start in range(0, count, _BLOCK):
            visible = tree.visible(start, min(start + _BLOCK, count))
            seen = visible.any(0).nonzero()[:, 0]
            blocks.append((seen.to(device), visible[:, seen].to(device)))
        return self._text(
            inputs_embeds=embed(self._embeddings, tree, 0, count)[None].to(device),
            position_ids=torch.tensor([tree.positions], device=device),
            use_cache=False,
            blocks=blocks,
        ).last_hidden_state[0]

    def adapter(self) -> Adapter:
        """A copy of the weights as they are now, for the engine to sample with."""
        state = get_peft_model_state_dict(self.peft, save_embedding_layers=False)
        tensors = {name: tensor.detach().cpu().clone() for name, tensor in state.items()}
        return Adapter(Path(), self._base, self._rank, self._alpha / self._rank, tensors)

    def save(self, folder: Path) -> None:
        """Write the adapter in PEFT's format, in fp16."""
        with replacing(folder / WEIGHTS) as partial:
            save_file({name: t.half() for name, t in self.adapter().tensors.items()}, partial)
        write_config(folder, self._base, self._rank, self._alpha)
