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

SETS = ("chartqa", "reports", "receipts", "everyday", "tabmwp", "daquar", "coco", "nlvr")
MEASUREMENTS = ("similarity",)

_DEFAULT = [f"results/{name}" for name in SETS]
_SOURCES = ("outcome", "prm", "verifier", "self-vote", "multi-vote", "peer-review")
_RUNS = {
    **dict.fromkeys(("scaling", "seconds", "tokens", "rules", "rewards", "ablation"), _DEFAULT),
    "step-tuning": [
        "training/sft-1",
        "training/sft-2",
        "training/500m/sft",
        "training/500m/sft-mixed",
        "training/500m/sft-lookups",
        "training/500m/sft-plans",
    ],
    "prm": ["training/prm", "training/500m/prm", "training/500m/prm-mixed"],
    "ppo": ["training/ppo/prm-0", "training/ppo/outcome-0", "training/ppo/verifier-0"],
    "reward-sources": [
        *(f"training/ppo/{name}-0" for name in _SOURCES),
        *(f"results/rewards/{name}-0" for name in _SOURCES),
        "results/rewards/start",
    ],
}
RUNS = frozenset[str]().union(*_RUNS.values())
"""Every run that is shipped."""


def shipped_records(plot: str) -> list[Record]:
    return [_named(read_record(ASSETS / folder)) for folder in _RUNS[plot]]


def _named(record: Record) -> Record:
    """Both models have runs of step tuning and of the PRM, under the same names."""
    small = record.kind in ("sft", "prm") and record.settings["model"] == FAST_MODEL
    return replace(record, name=f"256M {record.name}") if small else record


def shipped_measurement(name: str) -> Json:
    file = ASSETS / "results" / f"{name}.json"
    try:
        return json.loads(file.read_text("utf-8"))
    except (OSError, ValueError) as error:
        raise StepcotError(f"The measurement {file} is missing or damaged.") from error
