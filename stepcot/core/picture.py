"""The copy of an image that a trace carries."""

import base64
import binascii
import functools
import io
import re

from PIL import Image, ImageOps

from stepcot.core.errors import StepcotError
from stepcot.core.images import load_image

_LONGEST_SIDE = 2048  # What the largest grid of tiles can use.
_PREVIEW_SIDE = 900  # Enough for a crop of a tenth of it to be made out.
_THUMBNAIL_SIDE = 128
_LOSSLESS_BYTES = 1_000_000
_DATA_URL = re.compile(r"data:image/(?:png|jpeg);base64,([A-Za-z0-9+/]+={0,2})")


class Picture:
    """An image, and the data URL that it is saved as, which is worked out once if at all."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self._url: str | None = None

    @classmethod
    def from_url(cls, url: str) -> "Picture":
        """Only an embedded image is read: never a path or an address."""
        found = _DATA_URL.fullmatch(url)
        try:
            data = base64.b64decode(found[1]) if found else None
        except binascii.Error:
            data = None
        if data is None:
            raise StepcotError("The trace's image is not an embedded PNG or JPEG.")
        picture = cls(load_image(data))
        picture._url = url
        return picture

    def bounded(self) -> "Picture":
        """This picture, or a copy of the size that is saved."""
        image, scale = self.image, _LONGEST_SIDE / max(self.image.size)
        if scale >= 1:
            return self
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        return Picture(ImageOps.fit(image, size, Image.Resampling.LANCZOS))

    @property
    def url(self) -> str:
        if self._url is None:
            image = self.bounded().image
            self._url = _encode(image, "png")
            if len(self._url) > _LOSSLESS_BYTES:
                self._url = _encode(image, "jpeg")
        return self._url

    @functools.cached_property
    def preview_url(self) -> str:
        """A small copy, to draw evidence on."""
        return self._shrunk(_PREVIEW_SIDE)

    @functools.cached_property
    def thumbnail_url(self) -> str:
        return self._shrunk(_THUMBNAIL_SIDE)

    def _shrunk(self, side: int) -> str:
        image = self.image.copy()
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        return _encode(image, "jpeg", 70)


def _encode(image: Image.Image, kind: str, quality: int = 92) -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, quality=quality)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
