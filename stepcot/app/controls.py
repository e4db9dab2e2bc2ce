"""The app's own HTML controls, and the scripts that report their use."""

import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files

from stepcot.analysis.masking import MAX_REGIONS
from stepcot.app.recent import Entry
from stepcot.core.picture import Picture
from stepcot.core.steps import ANSWER, MAX_STEP_CHARS, Region
from stepcot.core.tree import Chain, Node
from stepcot.facts.fact import Fact
from stepcot.facts.saved import MAX_CHARS
from stepcot.trace import Trace, picture_of
from stepcot.view.cards import frame
from stepcot.view.facts import facts_table
from stepcot.view.grounding import boxes
from stepcot.view.markup import classes, escape

CSS, CARDS_JS, FILES_JS, LINK_JS, PAD_JS, STAGE_JS = (
    files("stepcot.app").joinpath(name).read_text("utf-8")
    for name in ("app.css", "cards.js", "files.js", "link.js", "pad.js", "stage.js")
)
LABELS_FILE = "labels.jsonl"

_UNSAVED = "The server cannot write to its disk: save what you need, since a restart would lose it."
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


def mask_pad(picture: Picture | None, chain: Chain, selected: int | None) -> str:
    """The image, and a button for the boxes of each step. The selected step's are drawn."""
    if picture is None:
        return frame("<p>The trace holds no image.</p>")
    offers, regions, hint = [], [], ""
    for number, node in enumerate(chain.nodes, 1):
        if own := _regions([node]):
            words = f"Boxed: the evidence for “{node.step.text[:80]}” "
            name = node.step.call.tool if node.step.call else "evidence"
            offers.append(_offer(f"Step {number}: {name}", own, words))
            if node.id == selected:
                regions, hint = own, words
    if len(offers) > 1:
        offers.append(_offer("All steps", _regions(chain.nodes), "Boxed: all the evidence. "))
    buttons = f"<small>Box what a step used:</small>{''.join(offers)}"
    return frame(
        f'<div class="stepcot-tools">{buttons}</div>' if offers else "",
        '<figure class="stepcot-evidence stepcot-pad">'
        f'<div class="stepcot-boxes" data-regions="{json.dumps(regions)}">{boxes(regions)}</div>'
        f"<small><span>{escape(hint)}</span>Drag to draw a box.</small>"
        '</figure><div class="stepcot-tools">'
        f'<button data-act="part"{"" if regions else " disabled"}>Hide what is boxed</button>'
        '<button data-act="all">Hide the whole image</button></div>',
        picture=picture,
    )


def of_result(result_id: str, html: str) -> str:
    """A click inside says which result it was on."""
    return f'<div data-result="{escape(result_id)}">{html}</div>'


def remark(text: str, name: str) -> str:
    return f"<p {classes(name)}>{escape(text)}</p>"


def button(text: str, action: str, value: object = None, confirm: str = "") -> str:
    asks = f' data-confirm="{escape(confirm)}"' if confirm else ""
    return f"<button {_sends(action, value)}{asks}>{escape(text)}</button>"


def item(
    action: str, value: object, title: str, facts: str, image_url: str = "", current: bool = False
) -> str:
    """One of a list of questions."""
    image = f'<img src="{escape(image_url)}" alt="">' if image_url else ""
    return (
        f'<button {_sends(action, value)} aria-current="{str(current).lower()}">{image}'
        f"<span><b>{escape(title[:200])}</b><small>{escape(facts[:200])}</small></span></button>"
    )


def facts(found: Sequence[Fact]) -> str:
    def cell(name: str, text: str) -> str:
        value = f'value="{escape(text)}" maxlength="{MAX_CHARS}"'
        return f'<input name="{name}" aria-label="{name}" {value}>'

    hint = "Point at a fact or at its box to see the other. To correct one, type and press Enter."
    save = button("Download as CSV", "save", "facts.csv")
    tools = f'<div class="stepcot-tools"><small>{hint}</small><span>{save}</span></div>'
    return frame(tools * bool(found), facts_table(found, cell))


def server_form() -> str:
    """Its boxes are no fields of the state, so that the key is stored nowhere."""
    boxes = (
        ("address", "text", "Address", "Empty for Ollama, or http://localhost:8000/v1"),
        ("key", "password", "Key", "Kept in the app's memory only"),
        ("model", "text", "Model", "Empty for all that it lists"),
    )
    labels = "".join(
        f'<label><small>{title}</small><input name="{name}" type="{kind}" '
        f'placeholder="{escape(hint)}" autocomplete="off"></label>'
        for name, kind, title, hint in boxes
    )
    return frame(f'<form class="stepcot-tools">{labels}<button>Add its models</button></form>')


def examples(traces: Mapping[str, Trace]) -> str:
    buttons = []
    for number, (stem, trace) in enumerate(traces.items()):
        name, picture = (
            escape(re.sub(r"[\d\W_]+", " ", stem).strip().capitalize()),
            picture_of(trace),
        )
        buttons.append(
            f'<button class="gallery-item" {_sends("example", number)} '
            f'title="{escape(trace.question)}" aria-label="{name}: {escape(trace.question)}">'
            f'<img src="{picture.thumbnail_url if picture else ""}" alt="">{name}</button>'
        )
    return frame(f'<small>Examples</small><div class="stepcot-gallery">{"".join(buttons)}</div>')


def recent(entries: Sequence[Entry], shown_id: str | None, marked: str, saved: bool) -> str:
    """`marked` says what there is to save as labels, if anything."""
    if not entries:
        return ""
    items = "".join(
        item(
            "recall",
            e.id,
            e.question,
            f"{e.answer[:60] or 'no answer'} · {e.how}",
            e.thumbnail_url,
            e.id == shown_id,
        )
        for e in entries
    )
    forget = button("Forget all", "forget", confirm="Delete your questions, images and marks?")
    parts = [
        f'<div class="stepcot-tools"><small>Recent questions</small><span>{forget}</span></div>',
        f'<div class="stepcot-list">{items}</div>',
    ]
    if marked:
        save = button("Save labels", "save", LABELS_FILE)
        clear = button("Clear", "unlabel", confirm="Take all your marks off?")
        parts.append(f'<div class="stepcot-tools">{marked}<span>{save}{clear}</span></div>')
    return frame(*parts, "" if saved else remark(_UNSAVED, "earlier"))


def progress(text: str) -> str:
    return _bar(text, False, "stop")


def notice(text: str, error: bool = False) -> str:
    return _bar(text, error, "close")


def _bar(text: str, error: bool, action: str) -> str:
    return frame(
        f'<div {classes("message", error=error)} role="{"alert" if error else "status"}">'
        f"<span>{escape(text)}</span>{button(action.capitalize(), action)}</div>"
    )


def _sends(action: str, value: object) -> str:
    return f'data-send="{action}" data-value="{escape(json.dumps(value))}"'


def _offer(text: str, regions: Sequence[Region], hint: str) -> str:
    data = f'data-offer="{json.dumps(regions)}" title="{escape(hint)}"'
    return f"<button {data}>{escape(text)}</button>"


def _regions(nodes: Sequence[Node]) -> list[Region]:
    """The boxes of the steps' tool calls and of their witnesses, each once."""
    called = (box for node in nodes if node.step.call for box in node.step.call.boxes)
    found = (*called, *(box for node in nodes for box in node.score.regions))
    return list(dict.fromkeys(map(_widened, found)))[:MAX_REGIONS]


def _widened(region: Region) -> Region:
    left, top = (round(max(0.0, edge - _MARGIN), 4) for edge in region[:2])
    right, bottom = (round(min(1.0, edge + _MARGIN), 4) for edge in region[2:])
    return left, top, right, bottom
