"""A PRM's folder: its head, what it was trained on, and the adapter that it reads with."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from stepcot.core.errors import StepcotError
from stepcot.core.files import replacing, write_text
from stepcot.engine.adapter import Adapter, load_adapter
from stepcot.scorers.prm.head import Head
from stepcot.scorers.prm.sheet import FEATURES

FORMAT = "stepcot.prm"
VERSION = 1
CONFIG = "prm.json"
WEIGHTS = "prm.safetensors"

_SHIPPED = Path(__file__).parents[2] / "weights" / "smolvlm-256m-instruct"


@dataclass(frozen=True)
class Weights:
    name: str  # With a digest that tells two sets of weights apart.
    adapter: Adapter
    head: Head
    features: tuple[str, ...]
    trained_on: str


def load_prm(choice: str | Path) -> Weights:
    """The shipped PRM for "auto" or "prm"; otherwise that of a folder or of a training run."""
    folder = _SHIPPED if choice in ("auto", "prm") else Path(choice).expanduser()
    name = "prm" if folder == _SHIPPED else folder.resolve().name
    if (folder / "prm" / CONFIG).exists():
        folder = folder / "prm"
    try:
        config = json.loads((folder / CONFIG).read_text("utf-8"))
        if config["format"] != FORMAT:
            raise KeyError("format")
        newer, features = config["version"] > VERSION, tuple(config["features"])
        if not newer:
            tensors = load_file(folder / WEIGHTS)
            head = Head(len(tensors["centre"]) // 2, len(features))
            head.load_state_dict(tensors, strict=True)
            unknown, trained_on = set(features) - set(FEATURES), str(config["trained_on"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise StepcotError(
            f"There is no scorer {str(choice)[:200]!r}: choose auto, prm, confidence, or a folder "
            f"with a readable {CONFIG} and the {WEIGHTS} that belongs to it."
        ) from error
    if newer or unknown:
        raise StepcotError(
            f"The PRM in {folder} has format version {config['version']}, or features that this "
            f"stepcot lacks; it reads up to version {VERSION}: upgrade stepcot."
        )
    digest = hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()[:8]
    return Weights(f"{name}@{digest}", load_adapter(folder), head.eval(), features, trained_on)


def save_prm(folder: Path, head: Head, features: tuple[str, ...], trained_on: str) -> None:
    """Write the head in fp16, beside the adapter that `folder` holds."""
    with replacing(folder / WEIGHTS) as partial:
        save_file({name: t.to(torch.float16) for name, t in head.state_dict().items()}, partial)
    config = {"format": FORMAT, "version": VERSION, "trained_on": trained_on, "features": features}
    write_text(folder / CONFIG, json.dumps(config, indent=1) + "\n")
