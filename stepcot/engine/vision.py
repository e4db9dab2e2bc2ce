"""Images to visual features, encoded once and remembered."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor

from stepcot.core.files import replacing
from stepcot.engine.linear import freeze_linears

MEMORY_BYTES = 64_000_000


@dataclass(frozen=True)
class Visual:
    """An encoded image: a grid of tiles, if any, then the whole image as one more."""

    features: Tensor  # [tiles * tokens per tile, width], fp16
    rows: int
    columns: int


def tile_grid(width: int, height: int, tiles: int) -> tuple[int, int]:
    """The rows and columns that fit `tiles`, less one for the whole image; (0, 0) is no grid."""
    grids = [(r, c) for r in range(1, 5) for c in range(1, 5) if 1 < r * c < tiles]

    def detail(grid: tuple[int, int]) -> tuple[float, int]:
        return min(grid[0] / height, grid[1] / width), grid[0] * grid[1]

    return max(grids, key=detail, default=(0, 0))


class Vision:
    """The vision tower behind a bounded memory cache and, if given a folder, a disk cache."""

    def __init__(
        self, network: Any, processor: Any, revision: str, device: torch.device, pack: bool
    ) -> None:
        self._tower = torch.nn.ModuleList([network.model.vision_model, network.model.connector])
        freeze_linears(self._tower, device, pack)
        self._tower.to(device, torch.float32)
        self._pixels = processor.image_processor
        self._side = network.config.vision_config.image_size
        self._revision = revision
        self._device = device
        self._memory: OrderedDict[str, Tensor] = OrderedDict()
        self.folder: Path | None = None

    def see(self, image: Image.Image, tiles: int) -> Visual:
        rows, columns = tile_grid(image.width, image.height, tiles)
        side = self._side
        parts = []
        if rows:
            large = image.resize((columns * side, rows * side), Image.Resampling.LANCZOS)
            corners = [(c * side, r * side) for r in range(rows) for c in range(columns)]
            parts = [large.crop((x, y, x + side, y + side)) for x, y in corners]
        parts.append(image.resize((side, side), Image.Resampling.LANCZOS))
        return Visual(torch.cat([self._recall(part) for part in parts]), rows, columns)

    def _recall(self, tile: Image.Image) -> Tensor:
        key = hashlib.sha256(self._revision.encode() + tile.tobytes()).hexdigest()
        features = self._memory.pop(key, None)
        file = self.folder / f"{key}.safetensors" if self.folder else None
        if file and file.exists():
            features = load_file(file)["features"].clone() if features is None else features
        else:
            features = self._encode(tile) if features is None else features
            if file:
                with replacing(file) as partial:
                    save_file({"features": features}, partial)
        self._memory[key] = features
        while len(self._memory) * features.nbytes > MEMORY_BYTES:
            self._memory.popitem(last=False)
        return features

    @torch.no_grad()
    def _encode(self, tile: Image.Image) -> Tensor:
        size = {"longest_edge": self._side}
        batch = self._pixels([tile], size=size, do_image_splitting=False, return_tensors="pt")
        encoder, connector = self._tower
        hidden = encoder(pixel_values=batch["pixel_values"][0].to(self._device)).last_hidden_state
        # Rounded before first use, so that a cached image gives the same trace as a new one.
        return connector(hidden)[0].to("cpu", torch.float16)
