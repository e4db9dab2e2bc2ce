"""Step tuning: supervised training of a LoRA adapter on chains of steps."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.rows import DataRow, fingerprint
from stepcot.facts.store import Specialists
from stepcot.models.adapter import find_adapter
from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import local_toolbox
from stepcot.models.tuned.trainable import Trainable
from stepcot.runs import check_folder, locks_out, open_run
from stepcot.train import replay
from stepcot.train.drafts import DRAFTS, Drafter, count_sources, describe_sources
from stepcot.train.examples import Example, generated, grounded
from stepcot.train.inputs import Data, training_rows
from stepcot.train.loop import optimise
from stepcot.train.packing import pack, pack_loss
from stepcot.train.recipes import SftRecipe
from stepcot.train.routes import calls_tools, with_calls, with_routes
from stepcot.train.tasks.chains import Question


@locks_out
def train_sft(
    recipe: SftRecipe,
    out: Path,
    data: Data = (),
    resume: bool = False,
    device: str | None = None,
    options: ReadOptions = DEFAULTS,
    deadline: float = math.inf,
) -> None:
    """Train on generated tasks and on the rows of `data`, and write the adapter into `out`."""
    check_folder(out, resume)
    rows = training_rows(data, recipe.images + recipe.drills, check_row, options)
    start = find_adapter(recipe.adapter, recipe.model)
    model = Model(recipe.model, device, int8=recipe.int8)
    model.use_disk_cache()
    settings = asdict(recipe) | {"data": fingerprint(rows) if rows else None}
    run = open_run(out, "sft", settings, model.checkpoint.revision, str(model.device), resume)
    drafted = Drafter(rows, model, start, recipe.tiles, captions=True).complete(run)
    if set(sources := count_sources(run, len(rows))) - {"given"}:
        print(describe_sources(sources), f"Read them in {out / DRAFTS}.")
    chains = [with_calls(Question(r.type, r.question, r.steps, r.choices)) for r in drafted]
    tools = bool(start and start.tools) or any(map(calls_tools, chains))
    of_image: dict[object, tuple[DataRow, list[Question]]] = {}
    for row, question in zip(drafted, chains, strict=True):
        of_image.setdefault((row.image, row.pages), (row, []))[1].append(question)
    own = [(row, with_routes(asked)) for row, asked in of_image.values()]
    examples = _schedule(recipe, own, tools, local_toolbox(model).specialists)
    torch.manual_seed(recipe.seed)
    network, grammar = Trainable(model, recipe.rank, start, tools), Grammar(model.vocabulary)
    replayed = replay.Replay(model, network, recipe.replay) if recipe.replay and start else None

    def loss(update: int) -> Iterator[tuple[Tensor, dict[str, float]]]:
        made = [make() for make in examples[update * recipe.batch :][: recipe.batch]]
        asked = [(number, one) for number, (_, questions) in enumerate(made) for one in questions]
        packs = [
            pack(model, grammar, made[number][0], [one for _, one in own], recipe.tiles)
            for number, own in itertools.groupby(team.share(asked), lambda pair: pair[0])
        ]
        sizes = sum(sum(p.weights) for p in packs), sum(len(p.tree.tokens) for p in packs)
        weight, tokens = map(sum, zip(*team.everyone(lambda: sizes), strict=True))
        total = sum((pack_loss(network, p) for p in packs), torch.zeros((), requires_grad=True))
        mean, metrics = total * team.size() / weight, {"tokens": float(tokens)}
        if replayed:
            drift = replayed.divergence(update)
            mean, metrics["replay_kl"] = mean + replay.WEIGHT * drift, drift.item()
        yield mean, metrics

    updates = math.ceil(len(examples) / recipe.batch)
    export = partial(network.save, run.adapter)
    optimise(run, network, loss, updates, recipe.rate, export, deadline=deadline)


def check_row(row: DataRow) -> None:
    if False in row.marks or not row.image:
        raise StepcotError("It has a wrong step or no image, and suits a PRM alone.")


def _schedule(
    recipe: SftRecipe,
    own: Sequence[tuple[DataRow, list[Question]]],
    tools: bool,
    specialists: Specialists,
) -> list[Callable[[], Example]]:
    """Every pass sees all rows of `own`, and asks fresh questions of each generated image."""

    solved = cache(lambda index: grounded(index, recipe.questions, specialists))

    def given(row: DataRow, asked: list[Question]) -> Example:
        return row.problem().image, asked

    examples: list[Callable[[], Example]] = []
    for number in range(recipe.passes):
        seed = f"{recipe.seed}/{number}"
        one: list[Callable[[], Example]] = [
            partial(generated, split, index, recipe.questions, seed, tools)
            for split, count in (("train", recipe.images), ("drill", recipe.drills))
            for index in range(count)
        ]
        one += [partial(solved, index) for index in range(recipe.grounded)]
        for row, asked in own:
            starts = range(0, len(asked), recipe.questions)
            one += [
                partial(given, row, asked[start : start + recipe.questions]) for start in starts
            ]
        examples += random.Random(seed).sample(one, len(one))
    return examples
