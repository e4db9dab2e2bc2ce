"""`stepcot train ppo`: set a run up, check it on held-out questions, keep the best adapter."""

import functools
import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import nn
from tqdm.auto import tqdm

from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.problem import Problem
from stepcot.core.protocols import Request
from stepcot.core.settings import one_of
from stepcot.core.steps import Steps
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.rows import DataRow, fingerprint
from stepcot.models.adapter import copy_adapter
from stepcot.models.tuned.grammar import Grammar
from stepcot.models.tuned.model import Model
from stepcot.models.tuned.policy import local_toolbox
from stepcot.models.tuned.trainable import Trainable
from stepcot.runs import CHECKS, METRICS, SUMMARY, Row, Run, check_folder, locks_out, open_run
from stepcot.search.rollouts import finish
from stepcot.text.answers import answer_key
from stepcot.text.grading import is_right
from stepcot.tools.toolbox import choose_tools
from stepcot.train.inputs import Data, step_adapter, training_rows
from stepcot.train.loop import in_batches, optimise
from stepcot.train.recipes import BASELINES
from stepcot.train.recipes import PpoRecipe as Recipe
from stepcot.train.replay import Replay
from stepcot.train.rl import monitor
from stepcot.train.rl.custom import find_reward
from stepcot.train.rl.ppo import METHOD, PPO, Critic, Method
from stepcot.train.rl.questions import QuestionPool
from stepcot.train.rl.rewards import REWARDS
from stepcot.train.rl.scorers import reward_scorer

_AT_ONCE = 48  # Held-out questions.
_SHOWN = 6  # Chains kept from each check.


@locks_out
def train_ppo(
    recipe: Recipe,
    updates: int,
    out: Path,
    data: Data = (),
    resume: bool = False,
    device: str | None = None,
    options: ReadOptions = DEFAULTS,
    deadline: float = math.inf,
    method: Method = METHOD,
) -> Row:
    """Train up to `updates`, which a resume may raise, and return the run's summary."""
    check_folder(out, resume)
    ppo, settings = _prepare(recipe, data, device, options)
    ppo, model = replace(ppo, method=method), ppo.model
    run = open_run(out, "ppo", settings, model.checkpoint.revision, str(model.device), resume)
    if not run.rows(CHECKS):
        team.lead(functools.partial(ppo.actor.save, run.folder / "best"))
        _check(run, ppo, 0)
    network = nn.ModuleDict({"actor": ppo.actor, "critic": ppo.critic})
    export = functools.partial(ppo.actor.save, run.folder / "last")
    review = functools.partial(_review, run, ppo, updates)
    optimise(
        run,
        network,
        ppo.update,
        updates,
        recipe.rate,
        export,
        review,
        constant=True,
        deadline=deadline,
    )
    done = len(run.rows(METRICS))
    if run.rows(CHECKS)[-1]["update"] != done:  # Time ran out, or a resume had nothing to do.
        _check(run, ppo, done)
    return _conclude(run, ppo)


def _prepare(
    recipe: Recipe, data: Data, device: str | None, options: ReadOptions
) -> tuple[PPO, Row]:
    """Load all that a run needs, cheapest first, and say what its settings came to."""
    name, reward = find_reward(recipe.reward)
    one_of("baseline", recipe.baseline, BASELINES)
    tools = choose_tools(recipe.tools)
    rows = training_rows(data, recipe.images, functools.partial(_check_row, name), options)
    start = step_adapter(recipe.adapter, recipe.model, "PPO")
    model = Model(recipe.model, device, int8=recipe.int8)
    model.vision.check_tiles(recipe.tiles)
    model.use_disk_cache()
    toolbox = local_toolbox(model, tools)
    scorer = reward_scorer(reward, recipe.scorer, model, recipe.tiles, toolbox)
    each = recipe.questions or reward.questions
    settings = vars(recipe) | {"adapter": start.name, "scorer": scorer and scorer.name}
    settings |= {"reward": name, "questions": each, "data": fingerprint(rows) if rows else None}
    questions = QuestionPool(recipe.images, rows, each, recipe.held_out, recipe.seed)
    torch.manual_seed(recipe.seed)
    actor = Trainable(model, start.rank, start)
    critic = Critic(actor.width, actor.device)
    grammar = Grammar(model.vocabulary)
    replay = Replay(model, actor, recipe.replay) if recipe.replay else None
    ppo = PPO(recipe, questions, reward, scorer, model, actor, critic, grammar, toolbox, replay)
    return ppo, settings


def _check_row(reward: str, row: DataRow) -> None:
    # A user's own reward is handed what answers there are, and may do without.
    if reward in REWARDS and REWARDS[reward].sees_answers and not row.answers:
        raise StepcotError(f"It has no answer, which the reward {reward} needs.")


def _review(run: Run, ppo: PPO, updates: int, done: int, row: Row) -> dict[str, float]:
    """If a check is due: make it, keep the adapter if it is the best so far, and warn."""
    every = ppo.recipe.every
    if done % every and done != updates:
        return {}
    accuracy = _check(run, ppo, done)
    checks = run.rows(CHECKS)
    if done % every == 0 and _best(checks, every, done)["update"] == done:
        team.lead(functools.partial(ppo.actor.save, run.folder / "best"))
    found = {} if accuracy is None else {"accuracy": accuracy}
    for warning in monitor.warnings([*run.rows(METRICS), row | found], checks[0]["accuracy"]):
        tqdm.write(f"Warning at update {done}: {warning}", sys.stderr)
    return found


def _check(run: Run, ppo: PPO, done: int) -> float | None:
    """The accuracy of greedy chains on the held-out questions. Marks and some chains are kept."""
    answers, policy = ppo.questions.held_out(), ppo.policy()

    def greedy(problems: Sequence[Problem]) -> list[Steps]:
        return finish(policy, [Request(policy.start(problem), (), 0.0, "") for problem in problems])

    batches = in_batches(greedy, list(answers), _AT_ONCE, "Checking", "question")
    chains = [chain for batch in batches for chain in batch]
    pairs = list(zip(answers, chains, strict=True))
    marks = [int(is_right(chain[-1].text, answers[p], p.choices)) for p, chain in pairs]
    shown = [{"question": p.question, "steps": [s.line for s in chain]} for p, chain in pairs]
    accuracy = sum(marks) / len(marks) if marks else None
    row: Row = {"update": done, "accuracy": accuracy, "right": marks}
    votes = Counter(answer_key(chain[-1].text) for chain in chains)
    row["same_answer"] = max(votes.values()) / len(chains) if chains else None
    row["chains"] = shown[:: max(1, len(shown) // _SHOWN)][:_SHOWN]
    run.rewrite(CHECKS, [*(old for old in run.rows(CHECKS) if old["update"] < done), row])
    return accuracy


def _best(checks: Sequence[Row], every: int, last: int) -> Row:
    """The best of the start, the regular checks and the last one. A tie goes to the later."""
    so_far = [check for check in checks if check["update"] <= last]
    due = [check for check in so_far if check["update"] == last or check["update"] % every == 0]
    return max(due, key=lambda check: (check["accuracy"] or 0, check["update"]))


def _conclude(run: Run, ppo: PPO) -> Row:
    checks, rows = run.rows(CHECKS), run.rows(METRICS)
    best = _best(checks, ppo.recipe.every, len(rows))
    kept = run.folder / ("last" if best["update"] == len(rows) else "best")
    team.lead(functools.partial(copy_adapter, kept, run.adapter))
    summary = {"questions": len(best["right"]), "start": checks[0]["accuracy"]}
    summary |= {"best": best["accuracy"], "best_update": best["update"]}
    summary |= {
        "reward": ppo.reward.title,
        "warnings": monitor.warnings(rows, checks[0]["accuracy"]),
    }
    run.write(SUMMARY, summary)
    return summary
