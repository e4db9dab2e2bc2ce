"""Writing files so that an interruption leaves the old one whole."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path

from stepcot.core.errors import StepcotError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` when the block ends without an error."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise StepcotError(f"{path} cannot be written: {error.strerror}.") from error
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


def cache_folder(name: str) -> Path:
    """Where training and evaluation keep what they work out from images, between runs."""
    return Path(os.environ.get("STEPCOT_CACHE") or Path.home() / ".cache" / "stepcot") / name
