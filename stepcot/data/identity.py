"""Telling whether a run's data is still what it was started with."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from stepcot.core.images import MAX_BYTES

PARTS = ("text", "image", "reply")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def file_digest(file: Path) -> str:
    """Of its content; or of its name, if it will be refused as an image anyway."""
    try:
        with file.open("rb") as stream:
            return digest_of(stream.read(MAX_BYTES + 1))
    except OSError:
        return digest_of(bytes(file))


def join_digests(*parts: Iterable[object]) -> str:
    """A fingerprint: one digest for each of the rows' `PARTS`, with hyphens between them."""
    return "-".join(digest_of("".join(map(json.dumps, part)).encode()) for part in parts)


def difference(stored: str, current: str | None) -> str | None:
    """In what two fingerprints differ, if they do. The earliest runs stored only the first part."""
    pairs = zip(PARTS, stored.split("-"), (current or "").split("-"), strict=False)
    return next((part for part, before, now in pairs if before != now), None)


def misread(stored: str, current: str | None) -> bool:
    """Whether a row of one of the earliest runs is still in its file, and now reads otherwise."""
    return "-" not in stored and current is not None and bool(difference(stored, current))
