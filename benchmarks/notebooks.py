"""Run the notebooks at full size, and keep their outputs in a form that GitHub shows.

Run `python benchmarks/notebooks.py [NOTEBOOK ...]`. Each starts with an empty cache of image
features, and its seconds go into `benchmarks/results/notebooks.json`.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent
WIDGET = "application/vnd.jupyter.widget-view+json"
SECONDS = ROOT / "benchmarks" / "results" / "notebooks.json"


def drop_widgets(notebook: nbformat.NotebookNode) -> None:
    """A progress bar goes, and a cell's own widget leaves its line of text."""
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [
            output
            for output in cell.outputs
            if not output.get("data", {}).pop(WIDGET, None) or output.output_type != "display_data"
        ]


def execute(file: Path) -> float:
    notebook, started = nbformat.read(file, 4), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STEPCOT_CACHE"] = f"{folder}/cache"
        options = {"store_widget_state": False, "record_timing": False, "coalesce_streams": True}
        NotebookClient(notebook, timeout=None, **options).execute(cwd=folder)
    drop_widgets(notebook)
    nbformat.write(notebook, file)
    return time.perf_counter() - started


def main() -> None:
    for file in map(Path, sys.argv[1:] or sorted(ROOT.glob("notebooks/*.ipynb"))):
        threads = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
        found = {file.stem: {"seconds": round(execute(file)), "threads": threads}}
        known = json.loads(SECONDS.read_text()) if SECONDS.exists() else {}
        SECONDS.write_text(json.dumps(known | found, indent=1, sort_keys=True) + "\n")
        print(found)


if __name__ == "__main__":
    main()
