"""What figures are drawn from: the small files of run folders."""

import json
from dataclasses import dataclass
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.runs import CHECKS, METRICS, SUMMARY, Row, Run

FILES = ("run.json", SUMMARY, METRICS, CHECKS)

_PACKAGE = Path(__file__).parents[1]
# An installed package has a copy, and a clone has them beside the package.
_ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"


@dataclass(frozen=True)
class Record:
    name: str
    kind: str
    settings: Row
    summary: Row
    metrics: list[Row]
    checks: list[Row]


def read_record(folder: Path, name: str = "") -> Record:
    run = Run(folder.expanduser())
    header = run.header
    summary = run.read(SUMMARY) if (run.folder / SUMMARY).exists() else {}
    kind, settings = header.get("kind"), header.get("settings")
    if not (isinstance(kind, str) and isinstance(settings, dict) and isinstance(summary, dict)):
        raise StepcotError(f"The run {name or folder} is damaged.")
    name = name or run.folder.resolve().name
    return Record(name, kind, settings, summary, run.rows(METRICS), run.rows(CHECKS))


def shipped_records() -> list[Record]:
    """The runs behind the published figures, without those on tuning data."""
    folders = sorted(file.parent for file in _ASSETS.glob("**/run.json"))
    return [read_record(folder) for folder in folders if not folder.name.startswith("tune-")]


def shipped_similarity() -> list[Row]:
    return json.loads((_ASSETS / "results" / "similarity.json").read_text("utf-8"))["rows"]
