"""What each command does. Heavy modules are imported only once the input has been checked."""

import json
import os
import sys
from argparse import Namespace
from dataclasses import asdict, fields
from functools import partial
from typing import TYPE_CHECKING

from stepcot.cli.reading import read_options
from stepcot.core.errors import StepcotError
from stepcot.core.problem import pose
from stepcot.core.settings import FAST_MODEL, METHODS, Sampling, one_of
from stepcot.trace import note_of, outcome_of
from stepcot.view import terminal

if TYPE_CHECKING:
    from stepcot.reasoner import Reasoner

_GENERATED_IMAGES = 400
_QUESTIONS = {"multi-vote": 1, "peer-review": 1}  # Agents take more turns over each question.


def app(arguments: Namespace) -> None:
    from stepcot.figures.records import read_record

    records = [read_record(folder) for folder in arguments.runs]
    from stepcot.ui.handlers import Explorer
    from stepcot.ui.limits import PRIVATE, PUBLIC
    from stepcot.ui.web import serve

    explorer = Explorer(partial(_reasoner, arguments), PUBLIC if arguments.public else PRIVATE)
    serve(explorer, arguments.host, arguments.port, records)


def ask(arguments: Namespace) -> None:
    sampling = _sampling(arguments)
    problem = pose(arguments.image, arguments.question, arguments.choice)
    if arguments.html and arguments.html.suffix.lower() not in (".html", ".htm"):
        raise StepcotError("The name given to --html must end in .html.")
    trace = _reasoner(arguments).solve(
        problem.image, problem.question, choices=problem.choices, **asdict(sampling)
    )
    if arguments.json:
        print(json.dumps(trace.to_dict()))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        print(terminal.render(outcome_of(trace), note_of(trace), colour))
    if arguments.html:
        trace.save(arguments.html)


def evaluate(arguments: Namespace) -> None:
    sampling, methods = _sampling(arguments), _methods(arguments.methods)
    from stepcot.evaluate import run
    from stepcot.evaluate.summary import accuracy_table, step_table

    load, out = partial(_reasoner, arguments), arguments.out
    summary = run.evaluate(
        arguments.data,
        out,
        load,
        sampling,
        methods,
        arguments.tolerance,
        arguments.limit,
        read_options(arguments),
    )
    if "macro_f1" in summary:
        print(f"{summary['chains']} chains, {len(summary['skipped'])} rows skipped.")
        for name, *cells in step_table(summary):
            print("{:<18}{:<7}{:<7}{:<29}{}".format(terminal.printable(name), *cells))
        print(f"Report: {out / 'report.html'}")
        return
    print(
        f"{summary['questions']} questions, {summary['graded']} graded, {len(summary['skipped'])} "
        "rows skipped."
    )
    for method, accuracy, gain in accuracy_table(summary) if summary["graded"] else ():
        print(f"{method:<15}{accuracy:<29}{gain}".rstrip())
    print(f"Report: {out / 'report.html'}")


def figures(arguments: Namespace) -> None:
    from stepcot.figures.catalogue import write_figures

    for file in write_figures(arguments.runs, arguments.out):
        print(file)


def space(arguments: Namespace) -> None:
    from stepcot.space.push import check_target, push
    from stepcot.space.stage import stage

    folder, target = arguments.folder.expanduser(), arguments.push
    if target is not None:
        check_target(target)
    files, edited = stage(folder)
    for name in edited:
        print(f"Kept your {name}: delete it to stage stepcot's own.", file=sys.stderr)
    print(f"Staged {len(files)} files in {folder}")
    if target is not None:
        print(
            f"Uploaded. The Space is building at {push(folder, files, target, arguments.hardware)}"
        )


def train_sft(arguments: Namespace) -> None:
    from stepcot.train import sft

    images = _generated_images(arguments)
    shared = ("questions", "passes", "rank", "rate", "seed", "batch", "drills", "int8")
    recipe = sft.Recipe(
        model=_model_to_train(arguments),
        tiles=arguments.tiles or 1,
        adapter=arguments.adapter or ("none" if images or arguments.drills else "auto"),
        images=images,
        **{name: getattr(arguments, name) for name in shared},
    )
    sft.train_sft(
        recipe,
        arguments.out,
        arguments.data,
        arguments.resume,
        arguments.device,
        read_options(arguments),
    )
    print(f"Done. Use the adapter with --adapter {arguments.out}")


def train_prm(arguments: Namespace) -> None:
    from stepcot.train.prm import training

    images = _generated_images(arguments)
    scorer = arguments.scorer or ("none" if images or arguments.drills else "auto")
    shared = ("adapter", "questions", "rollouts", "epochs", "seed", "tiles", "drills", "int8")
    recipe = training.Recipe(
        model=_model_to_train(arguments),
        scorer=scorer,
        images=images,
        rate=(3e-3 if scorer == "none" else 5e-4) if arguments.rate is None else arguments.rate,
        **{name: getattr(arguments, name) for name in shared},
    )
    training.train_prm(
        recipe,
        arguments.out,
        arguments.data,
        arguments.resume,
        arguments.device,
        read_options(arguments),
    )
    print(f"Done. Use the PRM with --scorer {arguments.out}")


def train_ppo(arguments: Namespace) -> None:
    from stepcot.train.ppo import training

    a = arguments
    given = {field.name: getattr(a, field.name) for field in fields(training.Recipe)}
    given |= {
        "model": _model_to_train(a),
        "images": _generated_images(a),
        "tiles": a.tiles or 1,
        "questions": a.questions or _QUESTIONS.get(a.reward, 4),
    }
    summary = training.train_ppo(
        training.Recipe(**given), a.updates, a.out, a.data, a.resume, a.device, read_options(a)
    )
    if summary["questions"]:
        print(
            f"Held-out accuracy on {summary['questions']} questions: {summary['start']:.1%} at the "
            f"start, and {summary['best']:.1%} at update {summary['best_update']}, which is kept."
        )
    print(f"Done. Use the adapter with --adapter {a.out}")


def generate(arguments: Namespace) -> None:
    from stepcot.tasks.export import export_tasks

    a = arguments
    count = export_tasks(a.out, a.split, a.images, a.questions, a.two_step)
    print(f"Wrote {count} rows to {a.out / 'items.jsonl'}")


def photos(arguments: Namespace) -> None:
    if arguments.out.exists():
        raise StepcotError(f"{arguments.out} exists already: choose another name.")
    from stepcot.train.photos import write_photo_rows

    a = arguments
    print(f"Wrote {write_photo_rows(a.boxes, a.out, a.model, a.questions, a.seed)} rows to {a.out}")


def _reasoner(arguments: Namespace) -> "Reasoner":
    from stepcot.reasoner import Reasoner

    a = arguments
    names = None if a.witnesses is None else a.witnesses.replace(",", " ").split()
    witnesses = [] if names == ["none"] else names
    server = a.server or os.environ.get("STEPCOT_SERVER") or None
    return Reasoner(
        a.model, a.adapter, a.scorer, a.tiles, witnesses, a.device, server, not a.no_arithmetic
    )


def _model_to_train(arguments: Namespace) -> str:
    """The fast preset, which trains three times as fast, unless the flags point to another."""
    from stepcot.engine.adapter import base_model

    return arguments.model or base_model(arguments.adapter, FAST_MODEL)


def _generated_images(arguments: Namespace) -> int:
    if arguments.images is None:
        return 0 if arguments.data else _GENERATED_IMAGES
    return arguments.images


def _sampling(arguments: Namespace) -> Sampling:
    a = arguments
    return Sampling(a.n, a.seed, a.temperature, a.strategy, a.select, a.chain_score)


def _methods(given: list[str] | None) -> list[str]:
    if given is None:
        return [method for method in METHODS if method != "no-arithmetic"]
    names = " ".join(given).replace(",", " ").split() or [""]
    for name in names:
        one_of("method", name, (*METHODS, "all"))
    return [method for method in METHODS if method in names or "all" in names]
