"""The page's one image, with its zoom and the pages of a PDF. `stage.js` draws evidence on it."""

from collections.abc import Sequence

from stepcot.app.controls import button
from stepcot.app.documents import Upload
from stepcot.core.images import MAX_IMAGES
from stepcot.core.picture import Picture
from stepcot.view.cards import frame
from stepcot.view.markup import escape

_FILES = (
    '<input type="file" multiple aria-label="Choose an image" '
    'accept="image/*,.heic,.heif,.avif,.tif,.tiff,.pdf">'
)
_EMPTY = (
    '<button class="stepcot-empty" data-act="choose">'
    "Drop up to four images or a PDF here, paste one, or click to choose</button>"
)
_PASTE = '<button data-act="paste">Paste</button>'
_ZOOM = (
    '<button data-zoom="0.67" aria-label="Zoom out">−</button>'
    '<button data-zoom="1.5" aria-label="Zoom in">+</button>'
)
_REPLACE = '<button data-act="choose">Replace</button>'
_ADD = '<button data-act="add" title="Ask about several images at once">Add</button>'
_REMOVE = '<button data-send="remove" data-value="null" aria-label="Remove Image">Remove</button>'


def image_box(picture: Picture | None, uploads: Sequence[Upload] = ()) -> str:
    if picture is None:
        return _box(_EMPTY, f"<span>{_PASTE}</span>")
    room, ratio = len(uploads) < MAX_IMAGES, picture.image.width / picture.image.height
    stage = (
        f'<div class="stepcot-stage" style="--ratio:{ratio:.4f}" tabindex="0">'
        f'<div><img src="{escape(picture.url)}" alt="Your image" draggable="false">'
        '<div class="stepcot-boxes" aria-hidden="true"></div></div></div>'
    )
    tools = f"{_ZOOM}<span>{_REPLACE}{_ADD * room}{_PASTE}{_REMOVE}</span>"
    pages = _pages(uploads[-1], room) if uploads and uploads[-1].pages > 1 else ""
    return _box(stage, tools, pages)


def _box(inside: str, tools: str, pages: str = "") -> str:
    tools = f'<div class="stepcot-tools">{tools}</div>'
    return frame(f'<div class="stepcot-drop">{_FILES}{inside}{tools}{pages}</div>')


def _pages(upload: Upload, room: bool) -> str:
    near = upload.near()
    pages = "".join(
        f'<button data-send="page" data-value="{number}" aria-label="Page {number}" '
        f'aria-current="{str(number == upload.page).lower()}">'
        f'<img src="{url}" alt="">{number}</button>'
        for number, url in near.items()
    )
    back = button("‹", "page", min(near) - 1) * (min(near) > 1)
    forward = button("›", "page", max(near) + 1) * (max(near) < upload.pages)
    also = '<button name="add" value="1">Add this page too</button>' * room
    return (
        f'<div class="stepcot-pages">{back}{pages}{forward}</div><form class="stepcot-tools">'
        f'<label>Page <input name="value" type="number" min="1" max="{upload.pages}" '
        f'value="{upload.page}" required> of {upload.pages}</label><button>Go</button>{also}</form>'
    )
