"""The commands that make the shipped weights and results, in order. `rebuild.py` runs them."""

from collections.abc import Iterator
from dataclasses import dataclass

from stepcot.core.settings import FAST_MODEL, MODEL
from stepcot.train.tasks.catalogue import FAMILIES

FAST_WEIGHTS = "weights/smolvlm-256m-instruct"
WEIGHTS = "weights/smolvlm-500m-instruct"

_ROWS = {"chartqa": 200, "reports": 121, "receipts": 152, "everyday": 60}
_ROWS |= dict.fromkeys(("tabmwp", "daquar", "coco", "nlvr"), 100)
_TOLERANCES = {"chartqa": 0.05, "reports": 0.005}
_FAST = f"--model {FAST_MODEL} --adapter {FAST_WEIGHTS} --scorer training/prm"
_SHIPPED = f"--model {MODEL} --adapter {WEIGHTS} --scorer {WEIGHTS}"
_VOTES = "--methods greedy majority best weighted default"
_BARE = "--replay 0 --skills 0"  # These runs make the shipped skills, and so do not guard them.


@dataclass(frozen=True)
class Stage:
    """A command, and what it makes. Paths are relative to the rebuild's folder.

    The command is one of stepcot's, less its `--out`; a script of this folder, which prints its
    target; `copy FOLDER...`, of which a later one overwrites an earlier; `average ADAPTER...`; or
    `head ROWS FILE`.
    """

    target: str
    command: str


def small() -> Iterator[Stage]:
    """Every phase, on the 256M model and on generated data alone."""
    yield Stage("sets/generated", "data generate --two-step --images 14 --questions 3")
    yield Stage("training/sft", f"train sft --model {FAST_MODEL} --images 80 --rate 1e-3")
    yield Stage("training/prm", "train prm --adapter training/sft --images 16")
    yield Stage(FAST_WEIGHTS, "copy training/prm/prm")
    yield Stage("training/ppo", f"train ppo {_FAST} --images 80 --updates 6 --held-out 4")
    yield Stage("results/generated", f"{_eval('generated')} {_FAST} --methods all")
    votes = f"{_eval('generated')} {_FAST} {_VOTES}"
    yield Stage("results/ppo/generated-ppo", f"{votes} --adapter training/ppo")
    yield Stage("results/scaling/generated-32", f"{votes} --n 32")
    yield Stage("results/ablation.json", "ablation.py results")
    runs = "results/generated results/ppo/generated-ppo results/scaling/generated-32"
    yield Stage("figures", f"figures {runs} training/sft training/prm training/ppo")


def full() -> Iterator[Stage]:
    yield from _small_model()
    yield from _default()
    yield from _with_tools()
    yield from _with_lookups()
    yield from _with_plans()
    yield from _choosing()
    yield from _results()
    yield from _studies()


def _small_model() -> Iterator[Stage]:
    """The default's PRM starts from the one that is trained here."""
    tune = f"train sft --model {FAST_MODEL} {_BARE}"
    yield Stage("sets/photos.jsonl", "data photos sets/boxes-128.jsonl")
    yield Stage("sets/half.jsonl", "data photos sets/boxes-64.jsonl")
    first = "--images 360 --questions 6 --data sets/photos.jsonl --rate 8e-4"
    yield Stage("training/sft-1", f"{tune} {first}")
    second = "--images 430 --questions 7 --data sets/half.jsonl --rate 7e-4 --seed 1"
    yield Stage("training/sft-2", f"{tune} {second} --adapter training/sft-1")
    photos = "--data sets/coco-train.jsonl"
    yield Stage("training/prm", f"train prm --adapter training/sft-2 --images 400 {photos}")
    yield Stage(FAST_WEIGHTS, "copy training/prm/prm")


def _default() -> Iterator[Stage]:
    yield Stage("sets/photos-500m.jsonl", f"data photos sets/boxes-70.jsonl --model {MODEL}")
    how = "--tiles auto --int8"
    tune = "--images 180 --drills 300 --questions 8 --passes 2 --data sets/photos-500m.jsonl"
    yield Stage("training/500m/sft", f"train sft --model {MODEL} {tune} {how}")
    teach = "--images 60 --drills 120 --questions 3 --data sets/coco-train-100.jsonl --rate 2e-3"
    start = "--adapter training/500m/sft --scorer training/prm"
    yield Stage("training/500m/prm", f"train prm {start} {teach} {how} --skills 0")


def _with_tools() -> Iterator[Stage]:
    """The default's adapter and PRM go on to learn the tools."""
    how, grounded = f"--model {MODEL} --tiles auto --int8", "data grounded --backgrounds"
    yield Stage("sets/grounded", f"{grounded} sets/boxes-56.jsonl --split train --images 210")
    photos = f"data photos --tools --model {MODEL}"
    yield Stage("sets/photos-tools.jsonl", f"{photos} sets/boxes-56.jsonl --questions 11")
    tune = "--images 48 --drills 48 --questions 8 --rate 5e-4 --seed 7"
    data = "--data sets/grounded --data sets/photos-tools.jsonl --adapter training/500m/sft"
    yield Stage("training/500m/sft-tools", f"train sft {how} {_BARE} {tune} {data}")
    # The tools' run wears away what it knew of charts and tables, so a short one goes over them.
    few = f"{grounded} sets/boxes-56.jsonl --split train --images 20 --questions 7"
    yield Stage("sets/grounded-few", few)
    yield Stage("sets/photos-few.jsonl", f"{photos} sets/boxes-6.jsonl --questions 6")
    tune = "--images 32 --drills 48 --questions 8 --rate 3e-4 --seed 8"
    data = "--data sets/grounded-few --data sets/photos-few.jsonl"
    start = "--adapter training/500m/sft-tools"
    yield Stage("training/500m/sft-review", f"train sft {how} {_BARE} {tune} {data} {start}")
    # That is not enough. Halfway back to the first adapter, the skill returns but the tools are
    # seldom chosen, so the last run has some of everything.
    halves = "training/500m/sft/adapter training/500m/sft-review/adapter"
    yield Stage("training/500m/average", f"average {halves}")
    yield Stage("sets/grounded-70", f"{grounded} sets/boxes-56.jsonl --split train --images 70")
    yield Stage("sets/photos-24.jsonl", f"{photos} sets/boxes-24.jsonl --questions 8 --seed 2")
    tune = "--images 40 --drills 56 --questions 8 --rate 3e-4 --seed 9"
    data = "--data sets/grounded-70 --data sets/photos-24.jsonl --adapter training/500m/average"
    yield Stage("training/500m/sft-mixed", f"train sft {how} {_BARE} {tune} {data}")
    unseen = f"{grounded} sets/boxes-prm.jsonl --split tune --images 42 --questions 3"
    yield Stage("sets/grounded-prm", unseen)
    teach = "--images 12 --drills 110 --questions 3 --rollouts 1 --rate 1e-3 --epochs 5"
    data = "--data sets/grounded-prm --data sets/coco-train-100.jsonl"
    start = "--adapter training/500m/sft-mixed --scorer training/500m/prm"
    yield Stage("training/500m/prm-mixed", f"train prm {how} --skills 0 {teach} {data} {start}")


def _with_lookups() -> Iterator[Stage]:
    """They go on to look values up."""
    grounded = "data grounded --split train --backgrounds sets/boxes-24.jsonl"
    families = {"charts": (96, 11), "tables": (28, 8), "papers": (28, 7), "drawings": (8, 9)}
    for name, (images, questions) in families.items():
        sizes = f"--family {name} --images {images} --questions {questions}"
        yield Stage(f"sets/{name}", f"{grounded} {sizes}")
    photos = f"data photos --tools --model {MODEL} sets/boxes-12.jsonl --questions 8 --seed 2"
    yield Stage("sets/photos-12.jsonl", photos)
    names = (*families, "photos-12.jsonl", "reports-train.jsonl")
    data, how = " ".join(f"--data sets/{name}" for name in names), f"--model {MODEL} --int8"
    tune = "--tiles 1 --images 4 --drills 2 --questions 11 --rate 6e-4 --seed 10"
    start = "--adapter training/500m/sft-mixed"
    yield Stage("training/500m/sft-lookups", f"train sft {how} {_BARE} {tune} {data} {start}")
    # That wears away its skill at panels of shapes, so a short run goes over them, and the rest.
    yield Stage("sets/panels", f"{grounded} --family panels --images 28 --questions 11")
    yield Stage("sets/review", f"{grounded} --images 30 --questions 11")
    data = "--data sets/panels --data sets/review --data sets/photos-24.jsonl"
    tune = "--tiles 1 --images 0 --questions 11 --rate 3e-4 --seed 11"
    start = "--adapter training/500m/sft-lookups"
    yield Stage("training/500m/sft-panels", f"train sft {how} {_BARE} {tune} {data} {start}")


def _with_plans() -> Iterator[Stage]:
    """A longer run on new questions of every kind."""
    grounded = "data grounded --split train --backgrounds sets/boxes-24.jsonl"
    families = {"charts": (84, 14), "tables": (90, 8), "papers": (70, 8)}
    families |= {"drawings": (21, 9), "panels": (14, 11)}
    for name, (images, questions) in families.items():
        sizes = f"--family {name} --images {images} --questions {questions}"
        yield Stage(f"sets/{name}-2", f"{grounded} {sizes} --seed 1")
    photos = f"data photos --tools --model {MODEL} sets/boxes-24.jsonl --questions 8 --seed 3"
    yield Stage("sets/photos-24-2.jsonl", photos)
    names = (*(f"{name}-2" for name in families), "photos-24-2.jsonl", "reports-train.jsonl")
    data, how = " ".join(f"--data sets/{name}" for name in names), f"--model {MODEL} --int8"
    tune = "--tiles 1 --images 3 --drills 6 --questions 14 --batch 2 --rate 5e-4 --seed 12"
    start = "--adapter training/500m/sft-panels"
    yield Stage("training/500m/sft-plans", f"train sft {how} {_BARE} {tune} {data} {start}")
    # It still takes a multiple of a bill for a share of it, so a short run dwells on papers.
    families = {"papers": (70, 8), "charts": (14, 14), "tables": (12, 8), "panels": (4, 11)}
    for name, (images, questions) in families.items():
        sizes = f"--family {name} --images {images} --questions {questions}"
        yield Stage(f"sets/{name}-3", f"{grounded} {sizes} --seed 2")
    yield Stage("sets/photos-45.jsonl", "head 45 sets/photos-24-2.jsonl")
    yield Stage("sets/reports-140.jsonl", "head 140 sets/reports-train.jsonl")
    names = (*(f"{name}-3" for name in families), "photos-45.jsonl", "reports-140.jsonl")
    data = " ".join(f"--data sets/{name}" for name in names)
    tune = "--tiles 1 --images 0 --questions 14 --batch 3 --rate 2.5e-4 --seed 13"
    start = "--adapter training/500m/sft-plans"
    yield Stage("training/500m/sft-papers", f"train sft {how} {_BARE} {tune} {data} {start}")
    yield Stage(WEIGHTS, "copy training/500m/prm-mixed/prm training/500m/sft-papers/adapter")


def _choosing() -> Iterator[Stage]:
    """The chance of an answer, and `trace.confidence`, from runs on tuning questions."""
    learned = {"chartqa": 142, "reports": 49, "drawings": 56, "papers": 28}
    also = {"tabmwp": 40, "daquar": 40, "coco": 40, "nlvr": 20}
    grounded = "data grounded --split tune --backgrounds sets/boxes-prm.jsonl --questions 2"
    for name, rows in (learned | also).items():
        data = f"sets/{name}-tune.jsonl"
        if name in FAMILIES:
            data = f"sets/{name}-tune"
            yield Stage(data, f"{grounded} --family {name} --images {rows // 2}")
        options = f"--limit {rows} --tolerance {_TOLERANCES.get(name, 0)} {_SHIPPED} {_VOTES}"
        yield Stage(f"tuning/{name}", f"eval {data} {options}")
    first, second = (" ".join(f"tuning/{name}" for name in own) for own in (learned, also))
    yield Stage(f"{WEIGHTS}/prm.json", f"calibration.py fit {WEIGHTS} {first} --also {second}")
    doubted = "tuning/chartqa tuning/reports tuning/daquar"
    yield Stage("results/longer.json", f"longer.py sets {doubted}")


def _results() -> Iterator[Stage]:
    for name, rows in _ROWS.items():
        methods = f"{_VOTES} direct no-repair" + " free" * (name == "tabmwp")
        yield Stage(f"results/{name}", f"{_eval(name, rows)} {_SHIPPED} {methods}")
        yield Stage(f"results/native/{name}", f"{_eval(name, rows)} --methods native")
    small = f"--model {FAST_MODEL} --methods default"
    for name, rows in (("chartqa", 100), ("reports", 121)):
        yield Stage(f"results/small/{name}", f"{_eval(name, rows)} {small}")
    yield Stage("results/ablation.json", "ablation.py results")
    runs = " ".join(f"results/{name}" for name in _ROWS)
    yield Stage("results/calibration.json", f"calibration.py measure {runs}")
    yield Stage("results/prose.json", "prose.py sets test")


def _studies() -> Iterator[Stage]:
    yield Stage("results/rewards.json", "learning.py rewards . sets")
    for name in ("receipts", "unanswered"):
        yield Stage(f"results/{name}.json", f"learning.py {name} . sets")


def _eval(name: str, rows: int = 0) -> str:
    data = "sets/generated" if name == "generated" else f"sets/{name}-test.jsonl"
    limit = f" --limit {rows}" if rows else ""
    tolerance = f" --tolerance {_TOLERANCES[name]}" if name in _TOLERANCES else ""
    return f"eval {data}{limit}{tolerance}"
