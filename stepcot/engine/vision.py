"""Images to visual features, encoded once and remembered."""

import hashlib
import math
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from safetensors.torch import load, save
from torch import Tensor, nn
from transformers.activations import GELUTanh

from stepcot.core.errors import StepcotError
from stepcot.core.files import disk_cached
from stepcot.core.settings import Tiles
from stepcot.engine.checkpoint import Checkpoint
from stepcot.engine.int8 import Int8Linear, has_amx
from stepcot.engine.linear import freeze_linears
from stepcot.engine.tiles import NATIVE, SIDE, tile_grid

MEMORY_BYTES = 64_000_000

_TILE_PIXELS = SIDE**2  # What a tile stands for, where an image keeps its shape.


@dataclass(frozen=True)
class Visual:
    """An encoded image."""

    features: Tensor  # [tokens, width], fp16
    markup: str  # Its text in a prompt. The tokens are shared equally among the `{}`.
    grid: tuple[int, int] = (0, 0)  # Of the tokens, where the model knows their rows and columns.


class _SigmoidGelu(nn.Module):
    """GELU's tanh form, by (1 + tanh u) / 2 = sigmoid 2u, which a CPU does three times faster."""

    def forward(self, x: Tensor) -> Tensor:
        scale = math.sqrt(8 / math.pi)
        return (x * x).mul_(0.044715 * scale).add_(scale).mul_(x).sigmoid_().mul_(x)


class _InBfloat16(nn.Module):
    """A block that works in bfloat16. The sums between blocks stay in float32."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block.to(torch.bfloat16)

    def forward(self, hidden_states: Tensor, **options: Any) -> Any:
        return self.block(hidden_states.bfloat16(), **options)


def _in_int8(block: nn.Module) -> nn.Module:
    for name, module in block.named_children():
        if isinstance(module, nn.Linear):
            setattr(block, name, Int8Linear(module.weight, module.bias))
    return block


def _rounding() -> str:
    return "bfloat16" if has_amx() else "int8"


class Vision:
    """The vision tower behind a bounded memory cache and, if given a folder, a disk cache."""

    def __init__(
        self, network: Any, checkpoint: Checkpoint, device: torch.device, pack: bool, rounded: bool
    ) -> None:
        """It takes the text model out of `network`. `rounded` is for SmolVLM's tower."""
        self._tower, self._family = network.model, checkpoint.family
        setattr(self._tower, self._family.text, None)
        layers = self._tower.vision_model.encoder.layers if rounded else ()
        blocks = [(layer, name) for layer in layers for name in ("self_attn", "mlp")]
        if has_amx():  # They are taken out while the rest is made float32.
            fast: list[nn.Module] = [_InBfloat16(getattr(*block)) for block in blocks]
            for block in blocks:
                setattr(*block, None)
        else:
            fast = [_in_int8(getattr(*block)) for block in blocks]
        freeze_linears(self._tower, device, pack)
        for name, module in list(self._tower.named_modules()):
            if isinstance(module, GELUTanh) and device.type == "cpu":
                self._tower.set_submodule(name, _SigmoidGelu())
        self._tower.to(device, torch.float32)
        for block, module in zip(blocks, fast, strict=True):
            setattr(*block, module)
        self._pixels, self._config = checkpoint.pixels(), network.config.vision_config
        self._revision = checkpoint.revision + (f"/{_rounding()}" if rounded else "")
        self._device = device
        self._memory: OrderedDict[str, Tensor] = OrderedDict()
        self.folder: Path | None = None

    def check_tiles(self, tiles: Tiles) -> None:
        if tiles not in (1, NATIVE) and not (self._family.tiled or self._family.gridded):
            raise StepcotError(f"{self._family.name} sees an image at one size: leave out --tiles.")

    def see(self, image: Image.Image, tiles: int) -> Visual:
        self.check_tiles(tiles)
        if self._family.tiled:
            return self._tiled(image, tiles)
        if self._family.gridded:
            return self._gridded(image, tiles)
        side = self._config.image_size
        if self._pixels.do_center_crop:  # That would cut the labels off a wide chart.
            image = ImageOps.pad(image, (side, side), Image.Resampling.LANCZOS, "white")
        whole = image.resize((side, side), Image.Resampling.LANCZOS)
        return Visual(self._recall(whole), self._family.markup)

    def _tiled(self, image: Image.Image, tiles: int) -> Visual:
        """A grid of tiles, if any, then the whole image as one more."""
        (rows, columns), side = tile_grid(image.width, image.height, tiles), self._config.image_size
        if tiles == NATIVE:
            across = self._pixels.size["longest_edge"] / side / max(image.size)
            columns, rows = (math.ceil(round(across * length, 6)) for length in image.size)
        parts = []
        if rows:
            large = image.resize((columns * side, rows * side), Image.Resampling.LANCZOS)
            corners = [(c * side, r * side) for r in range(rows) for c in range(columns)]
            parts = [large.crop((x, y, x + side, y + side)) for x, y in corners]
        parts.append(image.resize((side, side), Image.Resampling.LANCZOS))
        mark = "<fake_token_around_image>"
        grid = "".join(
            "".join(f"{mark}<row_{r + 1}_col_{c + 1}>{{}}" for c in range(columns)) + "\n"
            for r in range(rows)
        )
        markup = (f"{grid}\n" if grid else "") + f"{mark}<global-img>{{}}{mark}"
        return Visual(torch.cat([self._recall(part) for part in parts]), markup)

    def _gridded(self, image: Image.Image, tiles: int) -> Visual:
        """The image in its own shape, shrunk if it has more pixels than the tiles stand for."""
        cell = self._config.patch_size * self._config.spatial_merge_size
        tiles = tiles or self._pixels.size["longest_edge"] // _TILE_PIXELS
        scale = min(1.0, math.sqrt(tiles * _TILE_PIXELS / (image.width * image.height)))
        most = tiles * _TILE_PIXELS // cell**2
        columns, rows = (min(max(1, round(side * scale / cell)), most) for side in image.size)
        fitted = image.resize((columns * cell, rows * cell), Image.Resampling.LANCZOS)
        return Visual(self._recall(fitted), self._family.markup, (rows, columns))

    def _recall(self, tile: Image.Image) -> Tensor:
        shape = repr(tile.size) if self._family.gridded else ""
        key = hashlib.sha256((self._revision + shape).encode() + tile.tobytes()).hexdigest()
        features = self._memory.pop(key, None)
        if features is None:
            features = disk_cached(
                self.folder,
                f"{key}.safetensors",
                make=lambda: self._encode(tile),
                dump=lambda features: save({"features": features}),
                load=lambda data: load(data)["features"],
            )
        self._memory[key] = features
        while sum(kept.nbytes for kept in self._memory.values()) > MEMORY_BYTES:
            self._memory.popitem(last=False)
        return features

    @torch.no_grad()
    def _encode(self, tile: Image.Image) -> Tensor:
        if self._family.tiled:
            size = {"longest_edge": tile.width}
            batch = self._pixels([tile], size=size, do_image_splitting=False, return_tensors="pt")
            encoded = self._tower.vision_model(
                pixel_values=batch["pixel_values"][0].to(self._device)
            )
            features = self._tower.connector(encoded.last_hidden_state)[0]
        else:
            batch = self._pixels([tile], do_resize=False, return_tensors="pt").to(self._device)
            inputs = {key: batch[key] for key in ("pixel_values", "image_grid_thw") if key in batch}
            found = self._tower.get_image_features(**inputs, return_dict=True)
            levels = [found.pooler_output, *(found.get("deepstack_features") or ())]
            features = torch.cat([level[0] for level in levels], 1)
        # Rounded before first use, so that a cached image gives the same trace as a new one.
        return features.to("cpu", torch.float16)
