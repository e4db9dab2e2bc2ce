"""From a Reasoner's arguments to its policy and its scorer."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stepcot.auditor import Auditor
from stepcot.core.errors import StepcotError
from stepcot.core.hardware import choose_device
from stepcot.core.protocols import Scorer
from stepcot.core.settings import MODEL, Tiles, tiles_for
from stepcot.facts.ocr import Ocr
from stepcot.facts.store import Specialists
from stepcot.models.adapter import Adapter, base_model, find_adapter, shipped_folder
from stepcot.models.chat import Chat
from stepcot.models.prompted import PromptedPolicy
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.pipeline import Pipeline
from stepcot.runs import scorer_for, tiles_with
from stepcot.tools.declaration import Tool
from stepcot.tools.toolbox import choose_tools
from stepcot.verify.confidence import ConfidenceScorer
from stepcot.verify.custom import CustomScorer
from stepcot.verify.judge import JudgeScorer
from stepcot.verify.prm.scorer import PrmScorer
from stepcot.verify.prm.weights import load_prm
from stepcot.verify.verifier import Verifier
from stepcot.verify.witnesses.finding import Witness
from stepcot.verify.witnesses.registry import choose_witnesses


def assemble(
    model: str | None,
    adapter: str | None,
    scorer: str | Scorer,
    tiles: Tiles | None,
    witnesses: Sequence[str | Witness] | None,
    device: str | None,
    server: str | None,
    arithmetic: bool,
    tools: Sequence[str | Tool] | None = None,
    int8: bool | None = None,
    extra_body: Mapping[str, Any] | None = None,
) -> Pipeline:
    """The cheap checks come first. If `int8` is given, the model runs as it does in training."""
    name = "" if server else model or base_model(adapter, MODEL)
    chosen: Scorer = ConfidenceScorer() if isinstance(scorer, str) else CustomScorer(scorer)
    scorer = scorer_for(adapter, scorer) if isinstance(scorer, str) else scorer
    trained = isinstance(scorer, str) and scorer not in ("confidence", "judge", "verifier")
    prm = load_prm(str(scorer), name) if trained else None
    if witnesses and (scorer == "confidence" or not isinstance(scorer, str)):
        title = scorer if isinstance(scorer, str) else chosen.name
        raise StepcotError(f"The {title} scorer takes no witnesses: leave them out.")
    heard, offered = choose_witnesses(witnesses), choose_tools(tools)
    if server and (adapter not in (None, "auto", "none") or tiles not in (None, 1)):
        raise StepcotError("A server has its own weights and tiles: leave those options out.")
    weights = None if server else find_adapter(adapter, name)
    settings: dict[str, Any] = {"model": _shown(name), "adapter": weights and weights.name}
    policy: TunedPolicy | PromptedPolicy
    tuned = None
    if weights:
        _check_tuned(scorer, extra_body)
        tiles, tuned = tiles_for(name, tiles_with(adapter, tiles)), Model(name, device, int8)
        spares_tiles = _is_shipped(weights, name) and int8 is None
        policy = TunedPolicy(tuned, weights, tiles, arithmetic, tools, spares_tiles)
        settings["tiles"] = tiles
    else:
        most = None if server or tiles is None else tiles_for(name, tiles)
        settings |= _extra_settings(extra_body)
        chat = _chat(server, model if server else name, device, extra_body or {})
        policy = PromptedPolicy(chat, offered, arithmetic, scorer == "confidence", most)
        settings |= {"model": _shown(chat.name)} | ({"served": True} if server else {"tiles": most})
    settings |= {"arithmetic": arithmetic, "tools": policy.toolbox.names}
    if scorer == "confidence" or not isinstance(scorer, str):
        return Pipeline(policy, chosen, settings | {"scorer": chosen.name, "witnesses": []})
    specialists = policy.toolbox.specialists
    # The shipped PRM knows its own model's steps. For all others the verifier does better.
    if prm and (scorer != "auto" or weights and prm.adapter.is_for(name)):
        scoring = PrmScorer(prm, tuned, heard, tiles or 1, device, policy.toolbox)
        if prm.calibration and weights and weights.id == prm.adapter.id:
            settings["calibration"] = prm.calibration
        settings |= {"scorer": scoring.name, "witnesses": [*scoring.backbone.witnesses.named]}
        others = _auditor(Verifier(specialists, heard)) if scorer == "auto" else None
        # A borrowed one prefers what its own model sees, so it must not overrule a vote.
        return Pipeline(
            policy, scoring, settings, "soft" if scoring.borrowed else "product", others
        )
    chosen = verifier = Verifier(specialists, heard)
    if scorer == "judge" and isinstance(policy, PromptedPolicy):
        chosen = JudgeScorer(chat, policy.untuned, verifier, specialists.facts_of)
    settings |= {"scorer": chosen.name, "witnesses": [*verifier.witnesses.named]}
    return Pipeline(
        policy, chosen, settings, "product" if scorer == "judge" else verifier.chain_score
    )


def served(address: str, model: str, key: str, specialists: Specialists) -> Pipeline:
    """A server's model with the usual tools and the verifier, and with no key but this one."""
    from stepcot.models.server.client import Server

    policy = PromptedPolicy(
        Server(address, model, key=key), choose_tools(None), specialists=specialists
    )
    verifier = Verifier(specialists, choose_witnesses(None))
    settings = {"model": _shown(model), "adapter": None, "served": True, "arithmetic": True}
    checks = {"scorer": verifier.name, "witnesses": [*verifier.witnesses.named]}
    tools = {"tools": policy.toolbox.names}
    return Pipeline(policy, verifier, {**settings, **tools, **checks}, verifier.chain_score)


def verifying(witnesses: Sequence[str | Witness] | None, device: str | None) -> Auditor:
    """The verifier by itself, with no vision-language model."""
    heard = choose_witnesses(witnesses)
    return _auditor(Verifier(Specialists(Ocr(), str(choose_device(device))), heard))


def _auditor(verifier: Verifier) -> Auditor:
    settings = {"scorer": verifier.name, "witnesses": [*verifier.witnesses.named]}
    return Auditor(verifier, settings | {"chain_score": verifier.chain_score})


def _chat(server: str | None, name: Any, device: str | None, extra: Mapping[str, Any]) -> Chat:
    """Each takes a while to import."""
    if server:
        from stepcot.models.server.client import Server

        return Server(server, name, extra)
    from stepcot.models.local import Local

    return Local(name, device, extra)


def _check_tuned(scorer: object, extra_body: object) -> None:
    if scorer == "judge":
        raise StepcotError("An adapter cannot be the judge: give --server, or another scorer.")
    if extra_body:
        raise StepcotError("An adapter takes no extra_body: it is for a server or a chat model.")


def _is_shipped(weights: Adapter, model: str) -> bool:
    """Sparing tiles was measured on the shipped adapter. Others see as they were trained to."""
    return weights.folder.name == shipped_folder(model).name


def _shown(name: str) -> str:
    """Traces are shared, and so do not say where a folder is."""
    return Path(name).name if Path(name).is_absolute() or Path(name).is_dir() else name


def _extra_settings(extra: Mapping[str, Any] | None) -> dict[str, str]:
    """A value may be a secret, so a digest stands for them. A run resumes only with the same."""
    try:
        digest = hashlib.sha256(json.dumps({**(extra or {})}, sort_keys=True).encode()).hexdigest()
    except (TypeError, ValueError) as error:
        raise StepcotError(f"extra_body must map names to JSON values: {error}.") from error
    return {"extra_body": f"{', '.join(extra)}@{digest[:8]}"} if extra else {}
