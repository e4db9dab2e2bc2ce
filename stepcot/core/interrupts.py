"""Work that can be dropped midway: before any layer of a network, or any batch of lines of text."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_WANTED: ContextVar[Callable[[], bool]] = ContextVar("wanted", default=lambda: True)


class _Interrupted(BaseException):
    """Not an Exception, which a library on the way might swallow."""


def check() -> None:
    if not _WANTED.get()():
        raise _Interrupted


@contextlib.contextmanager
def while_wanted(wanted: Callable[[], bool]) -> Iterator[None]:
    """The block is left as soon as `wanted` says no. Other threads are not affected."""
    import torch  # Not above: the app reaches servers while another thread imports it.

    token = _WANTED.set(wanted)
    try:
        with (
            torch.nn.modules.module.register_module_forward_pre_hook(lambda *_: check()),
            contextlib.suppress(_Interrupted),
        ):
            yield
    finally:
        _WANTED.reset(token)
