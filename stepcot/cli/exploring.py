"""The commands that answer questions: `app` and `ask`, and `download` and `space` for them."""

import json
import os
import sys
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from stepcot.cli.flags import (
    add_image_flags,
    add_reasoner_flags,
    add_sampling_flags,
    between,
    command,
    page_file,
    reasoner_of,
    sampling_of,
)
from stepcot.core.problem import pose
from stepcot.core.settings import MODEL
from stepcot.text.lists import split_choices
from stepcot.trace import note_of, outcome_of
from stepcot.view import terminal


def add_commands(top: Any) -> None:
    add = command(top, "app", app, "Start the explorer in a browser.")
    add("--host", default="127.0.0.1", help="the address to listen on (%(default)s)")
    add("--port", type=between(1, 65535), help="the port (the first free one from 7860)")
    runs = "run folders, whose rows can be opened, and whose charts are drawn under Results"
    add("--runs", "--run", type=Path, nargs="+", default=[], metavar="RUN", help=runs)
    offer = (
        "a further model that visitors can choose, on ollama or at an address; give one for each"
    )
    add("--offer", action="append", default=[], metavar="MODEL@SERVER", help=offer)
    add("--public", action="store_true", help="use the tighter limits for strangers")
    add_reasoner_flags(add)

    add = command(top, "ask", ask, "Answer one question about an image.")
    add_image_flags(add)
    add("question", metavar="QUESTION")
    add("--choice", action="append", help="a permitted answer; give one for each")
    add("--json", action="store_true", help="print the trace, and nothing else")
    add("--html", type=Path, metavar="FILE", help="also save the trace as a page")
    add_sampling_flags(add)
    add_reasoner_flags(add)

    add = command(top, "download", download, "Fetch every model now, to work offline later.")
    add("--model", nargs="+", default=[MODEL], metavar="NAME", help=f"one or more ({MODEL})")

    add = command(top, "space", space, "Stage a Hugging Face Space, and upload it.")
    add("folder", type=Path, metavar="DIR", help="empty, or staged before")
    add("--push", metavar="OWNER/NAME", help="upload it to this Space, which is made if need be")
    add(
        "--hardware", choices=("zerogpu", "cpu"), default="zerogpu", help="of a new Space (zerogpu)"
    )


def app(arguments: Namespace) -> None:
    from stepcot.evaluate.figures.records import read_record

    records = [read_record(folder) for folder in arguments.runs]
    from stepcot.app.handlers import Explorer
    from stepcot.app.limits import PRIVATE, PUBLIC
    from stepcot.app.offers import read_offer
    from stepcot.app.web import serve

    limits, offers = PUBLIC if arguments.public else PRIVATE, map(read_offer, arguments.offer)
    explorer = Explorer(partial(reasoner_of, arguments), limits, offers=list(offers))
    serve(explorer, arguments.host, arguments.port, records, arguments.runs)


def ask(arguments: Namespace) -> None:
    sampling = sampling_of(arguments)
    given = arguments.choice or []
    choices = split_choices(given[0]) if len(given) == 1 else given
    problem = pose(arguments.image, arguments.question, choices, arguments.page)
    page = page_file(arguments.html)
    trace = reasoner_of(arguments).solve(
        problem.image, problem.question, choices=problem.choices, **asdict(sampling)
    )
    if arguments.json:
        print(json.dumps(trace.to_dict()))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        print(terminal.render(outcome_of(trace), note_of(trace), colour))
    if page:
        trace.save(page)


def download(arguments: Namespace) -> None:
    from stepcot.models.offline import fetch_all

    for name, size in fetch_all(arguments.model):
        print(f"{size / 1e6:6,.0f} MB  {name}", flush=True)
    print("All is on disk: stepcot now works offline.")


def space(arguments: Namespace) -> None:
    from stepcot.space import check_target, push, stage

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
