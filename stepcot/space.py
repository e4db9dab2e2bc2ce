"""stepcot as a Hugging Face Space: staging it, uploading it, and the explorer that it runs."""

import glob
import hashlib
import json
import os
import re
import sys
import tomllib
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, SpaceHardware, get_token

from stepcot.app.handlers import Explorer
from stepcot.app.limits import PUBLIC
from stepcot.app.offers import read_offer
from stepcot.core.errors import StepcotError
from stepcot.core.files import write_bytes, write_text
from stepcot.core.settings import MODEL
from stepcot.evaluate.figures.shipped import ASSETS, FOLDERS
from stepcot.models.offline import fetch_all
from stepcot.reasoner import Reasoner, pipeline_of

MANIFEST = ".stepcot-space.json"  # A digest of each file as it was staged.

_PACKAGE = Path(__file__).parent
_SUFFIXES = {".py", ".css", ".js", ".md", ".json", ".jsonl", ".safetensors", ".onnx"}
_HARDWARE = {"zerogpu": SpaceHardware.ZERO_A10G, "cpu": SpaceHardware.CPU_BASIC}
_CARD = """\
---
title: stepcot
emoji: 🪜
colorFrom: blue
colorTo: green
sdk: gradio
sdk_version: "{gradio}"
python_version: "3.12"
app_file: app.py
license: apache-2.0
short_description: See where a vision model's reasoning goes wrong
models:
  - {model}
---

# stepcot

Upload an image and ask a question. A vision-language model reasons in typed steps, a process
reward model scores each step, and several chains vote on the answer. Open a card to edit its step
and go on from there.

The model is often wrong: this is a tool for seeing how. The default's
[model card](stepcot/weights/{weights}/README.md) says what it was trained on. The examples were
scored earlier, and each says who wrote its steps.

Your image is processed on this Space's machine, and sent to a model's server only if the Space's
owner has set one. {limits}
"""
_APP = """\
# stepcot as a Hugging Face Space, on ZeroGPU or on a CPU.

import os

# torch would count the host's cores, and not the Space's.
if cores := os.environ.get("CPU_CORES"):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, int(float(cores)))))

try:
    import spaces  # Before torch, which it patches on ZeroGPU. Elsewhere it does nothing.
except ImportError:
    spaces = None

from stepcot import Reasoner
from stepcot.app.web import serve
from stepcot.space import public_explorer

model, server = os.environ.get("STEPCOT_MODEL") or None, os.environ.get("STEPCOT_SERVER") or None
explorer = public_explorer(
    lambda: Reasoner(model=model, server=server, device="cpu" if server else None), server, spaces
)

if __name__ == "__main__":
    serve(explorer)
"""


def public_explorer(load: Callable[[], Reasoner], server: str | None, spaces: Any) -> Explorer:
    """Call this as the app is imported: ZeroGPU takes over the weights that are loaded by then."""
    offers = list(map(read_offer, os.environ.get("STEPCOT_OFFERS", "").split()))
    if os.environ.get("SPACE_ID"):  # A download would take a visitor's time limit and quota.
        try:
            list(fetch_all([]))
        except StepcotError as error:
            print(f"stepcot: {error}", file=sys.stderr)
    lend = spaces and spaces.GPU(duration=gpu_seconds)
    if server:  # It is reached on first use, so that the Space starts while it is down.
        if lend:
            lend(lambda: None)  # ZeroGPU starts no app without a function for its GPU.
        return Explorer(load, PUBLIC, offers=offers)
    pipeline_of(reasoner := load()).load()
    return Explorer(lambda: reasoner, PUBLIC, lend, offers)


def gpu_seconds(chains: int, *_: object, **__: object) -> int:
    """What an action that writes so many chains asks of ZeroGPU, which charges 1.5 times that.

    The most is charged as the public limit for an action. Eight chains get the time that the
    slowest of the app's examples took on two CPU cores.
    """
    return min(8 + chains, 40)


def stage(folder: Path) -> tuple[list[str], list[str]]:
    """The names of the Space's files, and of those among them that a user changed, which stay.

    The folder must be empty, or one that was staged before.
    """
    before, files = _manifest(folder), _files()
    digests = {name: _digest(content) for name, content in files.items()}
    edited = []
    for name in sorted({*before, *files}):
        file = folder / name
        ours = before.get(name), digests.get(name)
        if file.is_file() and _digest(file.read_bytes()) not in ours:
            edited += [name] if name in files else []
        elif name in files:
            if not (folder / MANIFEST).exists():  # So that a staging that is cut short can go on.
                write_text(folder / MANIFEST, "{}")
            write_bytes(file, files[name])
        else:
            file.unlink(missing_ok=True)
    write_text(folder / MANIFEST, json.dumps(digests, indent=1) + "\n")
    return sorted(files), edited


def check_target(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII):
        raise StepcotError(f"A Space is named as OWNER/NAME, and not as {name[:100]!r}.")
    if not get_token():
        raise StepcotError(
            "To push, log in with `hf auth login`, or set HF_TOKEN to a write token."
        )


def push(folder: Path, files: Sequence[str], name: str, hardware: str) -> str:
    """Create the Space if need be, upload these files and no others, and return its address."""
    api = HfApi()
    try:
        url = api.create_repo(
            name,
            repo_type="space",
            space_sdk="gradio",
            space_hardware=_HARDWARE[hardware],
            exist_ok=True,
        )
        api.upload_folder(
            repo_id=name,
            repo_type="space",
            folder_path=folder,
            allow_patterns=[glob.escape(file) for file in files],
            delete_patterns="stepcot/*",  # What an older version left there.
            commit_message="Deploy stepcot",
        )
    except Exception as error:  # The hub client's errors share no base class.
        reason = " ".join(str(getattr(error, "server_message", None) or error).split())
        raise StepcotError(
            f"The Space is staged in {folder}, but {name} was not uploaded: {reason[:400]}"
        ) from error
    return str(url)


def requirements() -> list[str]:
    """stepcot's own. The platform brings Gradio, and ZeroGPU has its own list of torch versions."""
    project = _clone_file("pyproject.toml")
    lines = (
        tomllib.loads(project.decode())["project"]["dependencies"]
        if project
        else [line for line in metadata.requires("stepcot") or () if "extra ==" not in line]
    )
    named = {re.split(r"[^\w-]", line)[0]: line for line in lines} | {"torch": "torch"}
    return [line for name, line in named.items() if name != "gradio"]


def _manifest(folder: Path) -> dict[str, str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return {}
    try:
        listed = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise StepcotError(
            f"{folder} is in use and is not a staged Space: choose an empty folder."
        ) from error
    return {n: d for n, d in listed.items() if folder.resolve() in (folder / n).resolve().parents}


def _files() -> dict[str, bytes]:
    places = {"stepcot": _PACKAGE} | {f"stepcot/assets/{name}": ASSETS / name for name in FOLDERS}
    files = {
        f"{prefix}/{file.relative_to(place).as_posix()}": file.read_bytes()
        for prefix, place in places.items()
        for file in place.rglob("*")
        if file.suffix in _SUFFIXES and file.is_file()
    }
    names = {"model": MODEL, "weights": Path(MODEL).name.lower(), "limits": PUBLIC}
    files["README.md"] = _CARD.format(gradio=metadata.version("gradio"), **names).encode()
    files["app.py"] = _APP.encode()
    files["requirements.txt"] = "".join(f"{line}\n" for line in requirements()).encode()
    if licence := _clone_file("LICENSE") or _installed_licence():
        files["LICENSE"] = licence
    return files


def _clone_file(name: str) -> bytes | None:
    return (ASSETS.parent / name).read_bytes() if ASSETS.parent != _PACKAGE else None


def _installed_licence() -> bytes:
    return (metadata.distribution("stepcot").read_text("licenses/LICENSE") or "").encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
