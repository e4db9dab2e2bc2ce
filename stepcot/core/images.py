"""The image loader behind every entry point."""

import io
import math
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import SupportsBytes

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from stepcot.core.errors import StepcotError
from stepcot.core.known import known_of, told
from stepcot.core.pdfs import MAX_PAGES, is_pdf, read_pdf
from stepcot.core.settings import whole
from stepcot.core.sheets import join_images

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
MAX_IMAGES = 4  # For one question.

# Listed by name so that formats which run another program (EPS, through Ghostscript) stay shut.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "ICO", "PPM", "JPEG2000")

ImageSource = str | os.PathLike[str] | bytes | SupportsBytes | Image.Image
Images = ImageSource | list[ImageSource] | tuple[ImageSource, ...]
Pages = int | list[int] | tuple[int, ...] | None

register_heif_opener()


def load_image(source: Images, page: Pages = None) -> Image.Image:
    """Return `source` as an upright 8-bit RGB image, with transparency on white.

    The content decides the format, not the extension. An animation gives its first frame, and a
    PDF its `page`, from 1. Several images, or several pages, are joined into one. Size limits are
    checked before any pixel is decoded.
    """
    sources = source if isinstance(source, list | tuple) else [source]
    pages = [] if page is None else page if isinstance(page, list | tuple) else [page]
    numbers = [whole("The page", number, 1, MAX_PAGES) for number in pages]
    _check_count(max(len(sources), len(numbers)))
    read = [one if isinstance(one, Image.Image) else read_bytes(one) for one in sources]
    pdfs = [isinstance(one, bytes) and is_pdf(one) for one in read]
    if not any(pdfs) and set(numbers) - {1}:
        raise StepcotError("Only a PDF has pages to choose from, and this is an image.")
    each = len(numbers) == sum(pdfs) > 1  # A page for each PDF. Otherwise all take them all.
    images: list[Image.Image] = []
    for one, pdf in zip(read, pdfs, strict=True):
        if isinstance(one, bytes) and pdf:
            images += _pages(one, [numbers.pop(0)] if each else numbers)
        else:
            images.append(_loaded(_open(one) if isinstance(one, bytes) else one))
    _check_count(len(images))
    return join_images(images) if images[1:] else images[0]


def _check_count(count: int) -> None:
    if not 0 < count <= MAX_IMAGES:
        raise StepcotError(f"A question takes 1 to {MAX_IMAGES} images or pages, not {count}.")


def _pages(data: bytes, numbers: Sequence[int]) -> list[Image.Image]:
    count, pages = read_pdf(data, numbers or [1])
    if count > 1 and not numbers:
        raise StepcotError(f"The PDF has {count} pages: choose one with page=N, or --page N.")
    if len(pages) < len(numbers):
        raise StepcotError(f"The PDF has no page {max(numbers)}: its last is {count}.")
    return pages


def _loaded(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels()
    if image.width == 0 or image.height == 0:
        raise StepcotError("The image has no pixels.")
    try:
        image.load()
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise _damaged() from error
    # This drops EXIF: no second rotation, and no GPS position in a shared trace.
    return told(_to_rgb(_upright(image)), known_of(image))


def image_pixels(data: bytes) -> int:
    """From the file's header alone. A PDF's pages are drawn at a size of our choosing."""
    return 0 if is_pdf(data) else math.prod(_open(data).size)


def read_bytes(source: object) -> bytes:
    if isinstance(source, SupportsBytes) and not isinstance(source, os.PathLike):
        source = bytes(source)
    if isinstance(source, bytes | bytearray | memoryview):
        _check_bytes(len(source))
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        given = "nothing" if source is None else type(source).__name__
        raise StepcotError(f"An image must be a path, bytes or a PIL image, but got {given}.")
    if str(source).lower().startswith(("http://", "https://", "ftp://")):
        raise StepcotError("stepcot fetches no URLs: download the image and give its path.")
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            raise StepcotError(f"There is no image file at {path}.")
        _check_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise StepcotError(f"The image file cannot be read: {error.strerror}.") from error


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise StepcotError(f"The file is larger than the limit of {MAX_BYTES // 10**6} MB.")


def _open(data: bytes) -> Image.Image:
    if not data:
        raise StepcotError("The image file is empty.")
    Image.init()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes that the caller refuses.
            return Image.open(io.BytesIO(data), formats=[f for f in _FORMATS if f in Image.OPEN])
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except UnidentifiedImageError as error:
        raise StepcotError(
            "The file is not an image that can be read (PNG, JPEG, WebP, GIF, TIFF, BMP, AVIF "
            "or HEIC), nor a PDF."
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise _damaged() from error


def _too_many_pixels() -> StepcotError:
    return StepcotError(f"The image is larger than the limit of {MAX_PIXELS // 10**6} megapixels.")


def _damaged() -> StepcotError:
    return StepcotError("The image file is truncated or damaged.")


def _upright(image: Image.Image) -> Image.Image:
    try:
        return ImageOps.exif_transpose(image)
    except (OSError, SyntaxError, ValueError, TypeError):
        return image.copy()  # Broken metadata is no reason to refuse good pixels.


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode == "F" or image.mode.startswith("I"):
        image = _to_eight_bits(image)
    if not image.has_transparency_data:
        return image.convert("RGB")
    rgba = (image.convert("LA") if image.mode == "La" else image).convert("RGBA")
    white = Image.new("RGB", image.size, "white")
    white.paste(rgba, mask=rgba)
    return white


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys, which Pillow's own conversion would clip to white."""
    raw = np.asarray(image)
    values = np.nan_to_num(raw.astype(np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    if high <= 1 and image.mode == "F":
        top = 1.0
    elif high <= 255:
        top = 255.0
    elif 2**14 <= high < 2**16:
        top = 65535.0
    else:  # 10- to 14-bit sensors, or measurements: the full scale would look black.
        top = high
    grey = np.rint((values - low) * (255 / (top - low))).astype(np.uint8)
    if isinstance(clear := image.info.get("transparency"), int):
        grey[raw == clear] = 255
    return Image.fromarray(grey)
