"""SmolVLM's vision tower for one whole tile, which is most of the wait for a new image."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from stepcot.core import interrupts
from stepcot.core.hardware import has_amx, has_bfloat16
from stepcot.models.checkpoint import Checkpoint
from stepcot.models.fast.int8 import Int8Linear
from stepcot.models.tuned.linear import FrozenLinear

_ROWS = 256  # Of patches at once, so that a layer's wide middle stays in the CPU's cache.

Map = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class _Layer:
    before_attention: Map
    qkv: Map
    out: Map
    before_mlp: Map
    up: Map  # With its activation.
    down: Map


class Tower:
    """Its layers work in bfloat16 on a CPU that has it, and otherwise in int8.

    The sums between layers stay in float32.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        device = torch.device("cpu")
        own = {k.removeprefix("model.vision_model."): v for k, v in checkpoint.tensors().items()}
        config, pixels = checkpoint.description.config, checkpoint.description.pixels
        vision = config["vision_config"]
        self._heads, self._patch = vision["num_attention_heads"], vision["patch_size"]
        self._shuffle = config["scale_factor"]
        self._mean, self._spread = (torch.tensor(pixels[k]) for k in ("image_mean", "image_std"))

        def floats(name: str) -> Tensor:
            return own[name].to(device, torch.float32, copy=True)

        def norm(name: str) -> Map:
            weight, bias = floats(f"{name}.weight"), floats(f"{name}.bias")
            return lambda x: F.layer_norm(x, weight.shape, weight, bias, vision["layer_norm_eps"])

        def linear(*names: str, gelu: bool = False) -> Map:
            weight, bias = (torch.cat([own[f"{n}.{p}"] for n in names]) for p in ("weight", "bias"))
            layer = _in_bfloat16(weight, bias) if has_bfloat16() else Int8Linear(weight, bias)
            return (lambda x: _gelu(layer(x))) if gelu else layer

        self._layers = [
            _Layer(
                norm(f"{at}.layer_norm1"),
                linear(*(f"{at}.self_attn.{part}_proj" for part in "qkv")),
                linear(f"{at}.self_attn.out_proj"),
                norm(f"{at}.layer_norm2"),
                linear(f"{at}.mlp.fc1", gelu=True),
                linear(f"{at}.mlp.fc2"),
            )
            for at in (f"encoder.layers.{index}" for index in range(vision["num_hidden_layers"]))
        ]
        patches = own["embeddings.patch_embedding.weight"].flatten(1).clone()
        self._embed = FrozenLinear(patches, floats("embeddings.patch_embedding.bias"), device)
        self._places = floats("embeddings.position_embedding.weight")
        self._last = norm("post_layernorm")
        connector = own["model.connector.modality_projection.proj.weight"]
        self._connect = FrozenLinear(connector, None, device)

    def __call__(self, tile: Image.Image) -> Tensor:
        """The tile's features, [tokens, the text model's width]."""
        pixels = (torch.from_numpy(np.array(tile.convert("RGB"))) / 255 - self._mean) / self._spread
        patches = _blocks(pixels, self._patch).permute(0, 1, 4, 2, 3)
        x = self._embed(patches.flatten(2).flatten(0, 1)) + self._places
        for layer in self._layers:
            interrupts.check()
            qkv = torch.cat([layer.qkv(layer.before_attention(rows)) for rows in x.split(_ROWS)])
            heads = qkv.view(1, len(x), 3, self._heads, -1).permute(2, 0, 3, 1, 4).contiguous()
            attended = _attend(*heads).transpose(0, 1).flatten(1)
            for rows, seen in zip(x.split(_ROWS), attended.split(_ROWS), strict=True):
                rows += layer.out(seen)
                rows += layer.down(layer.up(layer.before_mlp(rows)))
        grid = self._last(x).unflatten(0, patches.shape[:2])
        return self._connect(_blocks(grid, self._shuffle).flatten(2).flatten(0, 1))


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Without AMX, torch's fused kernel gains nothing from bfloat16, and plain products do."""
    if query.dtype != torch.bfloat16 or has_amx():
        return F.scaled_dot_product_attention(query, key, value)[0]
    heads = zip(query[0] / math.sqrt(query.shape[-1]), key[0], value[0], strict=True)
    return torch.stack([(q @ k.T).softmax(-1) @ v for q, k, v in heads])


def _blocks(grid: Tensor, side: int) -> Tensor:
    """From [height, width, channels] to [rows, columns, side, side, channels], less any rim."""
    grid = grid[: len(grid) // side * side, : grid.shape[1] // side * side]
    return grid.unflatten(1, (-1, side)).unflatten(0, (-1, side)).transpose(1, 2)


def _in_bfloat16(weight: Tensor, bias: Tensor) -> Map:
    weight, bias = weight.bfloat16(), bias.bfloat16()
    return lambda x: F.linear(x.bfloat16(), weight, bias)


def _gelu(x: Tensor) -> Tensor:
    """The tanh form, by (1 + tanh u) / 2 = sigmoid 2u, which a CPU does three times faster."""
    scale = math.sqrt(8 / math.pi)
    return (x * x).mul_(0.044715 * scale).add_(scale).mul_(x).sigmoid_().mul_(x)
