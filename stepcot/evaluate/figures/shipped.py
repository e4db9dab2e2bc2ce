"""The runs and traces that come with stepcot, and which of them each plot is drawn from."""

import json
from dataclasses import replace
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.core.settings import FAST_MODEL
from stepcot.evaluate.figures.records import Record, read_record
from stepcot.runs import Json

_PACKAGE = Path(__file__).parents[2]
# An installed package has a copy, and a clone has them beside the package.
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
FOLDERS = ("examples", "results", "training")
CHAIN = ASSETS / "examples" / "1-line-chart.json"

FAST_SETS = ("generated", "chartqa", "tabmwp", "daquar", "coco", "nlvr")
SETS = ("chartqa", "reports", "receipts", "everyday", "tabmwp", "daquar", "coco", "nlvr")
MEASUREMENTS = ("prm", "similarity")

_STUDIED = FAST_SETS[:3]
_DEFAULT = [f"results/{name}" for name in SETS]
_SOURCES = ("outcome", "outcome+group", "prm", "self-vote", "multi-vote", "peer-review")
_FAST = [f"results/fast/{name}" for name in FAST_SETS]
_FAST_WIDE = [
    "results/fast/scaling/generated-32",
    "results/fast/scaling/tabmwp-32",
    "results/search/chartqa-sample-16",
]
_SEARCHES = [f"{name}-{strategy}-16" for name in _STUDIED for strategy in ("sample", "adaptive")]
_SEARCHES += ["generated-beam-8", "generated-first-step-16"]
_RUNS = {
    "scaling": [*_DEFAULT, *_FAST_WIDE],
    "seconds": _DEFAULT,
    "tokens": [*_FAST[:3], *(f"results/search/{name}" for name in _SEARCHES)],
    "rules": _DEFAULT,
    "rewards": _DEFAULT,
    "ablation": [*_DEFAULT, *_FAST[:3], "results/fast/generated-ppo", *_FAST_WIDE],
    "step-tuning": [
        "training/sft-1",
        "training/sft-2",
        "training/500m/sft",
        "training/500m/sft-mixed",
        "training/500m/sft-lookups",
    ],
    "prm": ["training/prm", "training/500m/prm", "training/500m/prm-mixed"],
    "ppo": ["training/ppo/prm-0", "training/ppo/outcome-0"],
    "reward-sources": [
        *(f"training/ppo/{name}-0" for name in _SOURCES),
        *(f"results/corners-test/{name}-0" for name in _SOURCES),
        "results/corners-test/shipped",
    ],
}
RUNS = frozenset(_FAST).union(*_RUNS.values())
"""Every run that is shipped: those of the plots, and those that the notebooks compare with."""


def shipped_records(plot: str) -> list[Record]:
    return [_named(read_record(ASSETS / folder)) for folder in _RUNS[plot]]


def _named(record: Record) -> Record:
    """Both presets have runs of the same names. The PPO runs drawn are the fast one's."""
    fast = record.kind != "ppo" and record.settings["model"] == FAST_MODEL
    return replace(record, name=f"fast {record.name}") if fast else record


def shipped_measurement(name: str) -> Json:
    file = ASSETS / "results" / f"{name}.json"
    try:
        return json.loads(file.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise StepcotError(f"The measurement {file} is missing or damaged.") from error
