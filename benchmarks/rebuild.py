"""Rebuild the weights and the results, from nothing. Run it again to go on after a stop.

`python benchmarks/rebuild.py OUT --small` does every phase at a small size, and
`python benchmarks/rebuild.py OUT --data DATA` follows the recipe of what is shipped.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import recipes
import sets
from recipes import Stage
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from stepcot.core.errors import StepcotError
from stepcot.core.files import replacing, write_text
from stepcot.evaluate.figures.records import FILES
from stepcot.evaluate.figures.shipped import MEASUREMENTS, RUNS
from stepcot.models.adapter import WEIGHTS
from stepcot.runs import Run

HERE = Path(__file__).resolve().parent
LOG = "rebuild.json"  # The commands that have finished, and their seconds.


def rebuild(out: Path, stages: Sequence[Stage]) -> None:
    folder = Run(out)
    done = folder.read(LOG) if (out / LOG).exists() else {}
    for number, stage in enumerate(stages, 1):
        if stage.target in done and done[stage.target]["command"] != stage.command:
            raise StepcotError(f"{out / stage.target} is of another recipe: choose another folder.")
        if stage.target not in done:
            print(f"[{number}/{len(stages)}] {stage.target}: {stage.command}", flush=True)
            started = time.monotonic()
            make(out, stage)
            seconds = round(time.monotonic() - started)
            done[stage.target] = {"command": stage.command, "seconds": seconds}
            folder.write(LOG, done)


def make(out: Path, stage: Stage) -> None:
    (verb, *words), target = shlex.split(stage.command), out / stage.target
    if verb == "copy":
        for folder in words:
            shutil.copytree(out / folder, target, dirs_exist_ok=True)
    elif verb == "average":
        average([out / folder for folder in words], target)
    elif verb == "head":
        sets.write(target, sets.read(out / words[1])[: int(words[0])])
    elif verb.endswith(".py"):
        write_text(target, _python(out, [str(HERE / verb), *words], subprocess.PIPE))
    elif verb != "data":
        resume = ["--resume"] if verb == "train" else []
        _python(out, ["-m", "stepcot", verb, *words, "--out", stage.target, *resume])
    elif not target.exists():  # Data cannot be resumed, so it gets its name once it is whole.
        partial = target.with_name(f"partial-{target.name}")
        shutil.rmtree(partial, ignore_errors=True)
        if not partial.is_file():
            _python(out, ["-m", "stepcot", verb, *words, "--out", str(partial)])
        partial.rename(target)


def average(adapters: Sequence[Path], target: Path) -> None:
    """Tensor by tensor, which is sound for stages of one adapter. The rest is the last one's."""
    shutil.copytree(adapters[-1], target, dirs_exist_ok=True)
    each = [load_file(folder / WEIGHTS) for folder in adapters]
    mean = {name: (sum(one[name].float() for one in each) / len(each)).half() for name in each[0]}
    with safe_open(adapters[-1] / WEIGHTS, "pt") as last:
        save_file(mean, target / WEIGHTS, last.metadata())


def _python(out: Path, words: list[str], stdout: int | None = None) -> str:
    ran = subprocess.run([sys.executable, *words], cwd=out, stdout=stdout, text=True)
    if ran.returncode:
        raise StepcotError("That stage failed. Mend the cause, and run the same command again.")
    return ran.stdout


def ship(out: Path, checkout: Path) -> None:
    """Copy the weights, what the product shows into `assets`, and other studies beside this file.

    Traces hold the sets' images, and stay.
    """
    if (out / "weights").exists():
        shutil.copytree(out / "weights", checkout / "stepcot" / "weights", dirs_exist_ok=True)
    places = {out / run / name: "assets" for run in RUNS for name in FILES}
    for file in out.glob("results/*.json"):
        places[file] = "assets" if file.stem in MEASUREMENTS else "benchmarks"
    for file in filter(Path.exists, places):
        with replacing(checkout / places[file] / file.relative_to(out)) as partial:
            shutil.copyfile(file, partial)


def draw_sets(data: Path, folder: Path) -> None:
    """Those that need Chromium or OCR, and so are made only once."""
    tables, photos = data / "table-questions" / "tables.jsonl", data / "coco-val" / "images"
    scripts = {
        f"reports-{part}": ("reports.py", tables, part) for part in ("train", "tune", "test")
    }
    for name, (script, *words) in (scripts | {"everyday-test": ("everyday.py", photos)}).items():
        if not (file := folder / f"{name}.jsonl").exists():
            _python(Path(), [str(HERE / script), *map(str, words), str(file)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT")
    size = parser.add_mutually_exclusive_group(required=True)
    size.add_argument("--small", action="store_true", help="the 256M model, on generated data")
    size.add_argument("--data", type=Path, help="the public sets, a folder for each")
    parser.add_argument("--list", action="store_true", help="print the stages, and stop")
    parser.add_argument("--ship", action="store_true", help="then copy it all into this clone")
    options = parser.parse_args()
    if options.ship and options.small:
        parser.error("the small preset's weights are not for shipping")
    stages, out = list(recipes.small() if options.small else recipes.full()), options.out.resolve()
    if options.list:
        print("\n".join(f"{stage.target}: {stage.command}" for stage in stages))
        return
    try:
        if options.data:
            sets.split(options.data, out / "sets")
            draw_sets(options.data, out / "sets")
        out.mkdir(parents=True, exist_ok=True)
        rebuild(out, stages)
        if options.ship:
            ship(out, HERE.parent)
    except (StepcotError, OSError) as error:
        sys.exit(f"rebuild: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command to go on.")


if __name__ == "__main__":
    main()
