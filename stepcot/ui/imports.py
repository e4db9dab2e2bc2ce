"""Files that a visitor brings: saved traces, chains as text, and the files of a run."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from stepcot.core.errors import StepcotError
from stepcot.data.records import decode
from stepcot.figures.catalogue import PLOTS, draw
from stepcot.figures.records import FILES, Record, read_record
from stepcot.trace import Trace

MAX_FILES = 50

_TEXT_BYTES = 2_000_000


def read_trace(file: Path) -> Trace:
    """An error names the file as the visitor knows it, and not where it is kept."""
    try:
        return Trace.load(file)
    except StepcotError as error:
        raise StepcotError(str(error).replace(str(file), file.name)) from error


def read_imports(files: Sequence[Path]) -> dict[str, list[Trace | str]]:
    """Traces by the model and adapter that wrote them, and all texts under one name."""
    if len(files) > MAX_FILES:
        raise StepcotError(f"There are more files than the limit of {MAX_FILES}.")
    found: dict[str, list[Trace | str]] = {}
    for file in files:
        if file.suffix.lower() in (".json", ".html", ".htm"):
            trace = read_trace(file)
            model = str(trace.settings.get("model", "audited")).rpartition("/")[2]
            name = f"{model[:40]}, {str(trace.settings.get('adapter') or 'no adapter')[:40]}"
            found.setdefault(name, []).append(trace)
        elif file.stat().st_size > _TEXT_BYTES:
            raise StepcotError(f"{file.name} is larger than the limit of 2 MB for a chain.")
        else:
            found.setdefault("imported texts", []).append(decode(file.read_bytes()))
    return found


def read_run(files: Sequence[Path], name: str) -> Record:
    """A run from some of its files. It is drawn once, so that a damaged one is refused here."""
    if "run.json" not in (file.name for file in files):
        raise StepcotError(f"Choose these files of a run folder together: {', '.join(FILES)}.")
    with tempfile.TemporaryDirectory(prefix="stepcot-") as folder:
        for file in (file for file in files if file.name in FILES):
            shutil.copyfile(file, Path(folder) / file.name)
        try:
            record = read_record(Path(folder), name)
        except StepcotError as error:
            raise StepcotError(str(error).replace(folder, "the upload")) from error
    if not [plot for plot in PLOTS if draw(plot, [record]).panels]:
        raise StepcotError(f"That run holds nothing to draw. Its files are {', '.join(FILES)}.")
    return record
