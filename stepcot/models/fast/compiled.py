"""The default model's decoder on a CPU, where a whole pass is one call to ONNX Runtime."""

import copy
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor

from stepcot.core import interrupts
from stepcot.core.hardware import has_amx
from stepcot.models.adapter import Adapter
from stepcot.models.fast.graphs import Graphs, without_denormals
from stepcot.models.fast.llama import Llama
from stepcot.models.tuned.cache import ROOT, TokenTree
from stepcot.models.tuned.decoder import Decoder
from stepcot.models.tuned.text import Span, embed

_BATCH = 8  # Trees.


class CompiledDecoder(Decoder):
    """A graph takes a fixed number of trees. The one for batches is loaded when it is needed."""

    def __init__(self, llama: Llama, folder: Path | None) -> None:
        """Its graphs are kept in `folder`, if that can be written."""
        self._llama, self._graphs = llama, Graphs(llama, folder, (1, _BATCH))
        self.cheap_rows = 32 if has_amx() else 12
        self.factors: dict[str, onnxruntime.OrtValue] = {}
        self._graphs.session("layers-1")
        self._graphs.session("head")

    def tuned(self, adapter: Adapter) -> "CompiledDecoder":
        """Of a tunable one: a twin that runs the same graphs with this adapter."""
        from stepcot.models.fast.export import factor_inputs

        twin, factors = copy.copy(self), factor_inputs(self._llama, adapter).items()
        twin.factors = {name: onnxruntime.OrtValue.ortvalue_from_numpy(f) for name, f in factors}
        return twin

    def head(self, hidden: Tensor) -> Tensor:
        (logits,) = self._graphs.session("head").run(None, {"hidden": hidden[None].numpy()})
        return torch.from_numpy(logits[0])

    def _forward(self, spans: list[Span]) -> Tensor:
        size = _BATCH if len(spans) > 2 else 1  # A second copy of the weights must pay.
        batches = (spans[start : start + size] for start in range(0, len(spans), size))
        return torch.cat([self._pass(batch, size) for batch in batches])

    def _pass(self, wanted: list[Span], size: int) -> Tensor:
        interrupts.check()
        llama, layers = self._llama, self._graphs.session(f"layers-{size}")
        spans = wanted + [_filler() for _ in range(size - len(wanted))]
        x = torch.cat([embed(llama.embeddings, *span) for span in spans])
        positions = [p for tree, start, stop in spans for p in tree.positions[start:stop]]
        angles = torch.tensor(positions)[:, None] * llama.frequencies
        inputs = {"x": x[None], "cos": angles.cos(), "sin": angles.sin()}
        inputs["rows"] = torch.arange(len(x))[None]
        inputs["counts"] = torch.tensor([stop - start for _, start, stop in spans])
        binding = layers.io_binding()
        binding.bind_output("hidden")
        for number, (tree, start, stop) in enumerate(spans):
            tree.reserve(llama.depth, llama.kv_heads, llama.head_size, x)
            inputs[f"mask {number}"] = torch.where(tree.visible(start, stop), 0, -1e30)[None, None]
            inputs[f"last slot {number}"] = torch.tensor([stop - 1], dtype=torch.int32)
            inputs[f"slots {number}"] = torch.tensor([stop], dtype=torch.int32)
            for index, part in enumerate(tree.keys_values.flatten(0, 1).numpy()):
                cache = onnxruntime.OrtValue.ortvalue_from_numpy(part[None])  # Not a copy.
                binding.bind_ortvalue_input(f"cache {number} {index}", cache)
                binding.bind_ortvalue_output(f"new cache {number} {index}", cache)
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value.numpy())
        for name, factor in self.factors.items():
            binding.bind_ortvalue_input(name, factor)
        with without_denormals():
            layers.run_with_iobinding(binding)
        hidden = binding.get_outputs()[0].numpy()[0]
        return torch.from_numpy(hidden[: len(x) - size + len(wanted)].copy())


def _filler() -> Span:
    tree = TokenTree()
    return tree, 0, tree.extend(ROOT, [0]) + 1
