"""`stepcot train prm`: sample, label, read, fit and calibrate."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import load, save
from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.files import disk_cached
from stepcot.core.settings import WITNESSES
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.rows import fingerprint
from stepcot.models.adapter import copy_adapter, find_adapter
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import TunedPolicy
from stepcot.runs import Run, check_folder, locks_out, open_run
from stepcot.train.inputs import Data, data_name, step_adapter, training_rows
from stepcot.train.prm.batch import Batch, join, read_steps
from stepcot.train.prm.dataset import Samples, Unit, check_row, generated_units, own_units
from stepcot.train.prm.fit import fit
from stepcot.train.prm.samples import sample_all
from stepcot.train.recipes import PrmRecipe
from stepcot.verify.prm.features import FEATURES, TOOL_FEATURES, Backbone
from stepcot.verify.prm.head import Head
from stepcot.verify.prm.weights import load_prm, save_prm


@locks_out
def train_prm(
    recipe: PrmRecipe,
    out: Path,
    data: Data = (),
    resume: bool = False,
    device: str | None = None,
    options: ReadOptions = DEFAULTS,
) -> None:
    """Train on generated tasks and on the rows of `data`, and write the PRM into `out`."""
    check_folder(out, resume)
    rows = training_rows(data, recipe.images + recipe.drills, check_row, options)
    start = None if recipe.scorer == "none" else load_prm(recipe.scorer, recipe.model)
    writer = find_adapter(recipe.adapter, recipe.model)
    # A PRM of another model lends what it knows of the features, and learns the states afresh.
    lent = bool(start and writer and not start.adapter.is_for(recipe.model))
    # One that predates the policy's tools goes over to the policy's adapter, and learns of them.
    outgrown = bool(start and writer and writer.tools and not start.adapter.tools)
    if start and not lent and not outgrown:
        reader = start.adapter
    else:
        reader = step_adapter(recipe.adapter, recipe.model, "A fresh PRM")
    tiles = recipe.tiles or (start.tiles if start else 1)
    rate = (5e-4 if start else 3e-3) if recipe.rate is None else recipe.rate
    model = Model(recipe.model, device, int8=recipe.int8)
    model.use_disk_cache()
    settings = asdict(recipe) | {"rate": rate, "data": fingerprint(rows) if rows else None}
    run = open_run(out, "prm", settings, model.checkpoint.revision, str(model.device), resume)
    units = generated_units(recipe.images, recipe.drills, recipe.questions, recipe.seed)
    units += own_units(rows, recipe.rollouts, recipe.seed)
    policy = functools.cache(lambda: TunedPolicy(model, writer, tiles, arithmetic=True))
    rollouts = sample_all(run, units, policy, recipe.seed)
    policy.cache_clear()
    features = tuple(dict.fromkeys((*(start.features if start else ()), *FEATURES)))
    features = tuple(dict.fromkeys((*features, *TOOL_FEATURES))) if reader.tools else features
    backbone = functools.cache(lambda: Backbone(model, reader, WITNESSES, features, tiles))

    def read_all(own: Sequence[Unit]) -> list[Batch | None]:
        return [_read(run, u, rollouts[u.id], backbone) for u in tqdm(own, "Reading steps")]

    read = list(zip(units, team.spread(read_all, units), strict=True))
    training, held = ([b for u, b in read if b and u.held_out == side] for side in (False, True))
    if not training:
        raise StepcotError("No step has a label, so there is nothing to train on.")
    torch.manual_seed(recipe.seed)
    head = start.head.widened(len(features)) if start and not lent else fresh_head(training)
    if start and lent:
        head.borrow(start.head.widened(len(features)))
    team.lead(lambda: copy_adapter(reader.folder, run.prm))
    sources = [start.trained_on] if start and not lent else []
    if generated := recipe.images + recipe.drills:
        sources.append(f"{generated} generated charts, tables and scenes")
    if rows:
        sources.append(f"{len(rows)} questions from {data_name(data)}")
    export = functools.partial(save_prm, run.prm, head, features, ", and ".join(sources), tiles)
    held_out = join(held) if held else None
    fit(run, head, features, training, held_out, recipe.epochs, rate, recipe.seed, export)


def _read(
    run: Run, unit: Unit, rollouts: Samples, backbone: Callable[[], Backbone]
) -> Batch | None:
    """The unit's labelled steps as the head sees them, kept in the run for a resume."""

    def read() -> dict[str, torch.Tensor]:
        image, questions = unit.label(rollouts)
        return vars(read_steps(backbone(), image, questions)) if questions else {}

    found = disk_cached(run.folder / "inputs", f"{unit.id}.safetensors", read, save, load)
    return Batch(**{name: kept.cpu().clone() for name, kept in found.items()}) if found else None


def fresh_head(training: Sequence[Batch]) -> Head:
    """An untrained head, whose inputs are scaled to suit these steps."""
    states = torch.cat([batch.states for batch in training]).float()
    head = Head(states.shape[1] // 2, training[0].features.shape[1])
    head.centre, head.spread = states.mean(0), states.std(0, correction=0).clamp(min=1e-2)
    return head
