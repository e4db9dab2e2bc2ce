"""Running stepcot's commands from a notebook."""

import contextlib
import io
import itertools
import runpy
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.train.rl import ppo, training

_INTERRUPTED = 130


def workspace(name: str) -> str:
    """A new folder under `runs`, so that running a notebook again overwrites nothing."""
    folder = next(p for n in itertools.count(1) if not (p := Path(f"runs/{name}-{n}")).exists())
    folder.mkdir(parents=True)
    return folder.as_posix()


def train_ppo(
    out: str,
    data: str,
    updates: int,
    gae: Callable = ppo.gae,
    policy_loss: Callable = ppo.policy_loss,
    **settings: Any,
) -> None:
    """`stepcot train ppo` on a data set, with your own GAE and your own clipped objective.

    The `settings` are that command's flags, such as `rate`. A `reward` may be your own function.
    """
    recipe, method = training.Recipe(images=0, **settings), ppo.Method(gae, policy_loss)
    training.train_ppo(recipe, updates, Path(out), [Path(data)], method=method)


def run(command: str) -> None:
    """Do what `stepcot COMMAND` does in a terminal, with only progress, notes and warnings shown.

    It runs as `%run -m stepcot` would, in this process: progress bars are the notebook's own,
    and torch is imported once.
    """
    words, printed, complaints = shlex.split(command), io.StringIO(), io.StringIO()
    kernel_arguments, sys.argv = sys.argv, ["stepcot", *words]
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(complaints):
            runpy.run_module("stepcot", run_name="__main__")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            raise KeyboardInterrupt from None
        if stop.code:
            cause = complaints.getvalue().strip().rpartition("\n")[2]
            raise StepcotError(cause.removeprefix("stepcot: ")) from None
    finally:
        sys.argv = kernel_arguments
    if {"-h", "--help"}.intersection(words):
        print(printed.getvalue(), end="")
    # Not on stderr, which a notebook paints red: the command succeeded, and every run has a note.
    print(complaints.getvalue(), end="")
