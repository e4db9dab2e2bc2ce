"""Writing files so that an interruption leaves the old one whole, and the disk cache."""

import contextlib
import errno
import os
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from stepcot.core.errors import StepcotError

T = TypeVar("T")


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into one line, with its remedy."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = (
            "Free some space, and try again" if full else "Choose a place that you can write to"
        )
        cause = error.strerror or error
        raise StepcotError(f"{path} cannot be written: {cause}. {remedy}.") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` when the block ends without an error."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            partial.replace(path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def remove_partials(folder: Path) -> None:
    """Those that a killed process left behind."""
    for file in folder.glob("**/.*.partial"):
        file.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, "utf-8", "replace")


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(data)


def disk_cached(
    folder: Path | None,
    name: str,
    make: Callable[[], T],
    dump: Callable[[T], bytes],
    load: Callable[[bytes], T],
) -> T:
    """What `make` gives, kept in the file `name` if there is a `folder`.

    The cache never fails: a file that `load` refuses is made again, and one that cannot be written
    is done without.
    """
    if folder is None:
        return make()
    with contextlib.suppress(Exception):  # Each format has its own errors for a damaged file.
        return load((folder / name).read_bytes())
    value = make()
    with contextlib.suppress(StepcotError):
        write_bytes(folder / name, dump(value))
    return value


def cache_folder(name: str) -> Path | None:
    """Where what is slow to work out is kept between runs."""
    try:
        return Path(os.environ.get("STEPCOT_CACHE") or Path.home() / ".cache" / "stepcot") / name
    except RuntimeError:  # A container's user may have no home.
        return None
