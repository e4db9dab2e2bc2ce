import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from stepcot import StepcotError, load_image
from stepcot.core import images


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"])
def test_content_decides_the_format(kind, tmp_path):
    file = tmp_path / "wrong.txt"
    file.write_bytes(saved(Image.new("RGB", (64, 48), (200, 30, 30)), kind))
    image = load_image(file)
    assert (image.mode, image.size) == ("RGB", (64, 48))
    assert image.getpixel((9, 9)) == pytest.approx((200, 30, 30), abs=6)


@pytest.mark.parametrize(
    ("image", "kind", "pixel"),
    [
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("LA", (4, 4), (0, 128)), "PNG", (127, 127, 127)),
        (Image.new("CMYK", (4, 4), (255, 0, 0, 0)), "TIFF", (0, 255, 255)),
        (Image.fromarray(np.full((4, 4), 32896, np.uint16)), "PNG", (128, 128, 128)),
        (Image.fromarray(np.full((4, 4), 0.2, np.float32)), "TIFF", (51, 51, 51)),
    ],
)
def test_modes_become_rgb_on_white(image, kind, pixel):
    assert load_image(saved(image, kind)).getpixel((0, 0)) == pixel


def test_exif_rotation_is_applied_once():
    image, exif = Image.new("RGB", (40, 20)), Image.Exif()
    image.paste("white", (0, 0, 20, 20))
    exif[274] = 6
    upright = load_image(load_image(saved(image, "JPEG", exif=exif)))
    assert upright.size == (20, 40)
    assert upright.getpixel((10, 5))[0] > 240


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not an image"),
        (saved(Image.effect_noise((200, 200), 50), "PNG")[:5000], "truncated"),
        ("missing.png", "no image file"),
        ("http://127.0.0.1/a.png", "no URLs"),
        (None, "got nothing"),
    ],
    ids=range(6),
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(StepcotError, match=cause):
        load_image(source)


def test_limits_are_checked_before_decoding(monkeypatch):
    data = bytearray(saved(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", 9000, 9000)  # Decoding this would find it truncated.
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(StepcotError, match="64 megapixels"):
        load_image(bytes(data))
    monkeypatch.setattr(images, "MAX_BYTES", 10)
    with pytest.raises(StepcotError, match="larger than the limit"):
        load_image(bytes(data))
