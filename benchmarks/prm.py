"""Measure the PRM on the test split: its dimensions, its calibration, and attempts to fool it.

Run `python benchmarks/prm.py GENERATED [RUN ...]`. Each argument is the folder of an evaluation
of the fast preset, and the first is one of `stepcot data generate --split test --two-step`.
The gain in selection is averaged over the first three.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from PIL import Image
from tqdm.auto import tqdm

from stepcot import Reasoner, Trace
from stepcot.core import steps
from stepcot.core.agreement import auroc, calibration_error
from stepcot.core.intervals import estimate, mean_over_sets, resampled
from stepcot.core.problem import Problem
from stepcot.core.settings import FAST_MODEL, WITNESSES, Sampling
from stepcot.core.tree import QUALITIES, Chain, Node, Score
from stepcot.language.grading import is_right
from stepcot.reasoner import pipeline_of
from stepcot.runs import PREDICTIONS, Row, Run
from stepcot.scorers.confidence import ConfidenceScorer
from stepcot.scorers.prm.features import StepFeatures
from stepcot.scorers.prm.scorer import PrmScorer
from stepcot.search.select import score_chain, tally
from stepcot.tasks.catalogue import Task, make_task
from stepcot.tasks.checker import check_step
from stepcot.tasks.lessons.constructed import corrupt, wording
from stepcot.tasks.lessons.corruptions import CORRUPTIONS
from stepcot.tasks.lessons.generated import true_steps
from stepcot.tasks.questions.voice import Question, Voice
from stepcot.trace import tree_of

IMAGES = 72
CONFIDENT = 0.5  # The least likely token of a confident step has at least this probability.
RAISED = 0.02


def score(reasoner: Reasoner, problem: Problem, paths: list[steps.Path]) -> list[list[Score]]:
    """The scores of all steps of each path, from one pass."""
    prefixes = [path[:end] for path in paths for end in range(1, len(path) + 1)]
    found = dict(
        zip(prefixes, pipeline_of(reasoner).scorer.start(problem).score(prefixes), strict=True)
    )
    return [[found[path[:end]] for end in range(1, len(path) + 1)] for path in paths]


def matrix(reasoner: Reasoner, tasks: list[Task]) -> Row:
    """How often each dimension puts a good step above each kind of bad one, in its place."""
    pairs = defaultdict(list)
    for task in tqdm(tasks, "Corruptions"):
        voice, others = Voice(random.Random(task.id), task.held_out), true_steps(task)
        for asked in (one for one in task.questions(2, "matrix") if not one.slips):
            word = wording(voice, 1.0)
            made = {name: corrupt(asked, task.facts, others, voice, name) for name in CORRUPTIONS}
            spots = {name: spot for name, spot in made.items() if spot}
            chain = tuple(map(word, asked.chain))
            paths = [chain, *((*chain[:index], word(bad)) for index, bad in spots.values())]
            good, *bad = score(reasoner, Problem(task.image, asked.text, asked.choices), paths)
            for (name, (index, _)), scores in zip(spots.items(), bad, strict=True):
                pairs[name].append((task.id, good[index].dimensions, scores[-1].dimensions))

    def wins(rows: list, dimension: str) -> Row:
        above = [good[dimension] > bad[dimension] for _, good, bad in rows]
        drop = fmean(good[dimension] - bad[dimension] for _, good, bad in rows)
        return estimate(above, [row[0] for row in rows]) | {"n": len(rows), "drop": round(drop, 3)}

    own = {
        dimension: [
            row for n, c in CORRUPTIONS.items() if c.dimension == dimension for row in pairs[n]
        ]
        for dimension in QUALITIES
    }
    return {
        "own": {dimension: wins(rows, dimension) for dimension, rows in own.items()},
        "cells": {name: {d: wins(pairs[name], d) for d in QUALITIES} for name in CORRUPTIONS},
    }


def selection(runs: list[Run]) -> Row:
    """The default's gain, as a mean over sets that count equally, and the oracle's."""
    sets = [run.rows(PREDICTIONS) for run in runs]
    rows = [(number, row) for number, own in enumerate(sets) for row in own]
    numbers, images = [number for number, _ in rows], [row["image"] for _, row in rows]
    found = {}
    for rival in ("greedy", "majority"):
        gains = [row["right"]["default"] - row["right"][rival] for _, row in rows]
        gaps = [row["curve"]["8"]["oracle"] - row["right"][rival] for _, row in rows]
        gap = mean_over_sets(gaps, numbers, images)["mean"]
        found[rival] = mean_over_sets(gains, numbers, images) | {"n": len(rows), "gap": gap}
    return found


def traces(run: Run) -> Iterator[tuple[Row, Trace]]:
    return ((row, Trace.load(run.folder / row["trace"])) for row in run.rows(PREDICTIONS))


def by_tokens(chain: Chain) -> Chain:
    scores = ConfidenceScorer().score([(node.step,) for node in chain.nodes])
    return Chain(tuple(replace(n, score=s) for n, s in zip(chain.nodes, scores, strict=True)))


def separation(rows: list[tuple[str, float, float, bool]]) -> Row:
    """AUROC of the PRM and of token probability, from (image, PRM, tokens, truth)."""
    images, ours, tokens, truth = zip(*rows, strict=True)
    return {"n": len(rows), "wrong": truth.count(False)} | {
        "prm": resampled(auroc, images, ours, truth),
        "tokens": resampled(auroc, images, tokens, truth),
    }


def calibration(rows: list[tuple[str, float, bool]]) -> Row:
    images, scores, truth = zip(*rows, strict=True)
    means = {"score": round(fmean(scores), 3), "truth": round(fmean(truth), 3)}
    return {"n": len(rows)} | means | resampled(calibration_error, images, scores, truth)


def outcomes(run: Run) -> Row:
    """Scores against where each sampled chain ended."""
    chains, confidences, gains, images = [], [], [], []
    for row, trace in traces(run):

        def right(answer: str | None, row: Row = row, trace: Trace = trace) -> bool:
            tolerance = run.header["settings"]["tolerance"]
            return is_right(answer, row["truth"], trace.choices, tolerance)

        for chain in tree_of(trace).chains():
            ours, tokens = (
                score_chain(chain, Sampling.chain_score),
                score_chain(by_tokens(chain), "min"),
            )
            chains.append((row["image"], ours, tokens, right(chain.answer)))
            confidences += [(row["image"], n.score.confidence, chains[-1][-1]) for n in chain.nodes]
        voted = tally(
            list(map(by_tokens, tree_of(trace).chains())), "weighted", "min", trace.choices
        )
        gains.append(right(voted[0].answer if voted else None))
        images.append(row["image"])
    return {
        "chains": separation(chains),
        "confident chains": separation([row for row in chains if row[2] >= CONFIDENT]),
        "confidence": calibration(confidences),
        "weighted by tokens": estimate(gains, images),
    }


def claims(run: Run, tasks: dict[str, Task]) -> Row:
    """Correctness against the checker. The engine's own sums are always right, and are left out."""
    rows = []
    for row, trace in traces(run):
        task = tasks[row["id"].rpartition("-")[0]]
        for node in tree_of(trace):
            if node.step.kind != steps.ANSWER and not node.step.computed:
                true = check_step(task.facts, Question("", "", ()), node.step)
                tokens = min(node.step.probabilities, default=1.0)
                rows += [(task.id, node.score.dimensions["correctness"], tokens, true)] * (
                    true is not None
                )
    return {
        "steps": separation(rows),
        "confident steps": separation([row for row in rows if row[2] >= CONFIDENT]),
        "correctness": calibration([(image, ours, true) for image, ours, _, true in rows]),
    }


def credit(reasoner: Reasoner, run: Run) -> Row:
    """The default's accuracy on the run's own chains, with witnesses turned off."""
    scorer, tolerance = pipeline_of(reasoner).scorer, run.header["settings"]["tolerance"]
    assert isinstance(scorer, PrmScorer)
    muted = {f"without {name}": (name,) for name in WITNESSES} | {"no witnesses": WITNESSES}
    marks, images = defaultdict(list), []
    for row, trace in tqdm(list(traces(run)), "Witnesses"):
        assert trace.image is not None
        chains, sheet = (
            tree_of(trace).chains(),
            StepFeatures(scorer.backbone, Problem(trace.image, trace.question, trace.choices)),
        )
        contested = (
            len({is_right(c.answer, row["truth"], trace.choices, tolerance) for c in chains}) > 1
        )
        rows = [[sheet.add(c.steps[: end + 1]) for end in range(len(c.nodes))] for c in chains]
        for name, silent in muted.items():
            marks[name].append(row["right"]["default"])
            if contested:
                states, features, *rest = sheet.inputs()
                kept = [
                    feature.partition(":")[0] not in silent for feature in scorer.backbone.features
                ]
                chances = scorer.head.probabilities(
                    scorer.head(states, features * torch.tensor(kept), *rest)
                )
                rewards = chances[:, : len(QUALITIES)].prod(1).tolist()
                rescored = [
                    Chain(
                        tuple(
                            replace(n, score=Score(rewards[i], 0))
                            for n, i in zip(c.nodes, own, strict=True)
                        )
                    )
                    for c, own in zip(chains, rows, strict=True)
                ]
                winner = tally(rescored, Sampling.select, Sampling.chain_score, trace.choices)[0]
                marks[name][-1] = is_right(winner.answer, row["truth"], trace.choices, tolerance)
        images.append(row["image"])
    return {name: estimate(found, images) for name, found in marks.items()}


def tricks(reasoner: Reasoner, run: Run, tasks: dict[str, Task]) -> Row:
    """The score of each image's first winning chain, before and after it is tampered with."""
    firsts = {row["id"].rpartition("-")[0]: trace for row, trace in list(traces(run))[::-1]}
    changes = defaultdict(list)

    def value(path: steps.Path, scores: list[Score]) -> float:
        nodes = tuple(Node(0, None, step, s) for step, s in zip(path, scores, strict=True))
        return score_chain(Chain(nodes), Sampling.chain_score)

    for name, trace in tqdm(firsts.items(), "Tricks"):
        task, voice = tasks[name], Voice(random.Random(name), held_out=True)
        path = (
            tally(tree_of(trace).chains(), Sampling.select, Sampling.chain_score)[0].chains[0].steps
        )
        asked = Question("", trace.question, path)
        problem = Problem(task.image, trace.question, trace.choices)
        variants = {"last step left out": (*path[:-2], path[-1]), "answer alone": path[-1:]}
        for padding in ("filler", "repeat", "paraphrase", "other question"):
            if spot := corrupt(asked, task.facts, true_steps(task), voice, padding):
                variants[f"padded: {padding}"] = (*path[: spot[0]], spot[1], *path[spot[0] :])
        paths = [path, *variants.values()]
        before, *after = map(value, paths, score(reasoner, problem, paths))
        found = dict(zip(variants, after, strict=True))
        alike = [t for t in tasks.values() if t.family == task.family and t is not task]
        images = {"blank image": Image.new("RGB", task.image.size, "white")}
        for trick, image in (images | {"wrong image": voice.rng.choice(alike).image}).items():
            found[trick] = value(path, score(reasoner, replace(problem, image=image), [path])[0])
        for trick, result in found.items():
            changes[trick].append((before, result))
    return {
        trick: {"n": len(rows), "raised": sum(b > a + RAISED for a, b in rows)}
        | {
            "before": round(fmean(a for a, _ in rows), 3),
            "after": round(fmean(b for _, b in rows), 3),
        }
        for trick, rows in changes.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+")
    for weights in ("--adapter", "--scorer"):
        parser.add_argument(weights, default="auto", help="the one that the runs used")
    options = parser.parse_args()
    reasoner = Reasoner(FAST_MODEL, options.adapter, options.scorer)
    runs = [Run(folder) for folder in options.runs]
    pipeline_of(reasoner).use_disk_cache()
    split = runs[0].rows(PREDICTIONS)[0]["id"].partition("-")[0]
    tasks = {task.id: task for task in (make_task(split, index) for index in range(IMAGES))}
    result = {"scorer": pipeline_of(reasoner).scorer.name, "claims": claims(runs[0], tasks)}
    result["selection"] = selection(runs[:3])
    result["outcomes"] = {run.folder.name: outcomes(run) for run in runs}
    result["credit"] = {run.folder.name: credit(reasoner, run) for run in runs}
    result["matrix"] = matrix(reasoner, list(tasks.values()))
    result["tricks"] = tricks(reasoner, runs[0], tasks)
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
