"""Time a warm app in Chromium: to the first card, and to the answer, on images it has not seen.

Run `python benchmarks/app.py [--model NAME] [--screenshot FILE]` on Linux, with the `test` extra
and nothing else busy.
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

from stepcot.data.tasks import Task, make_task
from stepcot.settings import MODEL

QUESTIONS = 6
WIDE = 800  # Charts of this width take the most tiles, so they are the slow case.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def measure(page: Page, url: str, task: Task, folder: Path) -> tuple[float, float]:
    task.image.save(file := folder / f"{task.id}.png")
    page.goto(url)
    page.locator("#image input[type=file]").set_input_files(file)
    page.wait_for_selector("#image img")
    page.locator("#question textarea").fill(task.questions(1)[0].text)
    started = time.perf_counter()
    page.click("#ask")
    page.wait_for_function("document.querySelector('.stepcot-step')", timeout=300_000)
    first = time.perf_counter() - started
    page.wait_for_function("document.querySelector('.stepcot-answer')", timeout=300_000)
    return round(first, 2), round(time.perf_counter() - started, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--screenshot")
    options = parser.parse_args()
    every = (make_task("tune", index) for index in itertools.count())
    tasks = list(itertools.islice((t for t in every if t.image.width >= WIDE), QUESTIONS + 1))
    command = [sys.executable, "-m", "stepcot", "app", "--model", options.model]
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
            _, *times = [measure(page, url, task, Path(folder)) for task in tasks]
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
