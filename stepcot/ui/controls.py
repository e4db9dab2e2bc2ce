"""The app's own HTML controls, and the scripts that report their use."""

import json
from importlib.resources import files

from stepcot.core.picture import Picture
from stepcot.core.steps import ANSWER, MAX_STEP_CHARS, Region
from stepcot.core.tree import Node
from stepcot.view.cards import escape, frame
from stepcot.view.grounding import boxes

CSS, CARDS_JS, PAD_JS = (
    files("stepcot.ui").joinpath(name).read_text("utf-8")
    for name in ("app.css", "cards.js", "pad.js")
)
STATUS_JS = """element.addEventListener("click", (event) => {
  if (event.target.dataset.act === "stop") trigger("stop");
  if (event.target.dataset.act === "close") props.value = "";
});"""

_MARGIN = 0.008  # Around evidence, so that no edge of a digit shows beside the mask.


def card_tools(node: Node) -> str:
    text, verb = (
        escape(node.step.text),
        "Use this answer" if node.step.kind == ANSWER else "Continue",
    )
    marks = " ".join(
        f'<button data-mark="{word}" aria-pressed="{str(node.mark is right).lower()}" '
        f'title="Label this step, to train the PRM on">{word.capitalize()}</button>'
        for word, right in (("right", True), ("wrong", False))
    )
    return (
        f'<div class="stepcot-tools"><textarea rows="2" maxlength="{MAX_STEP_CHARS}" '
        f'aria-label="Edit this step" data-text="{text}">{text}</textarea>'
        f'<button data-act="edit" title="Branch from the text above">{verb}</button>'
        '<button data-act="resample" title="Let the model write this step again">Resample</button>'
        f"<span>{marks}</span></div>"
    )


def mask_pad(picture: Picture | None, node: Node | None) -> str:
    """The image, with the selected step's evidence as the boxes to start from."""
    if picture is None:
        return frame("<p>The trace holds no image.</p>")
    regions = [_widened(region) for region in (node.score.regions if node else ())]
    hint = f"Boxed: the evidence for “{escape(node.step.text[:80])}” " if node and regions else ""
    return frame(
        f'<figure class="stepcot-evidence stepcot-pad"><div data-regions="{json.dumps(regions)}">'
        f"{boxes(regions)}</div><small><span>{hint}</span>Drag to draw a box, or click a card "
        'for its evidence.</small></figure><div class="stepcot-tools">'
        f'<button data-act="part"{"" if regions else " disabled"}>Hide what is boxed</button>'
        '<button data-act="all">Hide the whole image</button></div>',
        picture=picture,
    )


def progress(text: str) -> str:
    return _bar(text, "", "status", "stop")


def notice(text: str, error: bool = False) -> str:
    return _bar(text, " stepcot-error" if error else "", "alert" if error else "status", "close")


def _bar(text: str, style: str, role: str, act: str) -> str:
    return frame(
        f'<div class="stepcot-message{style}" role="{role}"><span>{escape(text)}</span>'
        f'<button data-act="{act}">{act.capitalize()}</button></div>'
    )


def _widened(region: Region) -> Region:
    left, top = (round(max(0.0, edge - _MARGIN), 4) for edge in region[:2])
    right, bottom = (round(min(1.0, edge + _MARGIN), 4) for edge in region[2:])
    return left, top, right, bottom
