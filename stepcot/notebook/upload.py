"""An upload button that never drops a file in silence, as ipywidgets' own does near 10 MB."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from stepcot.core.errors import StepcotError
from stepcot.core.images import MAX_BYTES


class Upload(anywidget.AnyWidget):
    """`value` is as `FileUpload`'s. It changes when a file starts to come, and when it ends."""

    _esm = files("stepcot.notebook").joinpath("upload.js").read_text("utf-8")
    max_bytes = traitlets.Int(MAX_BYTES).tag(sync=True)
    part_bytes = traitlets.Int(1_000_000).tag(sync=True)
    value = traitlets.Any(())

    def __init__(self) -> None:
        super().__init__()
        self._file: dict[str, Any] = {"name": "a file", "size": 1}
        self._parts: list[memoryview] = []
        self.on_msg(self._receive)

    def _receive(self, _: object, message: Mapping[str, Any], parts: Sequence[memoryview]) -> None:
        self._parts += parts
        if message["event"] == "start":
            self._file, self._parts = {"name": message["name"], "size": message["size"]}, []
            self.value = (self._file,)
        elif message["event"] == "end":
            content, self._parts = b"".join(self._parts), []
            self.value = (self._file | {"content": content},)


def content_of(file: Mapping[str, Any]) -> bytes:
    """The bytes of an upload that arrived whole."""
    if file["size"] > MAX_BYTES:
        raise StepcotError(
            f"The upload of {file['name']} was dropped: the limit is {MAX_BYTES // 10**6} MB."
        )
    content = bytes(file.get("content", b""))
    if len(content) < file["size"]:
        raise StepcotError(
            f"The upload of {file['name']} was dropped before all of it arrived: choose it again, "
            "or give its path."
        )
    return content
