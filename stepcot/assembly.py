"""From a Reasoner's arguments to its policy and its scorer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcot.core.errors import StepcotError
from stepcot.core.protocols import Scorer
from stepcot.engine.adapter import base_model, find_adapter
from stepcot.engine.model import Model
from stepcot.policies.local import LocalPolicy
from stepcot.scorers.confidence import ConfidenceScorer
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.scorers.prm.weights import load_prm
from stepcot.settings import MODEL, WITNESSES, Tiles, one_of, tiles_for

if TYPE_CHECKING:
    from stepcot.policies.remote import ServerPolicy


@dataclass(frozen=True)
class Parts:
    policy: "LocalPolicy | ServerPolicy"
    scorer: Scorer
    settings: dict[str, Any]  # For traces, which are shared: no key, address or folder's place.
    chain_score: str  # The one that "auto" stands for.


def assemble(
    model: str | None,
    adapter: str | None,
    scorer: str,
    tiles: Tiles | None,
    witnesses: Sequence[str] | None,
    device: str | None,
    server: str | None,
    arithmetic: bool,
) -> Parts:
    """The cheap checks come first."""
    name = "" if server else model or base_model(adapter, MODEL)
    prm = None if scorer in ("confidence", "judge") else load_prm(scorer, name)
    if witnesses and not prm:
        raise StepcotError(f"The {scorer} scorer takes no witnesses: leave them out.")
    heard = _witnesses(witnesses) if prm else []
    chosen: Scorer = ConfidenceScorer()
    policy: LocalPolicy | ServerPolicy
    local, chain_score = None, "product"
    if server is None:
        if scorer == "judge":
            raise StepcotError("The judge is a served model: give --server, or another scorer.")
        weights, tiles = find_adapter(adapter, name), tiles_for(name, tiles)
        policy = LocalPolicy(local := Model(name, device), weights, tiles, arithmetic)
        settings: dict[str, Any] = {"model": Path(name).name if Path(name).is_dir() else name}
        settings |= {"adapter": weights.name if weights else None}
        settings |= {"tiles": tiles, "arithmetic": arithmetic}
    else:
        if adapter not in (None, "auto", "none") or tiles not in (None, 1):
            raise StepcotError("A server has its own weights and tiles: leave those options out.")
        from stepcot.engine.server import Server  # The client takes a second to import.
        from stepcot.policies import remote
        from stepcot.scorers.judge import JudgeScorer

        served = Server(server, model)
        policy = remote.ServerPolicy(served, probabilities=scorer == "confidence")
        chosen = JudgeScorer(served) if scorer == "judge" else chosen
        name = Path(served.model).name if Path(served.model).is_absolute() else served.model
        settings = {"model": name, "adapter": None, "served": True, "arithmetic": False}
    if prm:
        chosen = PrmScorer(prm, local, heard, tiles or 1, device)
        if chosen.borrowed:  # It prefers what its own model sees, so it must not overrule a vote.
            chain_score = "soft"
        heard = list(chosen.senses.panel.witnesses)
    settings |= {"scorer": chosen.name, "witnesses": heard}
    return Parts(policy, chosen, settings, chain_score)


def _witnesses(names: Sequence[str] | None) -> list[str]:
    given = WITNESSES if names is None else [names] if isinstance(names, str) else list(names)
    for name in given:
        one_of("witness", name, WITNESSES)
    return [name for name in WITNESSES if name in given]
