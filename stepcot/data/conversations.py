"""Questions and replies in the chat formats of OpenAI, LLaVA, ShareGPT and the Cauldron."""

import re
from dataclasses import dataclass
from typing import Any

from stepcot.data.cells import parsed, text_of

_ASKERS, _REPLIERS = ("user", "human"), ("assistant", "gpt", "model")
_MARKER = re.compile(r"<image[ _]?(\d*)>|<\|image(?:_\d+|_pad)?\|>", re.IGNORECASE)
_NEEDS_OBJECT = re.compile(r"(?i)\b(?:in|of|to|from|on|at|see|using|by) $")


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: str


def read_conversation(value: Any) -> tuple[list[Exchange], list[Any]] | None:
    """Each question with its reply, and the images that they show; or None if this is no chat."""
    turns = parsed(value)
    if isinstance(turns, dict) and all(isinstance(column, list) for column in turns.values()):
        turns = [dict(zip(turns, row, strict=True)) for row in zip(*turns.values(), strict=False)]
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        return None
    pairs: list[tuple[list[str], list[str]]] = []
    images: list[Any] = []
    for turn in turns:
        role = str(turn.get("role") or turn.get("from")).lower()
        said = [(role, turn.get("content") or turn.get("value"))]
        for who, content in [(k, turn[k]) for k in ("user", "assistant") if k in turn] or said:
            if who not in (*_ASKERS, *_REPLIERS):
                continue
            if not pairs or (who in _ASKERS and pairs[-1][1]):
                pairs.append(([], []))
            parts = content if isinstance(content, list) else [content]
            images += [part for part in parts if _is_image(part)]
            texts = [text_of(part, "turn", ("text",)) for part in parts if _is_text(part)]
            pairs[-1][who in _REPLIERS].append("\n".join(texts))
    exchanges = [Exchange("\n".join(asked), "\n".join(said).strip()) for asked, said in pairs]
    return (exchanges, images) if exchanges else None


def without_markers(question: str) -> str:
    """`<image>` only says where the image goes, but "in <image 1>" is part of a sentence.

    Where there are several, they get the names that stand over them once they are joined.
    """
    several = len({*filter(None, _MARKER.findall(question))}) > 1

    def spoken(found: re.Match[str]) -> str:
        if several and found[1]:
            return f"Image {found[1]}"
        before = question[max(0, found.start() - 10) : found.start()]
        inside = re.search(r"\w,? $", before) and re.match(" [a-z]", question[found.end() :][:2])
        return "the image" if inside or _NEEDS_OBJECT.search(before) else ""

    return _MARKER.sub(spoken, question).strip()


def _is_image(part: Any) -> bool:
    return isinstance(part, dict) and ("image" in str(part.get("type")) or bool(part.get("image")))


def _is_text(part: Any) -> bool:
    return not isinstance(part, dict) or bool(part.get("text"))
