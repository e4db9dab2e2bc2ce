"""The processes that `accelerate launch` started. Alone, each function here is a plain call.

Every process runs the same command, so all of them reach each of these calls in the same order.
"""

import datetime
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from stepcot.core.errors import StepcotError

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = datetime.timedelta(hours=6)  # One process may have much more to do than another.


def size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "RANK" in os.environ else 1


def rank() -> int:
    return int(os.environ["RANK"]) if size() > 1 else 0


@functools.cache
def join() -> None:
    """Connect to the others, and make this process's own GPU the current one."""
    if size() > 1:
        import torch
        from accelerate import PartialState

        PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)


def share(items: Sequence[T]) -> Sequence[T]:
    """This process's part. The parts are in order, and the first ones are the longer."""
    start, stop = (-(-len(items) * place // size()) for place in (rank(), rank() + 1))
    return items[start:stop]


def everyone(function: Callable[[], R]) -> list[R]:
    """What `function` gave in each process. An error in one is raised in all, so none waits."""
    if size() == 1:
        return [function()]
    from accelerate.utils import gather_object

    join()
    try:
        own: tuple[Any, str | None] = function(), None
    except StepcotError as error:
        own = None, str(error)
    results = gather_object([own])
    if message := next((message for _, message in results if message), None):
        raise StepcotError(message)
    return [result for result, _ in results]


def spread(function: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
    """`function(items)`, worked out in parts."""
    own = share(items)
    return [result for part in everyone(lambda: function(own) if own else []) for result in part]


def lead(function: Callable[[], object]) -> None:
    """Let the first process alone write, after all have read and before any reads again."""
    everyone(lambda: None)
    everyone(lambda: None if rank() else function())
