"""Writing SmolVLM's text model as ONNX graphs, whose products are in int8.

The sums between layers are kept rotated, which spreads their few large channels over all the rest
(QuaRot, Ashkboos et al. 2024). Once normalised they are close to Gaussian, so one fixed scale
rounds them. The other inputs are rotated and scaled token by token, as in `int8.py`.
"""

import contextlib
import functools
import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from stepcot.models.adapter import Adapter
from stepcot.models.fast.int8 import hadamard, quantise_rows, rotate_rows
from stepcot.models.fast.llama import Llama

_MICROSOFT = "com.microsoft"
_LARGE = 100_000  # Bytes of a constant that goes beside its graph, so that it is mapped from disk.
_PAGE = 65536
_ZERO = np.uint8(128)
_DEVIATIONS = 4.2  # Beyond these a normalised channel is clipped.


class _Graph:
    def __init__(self, weights: BinaryIO) -> None:
        self._weights, self._numbers = weights, itertools.count()
        self._nodes: list[Any] = []
        self._variants: dict[int, int] = {}
        self._constants: list[Any] = []
        self._shared: dict[object, str] = {}

    def __call__(self, kind: str, *inputs: Any, outputs: Any = None, **attributes: Any) -> str:
        """Add an operator, whose inputs are names or arrays, and return its first output."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        outputs = outputs or [self.name()]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def name(self) -> str:
        return f"v{next(self._numbers)}"

    def product(self, whole: str, reach: float, weight: Tensor) -> str:
        """`whole` is what `quantised` gave for that `reach`."""
        rows, scale = quantise_rows(weight)
        weights, scales = rows.T.numpy(), (np.float32(reach / 127), scale.numpy())
        return self("MatMulIntegerToFloat", whole, weights, *scales, _ZERO, domain=_MICROSOFT)

    def quantised(self, x: str, reach: float) -> str:
        return self("QuantizeLinear", x, np.float32(reach / 127), _ZERO)

    def linear(self, x: str, weight: Tensor) -> str:
        """Of [1, tokens, width], each token rounded on its own scale."""
        rotation = hadamard(width := weight.shape[1])
        blocks = self("MatMul", self("Reshape", x, [-1, len(rotation)]), rotation.numpy())
        rotated = self("Reshape", blocks, [1, -1, width])
        reach = self("Max", self("ReduceMax", self("Abs", rotated), axes=[2]), np.float32(1e-30))
        product = self.product(
            self.quantised(self("Div", rotated, reach), 1), 1, rotate_rows(weight)
        )
        return self("Mul", product, reach)

    @contextlib.contextmanager
    def only_in(self, variant: int) -> Iterator[None]:
        """The operators of the block belong to one variant of the graph. All share the rest."""
        first = len(self._nodes)
        yield
        self._variants |= dict.fromkeys(range(first, len(self._nodes)), variant)

    def save(
        self, file: Path, inputs: Mapping[str, int], outputs: list[str], variant: int = 0
    ) -> None:
        nodes = [
            one for i, one in enumerate(self._nodes) if self._variants.get(i, variant) == variant
        ]
        graph = helper.make_graph(
            nodes,
            file.stem,
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        sets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=sets, ir_version=9)
        file.write_bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, order="C")
        if array.nbytes < _LARGE:
            key = array.dtype, array.shape, array.tobytes()
            if key not in self._shared:
                self._shared[key] = self.name()
                self._constants.append(numpy_helper.from_array(array, self._shared[key]))
            return self._shared[key]
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=self.name(), data_type=kind, dims=array.shape)
        tensor.data_location = TensorProto.EXTERNAL
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell()}
        for field, said in (place | {"length": self._weights.write(array.tobytes())}).items():
            tensor.external_data.add(key=field, value=str(said))
        self._constants.append(tensor)
        return tensor.name


def write_graphs(llama: Llama, folder: Path, batches: Sequence[int]) -> None:
    """`head.onnx`, and `layers-K.onnx` for each number K of trees in `batches`.

    Their weights are in one more file. The model has no biases.
    """
    with (folder / "weights").open("wb") as weights:
        _layers(_Graph(weights), llama, folder, batches)
        head = _Graph(weights)
        head("Identity", head.linear("hidden", llama.head().weight), outputs=["logits"])
        head.save(folder / "head.onnx", {"hidden": TensorProto.FLOAT}, ["logits"])


def factor_inputs(llama: Llama, adapter: Adapter) -> dict[str, np.ndarray]:
    """What the graphs of a tunable model take, to run with this adapter."""
    factors: list[Tensor] = []
    for up, down, reads in llama.changes(adapter):
        factors += [_rotate(down).T, up.T] if reads else [down.T, _rotate(up.T)]
    return {f"factor {index}": one.contiguous().numpy() for index, one in enumerate(factors)}


@functools.cache
def _signs(width: int) -> Tensor:
    return torch.tensor(random.Random(0).choices((-1.0, 1.0), k=width))


def _rotate(rows: Tensor) -> Tensor:
    """Each row times one orthogonal matrix: fixed random signs, then a Hartley transform."""
    waves = torch.fft.fft(rows * _signs(rows.shape[1]), norm="ortho")
    return waves.real - waves.imag


def _layers(add: _Graph, llama: Llama, folder: Path, batches: Sequence[int]) -> None:
    last = llama.last_norm().numpy()
    rotation = _rotate(torch.eye(len(last))).numpy()

    def normalise(x: str) -> str:
        return add("SimplifiedLayerNormalization", x, np.ones_like(last), epsilon=llama.epsilon)

    factors: list[str] = []

    def changed(x: str, product: str) -> str:
        if not llama.tunable:
            return product
        factors.extend([f"factor {len(factors)}", f"factor {len(factors) + 1}"])
        return add("Add", product, add("MatMul", add("MatMul", x, factors[-2]), factors[-1]))

    def read(x: str, weights: Sequence[Tensor]) -> list[str]:
        whole = add.quantised(x := normalise(x), _DEVIATIONS)
        return [changed(x, add.product(whole, _DEVIATIONS, _rotate(one))) for one in weights]

    def write(x: str, found: str, weight: Tensor) -> str:
        return add("Add", x, changed(found, add.linear(found, _rotate(weight.T).T)))

    def place(x: str, heads: int) -> str:
        options = {"interleaved": 1, "num_heads": heads, "domain": _MICROSOFT}
        return add("RotaryEmbedding", x, "rows", "cos", "sin", **options)

    x = add("MatMul", "x", rotation)
    sizes = [heads * llama.head_size for heads in (llama.heads, llama.kv_heads, llama.kv_heads)]
    for index, (qkv, out, gate_up, down) in enumerate(llama.layers()):
        query, key, value = read(x, qkv.weight.split(sizes))
        placed, attended = (place(query, llama.heads), place(key, llama.kv_heads)), add.name()
        for trees in batches:
            with add.only_in(trees):
                _attend(add, llama, index, trees, (*placed, value), attended)
        x = write(x, attended, out.weight)
        gate, up = read(x, gate_up.weight.chunk(2))
        gated = add("Mul", add("QuickGelu", gate, alpha=1.0, domain=_MICROSOFT), up)  # SiLU.
        x = write(x, gated, down.weight)
    add("MatMul", normalise(x), rotation.T * last, outputs=["hidden"])
    for trees in batches:
        caches = [
            f"cache {tree} {part}" for tree in range(trees) for part in range(2 * llama.depth)
        ]
        inputs = dict.fromkeys(("x", "cos", "sin", *caches, *factors), TensorProto.FLOAT)
        inputs |= dict.fromkeys(("rows", "counts"), TensorProto.INT64)
        for tree in range(trees):
            inputs[f"mask {tree}"] = TensorProto.FLOAT
            inputs |= dict.fromkeys((f"last slot {tree}", f"slots {tree}"), TensorProto.INT32)
        outputs = ["hidden", *(f"new {name}" for name in caches)]
        add.save(folder / f"layers-{trees}.onnx", inputs, outputs, trees)


def _attend(
    add: _Graph, llama: Llama, layer: int, trees: int, qkv: Sequence[str], out: str
) -> None:
    """Each tree's rows attend to its own cache, into which their keys and values are written."""
    parts = [[add.name() for _ in range(trees)] for _ in qkv]
    for whole, names in zip(qkv, parts, strict=True):
        add("Split", whole, "counts", axis=1, outputs=names)
    found = []
    for tree, own in enumerate(zip(*parts, strict=True)):
        cache = [f"cache {tree} {2 * layer}", f"cache {tree} {2 * layer + 1}"]
        lengths = f"last slot {tree}", f"slots {tree}"
        found.append(
            add(
                "GroupQueryAttention",
                *(*own, *cache, *lengths, "", "", "", f"mask {tree}"),
                outputs=[add.name(), *(f"new {name}" for name in cache)],
                num_heads=llama.heads,
                kv_num_heads=llama.kv_heads,
                domain=_MICROSOFT,
            )
        )
    add("Concat", *found, axis=1, outputs=[out])
