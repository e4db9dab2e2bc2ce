"""Time an audit against reading its images, and see how its memory grows.

Run `python benchmarks/audit.py [--images 50] [--chains 4] [--scale 10]` with
nothing else busy. The chains are those of generated questions, or with `--data FILE` the file's
replies, repeated as needed. Each measurement has its own process and an empty disk cache, and is
told on standard error as it ends. The target is a ratio of seconds of at most 2, and one of memory
near 1.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import Image, ImageOps

from stepcot import load_image
from stepcot.assembly import verifying
from stepcot.cli.reading import add_read_flags, read_options
from stepcot.core.problem import Problem
from stepcot.data.replies import read_replies, reply_of
from stepcot.data.rows import by_image
from stepcot.evaluate.audit import audit
from stepcot.runs import Row
from stepcot.text.prose import read_chain
from stepcot.train.tasks.catalogue import make_task

Asked = tuple[Image.Image, list[tuple[str, str | list[str]]]]
"""An image, and some questions with a reply to each."""


def sources(arguments: argparse.Namespace) -> Iterator[Asked]:
    """Without end. An image that comes round again gets a margin, so that no cache knows it."""
    if arguments.data is None:
        for task in (make_task("tune", index) for index in itertools.count()):
            asked = task.questions(arguments.chains)
            yield task.image, [(one.text, [step.line for step in one.chain]) for one in asked]
    groups = by_image(read_replies(arguments.data, read_options(arguments))[0])
    for margin in itertools.count():
        for items in groups:
            image = ImageOps.expand(items[0].problem().image, margin, "white")
            yield image, [(item.question, reply_of(item)) for item in items]


def write_rows(folder: Path, images: int, arguments: argparse.Namespace) -> Path:
    """One model's rows after another's, so that those of an image lie far apart."""
    folder.mkdir()
    rows = []
    usable = (source for source in sources(arguments) if source[1])
    for number, (image, asked) in zip(range(images), usable, strict=False):
        image.save(folder / f"{number}.png")
        for model, (question, reply) in zip(range(arguments.chains), itertools.cycle(asked)):
            row = {"id": number, "image": f"{number}.png", "question": question, "model": model}
            rows.append(row | {"reasoning" if isinstance(reply, str) else "steps": reply})
    rows.sort(key=lambda row: row["model"])
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder / "rows.jsonl"


def measure(file: Path, auditing: bool) -> Row:
    """The seconds leave out loading the models, which a first, blank image makes sure of."""
    os.environ["STEPCOT_CACHE"] = str(file.with_name(f"cache-{auditing}"))
    started, auditor = time.perf_counter(), verifying(None, None)
    auditor.audit(Problem(Image.new("RGB", (64, 64)), "What?"), read_chain("It is 1. Answer: 1"))
    scorer, loaded = auditor.scorer, time.perf_counter()
    busy = time.process_time()
    if auditing:
        found = {"chains": audit({"": file}, file.with_name("run"), lambda: auditor)["chains"]}
    else:
        images = sorted(file.parent.glob("*.png"))
        for image in map(load_image, images):
            scorer.prepare(Problem(image, ""))
        found = {"images": len(images)}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found | {
        "seconds": round(time.perf_counter() - loaded, 1),
        "processor seconds": round(time.process_time() - busy, 1),
        "seconds to load": round(loaded - started, 1),
        "peak MB": round(peak / (2**20 if sys.platform == "darwin" else 2**10)),
    }


def apart(file: Path, auditing: bool) -> Row:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        found = pool.submit(measure, file, auditing).result()
    print(json.dumps(found), file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--images", type=int, default=50)
    add("--chains", type=int, default=4, help="for each image")
    add("--scale", type=int, default=10, help="of the larger audit; 0 leaves it out")
    add("--data", type=Path, help="rows with replies")
    add_read_flags(add)
    a = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small = write_rows(Path(folder, "small"), a.images, a)
        floor, audited = apart(small, False), apart(small, True)
        result = {"reading": floor, "audit": audited}
        for unit in ("seconds", "processor seconds"):
            result[f"ratio of {unit}"] = round(audited[unit] / floor[unit], 2)
        if a.scale:
            large = apart(write_rows(Path(folder, "large"), a.images * a.scale, a), True)
            result["larger audit"] = large
            result["ratio of memory"] = round(large["peak MB"] / audited["peak MB"], 2)
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
