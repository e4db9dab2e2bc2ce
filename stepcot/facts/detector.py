"""The objects of a photo, found by DETR, which knows the 80 kinds of COCO."""

import functools
import hashlib
import json
import re
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from PIL import Image

from stepcot.core.files import disk_cached
from stepcot.core.hardware import has_bfloat16
from stepcot.core.hub import download
from stepcot.core.steps import Region

MODEL = "facebook/detr-resnet-50"
FILES = ("config.json", "model.safetensors")
SURE = 0.9  # The detector's score from which a box counts, chosen on COCO's training photos.

_AREA = 720 * 540  # The detector sees every image at about this many pixels.
_FAINTEST = 0.05
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BACKBONE = "model.backbone.conv_encoder.model."
_PARTS = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}


@dataclass(frozen=True)
class Detection:
    name: str
    score: float
    box: Region


class Detector(Protocol):
    @property
    def names(self) -> frozenset[str]:
        """The kinds that it can find, in lower case and in the singular."""

    def detect(self, image: Image.Image) -> list[Detection]: ...


class Detr:
    """Downloads and loads its weights at the first image that is not in the disk cache."""

    def __init__(self, device: torch.device | str = "cpu") -> None:
        self._device = device
        self.folder: Path | None = None

    @functools.cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self._config["id2label"].values()) - _UNTRAINED

    def detect(self, image: Image.Image) -> list[Detection]:
        key = hashlib.sha256(repr((MODEL, _AREA, image.size)).encode() + image.tobytes())
        return disk_cached(
            self.folder,
            f"{key.hexdigest()}.json",
            make=lambda: self._detect(image),
            dump=lambda found: json.dumps(list(map(astuple, found))).encode(),
            load=lambda data: [Detection(n, s, tuple(b)) for n, s, b in json.loads(data)],
        )

    @torch.inference_mode()
    def _detect(self, image: Image.Image) -> list[Detection]:
        zoom = (_AREA / (image.width * image.height)) ** 0.5
        width, height = (min(max(64, round(side * zoom)), 1333) for side in image.size)
        pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)) / 255
        batch = torch.tensor((pixels - _MEAN) / _DEVIATION, dtype=torch.float32)[None]
        found = self._network(batch.permute(0, 3, 1, 2).to(self._device))
        scores, kinds = found.logits[0].softmax(1)[:, :-1].max(1)  # The last kind is "no object".
        centres, sides = found.pred_boxes[0].split(2, 1)
        boxes = torch.cat([centres - sides / 2, centres + sides / 2], 1).clamp(0, 1)
        return [
            Detection(self._config["id2label"][str(kind)], round(score, 3), (a, b, c, d))
            for score, kind, (a, b, c, d) in zip(
                scores.tolist(),
                kinds.tolist(),
                boxes.cpu().double().round(decimals=4).tolist(),
                strict=True,
            )
            if score >= _FAINTEST
        ]

    @functools.cached_property
    def _config(self) -> dict[str, Any]:
        return json.loads(download(MODEL, "config.json").read_text("utf-8"))

    @functools.cached_property
    def _network(self) -> Any:
        """With the ResNet of transformers in place of timm's, which would need torchvision."""
        from safetensors.torch import load_file
        from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

        backbone = ResNetConfig(out_features=["stage4"])
        config = DetrConfig(backbone_config=backbone, num_labels=len(self._config["id2label"]))
        with torch.device("meta"):
            network = DetrForObjectDetection(config)
        weights = load_file(download(MODEL, "model.safetensors"))
        kept = {_rename(k): v for k, v in weights.items() if "num_batches_tracked" not in k}
        network.load_state_dict(kept, assign=True)
        if str(self._device) == "cpu" and has_bfloat16():  # Most of the work bears rounding.
            resnet = network.model.backbone.model.to(torch.bfloat16)
            resnet.register_forward_pre_hook(lambda _, given: (given[0].bfloat16(),))
            resnet.register_forward_hook(_in_float32)
        return network.eval().to(self._device, memory_format=torch.channels_last)


def _in_float32(_: object, __: object, found: Any) -> None:
    found.feature_maps = tuple(one.float() for one in found.feature_maps)


# COCO reserved these labels, and no box has them.
_UNTRAINED = {"N/A", "street sign", "hat", "shoe", "eye glasses", "plate", "mirror", "window"}
_UNTRAINED |= {"desk", "door", "blender", "hair brush"}


def _rename(key: str) -> str:
    if not key.startswith(_BACKBONE):
        return re.sub(r"\.(fc\d)", r".mlp.\1", key.replace("out_proj", "o_proj"))
    *place, leaf = key.removeprefix(_BACKBONE).split(".")
    if len(place) == 1:
        return f"model.backbone.model.embedder.embedder.{_PARTS[place[0][:-1]]}.{leaf}"
    stage, block, part, *index = place
    inner = f"layer.{int(part[-1]) - 1}.{_PARTS[part[:-1]]}" if not index else None
    path = f"encoder.stages.{int(stage[-1]) - 1}.layers.{block}"
    return f"model.backbone.model.{path}.{inner or f'shortcut.{_PARTS[index[0]]}'}.{leaf}"
