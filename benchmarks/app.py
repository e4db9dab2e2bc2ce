"""Time what a user waits for: a warm app in Chromium, on new images, and a cold `stepcot ask`.

Run `python benchmarks/app.py [--data SET] [--images 6] [--against CLONE]` on
Linux, with the `test` extra and nothing else busy. CLONE is a checkout of another version.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import drawings
from playwright.sync_api import Page, sync_playwright
from problems import problems

from stepcot.app.examples import recorded
from stepcot.core.problem import Problem
from stepcot.runs import Row

ROOT = Path(__file__).resolve().parent.parent
TYPING = 6  # Seconds from an upload to Ask.
WIDE = 800  # Generated charts of this width take the most tiles, so they are the slow case.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def measure(page: Page, url: str, problem: Problem, folder: Path, wait: int) -> tuple[float, float]:
    problem.image.save(file := folder / "image.png")
    page.goto(url)
    page.locator("#image input[type=file]").set_input_files(file)
    page.wait_for_selector("#image img")
    page.locator("#question textarea").fill(problem.question)
    time.sleep(wait)
    started = time.perf_counter()
    page.click("#ask")
    page.wait_for_function("document.querySelector('.stepcot-step')", timeout=300_000)
    first = time.perf_counter() - started
    page.wait_for_function("document.querySelector('.stepcot-answer')", timeout=300_000)
    return round(first, 2), round(time.perf_counter() - started, 2)


def start(clone: Path, *words: str) -> subprocess.Popen[str]:
    command, code = [sys.executable, "-m", "stepcot", *words], {"PYTHONPATH": str(clone)}
    return subprocess.Popen(
        command, cwd=clone, env=os.environ | code, stdout=subprocess.PIPE, text=True
    )


def spread(seconds: Sequence[float]) -> Row:
    return {"median": round(statistics.median(seconds), 2), "each": seconds}


def cold(clone: Path, folder: Path) -> Row:
    """On a simple chart. The first of three runs fills the caches on disk, and is left out."""
    drawings.bars(file := folder / "chart.png", "Sales", {"Japan": 43, "Peru": 12, "Chile": 27})
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        ask = start(clone, "ask", str(file), "How much more than Peru has Japan?")
        _, status, usage = os.wait4(ask.pid, 0)
        assert status == 0
        seconds.append(round(time.perf_counter() - started, 2))
    return {"cold": spread(seconds[1:]), "cold_gb": round(usage.ru_maxrss * 1024 / 1e9, 2)}


def warm(clone: Path, asked: Sequence[Problem], folder: Path) -> Row:
    """The first problem warms the app up, and the last, a photo, counts for memory alone."""
    with start(clone, "app") as app, sync_playwright() as playwright:
        try:
            url = next(line.split()[-1] for line in app.stdout or () if "running at" in line)
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET
            )
            times = []
            for number, problem in enumerate(asked):
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                times.append(measure(page, url, problem, folder, TYPING * (number % 2)))
                page.close()
            status = Path(f"/proc/{app.pid}/status").read_text()
        finally:
            app.kill()
    result: Row = {"peak_gb": round(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e9, 2)}
    for name, own in (("typed", times[1:-1:2]), ("at_once", times[2:-1:2])):
        first, answer = zip(*own, strict=True)
        result[name] = {"first_card": spread(first), "answer": spread(answer)}
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--images", type=int, default=6, help="with a head start, and without")
    parser.add_argument("--against", type=Path, metavar="CLONE")
    options = parser.parse_args()
    slow = (one for one in problems(options.data) if options.data or one.image.width >= WIDE)
    asked = list(itertools.islice(slow, 2 * options.images + 1))
    photo = recorded()["4-photo"]
    asked.append(Problem(photo.image, photo.question))
    result = {}
    with tempfile.TemporaryDirectory() as name:
        for title, clone in (("this", ROOT), ("other", options.against)):
            if clone:
                result[title] = cold(clone, Path(name)) | warm(clone, asked, Path(name))
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
