"""The files of a question: up to four images or pages of PDFs, which are joined into one."""

from dataclasses import dataclass, replace

from PIL import Image

from stepcot.app.limits import Limits
from stepcot.core.errors import StepcotError
from stepcot.core.images import image_pixels, load_image
from stepcot.core.pdfs import is_pdf, read_pdf
from stepcot.core.picture import Picture
from stepcot.core.settings import whole

_NEAR = 8  # Pages that are shown to choose from.
_THUMBNAIL_SIDE = 160


@dataclass(frozen=True)
class Upload:
    data: bytes
    page: int = 0  # Of a PDF, from 1.
    pages: int = 0

    def turned(self, page: object) -> "Upload":
        return replace(self, page=whole("The page", page, 1, self.pages))

    def near(self) -> dict[int, str]:
        """Small pictures of the pages around this one, by their numbers."""
        first = (self.page - 1) // _NEAR * _NEAR + 1
        drawn = read_pdf(self.data, range(first, first + _NEAR), _THUMBNAIL_SIDE)[1]
        return {n: Picture(page).thumbnail_url for n, page in enumerate(drawn, first)}


def upload_of(data: bytes, limits: Limits) -> Upload:
    if not data:
        raise StepcotError("The image file is empty.")
    limits.check_pixels(image_pixels(data))
    return Upload(data, 1, read_pdf(data, ())[0]) if is_pdf(data) else Upload(data)


def image_of(uploads: tuple[Upload, ...]) -> Image.Image:
    return load_image([load_image(one.data, one.page or None) for one in uploads])
