"""The chat completions protocol: what comes back, and what a refusal means."""

import contextlib
import email.utils
import itertools
import json
import math
import re
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from stepcot.core.problem import well_formed
from stepcot.models.chat import Ask, Completion, FunctionCall, defuse
from stepcot.text.turns import split_thinking

_OPTIONAL = {
    "n": r"['\"`]n['\"`]|\bn (?:must|>|is|should)",
    "logprobs": r"log.?prob",
    "seed": r"\bseed\b",
    "top_p": r"\btop_p\b",
    "temperature": r"\btemperature\b",
    "max_tokens": r"\bmax_tokens\b",
    "tools": r"^(?=.*(\btool|function.call)).*(support|enable|requires|unknown|unrecogni|permit)",
}
"""The fields that a request can do without, and how a refusal names each."""
_WHOLE = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls")


class Refusal(Exception):
    """A failed request. Its status is 0 if no connection was made, and 408 if no reply came."""

    def __init__(self, status: int, body: object, retry_after: str | None = None) -> None:
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error", body) if isinstance(body, dict) else body
        fields = error if isinstance(error, dict) else {"message": error}
        code = fields.get("code")
        self.status = code if status == 200 and type(code) is int else status
        self.message = " ".join(str(fields.get("message") or fields.get("detail") or error).split())
        self.spent = "insufficient_quota" in (code, fields.get("type"))
        self.param = fields.get("param")
        delay = re.search(r"'retryDelay': '([\d.]+)s'", str(fields.get("details")))  # Gemini's.
        self.wait = _seconds(retry_after or (delay and delay[1]))

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        busy = self.status in (0, 408, 409, 429) or (self.status >= 500 and self.status != 501)
        return busy and not (self.spent or self.about_images or self.culprit({"tools"}))

    @property
    def general(self) -> bool:
        """Whether any other request would meet it too."""
        return self.spent or self.status in (0, 401, 402, 403, 404, 405, 429)

    @property
    def about_key(self) -> bool:
        said = re.search("(?i)key|token|auth|credential", self.message)
        return self.status == 401 or (self.status == 403 and bool(said))

    @property
    def about_images(self) -> bool:
        """As a word of its own, and not in a model's name."""
        said = re.search(r"(?i)(?<![\w/:-])(image|vision|multi.?modal|mmproj)(?!-\w)", self.message)
        return self.status in (400, 404, 415, 422, 500) and bool(said)

    @property
    def overflow(self) -> bool:
        """Whether the prompt and the room for its reply are more than the model takes."""
        said = re.search("(?i)context|too long|too large", self.message)
        return self.status in (400, 422) and bool(said)

    def culprit(self, sent: Collection[str]) -> str | None:
        """The optional field that the request can be sent again without."""
        if self.status not in (400, 403, 404, 422, 500) or self.overflow:
            return None
        for name, words in _OPTIONAL.items():
            possible = name == "tools" or self.status in (400, 403, 422)
            if (
                possible
                and name in sent
                and (name == self.param or re.search(words, self.message, re.I))
            ):
                return name
        return "n" if "n" in sent and self.status in (400, 422) else None


def read_models(body: Any) -> dict[str, str]:
    """The owner of each model in a listing."""
    try:
        listed = body if isinstance(body, list) else body["data"] or []
        cards = [{"id": one} if isinstance(one, str) else one for one in listed]
        return {str(card["id"]): str(card.get("owned_by")).lower() for card in cards}
    except (KeyError, TypeError, AttributeError):
        raise Refusal(404, "it lists no models") from None


def read_completions(body: Any, ask: Ask) -> list[Completion]:
    """At least one. The tokens that were spent are shared among them by length."""
    try:
        found = [_completion(choice, ask) for choice in body["choices"]]
        spent = int((body.get("usage") or {}).get("completion_tokens") or 0)
    except (KeyError, TypeError, ValueError, AttributeError):
        found = []
    if not found:
        raise Refusal(200, "its reply holds no completion")
    total = sum(len(one.text) + 1 for one in found)
    return [replace(one, tokens=round(spent * (len(one.text) + 1) / total)) for one in found]


def _completion(choice: dict[str, Any], ask: Ask) -> Completion:
    message = choice["message"]
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        said = well_formed(str(message.get("refusal") or "the server's content filter stopped it"))
        return Completion(failure=f"The model refused: {' '.join(said.split())[:200].rstrip('.')}.")
    content = message.get("content") or ""
    apart = [message.get(name) or "" for name in ("reasoning_content", "reasoning", "thinking")]
    if isinstance(content, list):
        apart += [p["thinking"] for p in content if p["type"] == "thinking"]
        content = "".join(part["text"] for part in content if part["type"] == "text")
    thinking, text = split_thinking(
        well_formed(content).removeprefix(defuse(ask.prefix)), live=True
    )
    thinking = well_formed(next((one for one in apart if one and isinstance(one, str)), thinking))
    rows = (choice.get("logprobs") or {}).get("content") or ()
    pieces = [(str(row["token"]), math.exp(min(0.0, row["logprob"]))) for row in rows]
    if thinking:  # A draft in the thinking may spell the same step.
        start = "".join(piece for piece, _ in pieces).rfind(text)
        ends = itertools.accumulate(len(piece) for piece, _ in pieces)
        pieces = [piece for piece, end in zip(pieces, ends, strict=True) if end > start]
    calls = tuple(_call(one) for one in message.get("tool_calls") or ())
    # Gemini and DeepSeek want their own fields back, and others refuse the empty ones.
    again = {"content": ""} | {name: value for name, value in message.items() if value}
    cut = str(choice.get("finish_reason") or "").lower() not in (*_WHOLE, "function_call")
    return Completion(text, 0, tuple(pieces), thinking, calls, again | {"role": "assistant"}, cut)


def _call(call: dict[str, Any]) -> FunctionCall:
    function = call["function"]
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        with contextlib.suppress(ValueError, RecursionError):
            arguments = json.loads(well_formed(arguments))
    readable = arguments if isinstance(arguments, dict) else None
    return FunctionCall(str(call.get("id")), well_formed(str(function["name"])), readable)


def _seconds(header: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    try:
        if header is None or re.fullmatch(r"[\d.]+", header):
            return None if header is None else float(header)
        return max(0.0, email.utils.parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None
