"""What is known of an image beside its pixels. It travels with the image, in Pillow's `info`."""

from dataclasses import dataclass, replace
from typing import Any

from PIL import Image

Box = tuple[float, float, float, float]  # Left, top, right and bottom, in pixels.

_KEY = "stepcot"


@dataclass(frozen=True)
class Known:
    text: tuple[tuple[str, Box], ...] = ()  # The lines of a PDF's text layer.
    parts: tuple[Box, ...] = ()  # Where each of several joined images lies.
    facts: tuple[Any, ...] | None = None  # Those of a trace, which a user may have corrected.


def known_of(image: Image.Image) -> Known:
    """Pillow hands `info` on to a crop or a smaller copy, of which none of it holds."""
    kept = image.info.get(_KEY)
    return kept[1] if isinstance(kept, tuple) and kept[0] == image.size else Known()


def knowing(image: Image.Image, **known: Any) -> Image.Image:
    """A copy, of which this is known too."""
    return told(image.copy(), replace(known_of(image), **known))


def told(image: Image.Image, known: Known) -> Image.Image:
    """The image itself, with no other metadata."""
    image.info = {_KEY: (image.size, known)} if known != Known() else {}
    return image


def part_of(image: Image.Image, box: Box) -> Image.Image:
    """A crop, with the lines of text that lie in it."""
    left, top, right, bottom = map(round, box)
    text = tuple(
        (words, (a - left, b - top, c - left, d - top))
        for words, (a, b, c, d) in known_of(image).text
        if left <= (a + c) / 2 <= right and top <= (b + d) / 2 <= bottom
    )
    return told(image.crop((left, top, right, bottom)), Known(text))
