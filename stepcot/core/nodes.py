"""Trees as JSON rows and back. The rows may come from anyone, so each value is checked."""

import math
from collections.abc import Mapping
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.core.problem import well_formed
from stepcot.core.steps import ANSWER, KINDS, ROUTES, Call, Region, Step
from stepcot.core.tree import Node, Score, Tree

MAX_NODES = 20_000
MAX_DEPTH = 200
MAX_CHARS = 5_000_000


def node_dict(node: Node) -> dict[str, Any]:
    call = node.step.call
    evidence = {**node.score.evidence, **({call.tool: call.boxes} if call and call.boxes else {})}
    optional = {
        "tool": call and call.tool,
        "arguments": call and dict(call.arguments),
        "result": call and call.result,
        "route": node.step.route,
        "author": node.step.author,
        "numbers": call and list(call.numbers),
        "probabilities": [float(f"{chance:.4g}") for chance in node.step.probabilities],
        "evidence": {name: list(map(list, boxes)) for name, boxes in evidence.items()},
        "conclusion": node.step.conclusion,
        "replaces": node.step.replaces,
        "pruned": node.pruned,
        "witness": node.score.witness,
    }
    row: dict[str, Any] = {
        "id": node.id,
        "parent": node.parent,
        "kind": node.step.kind,
        "text": node.step.text,
        "computed": [list(span) for span in node.step.computed],
        "reward": node.score.reward,
        "confidence": node.score.confidence,
        "scores": dict(node.score.dimensions),
        "checked": node.checked,
        "verdict": node.verdict,
    }
    if call:
        row["tool_score"] = call.score
    if node.score.finding is not None:
        row["finding"] = node.score.finding
    row |= {key: value for key, value in optional.items() if value}
    return row if node.mark is None else row | {"mark": node.mark}


def read_tree(rows: list[dict[str, Any]]) -> Tree:
    """A value of the wrong type or range raises KeyError with its key."""
    if len(rows) > MAX_NODES:
        raise StepcotError(f"The trace has more nodes than the limit of {MAX_NODES}.")
    nodes: list[Node] = []
    depths: dict[int | None, int] = {None: 0}
    ended = set()
    for node in map(_node, rows):
        if node.id in depths:
            raise StepcotError(f"The trace has two nodes with the id {node.id}.")
        # Parents come first, so no cycle can pass.
        if node.parent not in depths or node.parent in ended:
            raise StepcotError(f"Node {node.id} of the trace has no earlier step as its parent.")
        depths[node.id] = depths[node.parent] + 1
        if depths[node.id] > MAX_DEPTH:
            raise StepcotError(f"The trace has a chain longer than the limit of {MAX_DEPTH} steps.")
        if node.step.kind == ANSWER:
            ended.add(node.id)
        nodes.append(node)
    check_size(tree := Tree(tuple(nodes)))
    return tree


def check_size(tree: Tree) -> None:
    """A step is drawn once for each chain through it, so that is how it counts."""
    sizes: dict[int | None, tuple[int, int]] = {None: (0, 0)}
    for node in tree:
        steps, chars = sizes[node.parent]
        score = node.score
        extras = [*score.dimensions, *score.evidence, score.finding or "", node.step.replaces]
        extras.append(score.witness)
        parts = len(extras) + len(node.step.computed) + sum(map(len, score.evidence.values()))
        if call := node.step.call:
            extras += [call.tool, call.result, str(call.arguments)]
            parts += len(call.boxes)
        sizes[node.id] = steps + 1, chars + len(node.step.text) + sum(map(len, extras)) + 8 * parts
    leaves = [sizes[number] for number in sizes.keys() - {node.parent for node in tree}]
    if sum(s for s, _ in leaves) > MAX_NODES or sum(c for _, c in leaves) > MAX_CHARS:
        raise StepcotError(
            f"The trace's chains pass the limit of {MAX_NODES} steps or {MAX_CHARS} characters."
        )


def typed(data: Mapping[str, Any], key: str, kind: type, default: object = None) -> Any:
    value = default if data.get(key) is None else data[key]
    if type(value) is not kind:
        raise KeyError(key)
    return well_formed(value) if isinstance(value, str) else value


def _node(row: Mapping[str, Any]) -> Node:
    number, kind = typed(row, "id", int), typed(row, "kind", str)
    if kind not in KINDS:
        raise StepcotError(f"Node {number} of the trace has an unknown kind, {kind[:30]!r}.")
    spans = typed(row, "computed", list, [])
    ends = [end for span in spans for end in span]
    if any(len(span) != 2 for span in spans) or ends != sorted(e for e in ends if type(e) is int):
        raise KeyError("computed")
    chances = _shares(typed(row, "probabilities", list, []), "probabilities")
    evidence, call = _evidence(row), None
    if tool := typed(row, "tool", str, ""):
        arguments, result = typed(row, "arguments", dict, {}), typed(row, "result", str, "")
        boxes, numbers = evidence.pop(tool, ()), tuple(typed(row, "numbers", list, []))
        sure = _share({"tool_score": 1} | dict(row), "tool_score")
        call = Call(tool, arguments, result, boxes, numbers, sure)
        if call.numbers and [type(number) for number in call.numbers] != [int] * len(call.boxes):
            raise KeyError("numbers")
    if (route := typed(row, "route", str, "")) not in ("", *ROUTES):
        raise KeyError("route")
    text, conclusion = typed(row, "text", str), typed(row, "conclusion", str, "") or None
    origin = route, typed(row, "replaces", str, ""), typed(row, "author", str, "")
    step = Step(kind, text, tuple(map(tuple, spans)), chances, call, conclusion, *origin)
    scores = typed(row, "scores", dict, {})
    dimensions = {well_formed(name): _share(scores, name) for name in scores}
    finding = None if row.get("finding") is None else typed(row, "finding", str)
    source = typed(row, "witness", str, ""), row.get("verdict") == "remark"
    rewards = _share(row, "reward"), _share(row, "confidence")
    score = Score(*rewards, dimensions, evidence, finding, "", *source)
    parent = None if row.get("parent") is None else typed(row, "parent", int)
    mark = None if row.get("mark") is None else typed(row, "mark", bool)
    return Node(number, parent, step, score, typed(row, "pruned", bool, False), mark)


def read_region(box: Any) -> Region:
    if type(box) is not list or len(box) != 4:
        raise KeyError("evidence")
    left, top, right, bottom = _shares(box, "evidence")
    return left, top, right, bottom


def _evidence(row: Mapping[str, Any]) -> dict[str, tuple[Region, ...]]:
    found = typed(row, "evidence", dict, {})
    return {well_formed(name): tuple(map(read_region, typed(found, name, list))) for name in found}


def _shares(values: list[Any], key: str) -> tuple[float, ...]:
    return tuple(_share({key: value}, key) for value in values)


def _share(data: Mapping[str, Any], key: str) -> float:
    value = data[key]
    if type(value) not in (int, float) or not math.isfinite(value) or not 0 <= value <= 1:
        raise KeyError(key)
    return float(value)
