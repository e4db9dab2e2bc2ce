"""One chain as cards in an image, for papers and for pages that show no styles."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from stepcot.core.tree import Chain, Node
from stepcot.view import captions
from stepcot.view.palette import INK, KIND_COLOURS, MUTED
from stepcot.view.static import panel_box, sheet, styled
from stepcot.view.terminal import printable

# In inches.
_WIDTH, _MARGIN, _PICTURE, _METERS, _LINE, _GAP = 11.0, 0.2, 4.1, 2.1, 0.21, 0.08


@styled
def poster(question: str, image: Image.Image | None, chain: Chain, verdict: str) -> Figure:
    heading = _wrap(question, 100, 6)
    left = _MARGIN + (_PICTURE + _MARGIN) * bool(image)
    texts = [_wrap(node.step.text, 44 if image else 90, 8) for node in chain.nodes]
    heights = [0.42 + _LINE * len(lines) for lines in texts]
    top = 2 * _MARGIN + 0.25 * len(heading)
    scale = min(_PICTURE / image.width, _PICTURE / image.height) if image else 0
    bottom = top + sum(heights) + _GAP * len(heights) + 0.55
    figure, axes = sheet(_WIDTH, max(bottom, top + scale * image.height if image else 0) + _MARGIN)
    axes.text(_MARGIN, _MARGIN, "\n".join(heading), size=13, weight="bold", va="top")
    if image:
        right, foot = _MARGIN + scale * image.width, top + scale * image.height
        axes.imshow(image, extent=(_MARGIN, right, foot, top), aspect="auto")
        edge = Rectangle((_MARGIN, top), right - _MARGIN, foot - top, fill=False, color="#ddd")
        axes.add_patch(edge)
    for node, lines, height in zip(chain.nodes, texts, heights, strict=True):
        _card(axes, node, lines, left, top, height, node is chain.first_doubtful)
        top += height + _GAP
    axes.text(left, top + 0.17, captions.totals(chain).capitalize(), weight="bold")
    axes.text(left, top + 0.42, _wrap(verdict, 84, 1)[0], color=MUTED)
    return figure


def _card(
    axes: Axes, node: Node, lines: list[str], left: float, top: float, height: float, doubt: bool
) -> None:
    colour, right = KIND_COLOURS[node.step.kind], _WIDTH - _MARGIN
    panel_box(axes, left, top, right - left, height, colour)
    axes.add_patch(Rectangle((left, top), 0.06, height, color=colour, linewidth=0))
    notes = ["computed"] * bool(node.step.computed) + [captions.doubt(node)] * doubt
    label = "  ·  ".join([node.step.kind.upper(), *notes])
    axes.text(left + 0.18, top + 0.22, label, size=7.5, weight="bold", color=MUTED)
    axes.text(left + 0.18, top + 0.31, "\n".join(lines), size=11, va="top")
    for row, name in enumerate(("reward", "confidence")):
        value, x, y = getattr(node.score, name), right - _METERS, top + 0.2 + 0.23 * row
        axes.text(x, y, name, size=8.5, va="center", color=MUTED)
        for share, shade in ((1, "#d5d8dc"), (min(max(value, 0), 1), INK)):
            axes.add_patch(Rectangle((x + 0.75, y - 0.04), 0.85 * share, 0.06, color=shade, lw=0))
        axes.text(right - 0.1, y, f"{value:.2f}", size=9, va="center", ha="right")


def _wrap(text: str, width: int, most: int) -> list[str]:
    return textwrap.wrap(printable(text), width, max_lines=most, placeholder=" …") or [""]
