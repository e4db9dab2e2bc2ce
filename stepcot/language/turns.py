"""The parts of a model's turn: its thinking, and the reply that it gives after it."""

import json
import re

_THINKS = r"(?:seed:)?think(?:ing)?|thought"
_OPENING = re.compile(
    rf"<(?:{_THINKS})>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis<\|message\|>",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"</(?:{_THINKS})>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|"
    r"(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_END = re.compile(r"<\|(?:im_end|endoftext|eot_id|end|return)\|>|<end_of_(?:turn|utterance)>|</s>")
_FENCED = re.compile(r"(?:```(?:json)?\s*)?(\{.*\})\s*(?:```)?", re.DOTALL)


def split_thinking(text: str) -> tuple[str, str]:
    """The thinking and the reply. The opening tag may be missing, as it is part of some prompts."""
    *thoughts, after = _CLOSING.split(text)
    reply, *unfinished = _OPENING.split(after)
    if thoughts and not reply.strip() and not unfinished:  # It may have replied, and then thought.
        reply, *inside = _OPENING.split(thoughts[0])
        thoughts[0], reply = ("\n".join(inside), reply) if inside else (reply, "")
    thinking = _OPENING.sub("\n", "\n".join([*thoughts, *unfinished]))
    return thinking.strip(), _END.split(reply)[0].strip()


def without_thinking(text: str) -> str:
    """What a reply says outside its thinking: nothing, if it was cut off while it thought."""
    return split_thinking(text)[1]


def from_json(reply: str) -> str:
    """A reply that is a JSON object with an answer, as lines that end on it. Others as they are."""
    if not (found := _FENCED.fullmatch(reply)):
        return reply
    try:
        fields = json.loads(found[1], parse_float=str)
    except (ValueError, RecursionError):
        return reply
    names = [name for name in fields if "answer" in name.casefold()]
    if not names:
        return reply
    answer = fields.pop(names[-1])
    lists = [value if isinstance(value, list) else [value] for value in fields.values()]
    lines = [line for one in lists for line in one if isinstance(line, str) and " " in line]
    return "\n".join([*lines, f"Answer: {'' if answer is None else answer}"])
