"""Fetching beforehand all that stepcot would download on first use."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from stepcot.core import hub
from stepcot.core.downloads import failure
from stepcot.facts import detector, matcher
from stepcot.facts.ocr import Ocr
from stepcot.models import checkpoint, sentences


def fetch_all(models: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Each model's name and bytes, once it is on disk. What is there already is not fetched."""
    for name in dict.fromkeys(models):
        yield name, _size(checkpoint.find_checkpoint(name).folder)
    for name, files in ((detector.MODEL, detector.FILES), (matcher.MODEL, matcher.FILES)):
        try:
            size = sum(hub.download(name, file).stat().st_size for file in files)
        except OSError as error:
            raise failure(name, error) from error
        yield name, size
    yield sentences.MODEL, _size(checkpoint.download(sentences.MODEL))
    Ocr().load()  # RapidOCR's package holds its models, and it fetches any that is missing.


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
