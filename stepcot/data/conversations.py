"""Questions and replies in the chat formats of OpenAI, LLaVA, ShareGPT and the Cauldron."""

import re
from dataclasses import dataclass
from typing import Any

from stepcot.data.cells import parsed, text_of

_ASKERS, _REPLIERS = ("user", "human"), ("assistant", "gpt", "model")
_TOOLS = ("tool", "function", "ipython", "observation")
_END_OF_THOUGHT = "</think>"
_MARKER = re.compile(r"<image[ _]?(\d*)>|<\|image(?:_\d+|_pad)?\|>", re.IGNORECASE)
_NEEDS_OBJECT = re.compile(r"(?i)\b(?:in|of|to|from|on|at|see|using|by) $")


@dataclass(frozen=True)
class Exchange:
    question: str
    reply: str
    images: tuple[Any, ...] = ()


def read_conversation(value: Any) -> tuple[list[Exchange], list[Any]] | None:
    """Each question with its reply, and the images that they show; or None if this is no chat.

    A reply goes on through its tools' turns. What it said before them is thinking.
    """
    turns = parsed(value)
    if isinstance(turns, dict) and all(isinstance(column, list) for column in turns.values()):
        turns = [dict(zip(turns, row, strict=True)) for row in zip(*turns.values(), strict=False)]
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        return None
    said: list[tuple[list[str], list[str], list[Any]]] = []
    for turn in turns:
        role = str(turn.get("role") or turn.get("from")).lower()
        spoken = [(role, turn.get("content") or turn.get("value") or turn.get("refusal"))]
        for who, content in [(k, turn[k]) for k in ("user", "assistant") if k in turn] or spoken:
            parts = content if isinstance(content, list) else [content]
            text = "\n".join(text_of(part, "turn", ("text",)) for part in parts if _is_text(part))
            if who in _TOOLS or text.startswith("<tool_res") or _has(parts, "tool_result"):
                who, text = "assistant" * bool(said), _END_OF_THOUGHT
            elif who in _REPLIERS:
                text = with_thinking("\n".join(filter(None, map(_thought, (turn, *parts)))), text)
                text += _END_OF_THOUGHT * bool(turn.get("tool_calls") or _has(parts, "tool_use"))
            if who not in (*_ASKERS, *_REPLIERS):
                continue
            if not said or (who in _ASKERS and said[-1][1]):
                said.append(([], [], []))
            (said[-1][1] if who in _REPLIERS else said[-1][0]).append(text)
            said[-1][2].extend(part for part in parts if who in _ASKERS and _is_image(part))
    exchanges = [Exchange("\n".join(q), "\n".join(r).strip(), (*shown,)) for q, r, shown in said]
    return (exchanges, [image for one in exchanges for image in one.images]) if said else None


def with_thinking(thinking: str, reply: str) -> str:
    """As one text, in the tags that most models write."""
    return reply if thinking in reply else f"<think>{thinking}{_END_OF_THOUGHT}\n{reply}".strip()


def _thought(part: Any) -> str:
    """A provider may give its thinking in a cipher, with a summary."""
    if not isinstance(part, dict):
        return ""
    keys = ("summary",) if part.get("redacted") else ("reasoning_content", "reasoning", "thinking")
    return next((part[key] for key in keys if part.get(key) and isinstance(part[key], str)), "")


def _has(parts: list[Any], kind: str) -> bool:
    return any(isinstance(part, dict) and part.get("type") == kind for part in parts)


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
