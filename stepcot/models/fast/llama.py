"""The weights of SmolVLM's text model, arranged for as few calls as a forward pass allows."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from stepcot.models.adapter import Adapter, merged
from stepcot.models.checkpoint import Checkpoint

_TEXT = "model.text_model"
_NORMS = {f"self_attn.{part}": "input_layernorm" for part in "qkv"} | {"self_attn.o": ""}
_NORMS |= dict.fromkeys(("mlp.gate", "mlp.up"), "post_attention_layernorm") | {"mlp.down": ""}


class Linear(NamedTuple):
    weight: Tensor
    bias: Tensor | None


class Llama:
    """Projections of one input are one matrix, which also holds the weights of the norm before it.

    The two halves of each query and key are interleaved, so that a rotation is a complex product.
    """

    def __init__(
        self, checkpoint: Checkpoint, adapter: Adapter | None, tunable: bool = False
    ) -> None:
        """The graphs of one that is `tunable` take an adapter's `changes` as inputs."""
        config = checkpoint.description.config["text_config"]
        self._checkpoint, self._adapter = checkpoint, adapter
        self.tunable = tunable
        self.depth: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.kv_heads: int = config["num_key_value_heads"]
        self.head_size: int = config["head_dim"]
        self.epsilon: float = config["rms_norm_eps"]
        self.frequencies = torch.tensor(checkpoint.description.frequencies)
        self.embeddings = checkpoint.tensors()[f"{_TEXT}.embed_tokens.weight"]

    def layers(self) -> Iterator[tuple[Linear, Linear, Linear, Linear]]:
        """Each layer's queries, keys and values; their output; gate and up; and down."""
        rotated = self._interleaved(self.heads + self.kv_heads)
        order = torch.cat([rotated, len(rotated) + torch.arange(self.kv_heads * self.head_size)])
        for at in (f"{_TEXT}.layers.{index}" for index in range(self.depth)):
            # Mapped anew for each layer, so that the pages which were read do not add up.
            fuse = functools.partial(self._fuse, self._checkpoint.tensors())
            parts = (f"{at}.self_attn.{part}_proj" for part in "qkv")
            weight, bias = fuse(*parts, norm=f"{at}.input_layernorm")
            wide = f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj"
            yield (
                Linear(weight[order], None if bias is None else bias[order]),
                fuse(f"{at}.self_attn.o_proj"),
                fuse(*wide, norm=f"{at}.post_attention_layernorm"),
                fuse(f"{at}.mlp.down_proj"),
            )

    def changes(self, adapter: Adapter) -> Iterator[tuple[Tensor, Tensor, bool]]:
        """Each projection's two factors in the order of `layers`, and whether it reads a norm."""
        tensors = self._checkpoint.tensors()
        for at in (f"{_TEXT}.layers.{index}" for index in range(self.depth)):
            for name, norm in _NORMS.items():
                up, down = adapter.factors(f"{at}.{name}_proj")
                if name in ("self_attn.q", "self_attn.k"):
                    up = up[self._interleaved(len(up) // self.head_size)]
                yield up, down * tensors[f"{at}.{norm}.weight"] if norm else down, bool(norm)

    def _interleaved(self, heads: int) -> Tensor:
        return torch.arange(heads * self.head_size).view(heads, 2, -1).mT.flatten()

    def last_norm(self) -> Tensor:
        return self._checkpoint.tensors()[f"{_TEXT}.norm.weight"].to(torch.float32, copy=True)

    def head(self) -> Linear:
        return self._fuse(self._checkpoint.tensors(), "lm_head")

    def _fuse(self, tensors: dict[str, Tensor], *names: str, norm: str = "") -> Linear:
        weight = torch.cat(
            [merged(self._adapter, n, tensors[f"{n}.weight"]).float() for n in names]
        )
        biases = [tensors[f"{name}.bias"] for name in names if f"{name}.bias" in tensors]
        weight = weight.mul_(tensors[f"{norm}.weight"]) if norm else weight
        return Linear(weight, torch.cat(biases) if biases else None)
