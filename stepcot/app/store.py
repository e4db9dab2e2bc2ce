"""Visitors' work on disk, a folder each, so that it outlasts the server."""

import contextlib
import hashlib
import json
import shutil
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from stepcot.app import fields
from stepcot.app.documents import Upload
from stepcot.app.limits import Limits
from stepcot.app.recent import Entry
from stepcot.app.state import Notice, Result, Shared, State
from stepcot.core.errors import StepcotError
from stepcot.core.files import write_bytes, write_text, writing
from stepcot.core.picture import Picture
from stepcot.trace import picture_of

FORMAT = "stepcot.visit"
VERSION = 2

Tabs = Mapping[str, State]
"""By their names, with the one that was used last at the end."""

_INDEX = "visit.json"
_LARGE = ("thumbnail_url", "image_url", "trace_json")
_RESTARTED = "The app was restarted before it finished: try again."
_UNREADABLE = "Your earlier work could not be read back, so this is a fresh start."


class Folder:
    """A small index, and each image and trace in a file that is named by its content."""

    def __init__(self, root: Path, key: str) -> None:
        self.path = root / _digest(key)
        self._names: dict[str | bytes, str] = {}  # So that a keystroke hashes no image.
        self._written = ""

    def load(self) -> Tabs:
        try:
            index = json.loads((self.path / _INDEX).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError):
            index = {}
        try:
            return self._tabs(index)
        except (OSError, ValueError, LookupError, TypeError, StepcotError):
            with contextlib.suppress(OSError):  # Kept for the operator, until it expires.
                self.path.rename(self.path.with_suffix(f".{time.time_ns()}.unreadable"))
            return {"": State(notice=Notice(_UNREADABLE, error=True))}

    def save(self, tabs: Tabs, shared: Shared) -> None:
        names: dict[str | bytes, str] = {}

        def name(content: str | bytes | None) -> str:
            if content and content not in names:
                names[content] = self._names.get(content) or _digest(content)
            return names[content] if content else ""

        text = json.dumps(_index(tabs, shared, name))
        if text == self._written and self.path.exists():
            return
        with writing(self.path):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            for content, file in names.items():
                if not (self.path / file).exists():
                    write_bytes(self.path / file, _bytes(content))
            write_text(self.path / _INDEX, text)
            for path in self.path.iterdir():
                if path.name != _INDEX and path.name not in names.values():
                    path.unlink(missing_ok=True)
        self._names, self._written = names, text

    def touch(self) -> None:
        """Work is kept for a time from the last visit, even one that only looked."""
        with contextlib.suppress(OSError):
            if self.path.is_dir():
                self.path.touch()

    def _tabs(self, index: dict[str, Any]) -> Tabs:
        index = _from_version_1(index) if index["version"] == 1 else index
        if (index["format"], index["version"]) != (FORMAT, VERSION):
            raise ValueError
        labels = {
            (row["question"], self._text(row["image"]) or None): {
                tuple(k): v for k, v in row["marks"]
            }
            for row in index["labels"]
        }
        shared = Shared(labels, tuple(map(self._entry, index["recent"])))
        return {name: self._state(tab, shared) for name, tab in index["tabs"].items()}

    def _state(self, tab: dict[str, Any], shared: Shared) -> State:
        uploads = (Upload((self.path / file).read_bytes(), *rest) for file, *rest in tab["uploads"])
        state = State(
            uploads=tuple(uploads),
            fields=fields.DEFAULTS | tab["fields"],
            notice=Notice(_RESTARTED) if tab["running"] else None,
            shared=shared,
        )
        if tab["result"]:
            result = Result(entry := self._entry(tab["result"]), entry.trace, tab["leaf"])
            return replace(state, result=result, picture=picture_of(result.trace))
        url = self._text(tab["image"])
        return replace(state, picture=Picture.from_url(url) if url else None)

    def _entry(self, row: dict[str, str]) -> Entry:
        return Entry(**row | {key: self._text(row[key]) for key in _LARGE})

    def _text(self, name: str) -> str:
        return (self.path / name).read_text("utf-8") if name else ""


def sweep(root: Path, limits: Limits) -> None:
    """Delete the work that has expired, and then the oldest until the rest fits."""
    folders = []
    for path in root.glob("*"):
        with contextlib.suppress(OSError):  # Its visitor is saving right now.
            folders.append(
                (path.stat().st_mtime, sum(f.stat().st_size for f in path.iterdir()), path)
            )
    total = 0
    for used, size, path in sorted(folders, reverse=True):
        total += size
        full = limits.stored_bytes is not None and total > limits.stored_bytes
        if full or time.time() - used > limits.kept_seconds:
            shutil.rmtree(path, ignore_errors=True)


def _index(tabs: Tabs, shared: Shared, name: Any) -> dict[str, Any]:
    def entry(one: Entry) -> dict[str, str]:
        return asdict(one) | {key: name(getattr(one, key)) for key in _LARGE}

    def tab(state: State) -> dict[str, Any]:
        return {
            "fields": state.fields,
            "image": name(state.picture and state.picture.url),
            "uploads": [[name(one.data), one.page, one.pages] for one in state.uploads],
            "result": state.result and entry(state.result.entry),
            "leaf": state.result and state.result.leaf,
            "running": state.job is not None,
        }

    return {
        "format": FORMAT,
        "version": VERSION,
        "tabs": {key: tab(state) for key, state in tabs.items()},
        "recent": list(map(entry, shared.recent)),
        "labels": [
            {"question": question, "image": name(url), "marks": list(marks.items())}
            for (question, url), marks in shared.labels.items()
        ],
    }


def _from_version_1(index: dict[str, Any]) -> dict[str, Any]:
    """It had one tab, with one file, and its result was the first of the recent questions."""
    result = None if index["leaf"] is None else index["recent"][0]
    tab = index | {"uploads": [[index["original"]]] if index["original"] else [], "result": result}
    return index | {"version": 2, "tabs": {"": tab}}


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _digest(content: str | bytes) -> str:
    return hashlib.sha256(_bytes(content)).hexdigest()[:32]
