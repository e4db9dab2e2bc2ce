"""What ties a card to the image: a tool's words, its numbered boxes, and the crop it looked at.

The image is a CSS variable of the frame, so no card holds a copy of it, and none needs a script.
"""

import itertools
from collections.abc import Iterable

from stepcot.core.steps import Region, Step
from stepcot.core.tree import Node
from stepcot.view import captions
from stepcot.view.markup import escape

_CROPPING_TOOL = "look"
_SHOWN_CROPS = 4
_SHOWN_BOXES = 100


def marked_text(step: Step) -> str:
    """The step's text, with the words that a tool wrote marked, and the tool named."""
    text = "".join(
        f'<span class="stepcot-computed">{escape(piece)}</span>' if by_tool else escape(piece)
        for piece, by_tool in captions.pieces(step)
    )
    if tool := captions.tool(step):
        hint = "A tool wrote the underlined words, not the model"
        text += f' <small class="stepcot-tag stepcot-tool" title="{hint}">{escape(tool)}</small>'
    return text


def boxes(regions: Iterable[Region], numbers: Iterable[int] = ()) -> str:
    labels = itertools.chain((f"<b>{number}</b>" for number in numbers), itertools.repeat(""))
    return "".join(
        f'<i style="inset:{top:.1%} {1 - right:.1%} {1 - bottom:.1%} {left:.1%}">{label}</i>'
        for (left, top, right, bottom), label in zip(regions, labels, strict=False)
    )


def figure(node: Node) -> str:
    """The tool's boxes and the witnesses', on the image. The style sheet says when and where."""
    call, layers, sources = node.step.call, [], []
    if call and call.boxes:
        layers.append(boxes(call.boxes[:_SHOWN_BOXES], call.numbers))
        cut = f" (the first {_SHOWN_BOXES})" if len(call.boxes) > _SHOWN_BOXES else ""
        sources.append(f"Boxes from: {call.tool}{cut}.")
    if regions := node.score.regions:
        layers.insert(0, f'<span class="stepcot-witness">{boxes(regions[:_SHOWN_BOXES])}</span>')
        sources.append(f"Dashed, evidence from: {', '.join(node.score.evidence)}.")
    if not layers:
        return ""
    return (
        '<div class="stepcot-grounding"><figure class="stepcot-evidence">'
        f'<div class="stepcot-boxes" aria-hidden="true">{"".join(layers)}</div>'
        f"<small>{escape(' '.join(sources))}</small></figure></div>"
    )


def looked_at(step: Step) -> list[Region]:
    """The parts of the image that the step read again, enlarged."""
    regions = step.call.boxes if step.call and step.call.tool == _CROPPING_TOOL else ()
    return [box for box in regions if box[2] > box[0] and box[3] > box[1]][:_SHOWN_CROPS]


def crops(step: Step) -> str:
    return "".join(map(_crop, looked_at(step)))


def _crop(region: Region) -> str:
    left, top, right, bottom = region
    width, height = max(right - left, 1e-3), max(bottom - top, 1e-3)
    # A background's position is a share of its overhang, not of its size.
    x, y = left / (1 - width or 1), top / (1 - height or 1)
    return (
        '<span class="stepcot-crop" role="img" aria-label="The crop that was looked at" '
        f'style="--shape:{width / height:.4f};background-position:{x:.2%} {y:.2%};'
        f'background-size:{1 / width:.2%} {1 / height:.2%}"></span>'
    )
