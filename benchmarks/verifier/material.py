"""The two real sets, split by image, and what is read of their images."""

import pickle
import sys
from pathlib import Path

from stepcot.core.files import cache_folder, disk_cached
from stepcot.core.images import load_image
from stepcot.core.steps import MAX_STEP_CHARS, Steps
from stepcot.facts.fact import Fact
from stepcot.facts.lookup.table import Table
from stepcot.facts.ocr import Line, Ocr
from stepcot.facts.store import Specialists
from stepcot.runs import Row
from stepcot.text.prose import read_chain, settle_conclusion

sys.path.append(str(Path(__file__).parents[1]))
from sets import part_of, read  # noqa: E402

SETS = ("chart-captions", "chartqa-replies")
_SPECIALISTS = Specialists(Ocr())


def rows_of(data: Path, name: str, part: str) -> list[Row]:
    return [row for row in read(data / name / "items.jsonl") if part_of(row["image"]) == part]


def page_of(image: str) -> tuple[list[Fact], list[Line]]:
    """Kept in the cache. Delete its `pages` folder after a change to how facts are read."""

    def make() -> tuple[list[Fact], list[Line]]:
        evidence = _SPECIALISTS.evidence(load_image(image))
        return evidence.printed, evidence.lines

    file = f"{Path(image).name}.pickle"
    return disk_cached(cache_folder("pages"), file, make, pickle.dumps, pickle.loads)


def table_of(image: str) -> Table:
    facts, lines = page_of(image)
    return Table(facts, [line.text for line in lines])


def steps_of(row: Row) -> Steps:
    if "completions" in row:
        return read_chain([text[:MAX_STEP_CHARS] for text in row["completions"]])
    return settle_conclusion(read_chain(row["reasoning"], shorten=True), ())
