"""Products with frozen weights in 8-bit integers: twice as fast with AVX2, four times with VNNI.

Each token is rounded on a scale of its own. A few channels of a language model are far larger than
the rest and would set that scale, so both sides of a product are first turned by one Hadamard
matrix, which spreads them out and cancels in the product.
"""

import functools
import math

import torch
from torch import Tensor, nn

_BLOCK = 32  # The channels that are mixed with each other.
_ZERO = 128  # Of unsigned activations.


@functools.cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), _hadamard(size // 2)) / math.sqrt(2)


def _turn(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The turned rows, each scaled to reach `largest`, and the scales that undo it, [rows, 1]."""
    size = math.gcd(rows.shape[1], _BLOCK)
    turned = (rows.reshape(-1, size) @ _hadamard(size)).view(rows.shape)
    reach = torch.maximum(turned.amax(1, True), -turned.amin(1, True))
    scale = reach.clamp_(min=1e-30) / largest
    return turned.mul_(1 / scale), scale


def int8_pays() -> bool:
    """Whether this CPU is one on which these products are known to be the faster."""
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and torch.backends.mkldnn.is_available()


@functools.cache
def _avx2_alone() -> bool:
    return int8_pays() and not torch.cpu._is_vnni_supported()  # noqa: SLF001


class Int8Linear(nn.Module):
    """`x @ weight.T + bias` for rows `x`, without gradients."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        # AVX2 adds pairs of products in 16 bits, which leaves 7 for a weight.
        turned, scale = _turn(weight.detach().float(), 63 if _avx2_alone() else 127)
        whole, self._scale = turned.round_().to(torch.int8), scale.flatten()
        self._whole = (
            torch.ops.onednn.qlinear_prepack(whole, None) if _avx2_alone() else whole.T.contiguous()
        )
        self._zeros = torch.zeros(len(whole), dtype=torch.long)
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        turned, scale = _turn(x.reshape(-1, x.shape[-1]), 127)
        product = self._multiply(turned).mul_(scale)
        product = product if self._bias is None else product.add_(self._bias)
        return product.view(*x.shape[:-1], product.shape[1])

    def _multiply(self, turned: Tensor) -> Tensor:
        if not _avx2_alone():
            whole = turned.round_().to(torch.int8)
            return torch._int_mm(whole, self._whole).float().mul_(self._scale)  # noqa: SLF001
        rows = turned.add_(_ZERO + 0.5).to(torch.uint8), 1.0, _ZERO
        weights, plain = (self._whole, self._scale, self._zeros), (1.0, 0, torch.float32, "none")
        return torch.ops.onednn.qlinear_pointwise(*rows, *weights, None, *plain, [], "")
