"""The parts of a model's turn: its thinking, and the reply that it gives after it.

A log may keep the tokens of a chat template. Those are known by their shape and their words, so
that a new family of models needs no entry here.
"""

import ast
import contextlib
import functools
import json
import re
from typing import Any

_THINKS = r"(?:seed:)?think(?:ing)?|thought|scratchpad"
_OPENING = re.compile(
    rf"<(?:{_THINKS})>|◁think▷|\[THINK\]|<\|(?:begin|start)_(?:of_)?(?:thought|thinking)\|>|"
    r"<\|channel\|?>(?:thought|analysis|commentary)(?:<\|message\|>)?",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"</(?:{_THINKS})>|◁/think▷|\[/THINK\]|<\|end_(?:of_)?(?:thought|thinking)\|>|<channel\|>|"
    r"<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"<\|[\w/]{1,32}\|?>|<\w{1,32}\|>|<(?:eo[astm]|bos|pad|/?s|(?:start|end)_of_\w{1,12})>|\[e~\["
)
_ENDS = re.compile(r"(?i)(?<![a-z])(?:end|eo[astm]|turn\||return|stop|pad|/s\b|e~)")
_MARKUP = re.compile(r"_of_(?:box|solution|answer)\|")  # `read_lines` gives these their meaning.
_TOOLS = ("tool", "ipython", "observation", "function", "functions")
_SPEAKER = re.compile(
    r"(?:<\|?\w*(?:start|turn)\w*\|?>|<\|(?=\w+\|>))"
    rf"(user|system|assistant|model|{'|'.join(_TOOLS)})\b(?:\|>|<\|end_header\w*\|>)?",
    re.IGNORECASE,
)
_CALL = r"(?:seed:)?(?:tool|function)s?_?(?:calls?|code|use|responses?|results?|outputs?)"
_TOOL_USE = re.compile(
    rf"<\|?(?P<tag>{_CALL})(?:_begin)?\|?>.*?(?:</(?P=tag)>|<\|?(?P=tag)(?:_end)?\|>|\Z)|"
    r"(?:\[TOOL_CALLS\]|<\|python_tag\|>).*?(?:\[/TOOL_RESULTS\]|\Z)",
    re.IGNORECASE | re.DOTALL,
)
# A place in the image is left out, and the words that it belongs to are kept.
_POINTING = re.compile(
    r"<\|?/?(?:b?box|det|quad|point)s?(?:_start)?\|?>[-\d\s.,;()\[\]]{1,400}<[|/\w]{1,20}>|"
    r"<\|?/?(?:object_)?ref(?:_start|_end)?\|?>|<(?:loc|seg)_?\d{1,4}>|</?points?\b[^<>]{0,400}>"
)
_OBJECT = re.compile(r"^ *(?:```(?:json)?\s{0,9})?(\{\s*[\"'])", re.MULTILINE)


def split_thinking(text: str, live: bool = False) -> tuple[str, str]:
    """The thinking and the reply. The opening tag may be missing, as it is part of some prompts.

    All that comes before a tool is used is thinking, so a transcript that ends there has no reply.
    In a `live` reply the calls are still to be run, and stay where they are.
    """
    *thoughts, after = _CLOSING.split(_own_words(text, live))
    reply, *unfinished = _OPENING.split(after)
    if thoughts and not _TOKEN.sub("", reply).strip() and not unfinished:
        reply, *inside = _OPENING.split(thoughts[0])  # It may have replied, and then thought.
        thoughts[0], reply = ("\n".join(inside), reply) if inside else (reply, "")
    thinking = _OPENING.sub("\n", "\n".join([*thoughts, *unfinished]))
    ends = (t.start() for t in _TOKEN.finditer(reply) if _ENDS.search(_plain(t, "", t[0])))
    reply = _TOKEN.sub(lambda token: _plain(token, token[0], ""), reply[: next(ends, None)])
    return _TOKEN.sub(" ", thinking).strip(), reply.strip()


def _plain(token: re.Match[str], if_markup: str, otherwise: str) -> str:
    return if_markup if _MARKUP.search(token[0]) else otherwise


def _own_words(text: str, live: bool) -> str:
    """The model's turns, up to where a user speaks again. Each use of a tool closes a thought."""
    text = re.sub(r"<｜([\w▁]{1,32})｜>", lambda t: f"<|{t[1].replace('▁', '_')}|>", text)
    first, *rest = _SPEAKER.split(_POINTING.sub("", text))
    turns = [first] if _TOKEN.sub("", first).strip() else []
    for speaker, words in zip(map(str.lower, rest[::2]), rest[1::2], strict=True):
        if speaker in ("assistant", "model"):
            turns.append(words)
        elif speaker in _TOOLS or _TOOL_USE.match(words.lstrip()):
            turns.append("</think>")
        elif turns:
            break
    own = turns if live else (_TOOL_USE.sub("</think>", turn) for turn in turns)
    return "\n".join(own) if turns else first


def without_thinking(text: str) -> str:
    """What a reply says outside its thinking: nothing, if it was cut off while it thought."""
    return split_thinking(text)[1]


def from_json(reply: str) -> str:
    """A reply that ends on a JSON object with an answer, as lines. Others as they are."""
    found = _OBJECT.search(reply)
    fields = _fields(reply[found.start(1) :].rstrip("` \n")) if found else {}
    names = [name for name in fields if "answer" in str(name).casefold()]
    if not (found and names):
        return reply
    answer = fields.pop(names[-1])
    lists = [value if isinstance(value, list) else [value] for value in fields.values()]
    lines = [line for one in lists for line in one if isinstance(line, str) and " " in line]
    ending = f"Answer: {'' if answer is None else answer}"
    return "\n".join([reply[: found.start()], *lines, "", ending]).strip()


def _fields(text: str) -> dict[Any, Any]:
    """Models also write an object as Python does, in single quotes."""
    for load in (functools.partial(json.loads, parse_float=str), ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(fields := load(text), dict):
                return fields
    return {}
