"""Images to visual features, encoded once and remembered."""

import hashlib
import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image, ImageOps
from safetensors.torch import load, save
from torch import Tensor

from stepcot.core.errors import StepcotError
from stepcot.core.files import disk_cached
from stepcot.core.hardware import has_bfloat16
from stepcot.core.settings import Tiles
from stepcot.models.checkpoint import Checkpoint
from stepcot.models.fast.int8 import levels
from stepcot.models.fast.tower import Tower
from stepcot.models.tuned.linear import freeze_linears
from stepcot.models.tuned.tiles import NATIVE, SIDE, tile_grid

MEMORY_BYTES = 64_000_000

_TILE_PIXELS = SIDE**2  # What a tile stands for, where an image keeps its shape.


@dataclass(frozen=True)
class Visual:
    """An encoded image."""

    features: Tensor  # [tokens, width], fp16
    markup: str  # Its text in a prompt. The tokens are shared equally among the `{}`.
    grid: tuple[int, int] = (0, 0)  # Of the tokens, where the model knows their rows and columns.


class _GeneralTower:
    """Run by transformers."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._tower, self._pixels = checkpoint.network().model, checkpoint.pixels()
        setattr(self._tower, checkpoint.family.text, None)
        freeze_linears(self._tower, device)
        self._tower.to(device, torch.float32)
        self._device = device
        side = checkpoint.description.config["vision_config"].get("image_size")
        whole = {"do_image_splitting": False, "max_image_size": {"longest_edge": side}}
        self._options = whole if checkpoint.family.tiled else {}

    def __call__(self, tile: Image.Image) -> Tensor:
        batch = self._pixels([tile], do_resize=False, return_tensors="pt", **self._options)
        batch = batch.to(self._device)
        inputs = {key: batch[key] for key in ("pixel_values", "image_grid_thw") if key in batch}
        found = self._tower.get_image_features(**inputs, return_dict=True)
        levels = [found.pooler_output, *(found.get("deepstack_features") or ())]
        return torch.cat([level[0] for level in levels], 1)


class Vision:
    """The vision tower behind a bounded memory cache and, if given a folder, a disk cache."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, quantised: bool) -> None:
        """`quantised` is for SmolVLM's tower on a CPU."""
        self._family, described = checkpoint.family, checkpoint.description
        self.tower: Callable[[Image.Image], Tensor] = (
            Tower(checkpoint) if quantised else _GeneralTower(checkpoint, device)
        )
        self._pixels, self._config = described.pixels, described.config["vision_config"]
        rounding = "/bfloat16" if has_bfloat16() else f"/int8-{levels()}"
        self._revision = checkpoint.revision + (rounding if quantised else "")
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
        side = self._config["image_size"]
        if self._pixels.get("do_center_crop"):  # That would cut the labels off a wide chart.
            image = ImageOps.pad(image, (side, side), Image.Resampling.LANCZOS, "white")
        whole = image.resize((side, side), Image.Resampling.LANCZOS)
        return Visual(self._recall(whole), self._family.markup)

    def _tiled(self, image: Image.Image, tiles: int) -> Visual:
        """A grid of tiles, if any, then the whole image as one more."""
        (rows, columns), side = (
            tile_grid(image.width, image.height, tiles),
            self._config["image_size"],
        )
        if tiles == NATIVE:
            across = self._pixels["size"]["longest_edge"] / side / max(image.size)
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
        cell = self._config["patch_size"] * self._config["spatial_merge_size"]
        tiles = tiles or self._pixels["size"]["longest_edge"] // _TILE_PIXELS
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
        # Rounded before first use, so that a cached image gives the same trace as a new one.
        return self.tower(tile).to("cpu", torch.float16)
