"""Products with frozen weights in 8-bit integers, which a CPU with VNNI does four times faster.

Each token is rounded on a scale of its own. A few channels of a language model are far larger than
the rest and would set that scale, so both sides of a product are first turned by one Hadamard
matrix, which spreads them out and cancels in the product.
"""

import functools
import math

import torch
from torch import Tensor, nn

_BLOCK = 32  # The channels that are mixed with each other.


@functools.cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(size // 2)) / math.sqrt(2)


def _round(rows: Tensor) -> tuple[Tensor, Tensor]:
    """The turned rows as int8, and the scale of each, [rows, 1]."""
    size = math.gcd(rows.shape[1], _BLOCK)
    turned = (rows.reshape(-1, size) @ _hadamard(size)).view(rows.shape)
    scale = torch.maximum(turned.amax(1, True), -turned.amin(1, True)).clamp_(min=1e-30) / 127
    return turned.mul_(1 / scale).round_().to(torch.int8), scale


class Int8Linear(nn.Module):
    """`x @ weight.T + bias` for rows `x`, without gradients."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        whole, scale = _round(weight.detach().float())
        self._whole, self._scale = whole.T.contiguous(), scale.T
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        whole, scale = _round(x.reshape(-1, x.shape[-1]))
        product = torch._int_mm(whole, self._whole).float()  # noqa: SLF001
        product.mul_(scale).mul_(self._scale)
        product = product if self._bias is None else product.add_(self._bias)
        return product.view(*x.shape[:-1], product.shape[1])
