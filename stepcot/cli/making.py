"""The `data` commands, which make data sets."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from stepcot.cli.flags import between, command
from stepcot.core.errors import StepcotError
from stepcot.core.settings import FAST_MODEL


def add_commands(top: Any) -> None:
    group = top.add_parser("data", help="Make data.").add_subparsers(
        required=True, metavar="SOURCE"
    )
    add = command(group, "generate", generate, "Write generated charts, tables and scenes.")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--split", choices=("train", "tune", "test", "drill"), default="test", help="(%(default)s)")
    add("--images", type=between(1, 10**6), default=96, help="(%(default)s)")
    add("--questions", type=between(1, 60), default=2, help="for each image (%(default)s)")
    add("--two-step", action="store_true", help="only questions that combine what they read")

    add = command(group, "grounded", grounded, "Write generated images, solved with the tools.")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--split", choices=("train", "tune", "test"), default="test", help="(%(default)s)")
    add("--images", type=between(1, 10**6), default=28, help="(%(default)s)")
    add("--questions", type=between(1, 60), default=22, help="the most for an image (%(default)s)")
    add("--family", choices=("charts", "tables", "papers", "drawings", "panels"), help="(all)")
    add("--seed", type=int, default=0, help="of the questions (0)")
    add("--backgrounds", type=Path, metavar="BOXES", help="photos, as listed for `data photos`")

    add = command(group, "photos", photos, "Write training rows for photos with boxes.")
    add("boxes", type=Path, metavar="BOXES", help="JSON Lines of image, width, height and boxes")
    add("--out", type=Path, required=True, metavar="FILE")
    add("--questions", type=between(2, 60), default=4, help="for each photo (%(default)s)")
    add("--seed", type=int, default=0, help="(0)")
    add("--model", default=FAST_MODEL, help="the untuned model that answers (%(default)s)")
    add("--tools", action="store_true", help="solve the questions with the tools")


def generate(arguments: Namespace) -> None:
    file = _items_in(arguments.out)
    from stepcot.train.tasks.catalogue import make_task
    from stepcot.train.tasks.export import export

    a = arguments
    tasks = (make_task(a.split, index) for index in range(a.images))
    print(f"Wrote {export(tasks, file, a.questions, two_step=a.two_step)} rows to {file}")


def grounded(arguments: Namespace) -> None:
    file = _items_in(arguments.out)
    from stepcot.core.images import load_image
    from stepcot.facts.ocr import Ocr
    from stepcot.facts.store import Specialists
    from stepcot.train.tasks.catalogue import make_task
    from stepcot.train.tasks.export import export
    from stepcot.train.tasks.families.photos import read_boxes

    a, tools = arguments, Specialists(Ocr())
    tools.use_disk_cache()
    grounds = [load_image(file) for file, _ in read_boxes(a.backgrounds)] if a.backgrounds else []
    indices = tqdm(range(a.images), "Solving with tools", unit="image")
    tasks = (make_task(a.split, index, True, grounds, a.family or "") for index in indices)
    print(f"Wrote {export(tasks, file, a.questions, tools, seed=a.seed)} rows to {file}")


def photos(arguments: Namespace) -> None:
    if arguments.out.exists():
        raise StepcotError(f"{arguments.out} exists already: choose another name.")
    from stepcot.models.tuned.model import Model
    from stepcot.models.tuned.policy import local_toolbox
    from stepcot.models.tuned.untuned import Untuned
    from stepcot.train.tasks.export import export
    from stepcot.train.tasks.families.photos import photo_tasks, read_boxes

    a = arguments
    found, model = list(read_boxes(a.boxes)), Model(a.model)
    model.use_disk_cache()
    tools = local_toolbox(model).specialists if a.tools else None
    tasks = photo_tasks(found, Untuned(model, tiles=1), a.tools)
    shown = tqdm(tasks, "Asking about photos", len(found), unit="photo")
    print(f"Wrote {export(shown, a.out, a.questions, tools, seed=a.seed)} rows to {a.out}")


def _items_in(out: Path) -> Path:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise StepcotError(f"{out} is not an empty folder: choose another.")
    return out / "items.jsonl"
