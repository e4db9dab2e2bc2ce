"""Telling whether a run's data is still what it was started with."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from stepcot.core.images import MAX_BYTES


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def file_digest(file: Path) -> str:
    """Of its content; or of its name, if it will be refused as an image anyway."""
    try:
        with file.open("rb") as stream:
            return digest_of(stream.read(MAX_BYTES + 1))
    except OSError:
        return digest_of(bytes(file))


def join_digests(texts: Iterable[object], images: Iterable[str]) -> str:
    """A fingerprint: a digest of the rows' texts, a hyphen, and one of their images' digests."""
    written = digest_of("".join(map(json.dumps, texts)).encode())
    return f"{written}-{digest_of(''.join(images).encode())}"


def difference(stored: str, current: str | None) -> str | None:
    """In what two fingerprints differ, if they do. The earliest runs stored only the first part."""
    if current is None or stored.partition("-")[0] != current.partition("-")[0]:
        return "text"
    return None if current.startswith(stored) else "image"
