"""Film the app as it answers an example's question afresh, for the README.

Run `python benchmarks/animation.py`, with the `test` extra. The waits are shortened.
"""

import io
import shutil

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from app import QUIET, ROOT, start

EXAMPLE = "Line chart: "
SIZE = {"width": 1280, "height": 760}


def film(page: Page) -> None:
    frames: list[tuple[Image.Image, int]] = []

    def shoot(milliseconds: int) -> None:
        page.wait_for_timeout(300)
        frames.append((Image.open(io.BytesIO(page.screenshot())).convert("RGB"), milliseconds))

    page.get_by_role("button", name=EXAMPLE).click(timeout=120_000)
    page.wait_for_selector(".stepcot-recorded")
    page.click("#ask")
    page.wait_for_selector(".stepcot-recorded", state="detached")
    page.wait_for_selector("#cards :text('Looking'), #cards .stepcot-step", timeout=300_000)
    shoot(1400)
    page.wait_for_selector("#cards .stepcot-step", timeout=300_000)
    shoot(1200)
    page.wait_for_selector(".stepcot-mistake", timeout=300_000)
    page.locator("#cards .stepcot-step").first.hover()
    shoot(2200)
    page.locator('#cards [data-verdict="contradicted"]:visible').first.hover()
    shoot(4500)
    images, durations = zip(*frames, strict=True)
    file = ROOT / "assets" / "explorer.gif"
    images[0].save(file, save_all=True, append_images=images[1:], duration=durations, loop=0)


if __name__ == "__main__":
    with start(ROOT, "app") as app, sync_playwright() as playwright:
        try:
            url = next(line.split()[-1] for line in app.stdout or () if "running at" in line)
            chromium = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=[*QUIET, "--disable-gpu", "--disable-software-rasterizer"],
            )
            page = chromium.new_page(viewport=SIZE)
            page.goto(url)
            film(page)
        finally:
            app.kill()
