"""The commands' arguments."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepcot import __version__
from stepcot.cli import commands
from stepcot.cli.reading import add_read_flags
from stepcot.core.settings import (
    CHAIN_SCORES,
    FAST_MODEL,
    MAX_CHAINS,
    MAX_TEMPERATURE,
    MAX_TILES,
    METHODS,
    MODEL,
    REWARDS,
    RULES,
    STRATEGIES,
    WITNESSES,
    Sampling,
)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "stepcot",
        description="Step-level reasoning for vision-language models.",
        allow_abbrev=False,
    )
    root.add_argument("--version", action="version", version=__version__)
    top = root.add_subparsers(required=True, metavar="COMMAND")

    add = _command(top, "app", commands.app, "Start the explorer in a browser.")
    add("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
    add("--port", type=_between(1, 65535), help="the port (the first free one from 7860)")
    add("--runs", type=Path, nargs="+", default=[], metavar="RUN", help="for the Results tab")
    add("--public", action="store_true", help="use the tighter limits for strangers")
    _reasoner_options(add)

    add = _command(top, "ask", commands.ask, "Answer one question about an image.")
    add("image", metavar="IMAGE")
    add("question", metavar="QUESTION")
    add("--choice", action="append", help="a permitted answer; give one for each")
    add("--json", action="store_true", help="print the trace, and nothing else")
    add("--html", type=Path, metavar="FILE", help="also save the trace as a page")
    _sampling_options(add)
    _reasoner_options(add)

    add = _command(
        top, "eval", commands.evaluate, "Measure methods on a data set. Run it again to resume."
    )
    add("data", type=Path, metavar="DATA", help="JSON Lines, JSON, CSV, Parquet or a folder")
    add("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    add("--limit", type=_between(1, 10**9), metavar="K", help="use only the first K rows")
    add("--methods", nargs="+", metavar="NAME", help=f"all, or some of {', '.join(METHODS)}")
    add(
        "--tolerance",
        type=_between(0.0, 1.0),
        default=0.0,
        help="relative, for numbers; ChartQA uses 0.05",
    )
    add("--resume", action="store_true", help="has no effect: an evaluation always resumes")
    add_read_flags(add)
    _sampling_options(add)
    _reasoner_options(add)

    add = _command(top, "figures", commands.figures, "Draw the figures of some runs.")
    add("runs", type=Path, nargs="*", metavar="RUN", help="run folders (the shipped runs)")
    add("--out", type=Path, required=True, metavar="DIR")

    add = _command(top, "space", commands.space, "Stage a Hugging Face Space, and upload it.")
    add("folder", type=Path, metavar="DIR", help="empty, or staged before")
    add("--push", metavar="OWNER/NAME", help="upload it to this Space, which is made if need be")
    add(
        "--hardware", choices=("zerogpu", "cpu"), default="zerogpu", help="of a new Space (zerogpu)"
    )

    phases = top.add_parser("train", help="Train a phase.").add_subparsers(
        required=True, metavar="PHASE"
    )
    _sft_options(_command(phases, "sft", commands.train_sft, "Tune an adapter to reason in steps."))
    _prm_options(_command(phases, "prm", commands.train_prm, "Train a process reward model."))
    _ppo_options(_command(phases, "ppo", commands.train_ppo, "Improve a step adapter by PPO."))
    _data_commands(
        top.add_parser("data", help="Make data.").add_subparsers(required=True, metavar="SOURCE")
    )
    return root


Add = Callable[..., Any]


def _command(group: Any, name: str, run: Callable[[argparse.Namespace], None], text: str) -> Add:
    command = group.add_parser(name, help=text, description=text, allow_abbrev=False)
    command.set_defaults(run=run)
    return command.add_argument


def _between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"it must be from {low} to {high}")
        return value

    return number


def tile_count(text: str) -> float | str:
    return text if text == "auto" else _between(1, MAX_TILES)(text)


def _model_options(add: Add, model: str = FAST_MODEL, tiles: str = "1") -> None:
    """`model` and `tiles` describe the defaults."""
    add("--model", help=f"a hub name or a folder (that of --adapter, or {model})")
    add("--tiles", type=tile_count, help=f"the most of an image, or auto by its text ({tiles})")
    add("--device", help="a torch device (CUDA, MPS or the CPU, whichever is there)")


def _reasoner_options(add: Add) -> None:
    _model_options(add, MODEL, "auto for the 500M model, and 1 for others")
    add("--server", metavar="URL", help="an OpenAI-compatible server's address ($STEPCOT_SERVER)")
    add("--adapter", default="auto", help="a folder, auto for the shipped one, or none (auto)")
    add(
        "--scorer",
        default="auto",
        help="a PRM's folder, auto for the shipped one, confidence, or judge (auto)",
    )
    add("--witnesses", metavar="NAMES", help=f"none, or some of {','.join(WITNESSES)} (all)")
    add("--no-arithmetic", action="store_true", help="leave the sums to the model")


def _sampling_options(add: Add) -> None:
    add("--n", type=int, default=Sampling.n, help=f"chains, up to {MAX_CHAINS} (%(default)s)")
    add("--seed", type=int, default=Sampling.seed, help="(%(default)s)")
    add("--temperature", type=float, default=Sampling.temperature, help="(%(default)s)")
    add("--strategy", choices=STRATEGIES, default=Sampling.strategy, help="(%(default)s)")
    add("--select", choices=RULES, default=Sampling.select, help="the rule (%(default)s)")
    add(
        "--chain-score",
        choices=("auto", *CHAIN_SCORES),
        default="auto",
        help="(auto: soft if the PRM is on another model, or else product)",
    )


def _training_options(add: Add) -> None:
    add("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    add("--data", type=Path, action="append", default=[], help="your own rows; may be repeated")
    add("--resume", action="store_true", help="go on from the run's checkpoint")
    add("--images", type=_between(0, 10**6), help="generated images (400, or 0 with --data)")
    add("--seed", type=_between(0, 2**32), default=0, help="(0)")
    add_read_flags(add)


def _supervised_options(add: Add) -> None:
    _training_options(add)
    add("--drills", type=_between(0, 10**6), default=0, help="harder generated images (0)")
    add("--int8", action="store_true", help="twice as fast on a CPU with VNNI, and less exact")


def _sft_options(add: Add) -> None:
    _supervised_options(add)
    add("--questions", type=_between(1, 64), default=7, help="the most for an image in a pass (7)")
    add("--batch", type=_between(1, 1024), default=1, help="images in an update (1)")
    add("--passes", type=_between(1, 1000), default=1, help="over the images (1)")
    add("--adapter", help="what to start from (none, or the shipped one when --images is 0)")
    add("--rank", type=_between(1, 256), default=16, help="of a fresh adapter (16)")
    add(
        "--rate", type=_between(0.0, 1.0), default=6e-4, help="the peak learning rate (%(default)s)"
    )
    _model_options(add)


def _prm_options(add: Add) -> None:
    _supervised_options(add)
    add("--questions", type=_between(1, 64), default=4, help="for each generated image (4)")
    add("--rollouts", type=_between(1, 64), default=4, help="from each step of your rows (4)")
    add("--epochs", type=_between(1, 1000), default=12, help="(%(default)s)")
    add("--adapter", default="auto", help="the policy whose steps are labelled (the shipped one)")
    add("--scorer", help="what to start from (none, or the shipped PRM when --images is 0)")
    add("--rate", type=_between(0.0, 1.0), help="the peak (0.003, or 0.0005 from a trained PRM)")
    _model_options(add, tiles="1, or those of --scorer")


def _ppo_options(add: Add) -> None:
    _training_options(add)
    add("--reward", choices=REWARDS, default=REWARDS[0], help="where it comes from (%(default)s)")
    add("--updates", type=_between(1, 10**6), default=100, help="a resume may raise it (100)")
    add("--batch", type=_between(1, 256), default=1, help="images in an update (%(default)s)")
    add("--questions", type=_between(1, 64), help="for each of them (4; with agents 1)")
    add("--chains", type=_between(1, MAX_CHAINS), default=6, help="for each question (%(default)s)")
    add("--epochs", type=_between(1, 16), default=1, help="over an update's turns (%(default)s)")
    add(
        "--temperature",
        type=_between(0.1, MAX_TEMPERATURE),
        default=Sampling.temperature,
        help="(%(default)s)",
    )
    add("--rate", type=_between(0.0, 1.0), default=1e-4, help="(%(default)s)")
    add("--kl", type=_between(0.0, 100.0), default=0.05, help="the KL term's weight (%(default)s)")
    add("--held-out", type=_between(0, 10**4), default=40, help="images (%(default)s)")
    add("--every", type=_between(1, 10**6), default=20, help="updates between checks (%(default)s)")
    add("--adapter", default="auto", help="the policy to start from (the shipped one)")
    add("--scorer", default="auto", help="the PRM's folder (the shipped one)")
    _model_options(add)


def _data_commands(group: Any) -> None:
    add = _command(
        group, "generate", commands.generate, "Write generated charts, tables and scenes."
    )
    add("--out", type=Path, required=True, metavar="DIR")
    add("--split", choices=("train", "tune", "test", "drill"), default="test", help="(%(default)s)")
    add("--images", type=_between(1, 10**6), default=96, help="(%(default)s)")
    add("--questions", type=_between(1, 60), default=2, help="for each image (%(default)s)")
    add("--two-step", action="store_true", help="only questions that combine what they read")

    add = _command(group, "photos", commands.photos, "Write training rows for photos with boxes.")
    add("boxes", type=Path, metavar="BOXES", help="JSON Lines of image, width, height and boxes")
    add("--out", type=Path, required=True, metavar="FILE")
    add("--questions", type=_between(2, 60), default=4, help="for each photo (%(default)s)")
    add("--seed", type=int, default=0, help="(0)")
    add("--model", default=FAST_MODEL, help="the untuned model that answers (%(default)s)")
