"""The flags that several commands share, and the objects that they stand for."""

import argparse
import gc
import importlib
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepcot.core.errors import StepcotError
from stepcot.core.settings import (
    CHAIN_SCORES,
    FAST_MODEL,
    MAX_CHAINS,
    MAX_TILES,
    MODEL,
    RULES,
    STRATEGIES,
    TOOLS,
    WITNESSES,
    Sampling,
)

if TYPE_CHECKING:
    from stepcot.auditor import Auditor
    from stepcot.reasoner import Reasoner

Add = Callable[..., Any]


def command(group: Any, name: str, run: Callable[[Namespace], None], text: str) -> Add:
    parser = group.add_parser(name, help=text, description=text, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser.add_argument


def between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"it must be from {low} to {high}")
        return value

    return number


def tile_count(text: str) -> float | str:
    return text if text == "auto" else between(1, MAX_TILES)(text)


def fields(text: str) -> dict[str, Any]:
    """A value is JSON, or else a bare word."""
    if text.lstrip().startswith("{"):
        return json.loads(text)
    name, value = text.split("=", 1)
    try:
        return {name: json.loads(value)}
    except ValueError:
        if value.lstrip().startswith(("{", "[")):
            raise
        return {name: value}


def add_model_flags(add: Add, model: str = FAST_MODEL, tiles: str = "1") -> None:
    """`model` and `tiles` describe the defaults."""
    add("--model", help=f"a hub name or a folder (that of --adapter, or {model})")
    add("--tiles", type=tile_count, help=f"the most of an image, or auto by its text ({tiles})")
    add("--device", help="a torch device (CUDA, MPS or the CPU, whichever is there)")


def add_reasoner_flags(add: Add) -> None:
    add_model_flags(add, MODEL, "auto or 1 with an adapter, or else the model's own")
    add("--server", metavar="URL", help="ollama, or an OpenAI-compatible server ($STEPCOT_SERVER)")
    add(
        "--extra-body",
        type=fields,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a further field of each request, such as reasoning_effort=low; or a JSON object",
    )
    add("--adapter", default="auto", help="a folder, auto for the shipped one, or none (auto)")
    add(
        "--scorer",
        default="auto",
        help="prm, verifier, confidence, judge or a PRM's folder (auto: prm for its own model's "
        "steps, and verifier for all others)",
    )
    add("--witnesses", metavar="NAMES", help=f"none, or some of {','.join(WITNESSES)} (all)")
    add_tools_flag(add)
    add("--no-arithmetic", action="store_true", help="leave the sums to the model")


def add_image_flags(add: Add) -> None:
    add("image", nargs="+", metavar="IMAGE", help="an image or a PDF, or up to four")
    add("--page", type=int, action="append", help="of a PDF, from 1; give one for each page")


def add_tools_flag(add: Add) -> None:
    add("--tools", metavar="NAMES", help=f"none, or some of {','.join(TOOLS)} (all)")


def tools_of(arguments: Namespace) -> tuple[str, ...]:
    if arguments.tools is None:
        return TOOLS
    names = tuple(name.strip() for name in arguments.tools.split(","))
    return () if names == ("none",) else names


def add_sampling_flags(add: Add) -> None:
    add("--n", type=int, default=Sampling.n, help=f"chains, up to {MAX_CHAINS} (%(default)s)")
    add("--seed", type=int, default=Sampling.seed, help="(%(default)s)")
    add("--temperature", type=float, default=Sampling.temperature, help="(%(default)s)")
    add("--strategy", choices=STRATEGIES, default=Sampling.strategy, help="(%(default)s)")
    add("--select", choices=RULES, default=Sampling.select, help="the rule (%(default)s)")
    add(
        "--chain-score",
        choices=("auto", *CHAIN_SCORES),
        default="auto",
        help="(auto: last with the verifier, soft with a PRM of another model, or else product)",
    )


def add_run_flags(add: Add) -> None:
    """For a command that grades rows into a run folder."""
    add("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    add("--limit", type=between(1, 10**9), metavar="K", help="use only the first K rows")
    add(
        "--tolerance",
        type=between(0.0, 1.0),
        default=0.0,
        help="relative, for numbers; ChartQA uses 0.05",
    )
    add("--resume", action="store_true", help="has no effect: the command always resumes")


def page_file(given: Path | None) -> Path | None:
    """The value of `--html`, checked so that a slip cannot overwrite a data file."""
    if given and given.suffix.lower() not in (".html", ".htm"):
        raise StepcotError("The name given to --html must end in .html.")
    return given and given.expanduser()


def _import_for_good(module: str) -> None:
    """torch's and transformers' objects last, yet collecting garbage among them costs seconds."""
    if module in sys.modules:
        return
    gc.disable()
    try:
        importlib.import_module(module)
        gc.freeze()
    finally:
        gc.enable()


def reasoner_of(arguments: Namespace) -> "Reasoner":
    _import_for_good("stepcot.reasoner")
    from stepcot.reasoner import Reasoner

    a = arguments
    server = a.server or os.environ.get("STEPCOT_SERVER") or None
    return Reasoner(
        a.model,
        a.adapter,
        a.scorer,
        a.tiles,
        _witnesses_of(a),
        a.device,
        server,
        not a.no_arithmetic,
        tools_of(a),
        {name: value for given in a.extra_body for name, value in given.items()},
    )


def auditor_of(arguments: Namespace) -> "Auditor":
    """A model is loaded only for a scorer that needs one."""
    _import_for_good("stepcot.reasoner")
    from stepcot.assembly import verifying
    from stepcot.reasoner import pipeline_of
    from stepcot.runs import scorer_for

    a = arguments
    if scorer_for(a.adapter, a.scorer) in ("auto", "verifier"):
        return verifying(_witnesses_of(a), a.device)
    return pipeline_of(reasoner_of(a)).auditor


def _witnesses_of(a: Namespace) -> list[str] | None:
    names = None if a.witnesses is None else a.witnesses.replace(",", " ").split()
    return [] if names == ["none"] else names


def sampling_of(arguments: Namespace) -> Sampling:
    a = arguments
    return Sampling(a.n, a.seed, a.temperature, a.strategy, a.select, a.chain_score)
