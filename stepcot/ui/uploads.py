"""Guards on what a browser or an API client may hand to the app."""

from typing import Any, TypeVar

import gradio as gr
from gradio.utils import get_upload_folder, is_in_or_equal
from gradio_client.utils import is_http_url_like

Part = TypeVar("Part")


def image_input(**options: Any) -> gr.Image:
    """An image box that passes the uploaded file on untouched, for `load_image` to judge.

    Gradio's own reading flattens transparency and deep greys, and raises on a non-image.
    """
    box = gr.Image(type="filepath", image_mode=None, format="png", **options)
    setattr(box, "preprocess", _uploaded_path)  # noqa: B010
    return box


def local_files(part: Part) -> Part:
    """Make a file box or an upload button pass on a list of the paths that were uploaded."""

    def paths(payload: Any) -> list[str]:
        return list(filter(None, map(_uploaded_path, getattr(payload, "root", [payload]))))

    setattr(part, "preprocess", paths)  # noqa: B010
    return part


def refuse_urls(blocks: gr.Blocks) -> None:
    """Gradio downloads any URL that is sent as a file, to any component. Stop it first."""
    for block in blocks.blocks.values():
        setattr(block, "async_move_resource_to_block_cache", _local_only(block))  # noqa: B010


def _uploaded_path(payload: Any) -> str | None:
    # Gradio checks a path against its upload folder only if it came marked as a file.
    uploaded = payload and payload.path and is_in_or_equal(payload.path, get_upload_folder())
    return payload.path if uploaded else None


def _local_only(block: Any) -> Any:
    move = block.async_move_resource_to_block_cache

    async def guarded(path: Any) -> Any:
        if is_http_url_like(str(path)):
            raise gr.Error("stepcot fetches no URLs: upload the file.", print_exception=False)
        return await move(path)

    return guarded
