"""One chain as cards in an image, for papers and for pages that show no styles."""

import itertools
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from stepcot.core.steps import Region, Step
from stepcot.core.tree import Chain, Node
from stepcot.search.outcome import Outcome
from stepcot.view import captions, verdict
from stepcot.view.grounding import looked_at
from stepcot.view.palette import FALSE, INK, KIND_COLOURS, MUTED, NEUTRAL, TOOL
from stepcot.view.static import canvas, panel_box, styled
from stepcot.view.terminal import printable

# In inches.
_WIDTH, _MARGIN, _PICTURE, _METERS, _LINE, _GAP, _CROP = 11.0, 0.2, 4.1, 2.1, 0.21, 0.08, 0.9
_MOST_LINES = 8

Line = list[tuple[str, bool]]
"""Pieces of text, each with whether a tool wrote it."""


@styled
def poster(outcome: Outcome, image: Image.Image | None, chain: Chain) -> Figure:
    heading = _wrap(outcome.question, 100, 6)
    left = _MARGIN + (_PICTURE + _MARGIN if image else 0)
    texts = [_lines(node.step, 42 if image else 86) for node in chain.nodes]
    crops = [looked_at(node.step) if image else [] for node in chain.nodes]
    heights = [
        0.42 + _LINE * len(lines) + (_CROP + _GAP if regions else 0)
        for lines, regions in zip(texts, crops, strict=True)
    ]
    footer = [line for text in _footer(outcome) for line in _wrap(text, 84 if image else 140, 2)]
    top = 2 * _MARGIN + 0.25 * len(heading)
    width, height = _fitted(image, _PICTURE, _PICTURE) if image else (0, 0)
    bottom = top + sum(heights) + _GAP * len(heights) + 0.3 + 0.18 * len(footer)
    figure, axes = canvas(_WIDTH, max(bottom, top + height) + _MARGIN)
    axes.text(_MARGIN, _MARGIN, "\n".join(heading), size=13, weight="bold", va="top")
    if image:
        _paste(axes, image, _MARGIN, top, width, height, "#ddd")
        _boxes(axes, chain, top, width, height)
    for node, lines, regions, tall in zip(chain.nodes, texts, crops, heights, strict=True):
        _card(axes, chain, node, lines, left, top, tall)
        top += tall + _GAP
        if image and regions:
            crop = _cropped(image, regions[0])
            size = _fitted(crop, 3 * _CROP, _CROP)
            _paste(axes, crop, left + 0.18, top - _CROP - 2 * _GAP, *size, TOOL)
    totals = "; ".join(filter(None, (captions.totals(chain), printable(captions.route(chain)))))
    axes.text(left, top + 0.17, totals.capitalize(), weight="bold")
    axes.text(left, top + 0.3, "\n".join(footer), color=MUTED, va="top")
    return figure


def _footer(outcome: Outcome) -> list[str]:
    if (winner := outcome.winner) is None:
        return []
    lines = verdict.remarks(outcome, winner)
    if len(outcome.voters) > 1:
        support = verdict.support(outcome, winner)
        lines.insert(0, f"Final answer {winner.answer}, {verdict.rule(outcome)}: {support}")
    return [*lines, *filter(None, [verdict.pruned(outcome)])]


def _fitted(image: Image.Image, width: float, height: float) -> tuple[float, float]:
    scale = min(width / image.width, height / image.height)
    return scale * image.width, scale * image.height


def _cropped(image: Image.Image, region: Region) -> Image.Image:
    left, top, right, bottom = (int(e * n) for e, n in zip(region, image.size * 2, strict=True))
    return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))


def _paste(
    axes: Axes, image: Image.Image, left: float, top: float, width: float, height: float, edge: str
) -> None:
    axes.imshow(image, extent=(left, left + width, top + height, top), aspect="auto", zorder=2)
    axes.add_patch(Rectangle((left, top), width, height, fill=False, color=edge, zorder=2))


def _boxes(axes: Axes, chain: Chain, top: float, width: float, height: float) -> None:
    """Every box of the chain's tools, once, with the first number that it was given."""
    numbered: dict[Region, int | None] = {}
    for call in (step.call for step in chain.steps if step.call):
        for box, number in itertools.zip_longest(call.boxes, call.numbers):
            if numbered.get(box) is None:
                numbered[box] = number
    label = {"boxstyle": "round,pad=0.2", "facecolor": TOOL, "edgecolor": "white"}
    for (x0, y0, x1, y1), number in numbered.items():
        x, y, size = (
            _MARGIN + x0 * width,
            top + y0 * height,
            ((x1 - x0) * width, (y1 - y0) * height),
        )
        for colour, thickness in (("white", 2.8), (TOOL, 1.4)):
            axes.add_patch(Rectangle((x, y), *size, fill=False, ec=colour, lw=thickness, zorder=2))
        if number is not None:
            axes.text(x, y, str(number), size=8, weight="bold", color="white", bbox=label)


def _card(
    axes: Axes, chain: Chain, node: Node, lines: list[Line], left: float, top: float, height: float
) -> None:
    colour, right = KIND_COLOURS[node.step.kind], _WIDTH - _MARGIN
    false = node.verdict == "contradicted"
    panel_box(axes, left, top, right - left, height, FALSE if false else NEUTRAL, edge=false)
    axes.add_patch(Rectangle((left, top), 0.06, height, color=colour, linewidth=0))
    label = [(f"{node.step.kind.upper()}  ·  {captions.mark(chain, node)}", False)]
    if tool := captions.tool(node.step):
        label += [("  ·  ", False), (printable(tool)[:24], True)]
    _write(axes, label, left + 0.18, top + 0.26, 7.5, FALSE if false else MUTED, "bold")
    for row, line in enumerate(lines):
        _write(axes, line, left + 0.18, top + 0.5 + _LINE * row, 11, "black", "normal")
    for row, name in enumerate(("reward", "confidence")):
        value, x, y = getattr(node.score, name), right - _METERS, top + 0.2 + 0.23 * row
        axes.text(x, y, name, size=8.5, va="center", color=MUTED)
        for share, shade in ((1, "#d5d8dc"), (min(max(value, 0), 1), INK)):
            axes.add_patch(Rectangle((x + 0.75, y - 0.04), 0.85 * share, 0.06, color=shade, lw=0))
        axes.text(right - 0.1, y, f"{value:.2f}", size=9, va="center", ha="right")


def _write(
    axes: Axes, line: Line, x: float, y: float, size: float, colour: str, weight: str
) -> None:
    """Each piece starts where the last ends. A tool's are bold, and in its colour."""
    last = None
    for text, by_tool in line:
        last = axes.annotate(
            text,
            (1, 0) if last else (x, y),
            xycoords=last or "data",
            va="bottom",
            size=size,
            color=TOOL if by_tool else colour,
            weight="bold" if by_tool else weight,
        )


def _lines(step: Step, width: int) -> list[Line]:
    marks = iter([by_tool for text, by_tool in captions.pieces(step) for _ in text])
    wrapped = textwrap.wrap(printable(step.text), width, drop_whitespace=False)
    lines = []
    for text in wrapped[:_MOST_LINES]:
        letters = itertools.dropwhile(lambda pair: pair[0] == " ", zip(text, marks, strict=False))
        runs = itertools.groupby(letters, lambda pair: pair[1])
        lines.append([("".join(letter for letter, _ in run), mark) for mark, run in runs])
    if len(wrapped) > _MOST_LINES:
        lines[-1].append((" …", False))
    remark = _wrap(said, width, 3) if (said := captions.rewritten(step)) else []
    return [*(lines or [[]]), *([(text, False)] for text in remark)]


def _wrap(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(printable(text), width, max_lines=most, placeholder=" …") or [""]
