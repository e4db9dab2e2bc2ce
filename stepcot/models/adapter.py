"""LoRA adapters, in PEFT's folder format."""

import hashlib
import json
import math
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import Tensor

from stepcot.core.errors import StepcotError
from stepcot.core.files import replacing, write_text

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
TARGETS = r"model\.(text|language)_model\.layers\.\d+\.(self_attn\.[qkvo]|mlp\.(gate|up|down))_proj"
TOOLS_METADATA = {"stepcot.tools": "1"}  # In the header of the weights, where PEFT ignores it.

_SHIPPED = Path(__file__).parent.parent / "weights"
_PREFIX = "base_model.model."
_UNSUPPORTED = ("use_dora", "rank_pattern", "alpha_pattern")


@dataclass(frozen=True)
class Adapter:
    folder: Path
    base: str
    rank: int
    scale: float
    tensors: dict[str, Tensor]
    tools: bool = False  # Whether it was taught to call tools, and to go by sight when told to.
    id: str = ""  # A digest of its file, or of the file that its training started from.

    @property
    def name(self) -> str:
        """The folder's name, or its run's, and a digest that tells two sets of weights apart."""
        folder = self.folder.resolve()
        return f"{(folder.parent if folder.name == 'adapter' else folder).name}@{self.id}"

    @property
    def digest(self) -> str:
        """Of the weights in memory."""
        digest = hashlib.sha256(repr(self.scale).encode())
        for name, tensor in sorted(self.tensors.items()):
            digest.update(name.encode() + tensor.float().numpy().tobytes())
        return digest.hexdigest()

    def is_for(self, model: str) -> bool:
        """Whether it was made for this model, or for one that this is a copy of."""
        return Path(self.base).name == Path(model).name

    def fits(self, shapes: dict[str, list[int]]) -> bool:
        """Whether each tensor belongs to one of these linear layers, by name and shape."""
        for name, tensor in self.tensors.items():
            module, _, part = name.removeprefix(_PREFIX).partition(".lora_")
            rows, columns = shapes.get(module, (0, 0))
            if tensor.shape != ((self.rank, columns) if part[0] == "A" else (rows, self.rank)):
                return False
        return True

    def merge(self, module: str, weight: Tensor) -> Tensor:
        """The weight of the named linear layer, with this adapter's change added."""
        if f"{_PREFIX}{module}.lora_A.weight" not in self.tensors:
            return weight
        up, down = self.factors(module)
        return weight.float() + up @ down

    def factors(self, module: str) -> tuple[Tensor, Tensor]:
        """Two narrow matrices, whose product is the change to that layer's weight."""
        up, down = (self.tensors[f"{_PREFIX}{module}.lora_{part}.weight"] for part in "BA")
        return self.scale * up.float(), down.float()


def merged(adapter: Adapter | None, module: str, weight: Tensor) -> Tensor:
    return adapter.merge(module, weight) if adapter else weight


def read_tensors(file: Path) -> dict[str, Tensor]:
    try:
        return load_file(file)
    except SafetensorError as error:
        raise StepcotError(
            f"{file} is cut short or damaged: copy it again, or repeat the run that made it."
        ) from error


def load_adapter(folder: Path) -> Adapter:
    """Read an adapter folder, or the adapter of a training run's folder."""
    if (folder / "adapter" / CONFIG).exists():
        folder = folder / "adapter"
    try:
        config = json.loads((folder / CONFIG).read_text("utf-8"))
        rank, alpha = config["r"], config["lora_alpha"]
        tensors = read_tensors(folder / WEIGHTS)
    except StepcotError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StepcotError(
            f"{folder} is not a LoRA adapter: it needs a readable {CONFIG} and {WEIGHTS}."
        ) from error
    pattern = re.compile(rf"{re.escape(_PREFIX)}{TARGETS}\.lora_[AB]\.weight")
    plain = tensors and all(map(pattern.fullmatch, tensors))
    if not plain or any(config.get(option) for option in _UNSUPPORTED):
        raise StepcotError(
            f"The adapter in {folder} is not plain LoRA on the text layers, the only kind "
            "supported."
        )
    scale = alpha / (math.sqrt(rank) if config.get("use_rslora") else rank)
    with safe_open(folder / WEIGHTS, "pt") as file:
        tools = (file.metadata() or {}).items() >= TOOLS_METADATA.items()
    base = str(config.get("base_model_name_or_path") or "")
    digest = hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()[:8]
    return Adapter(folder, base, rank, scale, tensors, tools, digest)


def write_config(folder: Path, base: str, rank: int, alpha: float) -> None:
    config = {
        "peft_type": "LORA",
        "base_model_name_or_path": base,
        "r": rank,
        "lora_alpha": alpha,
        "target_modules": TARGETS,
    }
    write_text(folder / CONFIG, json.dumps(config, indent=1) + "\n")


def copy_adapter(source: Path, folder: Path) -> None:
    for name in (CONFIG, WEIGHTS):
        with replacing(folder / name) as partial:
            shutil.copyfile(source / name, partial)


def base_model(choice: str | Path | None, default: str) -> str:
    """The model that the adapter in a folder was made for, or `default` if no folder is chosen."""
    adapter = None if choice == "auto" else find_adapter(choice, default)
    return adapter.base if adapter and adapter.base else default


def shipped_folder(model: str) -> Path:
    """Where the weights that ship for a model are, if there are any."""
    return _SHIPPED / Path(model).name.lower()


def find_adapter(choice: str | Path | None, model: str) -> Adapter | None:
    """The adapter in a folder; for "auto" the one that ships for `model`, if there is one."""
    if choice is None or choice == "none":
        return None
    if choice != "auto":
        return load_adapter(Path(choice).expanduser())
    folder = shipped_folder(model)
    return load_adapter(folder) if (folder / CONFIG).exists() else None
