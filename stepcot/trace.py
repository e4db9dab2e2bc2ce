"""The saved record of one question: its image, its tree of scored steps, and its answer."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.files import write_text
from stepcot.core.picture import Picture
from stepcot.core.problem import well_formed
from stepcot.core.steps import ANSWER, KINDS, Step
from stepcot.core.tree import Node, Region, Score, Tree
from stepcot.search.outcome import Outcome
from stepcot.settings import Sampling
from stepcot.view import cards

FORMAT = "stepcot.trace"
VERSION = 1
MAX_FILE_BYTES = 50_000_000
MAX_NODES = 20_000
MAX_DEPTH = 200

_OPENING = '<script type="application/json" id="stepcot-trace">'


@dataclass(frozen=True, repr=False)
class Trace:
    question: str
    choices: tuple[str, ...]
    settings: Mapping[str, Any]
    usage: Mapping[str, float]
    _tree: Tree
    _picture: Picture | None
    _note: str  # What the scores mean.
    done: bool = True

    @property
    def answer(self) -> str | None:
        """The chosen answer; None while chains are growing, or if none reached one."""
        winner = outcome_of(self).winner
        return winner.answer if winner else None

    @property
    def image(self) -> Image.Image | None:
        return self._picture.image if self._picture else None

    @property
    def nodes(self) -> list[dict[str, Any]]:
        return [node_dict(node) for node in self._tree]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "question": self.question,
            "choices": list(self.choices),
            "answer": self.answer,
            "done": self.done,
            "settings": dict(self.settings),
            "usage": dict(self.usage),
            "note": self._note,
            "nodes": self.nodes,
            "image": self._picture.url if self._picture else None,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, or for a name that ends in `.html` a page that opens offline."""
        file, data = Path(path).expanduser(), json.dumps(self.to_dict())
        if file.suffix.lower() in (".html", ".htm"):
            embedded = _OPENING + data.replace("<", "\\u003c") + "</script>"
            data = cards.page(self.question, self._cards() + embedded)
        write_text(file, data)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Trace":
        """Read what `save` wrote. The file is checked, and nothing that it names is opened."""
        file = Path(path).expanduser()
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise StepcotError(
                    f"{file} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB."
                )
            raw = file.read_bytes()
        except OSError as error:
            raise StepcotError(f"{file} cannot be read: {error.strerror}.") from error
        try:
            text = raw.decode(json.detect_encoding(raw))
            if not text.lstrip().startswith("{"):
                text = text.partition(_OPENING)[2].partition("</script>")[0]
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise StepcotError(f"{file} is not a stepcot trace, or is cut short.") from error
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise StepcotError(f"{file} is not a stepcot trace.")
        try:
            return _from_dict(data)
        except (KeyError, TypeError, AttributeError, OverflowError) as error:
            raise StepcotError(
                f"The trace in {file} is damaged: bad or missing {error}."
            ) from error

    def _cards(self) -> str:
        problem = cards.problem(
            self.question, self.choices, self._picture.url if self._picture else None
        )
        outcome = outcome_of(self)
        lead = cards.lead(outcome, self._note, "Unfinished.")
        return cards.frame(problem, lead, cards.others(outcome), picture=self._picture)

    def _repr_html_(self) -> str:
        return f"<style>{cards.CSS}</style>{self._cards()}"

    def __repr__(self) -> str:
        return f"Trace({self.question!r}, answer={self.answer!r}, nodes={len(self._tree.nodes)})"


def outcome_of(trace: Trace) -> Outcome:
    settings = trace.settings
    rule, score = (
        settings.get(name, getattr(Sampling, name)) for name in ("select", "chain_score")
    )
    return Outcome(
        trace._tree, trace.choices, rule, score, trace.done, settings.get("vote_from", 0)
    )


def node_dict(node: Node) -> dict[str, Any]:
    optional = {
        "probabilities": [float(f"{chance:.4g}") for chance in node.step.probabilities],
        "evidence": {name: list(map(list, boxes)) for name, boxes in node.score.evidence.items()},
    }
    return {
        "id": node.id,
        "parent": node.parent,
        "kind": node.step.kind,
        "text": node.step.text,
        "computed": [list(span) for span in node.step.computed],
        "reward": node.score.reward,
        "confidence": node.score.confidence,
        "scores": dict(node.score.dimensions),
    } | {key: value for key, value in optional.items() if value}


def _from_dict(data: dict[str, Any]) -> Trace:
    if _get(data, "version", int) > VERSION:
        raise StepcotError(
            f"The trace has format version {data['version']}, and this stepcot reads up to "
            f"version {VERSION}: upgrade stepcot."
        )
    settings = _get(data, "settings", dict, {})
    Sampling(**{name: settings[name] for name in ("select", "chain_score") if name in settings})
    _get(settings, "vote_from", int, 0)
    url = _get(data, "image", str, "")
    return Trace(
        _get(data, "question", str),
        tuple(well_formed(str(choice)) for choice in _get(data, "choices", list, [])),
        settings,
        _get(data, "usage", dict, {}),
        _tree(_get(data, "nodes", list)),
        Picture.from_url(url) if url else None,
        _get(data, "note", str, ""),
        _get(data, "done", bool, True),
    )


def _tree(rows: list[dict[str, Any]]) -> Tree:
    if len(rows) > MAX_NODES:
        raise StepcotError(f"The trace has more nodes than the limit of {MAX_NODES}.")
    nodes: list[Node] = []
    depths: dict[int | None, int] = {None: 0}
    ended = set()
    for row in rows:
        number, parent, kind = _get(row, "id", int), row.get("parent"), _get(row, "kind", str)
        if number in depths:
            raise StepcotError(f"The trace has two nodes with the id {number}.")
        if parent not in depths or parent in ended:  # Parents come first, so no cycle can pass.
            raise StepcotError(f"Node {number} of the trace has no earlier step as its parent.")
        depths[number] = depths[parent] + 1
        if depths[number] > MAX_DEPTH:
            raise StepcotError(f"The trace has a chain longer than the limit of {MAX_DEPTH} steps.")
        if kind not in KINDS:
            raise StepcotError(f"Node {number} of the trace has an unknown kind, {kind[:30]!r}.")
        if kind == ANSWER:
            ended.add(number)
        spans = _get(row, "computed", list, [])
        ends = [end for span in spans for end in span]
        if any(len(span) != 2 for span in spans) or ends != sorted(
            e for e in ends if type(e) is int
        ):
            raise KeyError("computed")
        chances = _shares(_get(row, "probabilities", list, []), "probabilities")
        step = Step(kind, _get(row, "text", str), tuple(map(tuple, spans)), chances)
        scores = _get(row, "scores", dict, {})
        dimensions = {well_formed(name): _share(scores, name) for name in scores}
        score = Score(_share(row, "reward"), _share(row, "confidence"), dimensions, _evidence(row))
        nodes.append(Node(number, parent, step, score))
    return Tree(tuple(nodes))


def _evidence(row: Mapping[str, Any]) -> dict[str, tuple[Region, ...]]:
    def region(box: Any) -> Region:
        if type(box) is not list or len(box) != 4:
            raise KeyError("evidence")
        left, top, right, bottom = _shares(box, "evidence")
        return left, top, right, bottom

    found = _get(row, "evidence", dict, {})
    return {well_formed(name): tuple(map(region, _get(found, name, list))) for name in found}


def _get(data: Mapping[str, Any], key: str, kind: type, default: object = None) -> Any:
    value = default if data.get(key) is None else data[key]
    if type(value) is not kind:
        raise KeyError(key)
    return well_formed(value) if isinstance(value, str) else value


def _shares(values: list[Any], key: str) -> tuple[float, ...]:
    return tuple(_share({key: value}, key) for value in values)


def _share(data: Mapping[str, Any], key: str) -> float:
    value = data[key]
    if type(value) not in (int, float) or not math.isfinite(value) or not 0 <= value <= 1:
        raise KeyError(key)
    return float(value)
