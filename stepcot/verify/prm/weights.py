"""A PRM's folder: its head, what it was trained on, and the adapter that it reads with."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import save
from torch import Tensor

from stepcot.core.errors import StepcotError
from stepcot.core.files import write_bytes, write_text
from stepcot.core.settings import FAST_MODEL, Tiles, tiles_for
from stepcot.models.adapter import Adapter, load_adapter, read_tensors, shipped_folder
from stepcot.verify.prm.answers import SIGNS
from stepcot.verify.prm.features import FEATURES, TOOL_FEATURES
from stepcot.verify.prm.head import Head

FORMAT = "stepcot.prm"
VERSION = 2
CONFIG = "prm.json"
WEIGHTS = "prm.safetensors"


@dataclass(frozen=True)
class Weights:
    name: str  # With a digest that tells two sets of weights apart.
    adapter: Adapter
    head: Head
    features: tuple[str, ...]
    trained_on: str
    tiles: Tiles  # Of the images that it was trained on.
    calibration: dict[str, float] | None  # Of `trace.confidence`, if it was fitted.
    answers: dict[str, float]  # Of the signs that an answer is right; empty if none were fitted.


def load_prm(choice: str | Path, model: str = FAST_MODEL) -> Weights:
    """The PRM of a folder or of a training run.

    "auto" and "prm" are the one that ships for `model`, or else the small model's.
    """
    folder = Path(choice).expanduser()
    name = folder.resolve().name
    if choice in ("auto", "prm"):
        own = (shipped_folder(model) / CONFIG).exists()
        folder, name = shipped_folder(model if own else FAST_MODEL), "prm"
    if (folder / "prm" / CONFIG).exists():
        folder = folder / "prm"
    try:
        config = json.loads((folder / CONFIG).read_text("utf-8"))
        if config["format"] != FORMAT:
            raise KeyError("format")
        newer, features = config["version"] > VERSION, tuple(config["features"])
        if not newer:
            tensors = read_tensors(folder / WEIGHTS)
            if config["version"] == 1:
                tensors, features = _from_version_1(tensors, features)
            head = Head(len(tensors["centre"]) // 2, len(features))
            head.load_state_dict(tensors, strict=True)
            answers = {name: float(one) for name, one in dict(config.get("answers", {})).items()}
            unknown = set(features) - {*FEATURES, *TOOL_FEATURES} or set(answers) - set(SIGNS)
            trained_on = str(config["trained_on"])
            tiles = tiles_for(model, config.get("tiles", 1))
            calibration = config.get("calibration")
    except StepcotError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise StepcotError(
            f"There is no scorer {str(choice)[:200]!r}: choose auto, prm, verifier, confidence, "
            f"judge, or a folder with a readable {CONFIG} and the {WEIGHTS} that belongs to it."
        ) from error
    if newer or unknown:
        raise StepcotError(
            f"The PRM in {folder} has format version {config['version']}, or features that this "
            f"stepcot lacks; it reads up to version {VERSION}: upgrade stepcot."
        )
    digest = hashlib.sha256((folder / WEIGHTS).read_bytes())
    for sign in answers.items():
        digest.update(repr(sign).encode())
    name, adapter = f"{name}@{digest.hexdigest()[:8]}", load_adapter(folder)
    return Weights(name, adapter, head.eval(), features, trained_on, tiles, calibration, answers)


def _from_version_1(
    tensors: dict[str, Tensor], features: tuple[str, ...]
) -> tuple[dict[str, Tensor], tuple[str, ...]]:
    """Its text witness had other features. Training silenced them at random, so they can go."""
    first, kept = tensors["body.0.weight"], [not name.startswith("ocr: ") for name in features]
    columns = [True] * (first.shape[1] - len(features)) + kept
    names = tuple(name for name, keep in zip(features, kept, strict=True) if keep)
    return tensors | {"body.0.weight": first[:, columns]}, names


def save_prm(
    folder: Path, head: Head, features: tuple[str, ...], trained_on: str, tiles: Tiles
) -> None:
    """Write the head in fp16, beside the adapter that `folder` holds."""
    write_bytes(folder / WEIGHTS, save({name: t.half() for name, t in head.state_dict().items()}))
    config = {"format": FORMAT, "version": VERSION, "trained_on": trained_on, "tiles": tiles}
    write_text(
        folder / CONFIG,
        json.dumps(config | {"features": features}, indent=1) + "\n",
    )
