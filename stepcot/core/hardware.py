"""What this machine computes with."""

import functools
from pathlib import Path

import torch

from stepcot.core import team
from stepcot.core.errors import StepcotError


@functools.cache
def _flags() -> set[str]:
    info = Path("/proc/cpuinfo")
    return set(info.read_text().split()) if info.exists() else set()


def has_amx() -> bool:
    """Whether the CPU has Intel's matrix unit."""
    return "amx_bf16" in _flags()


def has_bfloat16() -> bool:
    """Whether the CPU multiplies in bfloat16, which is then as fast as int8 and more exact."""
    return has_amx() or "avx512_bf16" in _flags()


def has_vnni() -> bool:
    """Whether the CPU adds products of 8-bit integers in 32 bits."""
    return bool({"avx512_vnni", "avx_vnni"} & _flags())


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


def weight_type(device: torch.device) -> torch.dtype:
    """The precision in which the device multiplies fastest, without rounding to integers."""
    if device.type == "cpu":
        return torch.float32
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16
