"""Time a warm app in Chromium: to the first card, and to the answer, on images it has not seen.

Run `python benchmarks/app.py [--data SET] [--images 6] [--model NAME] [--tiles K]
[--screenshot FILE]` on Linux, with the `test` extra and nothing else busy.
"""

import argparse
import itertools
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from problems import problems

from stepcot.core.problem import Problem
from stepcot.core.settings import MODEL

WIDE = 800  # Generated charts of this width take the most tiles, so they are the slow case.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def measure(page: Page, url: str, problem: Problem, folder: Path) -> tuple[float, float]:
    problem.image.save(file := folder / "image.png")
    page.goto(url)
    page.locator("#image input[type=file]").set_input_files(file)
    page.wait_for_selector("#image img")
    page.locator("#question textarea").fill(problem.question)
    started = time.perf_counter()
    page.click("#ask")
    page.wait_for_function("document.querySelector('.stepcot-step')", timeout=300_000)
    first = time.perf_counter() - started
    page.wait_for_function("document.querySelector('.stepcot-answer')", timeout=300_000)
    return round(first, 2), round(time.perf_counter() - started, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--images", type=int, default=6)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--tiles")
    parser.add_argument("--screenshot")
    options = parser.parse_args()
    slow = (one for one in problems(options.data) if options.data or one.image.width >= WIDE)
    asked = list(itertools.islice(slow, options.images + 1))  # One warms up.
    command = [sys.executable, "-m", "stepcot", "app", "--model", options.model]
    command += ["--tiles", options.tiles] if options.tiles else []
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app,
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            url = next(line.split()[-1] for line in app.stdout or () if "running at" in line)
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET
            )
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            _, *times = [measure(page, url, one, Path(folder)) for one in asked]
            status = Path(f"/proc/{app.pid}/status").read_text()
            if options.screenshot:
                page.locator("#examples .gallery-item").nth(1).click()
                page.wait_for_selector(".stepcot-recorded")
                page.click("#ask")
                page.wait_for_selector(".stepcot-recorded", state="detached")
                page.wait_for_selector(".stepcot-answer")
                page.wait_for_selector("#chart .point")
                page.screenshot(path=options.screenshot)
        finally:
            app.kill()
    result: dict[str, object] = {
        name: {"median": round(statistics.median(seconds), 2), "each": seconds}
        for name, seconds in zip(("first_card", "answer"), zip(*times, strict=True), strict=True)
    }
    result["peak_gb"] = round(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e9, 2)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
