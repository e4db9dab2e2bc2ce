"""The inputs of the PRM's head for the steps of one question."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from stepcot.core.problem import Problem, question_text
from stepcot.core.steps import ANSWER, Path
from stepcot.core.tree import Region
from stepcot.engine.adapter import Adapter
from stepcot.engine.cache import TokenTree
from stepcot.engine.grammar import Grammar
from stepcot.engine.model import Model
from stepcot.scorers.prm import cues, reader
from stepcot.scorers.witnesses import panel
from stepcot.scorers.witnesses.panel import Panel
from stepcot.settings import Tiles

FEATURES = (
    *(f"likelihood: {name}" for name in reader.FEATURES),
    *(f"cue: {name}" for name in cues.FEATURES),
    *panel.FEATURES,
)


class Senses:
    """The frozen parts of a PRM."""

    def __init__(
        self,
        model: Model,
        adapter: Adapter,
        witnesses: Sequence[str],
        features: tuple[str, ...],
        tiles: Tiles,
    ) -> None:
        """`model` is the policy's. It lends its weights and encoded images if `adapter` fits it."""
        self.model, self.tiles = model.base_of(adapter), tiles
        self.decoder, self.grammar = self.model.decoder(adapter), Grammar(self.model.vocabulary)
        self.panel, self.features = Panel(witnesses, model.ocr), features


class Sheet:
    """One row for each distinct step. A step's row follows those of the steps before it."""

    def __init__(self, senses: Senses, problem: Problem, tree: TokenTree | None = None) -> None:
        """A `tree` that is given must hold this problem's image."""
        text = question_text(problem.question, problem.choices)
        prompt = senses.model.shared_prompt(senses.decoder, problem, text, senses.tiles, tree)
        self.page = reader.Page(senses.grammar, prompt.tree, prompt.end)
        self.rows: dict[Path, int] = {}
        self.evidence: list[Mapping[str, tuple[Region, ...]]] = []
        self._senses, self._question = senses, problem.question
        self._testify = senses.panel.start(problem)
        self._states: list[Tensor] = []
        self._features: list[list[float]] = []

    def add(self, path: Path) -> int:
        """The row of the path's last step. Nothing is computed until the inputs are asked for."""
        path = reader.plain(path)
        for depth in range(1, len(path) + 1):
            self.rows.setdefault(path[:depth], len(self.rows))
            self.page.span(path[:depth])
        return self.rows[path]

    def inputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The head's arguments for all rows."""
        if waiting := list(self.rows)[len(self._features) :]:
            self._read(waiting)
        depth = max(map(len, self.rows))
        earlier = [
            [self.rows[p[:d]] if d < len(p) else -1 for d in range(1, depth)] for p in self.rows
        ]
        return (
            torch.cat(self._states),
            torch.tensor(self._features),
            torch.tensor(earlier, dtype=torch.long),
            torch.tensor([path[-1].kind == ANSWER for path in self.rows]),
        )

    def _read(self, paths: Sequence[Path]) -> None:
        decoder, tree = self._senses.decoder, self.page.tree
        decoder.run([tree])
        spans = [self.page.span(path) for path in paths]
        self._states.append(reader.states(tree.hidden, spans).cpu())
        likelihoods = reader.likelihoods(tree.hidden, decoder.head, spans)
        for path, likelihood in zip(paths, likelihoods, strict=True):
            findings = self._testify(path)
            parts = {"likelihood": likelihood, "cue": cues.find_cues(self._question, path)}
            parts |= {name: dict(finding.features) for name, finding in findings.items()}
            found = {f"{part}: {k}": v for part, own in parts.items() for k, v in own.items()}
            self._features.append([float(found.get(name, 0)) for name in self._senses.features])
            self.evidence.append({name: f.regions for name, f in findings.items() if f.regions})
