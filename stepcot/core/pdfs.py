"""The pages of a PDF as images, each with its own text."""

import base64
import io
import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.known import Box, Known, told

MAX_PAGES = 2000
SIDE = 1600  # Of a page, in pixels. Print of 7 points is then legible.

_SECONDS = 20
_FAINT = 24  # Levels of grey. Text with less contrast is hidden from a reader, and is left out.
_SPACE = 0.6  # Of a line's height: a narrower gap joins two runs of text.
_MARGIN = 0.3  # Of its height, around a line, as OCR leaves it.


def is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def read_pdf(
    data: bytes, numbers: Sequence[int], side: int = SIDE
) -> tuple[int, list[Image.Image]]:
    """How many pages it has, and those of these numbers, from 1, that it does have."""
    program = [sys.executable, "-P", str(Path(__file__).with_name("pdfium.py"))]
    try:
        command = [*program, *map(str, (side, *numbers))]
        ran = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise StepcotError(
            f"The PDF takes over {_SECONDS} s to draw: it is too complex."
        ) from error
    found = {} if ran.returncode else json.loads(ran.stdout)
    if found.get("locked"):
        raise StepcotError("The PDF is encrypted: save a copy without its password.")
    if not found.get("count"):
        raise StepcotError("The PDF is truncated or damaged.")
    if found["count"] > MAX_PAGES:
        raise StepcotError(f"The PDF has more pages than the limit of {MAX_PAGES:,}.")
    return found["count"], list(map(_page, found["pages"]))


def _page(drawn: dict[str, Any]) -> Image.Image:
    image = Image.open(io.BytesIO(base64.b64decode(drawn["image"]))).convert("RGB")
    grey = image.convert("L")

    def shows(box: Box) -> bool:
        inside = 0 <= box[0] < box[2] <= image.width and 0 <= box[1] < box[3] <= image.height
        shades: Any = grey.crop(box).getextrema() if inside else (0, 0)
        return bool(shades[1] - shades[0] > _FAINT)

    runs = [(" ".join(text.split()), tuple(box)) for text, box in drawn["text"]]
    visible = [(text, box) for text, box in runs if text and shows(box)]
    legible = all(text.isprintable() and "\ufffd" not in text for text, _ in visible)
    return told(image, Known(tuple(_lines(visible)) if legible else ()))


def _lines(runs: Sequence[tuple[str, Box]]) -> Iterator[tuple[str, Box]]:
    """A change of font or a kerned letter ends a run, but not a line."""
    lines: list[tuple[str, Box]] = []
    for text, (left, top, right, bottom) in runs:
        if lines:
            before, (a, b, c, d) = lines[-1]
            height = max(d - b, bottom - top)
            if top < d and bottom > b and -0.3 * height < left - c < _SPACE * height:
                gap = " " * (left - c > 0.25 * height)
                lines[-1] = before + gap + text, (a, min(b, top), right, max(d, bottom))
                continue
        lines.append((text, (left, top, right, bottom)))
    for text, (a, b, c, d) in lines:
        margin = _MARGIN * min(d - b, c - a if text[1:] else d - b)
        yield text, (a - margin, b - margin, c + margin, d + margin)
