"""Finding a pretrained model's files, and a device to run it on."""

import contextlib
import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.utils import logging

from stepcot.core import team
from stepcot.core.errors import StepcotError

_FILES = ["*.json", "*.safetensors", "*.txt", "*.jinja"]
_SUPPORTED = ("idefics3",)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str

    def network(self) -> Any:
        """A fresh frozen copy, in the precision it was saved in, mapped from disk."""
        with loading(self.name):
            network = AutoModelForImageTextToText.from_pretrained(self.folder, dtype="auto")
        return network.requires_grad_(False).eval()

    def processor(self) -> Any:
        return AutoProcessor.from_pretrained(self.folder)


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    """Load weights without a progress bar, and with an error that a user can read."""
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, RuntimeError, ValueError) as error:
        raise StepcotError(f"The weights of {name} cannot be loaded: {error}") from error
    finally:
        if bars:
            logging.enable_progress_bar()


def find_checkpoint(name: str) -> Checkpoint:
    """Resolve a folder or a hub name, downloading with progress bars on first use."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        stamps = [(f.name, f.stat().st_mtime_ns) for f in sorted(folder.glob("*.safetensors"))]
        revision = hashlib.sha1(repr((folder.resolve(), stamps)).encode()).hexdigest()
    else:
        folder = download(name)
        revision = folder.name
    try:
        family = json.loads((folder / "config.json").read_text("utf-8")).get("model_type")
    except (OSError, ValueError) as error:
        raise StepcotError(f"{name} is not a model: it has no readable config.json.") from error
    if family not in _SUPPORTED:
        raise StepcotError(
            f"{name} has the architecture {family!r}, which is not supported: "
            "use a SmolVLM model such as HuggingFaceTB/SmolVLM-256M-Instruct."
        )
    return Checkpoint(name, folder, revision)


def download(name: str) -> Path:
    """The folder of a hub model. Nothing is asked of the network once it is on disk."""
    try:
        folder = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if any(folder.glob("*.safetensors")) and (folder / "tokenizer.json").exists():
            return folder
    except (OSError, ValueError):
        pass  # Not on disk yet.
    print(f"Downloading {name}; this happens once.", file=sys.stderr)
    try:
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # The hub client's errors share no base class.
        raise StepcotError(
            f"The model {name} is not on this machine and could not be downloaded: "
            "check its name and your connection."
        ) from error


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA, MPS or the CPU, whichever comes first."""
    team.join()
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise StepcotError(f"The device {name!r} is not available on this machine.") from error
