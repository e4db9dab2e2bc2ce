"""Files that a visitor brings: saved traces, chains as text, and the files of a run."""

import contextlib
import itertools
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stepcot.analysis.sources import Reasoning, gather
from stepcot.core.errors import StepcotError
from stepcot.evaluate.figures.catalogue import PLOTS, draw
from stepcot.evaluate.figures.records import FILES, Record, read_record
from stepcot.trace import Trace

MAX_FILES = 50


@contextlib.contextmanager
def known_as(place: Path, name: str = "") -> Iterator[None]:
    """An error names a file or folder as the visitor knows it, and not where it is kept."""
    try:
        yield
    except StepcotError as error:
        raise StepcotError(str(error).replace(str(place), name or place.name)) from error


def read_trace(file: Path) -> Trace:
    with known_as(file):
        return Trace.load(file)


def read_imports(files: Sequence[Path], names: str) -> list[Reasoning]:
    """The chains in traces, files of replies and texts. `names` names each file's writer."""
    if len(files) > MAX_FILES:
        raise StepcotError(f"There are more files than the limit of {MAX_FILES}.")
    given = [line.strip()[:60] for line in names.rstrip().splitlines()]
    if len(given) > len(files):
        raise StepcotError("There are more names than files: give one line for each file.")
    found = []
    for file, name in itertools.zip_longest(files, given):
        with known_as(file):
            own = gather(file)
        found += [replace(one, writer=name, file=None) if name else one for one in own]
    return found


def read_run(files: Sequence[Path]) -> Record:
    """A run from some of its files. It is drawn once, so that a damaged one is refused here."""
    if "run.json" not in (file.name for file in files):
        raise StepcotError(f"Choose these files of a run folder together: {', '.join(FILES)}.")
    with tempfile.TemporaryDirectory(prefix="stepcot-") as folder:
        for file in (file for file in files if file.name in FILES):
            shutil.copyfile(file, Path(folder) / file.name)
        with known_as(Path(folder), "the upload"):
            record = read_record(Path(folder), "the upload")
    if not [plot for plot in PLOTS if draw(plot, [record]).panels]:
        raise StepcotError(f"That run holds nothing to draw. Its files are {', '.join(FILES)}.")
    data = Path(str(record.summary.get("data", record.kind))).stem
    adapter = record.adapter if record.kind == "eval" and record.adapter != "none" else ""
    model = adapter or str(record.settings.get("model", "")).rpartition("/")[2]
    return replace(record, name=", ".join(filter(None, (data[:40], model[:40]))) + " (yours)")
