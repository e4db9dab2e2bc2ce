"""A visitor's recent questions, each with its trace as text, which is much smaller than pixels."""

import functools
import hashlib
import itertools
import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcot.app.limits import Limits
from stepcot.core.settings import Sampling
from stepcot.trace import Trace, picture_of, trace_from


@dataclass(frozen=True)
class Entry:
    id: str
    digest: str  # Of the image, the question and the steps.
    question: str
    answer: str
    thumbnail_url: str
    image_url: str
    trace_json: str  # Without the image, so that it is stored once for all its questions.

    @functools.cached_property
    def how(self) -> str:
        """The settings that tell it from another run of its question."""
        settings = json.loads(self.trace_json)["settings"]
        names = dict.fromkeys((settings.get("writers") or {}).values())
        said = [" and ".join(names) or str(settings.get("model", "a reply")).rpartition("/")[2]]
        said += [f"{settings['n']} chains"] if "n" in settings else []
        said += [
            f"{name} {settings[name]}"
            for name in ("seed", "temperature", "strategy", "select")
            if settings.get(name, getattr(Sampling, name)) != getattr(Sampling, name)
        ]
        return ", ".join(said + ["edited"] * ("vote_from" in settings))

    @property
    def trace(self) -> Trace:
        return trace_from(json.loads(self.trace_json) | {"image": self.image_url})


def entry_of(trace: Trace) -> Entry:
    picture, data = picture_of(trace), replace(trace, _picture=None).to_dict()
    thumbnail, url = (picture.thumbnail_url, picture.url) if picture else ("", "")
    content = json.dumps([url, data["question"], data["choices"], data["nodes"], data["facts"]])
    digest, answer = hashlib.sha256(content.encode()).hexdigest(), data["answer"] or ""
    return Entry(uuid.uuid4().hex, digest, trace.question, answer, thumbnail, url, json.dumps(data))


def remember(
    recent: Sequence[Entry], entry: Entry, in_place_of: str | None, limits: Limits
) -> tuple[Entry, ...]:
    """`entry` first, under the id that it replaces or that the same trace already has."""
    same = next((one.id for one in recent if one.digest == entry.digest), entry.id)
    entry = replace(entry, id=in_place_of or same)
    older = [one for one in recent if one.id not in (entry.id, same)][: limits.recent - 1]
    sizes = itertools.accumulate(len(one.image_url) + len(one.trace_json) for one in older)
    fitting = sum(size <= limits.recent_bytes for size in sizes)
    return entry, *older[:fitting]
