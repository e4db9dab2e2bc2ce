"""Images that no training generator drew: these are made with matplotlib, in other styles."""

import io
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import patches
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, to_rgb
from matplotlib.figure import Figure
from PIL import Image

COLOURS = {
    "red": "#d1261f",
    "blue": "#2358d6",
    "green": "#259a3c",
    "yellow": "#f0cf1d",
    "purple": "#8636b5",
    "orange": "#f2850f",
}


@contextmanager
def drawing(
    file: Path, background: str = "white", size: tuple[float, float] = (8, 6)
) -> Iterator[Axes]:
    """Axes that fill the picture, with one unit to 80 pixels."""
    figure = Figure(size, dpi=80, facecolor=background)
    axes = figure.add_axes((0, 0, 1, 1))
    yield axes
    axes.set(xlim=(0, size[0]), ylim=(0, size[1]), aspect="auto")
    axes.axis("off")
    figure.savefig(buffer := io.BytesIO(), format="png")
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.open(buffer).convert("RGB").save(file)


def ball(axes: Axes, x: float, y: float, radius: float, colour: str) -> None:
    axes.add_patch(
        patches.Ellipse((x + 0.1, y - 0.9 * radius), 2 * radius, radius / 2, color="#0003")
    )
    across, down = np.meshgrid(*[np.linspace(-1, 1, 128)] * 2)
    depth = np.sqrt(np.clip(1 - across**2 - down**2, 0, 1))
    light = LightSource(315, 50).shade_normals(np.dstack([across, -down, depth]))[..., None]
    pixels = np.clip(np.array(to_rgb(colour)) * (0.35 + 0.7 * light) + 0.6 * light**40, 0, 1)
    place = (x - radius, x + radius, y - radius, y + radius)
    shown = axes.imshow(pixels, extent=place, zorder=2)
    shown.set_clip_path(patches.Circle((x, y), radius, transform=axes.transData))


def button(axes: Axes, x: float, y: float, radius: float, colour: str) -> None:
    axes.add_patch(patches.Circle((x, y), radius, facecolor=colour, edgecolor="#222", linewidth=2))


def block(axes: Axes, x: float, y: float, radius: float, colour: str) -> None:
    corner, side = (x - 0.7 * radius, y - 0.7 * radius), 1.4 * radius
    axes.add_patch(patches.FancyBboxPatch(corner, side, side, "round,pad=0.05", color=colour))


def balloon(axes: Axes, x: float, y: float, radius: float, colour: str) -> None:
    axes.plot([x, x + 0.05], [y - radius, y - 1.6 * radius], color="#555", linewidth=1)
    axes.add_patch(patches.Ellipse((x, y), 1.6 * radius, 2 * radius, color=colour))


THINGS = {"balls": ball, "marbles": ball, "buttons": button, "blocks": block, "balloons": balloon}


def scatter(file: Path, things: str, colours: Sequence[str], rng: random.Random) -> None:
    """One thing of each colour, on a floor with a wall behind it."""
    cells = rng.sample([(x, y) for x in range(5) for y in range(3)], len(colours))
    with drawing(file, rng.choice(["#e9e4da", "#dfe5ea", "#f4f4f4"])) as axes:
        floor = np.linspace(0.82, 0.66, 64)[:, None, None] * np.array([1, 0.95, 0.88])
        axes.imshow(floor, extent=(0, 8, 0, 5.2))
        for (column, row), colour in zip(cells, colours, strict=True):
            x, y = 1 + 1.5 * column + rng.uniform(-0.2, 0.2), 1 + 1.6 * row + rng.uniform(-0.2, 0.2)
            THINGS[things](axes, x, y, rng.uniform(0.38, 0.5), COLOURS[colour])


def bars(file: Path, title: str, values: dict[str, float]) -> None:
    figure = Figure((7, 5), dpi=85, layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.bar(list(values), list(values.values()), color="#5b8c85"), size=12)
    axes.set_title(title)
    figure.savefig(file)
