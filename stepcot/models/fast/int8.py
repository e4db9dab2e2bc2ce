"""Products with frozen weights in 8-bit integers, by ONNX Runtime.

Each token is rounded on a scale of its own. A few channels of a language model are far larger than
the rest and would set that scale, so both sides of a product are first rotated by one Hadamard
matrix, which spreads them out and cancels in the product.
"""

import functools
import math
import os
import platform
from typing import Any

import torch
from torch import Tensor, nn

from stepcot.core.hardware import has_vnni
from stepcot.models.fast.graphs import open_session

_PRODUCT = """
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
product (float[R, K] x, int8[K, N] weight, float[N] scale) => (float[R, N] y)
<float one = {1}, uint8 zero = {128}> {
    whole = QuantizeLinear(x, one, zero)
    y = com.microsoft.MatMulIntegerToFloat(whole, weight, one, scale, zero)
}
"""
_BLOCK = 32  # The channels that are mixed with each other.


@functools.cache
def hadamard(width: int) -> Tensor:
    """The matrix that rotates each block of a row of this width."""
    size = math.gcd(width, _BLOCK)
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), hadamard(size // 2)) / math.sqrt(2)


def rotate_rows(rows: Tensor) -> Tensor:
    rotation = hadamard(rows.shape[1])
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def _scale(rows: Tensor, largest: int) -> Tensor:
    """Scale each row in place to reach `largest`, and return the scales that undo it, [rows, 1]."""
    reach = torch.maximum(rows.amax(1, True), -rows.amin(1, True))
    scale = reach.clamp_(min=1e-30) / largest
    rows.mul_(1 / scale)
    return scale


def levels() -> int:
    """Of a weight, on each side of zero. On AVX2, pairs of products are added in 16 bits."""
    return 127 if has_vnni() or platform.machine().lower() in ("arm64", "aarch64") else 63


def quantise_rows(weight: Tensor) -> tuple[Tensor, Tensor]:
    """A weight's whole numbers, and the scale of each row. The weight is used up."""
    scale = _scale(weight, levels())
    return weight.round_().to(torch.int8), scale.flatten()


class Int8Linear(nn.Module):
    """`x @ weight.T + bias` for rows `x`, without gradients."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        whole, scale = quantise_rows(rotate_rows(weight.detach().float()))
        self._weight = {"weight": whole.T.contiguous().numpy(), "scale": scale.numpy()}
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        rotated = rotate_rows(x.detach().reshape(-1, x.shape[-1]))
        scale = _scale(rotated, 127)
        (found,) = _product(os.getpid()).run(None, {"x": rotated.numpy(), **self._weight})
        product = torch.from_numpy(found).mul_(scale)
        product = product if self._bias is None else product.add_(self._bias)
        return product.view(*x.shape[:-1], product.shape[1])


@functools.cache
def _product(process: int) -> Any:
    """One session serves every layer. A fork lacks the threads of its parent's."""
    from onnx import parser

    return open_session(parser.parse_model(_PRODUCT).SerializeToString(), spinning=False)
