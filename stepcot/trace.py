"""The saved record of one question: its image, its tree of scored steps, and its answer."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.files import write_text
from stepcot.core.nodes import check_size, node_dict, read_tree, typed
from stepcot.core.picture import Picture
from stepcot.core.problem import question_text, well_formed
from stepcot.core.settings import CHAIN_SCORES, RULES, Sampling, one_of, whole
from stepcot.core.tree import Chain, Node, Tree
from stepcot.data.marks import Marked, labels_text, marks_of
from stepcot.facts.fact import Fact
from stepcot.facts.saved import MAX_FACTS, fact_dict, read_facts
from stepcot.migrations import trace_from_version_1
from stepcot.search.calibration import is_calibration
from stepcot.search.outcome import Outcome
from stepcot.view import cards, votes
from stepcot.view.branches import branches
from stepcot.view.facts import facts_table
from stepcot.view.markup import footnote

FORMAT = "stepcot.trace"
VERSION = 2
MAX_FILE_BYTES = 50_000_000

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
    facts: tuple[Fact, ...] = ()
    """What was read in the image's charts, tables and fields, with any corrections."""

    @property
    def answer(self) -> str | None:
        """The chosen answer; None while chains are growing, or if none reached one."""
        winner = outcome_of(self).winner
        return winner.answer if winner else None

    @property
    def confidence(self) -> float | None:
        """The chance that `answer` is right, for the default model with its PRM, to which that was
        fitted. For any other it is the answer's share of the votes."""
        return outcome_of(self).confidence

    @property
    def first_wrong(self) -> int | None:
        """The id of the first step in the winning chain that is judged false, if there is one."""
        node = chain_of(self).first_wrong if self._tree.nodes else None
        return node.id if node else None

    @property
    def image(self) -> Image.Image | None:
        return self._picture.image if self._picture else None

    @property
    def nodes(self) -> list[dict[str, Any]]:
        return [node_dict(node) for node in self._tree]

    @property
    def tally(self) -> list[dict[str, Any]]:
        """The distinct answers, winner first, each with the texts that were counted under it."""
        return [
            {"answer": c.answer, "key": c.key, "votes": c.votes, "weight": c.weight, "best": c.best}
            | {"texts": [chain.answer for chain in c.chains]}
            for c in outcome_of(self).candidates
        ]

    def revote(
        self, n: int | None = None, select: str | None = None, chain_score: str | None = None
    ) -> "Trace":
        """The same tree under another rule or chain score, or with only its first `n` votes."""
        given = {"select": select, "chain_score": chain_score}
        changes: dict[str, Any] = {k: value for k, value in given.items() if value is not None}
        _check_vote(changes)
        if n is not None:
            most = max(1, len(outcome_of(self).eligible))
            changes["voters"] = whole("The number of chains that vote", n, 1, most)
        return replace(self, settings={**self.settings, **changes})

    def explain(self, before: "Trace | None" = None) -> str:
        """Why the answer won, and what moved it from that of the trace `before`."""
        return votes.explain(outcome_of(self), outcome_of(before) if before else None)

    def mark(self, node_id: int, right: bool | None) -> "Trace":
        """A copy in which the step, and each identical sample of it, is marked. None unmarks."""
        if right not in (True, False, None):
            raise StepcotError("A mark is True, False or None.")
        wanted = [step.line for step in self._tree.chain_to(node_of(self, node_id).id).steps]
        alike = {
            chain.nodes[len(wanted) - 1].id
            for chain in self._tree.chains()
            if [step.line for step in chain.steps[: len(wanted)]] == wanted
        }
        return replace(
            self, _tree=self._tree.change(alike, mark=right if right is None else bool(right))
        )

    def save_labels(self, path: str | os.PathLike[str]) -> None:
        """Write the marked steps, with the image, as a data file for `stepcot train prm`."""
        if not (lines := labels_text([marked_of(self)])):
            raise StepcotError("No step of the trace is marked.")
        write_text(Path(path).expanduser(), lines)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "question": self.question,
            "choices": list(self.choices),
            "answer": self.answer,
            "confidence": self.confidence,
            "done": self.done,
            "settings": dict(self.settings),
            "usage": dict(self.usage),
            "note": self._note,
            "nodes": self.nodes,
            "facts": list(map(fact_dict, self.facts[:MAX_FACTS])),
            "image": self._picture.url if self._picture else None,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON, or for a name that ends in `.html` a page that opens offline."""
        file = Path(path).expanduser()
        write_text(
            file, page_of(self) if file.suffix.lower() in (".html", ".htm") else json_of(self)
        )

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
            return trace_from(data)
        except (KeyError, TypeError, AttributeError, OverflowError) as error:
            raise StepcotError(
                f"The trace in {file} is damaged: bad or missing {error}."
            ) from error

    def _repr_html_(self) -> str:
        return f"<style>{cards.CSS}</style>{cards_of(self)}"

    def __repr__(self) -> str:
        return f"Trace({self.question!r}, answer={self.answer!r}, nodes={len(self._tree.nodes)})"


def _check_vote(settings: Mapping[str, Any]) -> None:
    one_of("rule", settings.get("select", Sampling.select), RULES)
    one_of("chain score", settings.get("chain_score", Sampling.chain_score), CHAIN_SCORES)


# The rest of the package reaches a trace through these, which keeps them off its public face.


def tree_of(trace: Trace) -> Tree:
    return trace._tree


def picture_of(trace: Trace) -> Picture | None:
    return trace._picture


def note_of(trace: Trace) -> str:
    return trace._note


def node_of(trace: Trace, node_id: int) -> Node:
    found = next((node for node in trace._tree if node.id == node_id), None)
    if found is None:
        raise StepcotError(f"The trace has no node {repr(node_id)[:30]}.")
    return found


def chain_of(trace: Trace, node_id: int | None = None) -> Chain:
    """The leading chain through the node, or through any node."""
    shown = [group.chain for group in outcome_of(trace).groups()] + trace._tree.chains()
    if not shown:
        raise StepcotError("The trace has no steps.")
    node = shown[0].nodes[0] if node_id is None else node_of(trace, node_id)
    return next(chain for chain in shown if any(one is node for one in chain.nodes))


def marked_of(trace: Trace) -> Marked:
    url = trace._picture.url if trace._picture else None
    return Marked(question_text(trace.question, trace.choices), url, marks_of(trace._tree))


def side_by_side(traces: Mapping[str, Trace]) -> Trace:
    """One trace with the chains of several writers, which the same scorer has scored."""
    nodes: list[Node] = []
    writers: dict[str, str] = {}
    for name, trace in traces.items():
        shift = nodes[-1].id if nodes else 0
        for node in trace._tree:
            parent = None if node.parent is None else node.parent + shift
            nodes.append(replace(node, id=node.id + shift, parent=parent))
            writers |= {} if parent else {str(nodes[-1].id): well_formed(name)[:80] or "?"}
    check_size(tree := Tree(tuple(nodes)))
    first = next(iter(traces.values()))
    usage = {key: sum(one.usage.get(key, 0) for one in traces.values()) for key in first.usage}
    return replace(first, settings={**first.settings, "writers": writers}, usage=usage, _tree=tree)


def json_of(trace: Trace) -> str:
    return json.dumps(trace.to_dict())


def page_of(trace: Trace) -> str:
    embedded = _OPENING + json_of(trace).replace("<", "\\u003c") + "</script>"
    return cards.page(trace.question, cards_of(trace) + embedded)


def cards_of(trace: Trace, status: str = "Unfinished.") -> str:
    picture, outcome = trace._picture, outcome_of(trace)
    lead = cards.lead(outcome, trace._note, status, image_url=picture.url if picture else None)
    tree = branches(outcome) if any(node.pruned for node in trace._tree) else ""
    source = footnote(str(trace.settings.get("source") or ""))
    read = cards.fold("What stepcot read", facts_table(trace.facts)) if trace.facts else ""
    return cards.frame(source, lead, tree, read, picture=picture)


def outcome_of(trace: Trace) -> Outcome:
    get = trace.settings.get
    truth = get("truth")
    truths = truth if isinstance(truth, list | tuple) else [truth]
    return Outcome(
        trace._tree,
        trace.choices,
        get("select", Sampling.select),
        get("chain_score", Sampling.chain_score),
        trace.done,
        get("vote_from") or 0,
        get("voters"),
        get("answer_before"),
        trace.question,
        tuple(well_formed(str(one)) for one in truths if one not in (None, "")),
        tolerance=near if isinstance(near := get("tolerance"), float) and 0 < near <= 1 else 0.0,
        calibration=get("calibration"),
        writers={int(root): name for root, name in (get("writers") or {}).items()},
        planned=count if get("strategy") == "adaptive" and type(count := get("n")) is int else 0,
    )


def trace_from(data: dict[str, Any]) -> Trace:
    """The reverse of `to_dict`. A value of the wrong type raises KeyError with its key."""
    if typed(data, "version", int) > VERSION:
        raise StepcotError(
            f"The trace has format version {data['version']}, and this stepcot reads up to "
            f"version {VERSION}: upgrade stepcot."
        )
    data = trace_from_version_1(data) if data["version"] < 2 else data
    settings = typed(data, "settings", dict, {})
    if (weights := settings.get("calibration")) is not None and not is_calibration(weights):
        raise KeyError("calibration")
    _check_vote(settings)
    typed(settings, "vote_from", int, 0)
    writers = typed(settings, "writers", dict, {})
    if not all(
        root.isdecimal() and len(root) < 9 and typed(writers, root, str) for root in writers
    ):
        raise KeyError("writers")
    if typed(settings, "voters", int, 1) < 1:
        raise KeyError("voters")
    if "answer_before" in settings:
        settings["answer_before"] = typed(settings, "answer_before", str, "")
    url = typed(data, "image", str, "")
    return Trace(
        typed(data, "question", str),
        tuple(well_formed(str(choice)) for choice in typed(data, "choices", list, [])),
        settings,
        typed(data, "usage", dict, {}),
        read_tree(typed(data, "nodes", list)),
        Picture.from_url(url) if url else None,
        typed(data, "note", str, ""),
        typed(data, "done", bool, True),
        read_facts(typed(data, "facts", list, [])),
    )
