"""A row's image: a file that is looked for, or bytes in the data file, which are kept on disk."""

import base64
import binascii
import os
import re
import tempfile
import threading
import unicodedata
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.files import writing
from stepcot.core.images import MAX_IMAGES
from stepcot.data.cells import is_blank, listed, text_of
from stepcot.data.identity import digest_of

_LONGEST_PATH = 1024
_FOLDERS = ("images", "png", "tables", "imgs", "image")  # ChartQA's is png, and TabMWP's tables.
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".tif", ".tiff", ".bmp", ".avif", ".heic")
_HOLDERS = ("bytes", "data", "path", "url", "image", "image_url", "source", "src")


@dataclass(frozen=True)
class Embedded:
    """An image that came inside a data file. `bytes()` gives it."""

    digest: str
    spool: "Spool" = field(compare=False, repr=False)

    def __bytes__(self) -> bytes:
        return self.spool.read(self.digest)


class Spool:
    """Holds each distinct image once, in a nameless file that goes with the last of its rows."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(2**22)  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Embedded:
        digest = digest_of(data)
        if digest not in self._places:
            with self._lock, writing(Path(tempfile.gettempdir())):
                self._places[digest] = self._file.seek(0, os.SEEK_END), len(data)
                self._file.write(data)
                self._file.flush()
        return Embedded(digest, self)

    def read(self, digest: str) -> bytes:
        start, size = self._places[digest]
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def images_in(cells: list[Any]) -> list[str | bytes]:
    """The name or the bytes of each image in these cells."""
    images = [_content(one) for cell in cells for one in listed(cell) if not is_blank(one)]
    if len(images := list(filter(None, images))) > MAX_IMAGES:
        raise StepcotError(
            f"It has {len(images)} images, and a question takes at most {MAX_IMAGES}: choose some "
            "with --column image=NAME."
        )
    return images


def _content(value: Any) -> str | bytes:
    while isinstance(value, dict):
        value = next((value[key] for key in _HOLDERS if not is_blank(value.get(key))), None)
    if isinstance(value, bytes):
        return value
    name = text_of(value, "image")
    if name.startswith(("b'", 'b"')):  # As pandas writes bytes into a table.
        for found in listed(f"[{name}]"):
            if isinstance(found, bytes):
                return found
    if re.match("(?i)(https?|ftp)://", name):
        raise StepcotError("Its image is a URL, and stepcot fetches no URLs.")
    if name.startswith("data:") or (len(name) > 60 and "." not in name[-6:]):
        try:
            return base64.b64decode(name.rpartition(",")[2] + "==", "-_")
        except (binascii.Error, ValueError) as error:
            raise StepcotError("Its image is neither a path nor valid base64.") from error
    return name.removeprefix("file://")


class Finder:
    """Finds files in spite of Windows' separators, letter case and a moved folder.

    No folder is listed twice, however many names are missing from it.
    """

    def __init__(self, beside: Path, chosen: Path | None) -> None:
        self._chosen = chosen is not None
        self._folder = beside if chosen is None else chosen.expanduser()
        if not self._folder.is_dir():
            raise StepcotError(f"There is no folder of images at {self._folder}.")
        self._listings: dict[Path, dict[str, str | None]] = {}

    def locate(self, name: str) -> Path:
        if found := self.search(name):
            return found
        where = f"in {self._folder}" if self._chosen else "beside the data file: see --image-folder"
        raise StepcotError(f"There is no image file {name[:200]!r} {where}.")

    def search(self, name: str) -> Path | None:
        """The name may lack its suffix. A number also stands for COCO's name for that photo."""
        if len(name) > _LONGEST_PATH or "\0" in name:
            return None
        parts = [part for part in re.split(r"[\\/]", name) if part not in ("", ".")]
        moved = self._chosen or re.match(r"[\\/]|[A-Za-z]:", name)
        tails = [parts[start:] for start in range(len(parts) if moved else 1)]
        if os.path.isfile(self._folder / name):
            return (self._folder / name).resolve()
        for tail in [*tails, *([folder, *parts] for folder in _FOLDERS)]:
            place = self._folder
            for part in tail:
                exact = part == ".." or os.path.exists(place / part)
                place /= part if exact else self._listing(place).get(_folded(part)) or part
            if os.path.isfile(place):
                return place.resolve()
        return None

    def _listing(self, folder: Path) -> dict[str, str | None]:
        """Each entry by every name that it answers to, and None where two answer to one."""
        if folder not in self._listings:
            try:
                entries = os.listdir(folder)
            except (OSError, ValueError):
                entries = []
            short: dict[str, str | None] = {}
            for entry in entries:
                stem, suffix = os.path.splitext(_folded(entry))
                coco = re.fullmatch(r"(?:coco_[a-z]+\d{4}_)?(\d{12})", stem)
                for alias in {stem, str(int(coco[1])) if coco else stem}:
                    if suffix in SUFFIXES:
                        short[alias] = None if alias in short else entry
            self._listings[folder] = short | {_folded(entry): entry for entry in entries}
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
