"""Products with frozen weights in 8-bit integers, which an x86 CPU does about twice as fast.

Each token is rounded on a scale of its own. A few channels of a language model are far larger than
the rest and would set that scale, so both sides of a product are first turned by one Hadamard
matrix, which spreads them out and cancels in the product.
"""

import functools
import math
import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

_BLOCK = 32  # The channels that are mixed with each other.
_FEW = 128  # Rows.
_ZERO = 128  # Of unsigned activations.

Rounded = dict[str, Tensor]  # A weight's `whole` numbers, and the `scale` of each row.
Product = Callable[[Tensor], Tensor]
"""Rounds turned rows, and multiplies them by a weight that is given as integers and row scales."""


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


def _with_fbgemm(whole: Tensor, scale: Tensor) -> Product:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        zeros = torch.zeros(len(whole), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(whole, scale.double(), zeros, 0)  # noqa: SLF001
        packed = torch.ops.quantized.linear_prepack(weight, None)
    product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
    return lambda turned: product(turned, 1.0, _ZERO, packed)


def _with_onednn(whole: Tensor, scale: Tensor) -> Product:
    weight = torch.ops.onednn.qlinear_prepack(whole, None), scale, torch.zeros(len(whole)).long()
    product = torch.ops.onednn.qlinear_pointwise.default
    output: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""  # Unscaled, and unfused.
    return lambda turned: product(_round(turned), 1.0, 0, *weight, None, *output)


def _with_torch(whole: Tensor, scale: Tensor) -> Product:
    """Nothing is packed. Only the right side of a product is copied, so the smaller goes there."""
    multiply = torch._int_mm  # noqa: SLF001

    def product(turned: Tensor) -> Tensor:
        rows = _round(turned)
        found = multiply(whole, rows.T).T if len(rows) <= _FEW else multiply(rows, whole.T)
        return turned.new_empty(found.shape).copy_(found).mul_(scale)

    return product


def _round(turned: Tensor) -> Tensor:
    return turned.round_().to(torch.int8)


@functools.cache
def has_amx() -> bool:
    """Whether the CPU has Intel's matrix unit, which oneDNN uses and fbgemm does not."""
    probe = getattr(torch.cpu, "_init_amx", None)
    return bool(probe and torch.backends.mkldnn.is_available() and probe())


@functools.cache
def int8_pays() -> bool:
    """Probe fbgemm's int8 product, a legacy operator that only x86 builds have."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    whole = torch.arange(12, dtype=torch.int8).view(3, 4)
    try:
        result = _with_fbgemm(whole, torch.ones(3))(torch.ones(2, 4))
    except (AttributeError, RuntimeError):
        return False
    return torch.equal(result[0], whole.sum(1).float())


def levels() -> int:
    """Of a weight, on each side of zero. fbgemm adds pairs of products in 16 bits on AVX2."""
    return 63 if int8_pays() and not has_amx() else 127


def round_weight(weight: Tensor) -> Rounded:
    turned, scale = _turn(weight.detach().float(), levels())
    return {"whole": _round(turned), "scale": scale.flatten()}


class Int8Linear(nn.Module):
    """`x @ weight.T + bias` for rows `x`, without gradients."""

    def __init__(
        self, weight: Tensor | Rounded, bias: Tensor | None = None, decoding: bool = False
    ) -> None:
        """oneDNN takes seconds to pack a model, which pays for many rows but not in decoding."""
        super().__init__()
        rounded = round_weight(weight) if isinstance(weight, Tensor) else weight
        if has_amx():
            make = _with_torch if decoding else _with_onednn
        else:
            make = _with_fbgemm if int8_pays() else _with_torch
        self._product = make(rounded["whole"], rounded["scale"])
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, x: Tensor) -> Tensor:
        turned, scale = _turn(x.reshape(-1, x.shape[-1]), 127)
        product = self._product(turned).mul_(scale)
        product = product if self._bias is None else product.add_(self._bias)
        return product.view(*x.shape[:-1], product.shape[1])
