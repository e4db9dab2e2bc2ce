"""The image loader behind every entry point."""

import io
import os
import warnings
from pathlib import Path
from typing import SupportsBytes

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from stepcot.core.errors import StepcotError

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000

# Listed by name so that formats which run another program (EPS, through Ghostscript) stay shut.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "ICO", "PPM", "JPEG2000")

ImageSource = str | os.PathLike[str] | bytes | SupportsBytes | Image.Image

register_heif_opener()


def load_image(source: ImageSource) -> Image.Image:
    """Return `source` as an upright 8-bit RGB image, with transparency on white.

    The content decides the format, not the extension. An animation gives its first frame.
    Size limits are checked before any pixel is decoded.
    """
    image = source if isinstance(source, Image.Image) else _open(_read(source))
    if image.width * image.height > MAX_PIXELS:
        raise _too_many_pixels()
    if image.width == 0 or image.height == 0:
        raise StepcotError("The image has no pixels.")
    try:
        image.load()
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise _damaged() from error
    rgb = _to_rgb(_upright(image))
    rgb.info = {}  # Drops EXIF: no second rotation, and no GPS position in a shared trace.
    return rgb


def image_pixels(source: ImageSource) -> int:
    """From the file's header alone."""
    image = source if isinstance(source, Image.Image) else _open(_read(source))
    return image.width * image.height


def _read(source: object) -> bytes:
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
        raise StepcotError(f"The image file is larger than the limit of {MAX_BYTES // 10**6} MB.")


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
            "or HEIC)."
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
