"""The inputs of the PRM's head for the steps of one question."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from stepcot.core.problem import Problem, question_text
from stepcot.core.settings import Tiles
from stepcot.core.steps import ANSWER, Steps
from stepcot.models.adapter import Adapter
from stepcot.models.tuned.cache import TokenTree
from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import local_toolbox
from stepcot.tools.toolbox import Toolbox
from stepcot.verify.prm import calls, reader, relations
from stepcot.verify.verifier import with_call
from stepcot.verify.witnesses import registry
from stepcot.verify.witnesses.finding import Finding, Witness
from stepcot.verify.witnesses.registry import Witnesses

FEATURES = (
    *(f"likelihood: {name}" for name in reader.FEATURES),
    *(f"cue: {name}" for name in relations.FEATURES),
    *(one for name in ("arithmetic", "ocr", "shapes") for one in registry.FEATURES[name]),
)
TOOL_FEATURES = (*(f"calls: {name}" for name in calls.FEATURES), *registry.FEATURES["objects"])
"""Those that a PRM has as well if its adapter calls tools."""


class Backbone:
    """The frozen parts of a PRM."""

    def __init__(
        self,
        model: Model,
        adapter: Adapter,
        witnesses: Sequence[str | Witness],
        features: tuple[str, ...],
        tiles: Tiles,
        toolbox: Toolbox | None = None,
    ) -> None:
        """`model` is the policy's. It lends its weights and encoded images if `adapter` fits it."""
        self.model, self.tiles = model.base_of(adapter), tiles
        self.decoder, self.grammar = self.model.decoder(adapter), Grammar(self.model.vocabulary)
        self.toolbox = toolbox or local_toolbox(model)
        self.specialists, self.features = self.toolbox.specialists, features
        self.witnesses = Witnesses(witnesses, self.specialists)
        self.knows_tools = TOOL_FEATURES[0] in features


class StepFeatures:
    """One row for each distinct step. A step's row follows those of the steps before it."""

    def __init__(self, backbone: Backbone, problem: Problem, tree: TokenTree | None = None) -> None:
        """A `tree` that is given must hold this problem's image."""
        text = question_text(problem.question, problem.choices)
        prompt = backbone.model.shared_prompt(backbone.decoder, problem, text, backbone.tiles, tree)
        self.chains = reader.Chains(backbone.grammar, prompt.tree, prompt.end)
        self.rows: dict[Steps, int] = {}
        self.findings: list[Mapping[str, Finding]] = []
        self._backbone, self.question = backbone, problem.question
        self._check = backbone.witnesses.start(problem)
        self.evidence = backbone.specialists.evidence(problem.image)
        self.has_facts = bool(backbone.witnesses.facts(problem))
        self._states: list[Tensor] = []
        self._features: list[list[float]] = []

    def add(self, steps: Steps) -> int:
        """The row of the chain's last step. Nothing is computed until the inputs are asked for."""
        steps = reader.plain(steps, self._backbone.knows_tools)
        for depth in range(1, len(steps) + 1):
            self.rows.setdefault(steps[:depth], len(self.rows))
            self.chains.span(steps[:depth])
        return self.rows[steps]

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
            torch.tensor([steps[-1].kind == ANSWER for steps in self.rows]),
        )

    def _read(self, chains: Sequence[Steps]) -> None:
        decoder, tree = self._backbone.decoder, self.chains.tree
        decoder.run([tree])
        spans = [self.chains.span(steps) for steps in chains]
        self._states.append(reader.states(tree.hidden, spans).cpu())
        likelihoods = reader.likelihoods(tree.hidden, decoder.head, spans)
        for steps, likelihood in zip(chains, likelihoods, strict=True):
            findings = self._check(steps)
            parts = {
                "likelihood": likelihood,
                "cue": relations.find_relations(self.question, steps),
            }
            parts |= {name: dict(finding.features) for name, finding in findings.items()}
            parts["calls"] = calls.call_features(steps)
            if parts["calls"]["agrees"]:  # Neither the model nor a witness chose these words.
                parts = {name: parts[name] for name in ("cue", "calls")}
            found = {f"{part}: {k}": v for part, own in parts.items() for k, v in own.items()}
            self._features.append([float(found.get(name, 0)) for name in self._backbone.features])
            self.findings.append(with_call(findings, steps))
