"""A page's images, each kept once however many rows show it."""

import base64
import hashlib
import io
from pathlib import Path

from PIL import Image

from stepcot.core.files import write_bytes
from stepcot.core.picture import Picture

_MOST_EMBEDDED = 300  # Of photos, that is about 30 MB.
_SIDE, _THUMBNAIL_SIDE = 900, 112


class Pictures:
    """Up to some hundred images are in the page. Of more, it holds thumbnails, and the images lie
    in a folder beside it."""

    def __init__(self, page: Path, count: int) -> None:
        self._folder = page.with_name(f"{page.stem}-images") if count > _MOST_EMBEDDED else None
        self.found: dict[str, dict[str, str]] = {}

    def add(self, key: str, picture: Picture | None) -> Picture | None:
        """Keep the image, and give a picture for cards that the page fills in when they open."""
        if picture is None:
            return None
        if key not in self.found:
            self.found[key] = self._keep(key, picture.image)
        blank = Picture(picture.image)
        blank.preview_url = ""
        return blank

    def _keep(self, key: str, image: Image.Image) -> dict[str, str]:
        if self._folder is None:
            return {"small": _data_url(_jpeg(image, _SIDE))}
        name = hashlib.sha256(key.encode()).hexdigest()[:16] + ".jpg"  # A row may hold any key.
        write_bytes(self._folder / name, _jpeg(image, _SIDE))
        return {
            "small": _data_url(_jpeg(image, _THUMBNAIL_SIDE)),
            "large": f"{self._folder.name}/{name}",
        }


def _jpeg(image: Image.Image, side: int) -> bytes:
    small, buffer = image.copy(), io.BytesIO()
    small.thumbnail((side, side))
    small.save(buffer, "jpeg", quality=80, optimize=True)
    return buffer.getvalue()


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
