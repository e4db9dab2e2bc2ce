"""Two runs on the same questions: which answers were won and lost, and where the chains part."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.core.intervals import estimate, percent
from stepcot.core.settings import RULES
from stepcot.core.tree import Chain
from stepcot.evaluate.pairing import Pair, pair_rows
from stepcot.evaluate.predictions import main_method, read_predictions, trace_of
from stepcot.runs import Json, Row, Run
from stepcot.trace import Trace, chain_of, outcome_of
from stepcot.view.markup import Table

CHANGES = {
    (False, True): "won",
    (True, False): "lost",
    (False, False): "both wrong",
    (True, True): "both right",
}


@dataclass(frozen=True)
class Side:
    """The answers of one model of an audit, or of one method of an evaluation."""

    run: Run
    name: str
    method: str
    rows: Sequence[Row]

    @property
    def has_traces(self) -> bool:
        """A run is often passed on without them, as they hold its images."""
        return (self.run.folder / "traces").is_dir()

    def right(self, row: Row) -> bool:
        return bool(row["right"][self.method])

    def chain(self, row: Row) -> tuple[Trace, Chain] | None:
        """The chain behind the answer. A baseline has none, and nor has an empty reply."""
        if not (
            self.has_traces and "trace" in row and self.method in ("default", "greedy", *RULES)
        ):
            return None
        trace = trace_of(self.run, row)
        if self.method == "greedy":
            return trace, outcome_of(trace).chains[0]
        return trace, chain_of(trace.revote(select=self.method) if self.method in RULES else trace)


@dataclass(frozen=True)
class Comparison:
    a: Side
    b: Side
    pairs: Sequence[Pair]  # The questions that both have, with a true answer.
    notes: Sequence[str]  # What a reader must know before trusting it.
    mixed: bool  # Whether each side has several models, each paired with its namesake.

    def change(self, pair: Pair) -> str:
        return CHANGES[self.a.right(pair[0]), self.b.right(pair[1])]


def compare(
    folders: Sequence[Path], models: Sequence[str] = (), methods: Sequence[str] = ()
) -> Comparison:
    """`folders` holds two runs, or one that has both sides. `models` and `methods` hold none, or
    one for each side."""
    runs = [Run(folder.expanduser()) for folder in (folders[0], folders[-1])]
    rows = [read_predictions(run) for run in runs]
    if runs[0].folder.resolve() == runs[1].folder.resolve() and not models and not methods:
        models = _models(rows[0]) if len(_models(rows[0])) == 2 else ()
        if not models and len(folders) == 1:
            held = ", ".join(_models(rows[0]) or rows[0][0]["answers"])
            raise StepcotError(
                f"Give a second run, or two sides of this one: --models or --methods. "
                f"It has {held}."
            )
    a, b = map(_side, runs, rows, models or (None, None), methods or (None, None))
    mixed = max(len(_models(side.rows)) for side in (a, b)) > 1
    if mixed and set(_models(a.rows)) != set(_models(b.rows)):
        held = "; ".join(f"{s.run.folder} has {', '.join(_models(s.rows)) or '-'}" for s in (a, b))
        raise StepcotError(f"Choose a model from each run with --models A B: {held}.")
    common = pair_rows(a.rows, b.rows, ("model",) if mixed else ())
    if not common:
        raise StepcotError(f"{a.name} and {b.name} have no question in common.")
    pairs = [pair for pair in common if all("right" in row for row in pair)]
    if not pairs:
        raise StepcotError(f"No question of {a.name} and {b.name} has a true answer in both.")
    return Comparison(a, b, pairs, _notes(a, b, common, pairs), mixed)


def every_pair(folder: Path) -> list[Json]:
    """The summary of each pair of an audit's models, if it has more than two."""
    run = Run(folder.expanduser())
    rows = read_predictions(run)
    sides = [_side(run, rows, model, None) for model in _models(rows)]
    found = []
    for a, b in itertools.combinations(sides if sides[2:] else (), 2):
        common = pair_rows(a.rows, b.rows, ())
        if pairs := [pair for pair in common if all("right" in row for row in pair)]:
            a, b = (replace(side, name=side.rows[0]["model"]) for side in (a, b))
            notes = _notes(a, b, common, pairs)
            found.append(summarise_comparison(Comparison(a, b, pairs, notes, False)))
    return found


def pairs_table(summaries: Sequence[Json]) -> Table:
    lines = [["A", "B", "questions", "B won", "B lost", "B - A, points (95% interval)"]]
    for one in summaries:
        counts = one["questions"], len(one["won"]), len(one["lost"])
        gain = percent(one["difference"], signed=True)
        lines.append([one["a"]["name"], one["b"]["name"], *map(str, counts), gain])
    return lines


def summarise_comparison(found: Comparison) -> Json:
    """`won` lists the ids that B gets right and A wrong, and `lost` the reverse."""
    images, sides = [row["image"] for row, _ in found.pairs], (found.a, found.b)
    marks = [[side.right(pair[i]) for pair in found.pairs] for i, side in enumerate(sides)]
    changes = list(map(found.change, found.pairs))
    summary: Json = {
        key: {"name": side.name, "method": side.method, "accuracy": estimate(own, images)}
        for key, side, own in zip("ab", sides, marks, strict=True)
    }
    summary["questions"] = len(found.pairs)
    summary["difference"] = estimate([b - a for a, b in zip(*marks, strict=True)], images, -1)
    for name in ("won", "lost"):
        summary[name] = [
            a["id"] for (a, _), c in zip(found.pairs, changes, strict=True) if c == name
        ]
    summary |= {
        "both_right": changes.count("both right"),
        "both_wrong": changes.count("both wrong"),
    }
    return summary | {"notes": list(found.notes)}


def comparison_table(summary: Json) -> Table:
    """A header, a line for each side, and one for the paired difference."""
    lines = [[k.upper(), summary[k]["name"], percent(summary[k]["accuracy"])] for k in "ab"]
    moves = f"{len(summary['won'])} won, {len(summary['lost'])} lost"
    gain = ["B - A", moves, percent(summary["difference"], signed=True)]
    return [["", "", "accuracy, % (95% interval)"], *lines, gain]


def describe_change(found: Comparison, pair: Pair) -> Json:
    """A question, the steps that its two chains share, and each one's steps from there on."""
    sides = found.a, found.b
    chains = [own and own[1] for own in map(Side.chain, sides, pair)]
    shared = parting(*chains)
    change: Json = {key: pair[0][key] for key in ("id", "question", "truth")}
    change |= {"model": pair[0]["model"]} if found.mixed else {}
    change["change"] = found.change(pair)
    change["shared"] = [step.text for step in chains[0].steps[:shared]] if chains[0] else []
    for key, side, row, chain in zip("ab", sides, pair, chains, strict=True):
        reply = row.get("replies", {}).get(side.method)
        own = change[key] = {"answer": row["answers"][side.method], "first_wrong_step": None}
        own["steps"] = [step.text for step in chain.steps[shared:]] if chain else []
        own |= {"reply": reply} if reply else {}
        if chain and chain.first_wrong:
            own["first_wrong_step"] = chain.nodes.index(chain.first_wrong) + 1
    return change


def parting(a: Chain | None, b: Chain | None) -> int:
    """How many first steps two chains share, whatever their case, spaces and full stops."""
    one, other = (
        ["".join(step.text.casefold().split()).rstrip(".") for step in chain.steps] if chain else []
        for chain in (a, b)
    )
    same = [x == y for x, y in zip(one, other, strict=False)]
    return [*same, False].index(False)


def _models(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row["model"] for row in rows if "model" in row))


def _side(run: Run, rows: Sequence[Row], model: str | None, method: str | None) -> Side:
    """An evaluation has no models to choose from, so any name does for it."""
    known, parts = _models(rows), [run.folder.resolve().name]
    if model is not None and known:
        if model not in known:
            raise StepcotError(f"{run.folder} has no model {model!r}: it has {', '.join(known)}.")
        rows, known = [row for row in rows if row["model"] == model], [model]
    if method is not None and method not in rows[0]["answers"]:
        held = ", ".join(rows[0]["answers"])
        raise StepcotError(f"{run.folder} has no method {method!r}: it has {held}.")
    method = method or main_method(rows[0])
    parts += [name for name in (*known[: len(known) == 1], method) if name != "default"]
    return Side(run, ": ".join(dict.fromkeys(parts)), method, rows)


def _notes(a: Side, b: Side, common: Sequence[Pair], pairs: Sequence[Pair]) -> list[str]:
    counts = {
        f"Rows left out because only {side.name} has their question": len(side.rows) - len(common)
        for side in (a, b)
    }
    counts["Questions left out for want of a true answer"] = len(common) - len(pairs)
    counts["Questions whose true answer differs between the runs"] = sum(
        one["truth"] != other["truth"] for one, other in pairs
    )
    notes = [f"{text}: {count}." for text, count in counts.items() if count]
    notes += [f"{s.name} is unfinished." for s in (a, b) if s.run.header["status"] != "finished"]
    notes += [
        f"{side.name} has lost its traces, so its chains are not shown."
        for side in (a, b)
        if not side.has_traces and any("trace" in row for row in side.rows)
    ]
    first, second = (side.run.header["settings"].get("tolerance", 0) for side in (a, b))
    if first != second:
        notes.append(f"The runs were graded with different tolerances, {first} and {second}.")
    return notes
