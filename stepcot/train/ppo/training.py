"""`stepcot train ppo`: play, pay, learn, and keep the best adapter."""

import functools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.protocols import Request
from stepcot.core.settings import WITNESSES, Tiles
from stepcot.core.steps import Steps
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.rows import DataRow, fingerprint
from stepcot.engine.adapter import copy_adapter, find_adapter
from stepcot.engine.grammar import Grammar
from stepcot.engine.model import Model
from stepcot.engine.trainable import Trainable
from stepcot.language.answers import answer_key
from stepcot.language.grading import is_right
from stepcot.policies.local import LocalPolicy
from stepcot.runs import CHECKS, METRICS, SUMMARY, Row, Run, check_folder, locks_out, open_run
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.scorers.prm.weights import load_prm
from stepcot.search.rollouts import finish
from stepcot.train.loop import optimise
from stepcot.train.ppo import monitor
from stepcot.train.ppo.agents import Play
from stepcot.train.ppo.arena import Arena
from stepcot.train.ppo.learner import ActorCritic, Learner
from stepcot.train.ppo.questions import Case, Questions
from stepcot.train.ppo.rewards import SOURCES
from stepcot.train.rows import training_rows

_AT_ONCE = 48  # Held-out questions.
_SHOWN = 6  # Chains kept from each check.


@dataclass(frozen=True)
class Recipe:
    model: str
    adapter: str  # The policy to start from, which is also the reference for the KL term.
    scorer: str
    reward: str
    images: int  # Generated ones.
    batch: int  # Images in an update.
    questions: int  # For each of them.
    chains: int
    epochs: int
    temperature: float
    rate: float
    kl: float
    held_out: int  # Images.
    every: int  # Updates from one check of held-out accuracy to the next.
    seed: int
    tiles: Tiles = 1


@locks_out
def train_ppo(
    recipe: Recipe,
    updates: int,
    out: Path,
    data: Sequence[Path] = (),
    resume: bool = False,
    device: str | None = None,
    options: ReadOptions = DEFAULTS,
) -> Row:
    """Train up to `updates`, which a resume may raise, and return the run's summary."""
    check_folder(out, resume)
    source = SOURCES[recipe.reward]

    def check(item: DataRow) -> None:
        if source.answers and not item.answers:
            raise StepcotError(f"It has no answer, which the reward {recipe.reward} needs.")

    items = training_rows(data, recipe.images, check, options)
    start = find_adapter(recipe.adapter, recipe.model)
    if start is None:
        raise StepcotError(
            f"PPO starts from a step adapter, and {recipe.model} has none: "
            "run `stepcot train sft`, and give its folder as --adapter."
        )
    prm = load_prm(recipe.scorer, recipe.model) if source.scorer else None
    model = Model(recipe.model, device)
    model.vision.check_tiles(recipe.tiles)
    model.use_disk_cache()
    scorer = PrmScorer(prm, model, WITNESSES, recipe.tiles) if prm else None
    settings = asdict(recipe) | {"adapter": start.name, "scorer": prm.name if prm else None}
    settings |= {"data": fingerprint(items) if items else None}
    reference = model.decoder(start)
    run = open_run(out, "ppo", settings, model.checkpoint.revision, str(model.device), resume)
    torch.manual_seed(recipe.seed)
    network = ActorCritic(Trainable(model, start.rank, start))
    grammar = Grammar(model.vocabulary)
    learner = Learner(network, reference, grammar, recipe.temperature, recipe.kl, recipe.epochs)
    questions = Questions(recipe.images, items, recipe.held_out, recipe.seed)

    @functools.lru_cache(1)
    def policy(done: int) -> LocalPolicy:
        return LocalPolicy(model, network.actor.adapter(), recipe.tiles, arithmetic=True)

    def play_image(update: int, place: int) -> Play:
        cases = questions.for_image(update * recipe.batch + place, recipe.questions)
        seed = f"{recipe.seed}/{update * recipe.batch + place}"
        arena = Arena(policy(update), scorer, recipe.chains, recipe.temperature, seed)
        answers = [[case.answers for case in cases]] * source.answers
        return source.play(arena, [case.problem for case in cases], *answers).closed(seed)

    def losses(update: int) -> Iterator[tuple[Tensor, dict[str, float]]]:
        plays = team.spread(lambda own: [play_image(update, p) for p in own], range(recipe.batch))
        play = Play(
            [turns for one in plays for turns in one.solutions],
            [turn for one in plays for turn in one.others],
        )
        described = monitor.describe(play)
        for loss, logged in learner.losses(play.turns):
            yield loss, logged | described

    def review(done: int, row: Row) -> dict[str, float]:
        if done % recipe.every and done != updates:
            return {}
        accuracy = _check(run, policy(done), questions, done)
        checks = run.rows(CHECKS)
        if done % recipe.every == 0 and _best(checks, recipe.every, done)["update"] == done:
            team.lead(lambda: network.actor.save(run.folder / "best"))
        found = {} if accuracy is None else {"accuracy": accuracy}
        for warning in monitor.warnings([*run.rows(METRICS), row | found], checks[0]["accuracy"]):
            tqdm.write(f"Warning at update {done}: {warning}", sys.stderr)
        return found

    if not run.rows(CHECKS):
        _check(run, policy(0), questions, 0)
        policy.cache_clear()
    export = functools.partial(network.actor.save, run.folder / "last")
    optimise(run, network, losses, updates, recipe.rate, export, review, constant=True)
    done = len(run.rows(METRICS))
    if run.rows(CHECKS)[-1]["update"] != done:  # A resume that asked for no more than was done.
        _check(run, policy(done), questions, done)
    return _conclude(run, recipe.every)


def _check(run: Run, policy: LocalPolicy, questions: Questions, done: int) -> float | None:
    """The accuracy of greedy chains on the held-out questions. Marks and some chains are kept."""
    cases = [case for own in questions.held_out() for case in own]
    paths = team.spread(functools.partial(_greedy, policy), cases)
    pairs = list(zip(cases, paths, strict=True))
    marks = [int(is_right(path[-1].text, c.answers, c.problem.choices)) for c, path in pairs]
    chains = [{"question": c.problem.question, "steps": [s.line for s in p]} for c, p in pairs]
    accuracy = sum(marks) / len(marks) if marks else None
    row: Row = {"update": done, "accuracy": accuracy, "right": marks}
    answers = Counter(answer_key(path[-1].text) for path in paths)
    row["same_answer"] = max(answers.values()) / len(paths) if paths else None
    row |= {"chains": chains[:: max(1, len(chains) // _SHOWN)][:_SHOWN]}
    run.rewrite(CHECKS, [*(old for old in run.rows(CHECKS) if old["update"] < done), row])
    return accuracy


def _greedy(policy: LocalPolicy, cases: Sequence[Case]) -> list[Steps]:
    paths = []
    for first in range(0, len(cases), _AT_ONCE):
        batch = cases[first : first + _AT_ONCE]
        paths += finish(policy, [Request(policy.start(c.problem), (), 0.0, "") for c in batch])
    return paths


def _best(checks: Sequence[Row], every: int, last: int) -> Row:
    """The best of the regular checks and the last one. A tie goes to the later."""
    due = [
        c
        for c in checks
        if 0 < c["update"] <= last and (c["update"] == last or not c["update"] % every)
    ]
    return max(due, key=lambda check: (check["accuracy"] or 0, check["update"]))


def _conclude(run: Run, every: int) -> Row:
    checks, rows = run.rows(CHECKS), run.rows(METRICS)
    best = _best(checks, every, len(rows))
    kept = run.folder / ("last" if best["update"] == len(rows) else "best")
    team.lead(lambda: copy_adapter(kept, run.adapter))
    summary = {"questions": len(best["right"]), "start": checks[0]["accuracy"]}
    summary |= {"best": best["accuracy"], "best_update": best["update"]}
    summary |= {"warnings": monitor.warnings(rows, checks[0]["accuracy"])}
    run.write(SUMMARY, summary)
    return summary
