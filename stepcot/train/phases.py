"""`stepcot train all`: from questions to an adapter and its PRM, keeping only what does no harm."""

import functools
import gc
import math
import random
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from stepcot.assembly import assemble
from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.core.files import write_bytes
from stepcot.core.hardware import choose_device
from stepcot.data.options import DEFAULTS, ReadOptions
from stepcot.data.rows import DataRow, by_image, fingerprint, usable_rows
from stepcot.models.adapter import copy_adapter, load_adapter
from stepcot.models.checkpoint import find_checkpoint
from stepcot.models.tuned.model import Model
from stepcot.pipeline import Pipeline
from stepcot.runs import CHECKS, SUMMARY, Row, Run, check_folder, locks_out, open_run
from stepcot.train import sft, skills
from stepcot.train.budget import PPO_BATCH, Budget
from stepcot.train.checks import check, seconds_a_question
from stepcot.train.drafts import DRAFTS, Drafter, count_sources, describe_sources
from stepcot.train.inputs import Part, data_name, step_adapter
from stepcot.train.prm import training as prm
from stepcot.train.recipes import AllRecipe, PpoRecipe, PrmRecipe, SftRecipe
from stepcot.train.report import TITLES, right, summarise
from stepcot.train.rl import training as ppo
from stepcot.verify.prm.weights import CONFIG, WEIGHTS, load_prm

_PLAN = "plan.json"
_FEWEST_IMAGES = 4
_TIMED = 3  # Questions, from which the time is estimated.


@dataclass(frozen=True)
class Folders:
    """Those of an adapter and of the PRM that goes with it."""

    adapter: Path
    prm: Path


@locks_out
def train_all(
    recipe: AllRecipe,
    out: Path,
    data: Sequence[Path],
    resume: bool = False,
    device: str | None = None,
    options: ReadOptions = DEFAULTS,
    minutes: float = math.inf,
) -> Row:
    """Run the phases that `out` lacks, in about `minutes` at most, and return the summary."""
    end = time.monotonic() + 60 * minutes
    check_folder(out, resume)
    rows = usable_rows(data, sft.check_row, options)
    images = by_image(rows)
    if len(images) < _FEWEST_IMAGES:
        raise StepcotError(
            f"`train all` holds images out, so it needs at least {_FEWEST_IMAGES}, "
            f"and the data has {len(images)}."
        )
    adapter = step_adapter(recipe.adapter, recipe.model, "`train all`")
    scorer = load_prm(recipe.scorer, recipe.model)
    start = Folders(adapter.folder, scorer.adapter.folder)
    settings = asdict(recipe) | {"adapter": adapter.name, "scorer": scorer.name}
    settings["data"] = fingerprint(rows)
    random.Random(recipe.seed).shuffle(images)
    # True answers measure best, so their images are held out first. Without them the verifier does.
    answered = sum(map(_has_answers, images))
    if graded := answered >= _FEWEST_IMAGES:
        images.sort(key=lambda own: not _has_answers(own))

    # The estimate is of training, so it is timed on training's engine, with no image cached.
    timed = None if (out / _PLAN).exists() else _load(recipe, start, device, recipe.int8)
    revision = find_checkpoint(recipe.model).revision
    run = open_run(out, "all", settings, revision, str(choose_device(device)), resume)
    if timed:
        unit = seconds_a_question(timed, [own[0] for own in images[:_TIMED]], recipe.chains)
        budget = Budget(unit, end)
        held = min(budget.images_to_hold(len(images), len(rows)), answered if graded else len(rows))
        plan: Row = {"seconds_a_question": unit, "images_held_out": held}
        run.write(_PLAN, plan | {"skills": budget.skills_to_check(recipe.skills)})
    del timed
    plan = run.read(_PLAN)
    held, tuned = plan["images_held_out"], plan["images_held_out"] // 2
    tuning, held_out = (
        [
            r if graded else replace(r, answers=())
            for own in part
            for r in own
            if r.answers or not graded
        ]
        for part in (images[:tuned], images[tuned:held])
    )
    training = Part(data_name(data), [row for own in images[held:] for row in own])
    budget = Budget(plan["seconds_a_question"], end, plan.get("skills", 0))
    phases = Phases(run, recipe, device, budget, training, tuning, held_out)
    phases.announce(minutes)
    if not run.rows(CHECKS):
        phases.judge("start", _load(recipe, start, device), time.monotonic())
    return phases.run_from(start)


@dataclass(frozen=True)
class Phases:
    """Each phase is an ordinary run under `phases`, and leaves one row in the checks."""

    run: Run
    recipe: AllRecipe
    device: str | None
    budget: Budget
    training: Part
    tuning: Sequence[DataRow]  # They decide what is kept.
    held_out: Sequence[DataRow]  # They are only reported on.

    def announce(self, minutes: float) -> None:
        rows = self.training.rows
        parts = self.budget.estimate(len(by_image(rows)), len(rows), self._checked)
        full = sum(parts.values()) / 60
        each = ", ".join(f"{TITLES[name]} {seconds / 60:.1f}" for name, seconds in parts.items())
        cut = f" The phases will be cut to fit {minutes:g}." if full > minutes else ""
        print(
            f"{len(rows)} questions are for training, {len(self.tuning)} decide what is kept, and "
            f"{len(self.held_out)} are held out.\nA question takes {self.budget.unit:.1f} s here, "
            f"so the estimate for the whole run is {full:.0f} minutes: {each}.{cut}",
            flush=True,
        )

    def run_from(self, kept: Folders) -> Row:
        # A phase that was skipped gets another chance, unless a later one has run.
        done = self.run.rows(CHECKS)
        while "held_out" not in done[-1]:
            done.pop()
        self.run.rewrite(CHECKS, done)
        self._publish(kept)
        started = time.monotonic()
        drafted = self._draft(kept)
        for phase in ("sft", "prm", "ppo"):
            folder = self.run.folder.resolve() / "phases" / phase
            made = replace(kept, prm=folder) if phase == "prm" else replace(kept, adapter=folder)
            if phase not in (row["phase"] for row in done):
                gc.collect()  # The last phase's model.
                if reason := self._train(phase, kept, drafted, folder):
                    note = f"There was no {TITLES[phase]}: {reason}."
                    self._record({"phase": phase, "kept": False, "note": note}, started)
                else:
                    gc.collect()
                    self.judge(phase, _load(self.recipe, made, self.device), started)
            if any(row["phase"] == phase and row["kept"] for row in self.run.rows(CHECKS)):
                self._publish(kept := made)
            started = time.monotonic()
        summary = summarise(self.run.rows(CHECKS), self._sources())
        self.run.write(SUMMARY, summary)
        self.run.update(status="finished")
        return summary

    def judge(self, phase: str, pipeline: Pipeline, started: float) -> None:
        """A phase is kept unless it does worse on the tuning part, or loses the shipped skills."""
        rows, title = [*self.tuning, *self.held_out], TITLES[phase]
        marks = check(pipeline, rows, self.recipe.chains, f"Checking {title}")
        tuning, held_out = marks[: len(self.tuning)], marks[len(self.tuning) :]
        good = "right" if rows[0].answers else "verified"
        print(f"After {title}, {right(held_out)} of {len(held_out)} held-out answers are {good}.")
        row: Row = {"phase": phase, "tuning": tuning, "held_out": held_out}
        earlier, fault = [one for one in self.run.rows(CHECKS) if one["kept"]], ""
        if earlier and right(tuning) < (before := right(earlier[-1]["tuning"])):
            fault = (
                f"{good} answers on the tuning part fell from {before} to {right(tuning)} of "
                f"{len(tuning)}."
            )
        elif count := self.budget.skills:
            row["skills"] = skills.measure(self.run, pipeline, count, "Checking the skills")
            if earlier and (found := skills.compare(earlier[0]["skills"], row["skills"]))["lost"]:
                fault = f"it forgot too much. {skills.describe(found)}"
        note = fault and f"The result of {title} is not kept: {fault}"
        self._record(row | {"kept": not fault, "note": note}, started)

    @property
    def _checked(self) -> int:
        return len(self.tuning) + len(self.held_out)

    @property
    def _answered(self) -> list[DataRow]:
        return [row for row in self.training.rows if row.answers]

    def _sources(self) -> dict[str, int]:
        return count_sources(self.run, len(self.training.rows))

    def _record(self, row: Row, started: float) -> None:
        row |= {"seconds": round(time.monotonic() - started, 1)}
        self.run.rewrite(CHECKS, [*self.run.rows(CHECKS), row])
        if row["note"]:
            print(row["note"], flush=True)

    def _draft(self, start: Folders) -> list[DataRow]:
        if "sft" not in self.run.read(_PLAN):  # Nothing rests on the drafts yet.
            reached = [row for row in self.run.rows(DRAFTS) if row["source"] != "no time"]
            self.run.rewrite(DRAFTS, reached)
        gc.collect()
        model = Model(self.recipe.model, self.device, int8=self.recipe.int8)
        model.use_disk_cache()
        adapter, scorer = load_adapter(start.adapter), load_prm(start.prm, self.recipe.model)
        rows = self.training.rows
        drafter = Drafter(rows, model, adapter, self.recipe.tiles, scorer, verifies=True)
        seconds = self.budget.seconds_for("drafts", self._checked)
        drafted = drafter.complete(self.run, time.monotonic() + seconds)
        print(describe_sources(self._sources()), f"Read them in {self.run.folder / DRAFTS}.")
        return drafted

    def _train(self, phase: str, kept: Folders, drafted: Sequence[DataRow], out: Path) -> str:
        """Train one phase into `out`, or say why not."""
        rows = {"sft": drafted, "prm": self._answered, "ppo": self.training.rows}[phase]
        seconds, plan = self.budget.seconds_for(phase, self._checked), self.run.read(_PLAN)
        if not rows:
            return "no question gave a chain" if phase == "sft" else "no question has an answer"
        if seconds < self.budget.unit:
            return "the time ran out"
        if phase not in plan:  # A resume must repeat them.
            sizes = self.budget.sizes(phase, len(by_image(rows)), len(rows), seconds)
            self.run.write(_PLAN, plan | {phase: sizes})
        sizes, deadline = self.run.read(_PLAN)[phase], time.monotonic() + seconds
        print(f"Starting {TITLES[phase]}.", flush=True)
        if phase == "sft":
            self._tune_steps(kept, rows, sizes, out, deadline)
        elif phase == "prm":
            self._tune_prm(kept, drafted, sizes, out)
        else:
            self._reinforce(kept, sizes, out, deadline)
        return ""

    def _tune_steps(
        self, kept: Folders, rows: Sequence[DataRow], sizes: Row, out: Path, deadline: float
    ) -> None:
        adapter = load_adapter(kept.adapter)
        generated = sizes.get("generated", 0)  # A run from before replay has some in its plan.
        grounded = generated // 2 if adapter.tools else 0
        recipe = SftRecipe(
            **self._shared(kept),
            images=generated - grounded,
            replay=self.recipe.replay,
            grounded=grounded,
            questions=6,
            passes=sizes["passes"],
            rank=adapter.rank,
            rate=self.recipe.rate,
        )
        data = replace(self.training, rows=rows)
        sft.train_sft(recipe, out, data, True, self.device, deadline=deadline)

    def _tune_prm(self, kept: Folders, drafted: Sequence[DataRow], sizes: Row, out: Path) -> None:
        own, start = self.recipe, load_prm(kept.prm, self.recipe.model)
        scorer = kept.prm
        if start.adapter.is_for(own.model):
            # Its head goes over to the tuned adapter: to the old one, all that is new is unlikely.
            scorer = out.with_name("prm-start")
            _copy(replace(kept, adapter=load_adapter(kept.adapter).folder), scorer, own.model)
        recipe = PrmRecipe(
            **self._shared(kept),
            scorer=str(scorer),
            images=sizes["generated"],
            rollouts=2,
            epochs=6,
        )
        # Bad steps are built from the drafts, for a policy that now makes few of its own.
        steps = {(row.image_key, row.question): row.steps for row in reversed(drafted)}
        rows = [
            replace(row, steps=steps.get((row.image_key, row.question), ()))
            for row in self._answered[: sizes["questions"]]
        ]
        prm.train_prm(recipe, out, replace(self.training, rows=rows), True, self.device)

    def _reinforce(self, kept: Folders, sizes: Row, out: Path, deadline: float) -> None:
        graded = 2 * len(self._answered) >= len(self.training.rows)
        recipe = PpoRecipe(
            **self._shared(kept),
            scorer=str(kept.prm),
            reward="prm" if graded else "verifier",
            images=0,
            replay=self.recipe.replay,
            batch=PPO_BATCH,
            held_out=0,
            draws=2,
        )
        data = replace(self.training, rows=self._answered) if graded else self.training
        ppo.train_ppo(recipe, sizes["updates"], out, data, True, self.device, deadline=deadline)

    def _shared(self, kept: Folders) -> Row:
        """The settings that each phase takes from the whole run."""
        own = {name: getattr(self.recipe, name) for name in ("model", "tiles", "seed", "int8")}
        return own | {"adapter": str(kept.adapter)}

    def _publish(self, kept: Folders) -> None:
        """The run's own weights are the best so far, so that a stopped run can be used."""
        adapter, scorer = load_adapter(kept.adapter), load_prm(kept.prm, self.recipe.model)
        team.lead(lambda: copy_adapter(adapter.folder, self.run.adapter))
        _copy(Folders(scorer.adapter.folder, kept.prm), self.run.prm, self.recipe.model)


def _copy(source: Folders, folder: Path, model: str) -> None:
    """Write a PRM with the head of `source.prm`, which reads with `source.adapter`."""
    found = load_prm(source.prm, model).adapter.folder
    team.lead(lambda: copy_adapter(source.adapter, folder))
    for name in (WEIGHTS, CONFIG):
        team.lead(functools.partial(write_bytes, folder / name, (found / name).read_bytes()))


def _load(
    recipe: AllRecipe, folders: Folders, device: str | None, int8: bool | None = None
) -> Pipeline:
    adapter, scorer = str(folders.adapter), str(folders.prm)
    return assemble(
        recipe.model, adapter, scorer, recipe.tiles, None, device, None, True, None, int8
    )


def _has_answers(rows: Sequence[DataRow]) -> bool:
    return any(row.answers for row in rows)
