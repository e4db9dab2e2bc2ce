"""The default model's decoder on a CPU, where a whole pass is one call to ONNX Runtime."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from torch import Tensor

from stepcot.core.files import writing
from stepcot.engine import interrupts
from stepcot.engine.cache import TokenTree
from stepcot.engine.decoder import Decoder
from stepcot.engine.int8 import has_amx
from stepcot.engine.llama import Llama
from stepcot.engine.text import Span, embed

VERSION = 2  # Of the graphs on disk.
_KEPT = 4


class CompiledDecoder(Decoder):
    """Trees take turns, so what one gives does not depend on the others."""

    def __init__(self, llama: Llama, folder: Path | None) -> None:
        """Its graphs are kept in `folder`, if that can be written."""
        self._llama, self._folder = llama, folder
        self._sessions = {os.getpid(): _load(llama, folder)}
        self.cheap_rows = 32 if has_amx() else 12

    def head(self, hidden: Tensor) -> Tensor:
        return torch.from_numpy(self._own()[1].run(None, {"hidden": hidden[None].numpy()})[0][0])

    def _own(self) -> list[Any]:
        """This process's sessions. A fork lacks the threads of its parent's."""
        if os.getpid() not in self._sessions:
            self._sessions[os.getpid()] = _load(self._llama, self._folder)
        return self._sessions[os.getpid()]

    def _forward(self, spans: list[Span]) -> Tensor:
        return torch.cat([self._pass(*span) for span in spans])

    def _pass(self, tree: TokenTree, start: int, stop: int) -> Tensor:
        interrupts.check()
        llama, layers = self._llama, self._own()[0]
        x = embed(llama.embeddings, tree, start, stop)
        tree.reserve(llama.depth, llama.kv_heads, llama.head_size, x)
        angles = torch.tensor(tree.positions[start:stop])[:, None] * llama.frequencies
        inputs = {
            "x": x[None],
            "cos": angles.cos(),
            "sin": angles.sin(),
            "rows": torch.arange(len(x))[None],
            "mask": torch.where(tree.visible(start, stop), 0.0, -1e30)[None, None],
            "last_slot": torch.tensor([stop - 1], dtype=torch.int32),
            "slots": torch.tensor([stop], dtype=torch.int32),
        }
        binding = layers.io_binding()
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value.numpy())
        binding.bind_output("hidden")
        for index, part in enumerate(tree.keys_values.flatten(0, 1).numpy()):
            cache = onnxruntime.OrtValue.ortvalue_from_numpy(part[None])  # Not a copy.
            binding.bind_ortvalue_input(f"cache {index}", cache)
            binding.bind_ortvalue_output(f"new cache {index}", cache)
        layers.run_with_iobinding(binding)
        return torch.from_numpy(binding.get_outputs()[0].numpy()[0].copy())


def _load(llama: Llama, folder: Path | None) -> list[Any]:
    """Damaged graphs are made again, and a cache that cannot be written is done without."""
    if folder:
        with contextlib.suppress(Exception):  # ONNX Runtime's errors share no other base class.
            sessions = _open(folder)
            with contextlib.suppress(OSError):
                os.utime(folder)
            return sessions
        with contextlib.suppress(Exception):
            _make_room(folder)
            with _made(llama, folder.parent) as made:
                return _open(made.rename(folder))
    with writing(Path(tempfile.gettempdir())), _made(llama, None) as made:
        return _open(made)


def _make_room(folder: Path) -> None:
    """Each adapter takes 0.4 GB, so those that were used longest ago are dropped."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    others = sorted(set(folder.parent.iterdir()) - {folder}, key=os.path.getmtime, reverse=True)
    for old in (folder, *others[_KEPT - 1 :]):
        shutil.rmtree(old, ignore_errors=True)


@contextlib.contextmanager
def _made(llama: Llama, place: Path | None) -> Iterator[Path]:
    from stepcot.engine.graph import write_graphs  # Later starts need not import onnx.

    with tempfile.TemporaryDirectory(dir=place, ignore_cleanup_errors=True) as name:
        (made := Path(name, "graphs")).mkdir()
        write_graphs(llama, made)
        yield made


def _open(folder: Path) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would be worked out anew for each number of slots.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return [
        onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
        for name in ("layers.onnx", "head.onnx")
    ]
