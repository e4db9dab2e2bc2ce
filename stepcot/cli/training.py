"""The `train` commands."""

import math
from argparse import BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from stepcot.cli.flags import Add, add_model_flags, add_tools_flag, between, command, tools_of
from stepcot.cli.reading import add_read_flags, read_options
from stepcot.cli.tables import print_table
from stepcot.core.errors import StepcotError
from stepcot.core.settings import (
    FAST_MODEL,
    MODEL,
    Tiles,
    is_preset,
    tiles_for,
)
from stepcot.data.options import ReadOptions
from stepcot.runs import Run, scorer_for, tiles_with
from stepcot.train.recipes import (
    BASELINES,
    GENERATED_IMAGES,
    REPLAYED,
    SKILLS,
    AllRecipe,
    PpoRecipe,
    PrmRecipe,
    SftRecipe,
)
from stepcot.train.rl.rewards import REWARDS
from stepcot.view.terminal import printable

R = TypeVar("R", AllRecipe, SftRecipe, PrmRecipe, PpoRecipe)

_POLICY = "the policy to start from (the shipped one)"


def add_commands(top: Any) -> None:
    phases = top.add_parser("train", help="Train all phases, or one.").add_subparsers(
        required=True, metavar="PHASE"
    )
    add = command(phases, "all", train_all, "Learn from your images, by all three phases.")
    add("--data", type=Path, action="append", required=True, help="your rows; may be repeated")
    _add_run_flags(add, AllRecipe)
    add("--minutes", type=between(0.01, 1e6), help="a time budget for this start (none)")
    add("--adapter", default="auto", help=_POLICY)
    add("--scorer", default="auto", help="the PRM to start from (the shipped one)")
    add("--int8", action=BooleanOptionalAction, help="train in 8 bits (where that is faster)")
    add_model_flags(add, MODEL, "as in answering")

    add = command(phases, "sft", train_sft, "Tune an adapter to reason in steps.")
    _add_phase_flags(add, SftRecipe)
    add("--adapter", help="what to start from (none, or the shipped one when --images is 0)")
    add_model_flags(add)

    add = command(phases, "prm", train_prm, "Train a process reward model.")
    _add_phase_flags(add, PrmRecipe)
    add("--adapter", default="auto", help="the policy whose steps are labelled (the shipped one)")
    add("--scorer", help="what to start from (none, or the shipped PRM when --images is 0)")
    add_model_flags(add, tiles="1, or those of --scorer")

    add = command(phases, "ppo", train_ppo, "Improve a step adapter by PPO.")
    _add_phase_flags(add, PpoRecipe)
    named = "; ".join(f"{name}: {reward.title}" for name, reward in REWARDS.items())
    add("--reward", default=PpoRecipe.reward, help=f"{named}; or MODULE:NAME, your own (prm)")
    add("--updates", type=between(1, 10**6), default=100, help="a resume may raise it (100)")
    add(
        "--baseline",
        choices=BASELINES,
        default=PpoRecipe.baseline,
        help="GAE from a value head, or the group's returns alone (%(default)s)",
    )
    add("--adapter", default="auto", help=_POLICY)
    add("--scorer", default="auto", help="a PRM's folder, or verifier (the shipped PRM)")
    add_model_flags(add, tiles="as in answering")
    add_tools_flag(add)


def _add_phase_flags(add: Add, recipe: type[R]) -> None:
    add("--data", type=Path, action="append", default=[], help="your own rows; may be repeated")
    add("--images", type=between(0, 10**6), help="generated images (400, or 0 with --data)")
    add("--int8", action="store_true", help="faster on a CPU, and less exact")
    _add_run_flags(add, recipe)


def _add_run_flags(add: Add, recipe: type[R]) -> None:
    add("--out", type=Path, required=True, metavar="RUN", help="the run folder")
    add("--resume", action="store_true", help="go on from where the run stopped")
    add("--seed", type=between(0, 2**32), default=0, help="(0)")
    for field in fields(recipe):
        if flag := field.metadata:
            name = flag["name"] or field.name.replace("_", "-")
            text = flag["help"] if field.default is None else f"{flag['help']} (%(default)s)"
            kind = between(*flag["range"])
            add(f"--{name}", dest=field.name, type=kind, default=field.default, help=text)
    if "replay" in recipe.__dataclass_fields__:
        meaning = f"generated images that hold it to its start ({REPLAYED}, with --data)"
        add("--replay", type=between(0, 10**6), help=meaning)
    meaning = f"questions that check the shipped skills ({SKILLS}, with --data)"
    add("--skills", type=between(0, 10**4), help=meaning)
    add_read_flags(add)


def train_all(arguments: Namespace) -> None:
    from stepcot.core.hardware import choose_device
    from stepcot.train import phases, report

    a, model = arguments, _model_to_train(arguments, MODEL)
    scorer, tiles = scorer_for(a.adapter, a.scorer), _answering_tiles(a, model)
    int8 = choose_device(a.device).type == "cpu" if a.int8 is None else a.int8
    _protect(a, model, a.adapter)
    recipe = _recipe(AllRecipe, a, model=model, scorer=scorer, tiles=tiles, int8=int8)
    summary = phases.train_all(recipe, *_job(a), a.minutes or math.inf)
    print()
    print_table(report.table(summary))
    print("", *map(printable, report.remarks(summary)), sep="\n")
    print(f"Done. Use the adapter and its PRM with --adapter {a.out}")


def train_sft(arguments: Namespace) -> None:
    from stepcot.train import sft

    a, images = arguments, _generated_images(arguments)
    model, adapter = _model_to_train(a), a.adapter or ("none" if images or a.drills else "auto")
    _protect(a, model, adapter)
    recipe = _recipe(SftRecipe, a, model=model, adapter=adapter, images=images, tiles=a.tiles or 1)
    sft.train_sft(recipe, *_job(a))
    _guard(a, model, adapter, "auto")


def train_prm(arguments: Namespace) -> None:
    from stepcot.train.prm import training

    a, images = arguments, _generated_images(arguments)
    model, scorer = _model_to_train(a), a.scorer or ("none" if images or a.drills else "auto")
    _protect(a, model, scorer)
    training.train_prm(_recipe(PrmRecipe, a, model=model, scorer=scorer, images=images), *_job(a))
    _guard(a, model, a.adapter, scorer, "scorer")


def train_ppo(arguments: Namespace) -> None:
    from stepcot.train.rl import training

    a, model = arguments, _model_to_train(arguments)
    given = {"model": model, "images": _generated_images(a), "tools": tools_of(a)}
    given |= {"tiles": _answering_tiles(a, model), "scorer": scorer_for(a.adapter, a.scorer)}
    _protect(a, model, a.adapter)
    summary = training.train_ppo(_recipe(PpoRecipe, a, **given), a.updates, *_job(a))
    if summary["questions"]:
        kept = f"{summary['best']:.1%} at update {summary['best_update']}, which is kept."
        if not summary["best_update"]:
            last = Path(a.out, "last")
            kept = f"less at each later check. The start is kept, and the trained one is in {last}."
        print(
            f"Held-out accuracy on {summary['questions']} questions: {summary['start']:.1%} at the "
            f"start, and {kept}"
        )
    _guard(a, model, a.adapter, "auto")


def _protect(a: Namespace, model: str, start: str) -> None:
    """Turn on what keeps a preset's skills, if a user's data is to change weights that have any."""
    at_risk = bool(a.data) and start != "none" and is_preset(model)
    for name, default in (("replay", REPLAYED), ("skills", SKILLS)):
        if getattr(a, name, 0) is None:
            setattr(a, name, default * at_risk)


def _guard(a: Namespace, model: str, adapter: str, scorer: str, part: str = "adapter") -> None:
    """The end of one phase, which has trained that `part` of a pipeline."""
    from stepcot.train import skills

    noun = "PRM" if part == "scorer" else part
    found = skills.guard(Run(a.out), model, adapter, scorer, part, a.device, a.skills)
    if found:
        print(skills.describe(found))
    if found and found["lost"]:
        print(
            f"That is too great a loss, so the run keeps the {noun} that it began from. To use the "
            f"new one all the same, give --{part} {a.out / skills.REJECTED}"
        )
    else:
        print(f"Done. Use the {noun} with --{part} {a.out}")


def _recipe(recipe: type[R], arguments: Namespace, **given: Any) -> R:
    """Each field that is not `given` is the flag of its name, if there is one."""
    flags = {f.name: getattr(arguments, f.name) for f in fields(recipe) if f.name in arguments}
    return recipe(**flags | given)


def _job(a: Namespace) -> tuple[Path, list[Path], bool, str | None, ReadOptions]:
    """What every phase takes after its recipe."""
    return a.out, a.data, a.resume, a.device, read_options(a)


def _model_to_train(arguments: Namespace, default: str = FAST_MODEL) -> str:
    """It says which. One phase takes the small model, which trains three times as fast."""
    from stepcot.models.adapter import base_model

    model = arguments.model or base_model(arguments.adapter, default)
    other = "" if model == MODEL else f" By default, `stepcot ask` uses {MODEL}."
    print(printable(f"Training {model}.{other}"), flush=True)
    return model


def _answering_tiles(arguments: Namespace, model: str) -> Tiles:
    """Those that the model answers with, unless the run began with others."""
    if not arguments.tiles and arguments.resume and (arguments.out / "run.json").exists():
        return Run(arguments.out).header["settings"].get("tiles", 1)
    return tiles_for(model, tiles_with(arguments.adapter, arguments.tiles))


def _generated_images(arguments: Namespace) -> int:
    if arguments.images is None:
        return 0 if arguments.data else GENERATED_IMAGES
    if not (arguments.images or arguments.data or getattr(arguments, "drills", 0)):
        raise StepcotError("There is nothing to train on: give --data, or --images above 0.")
    return arguments.images
