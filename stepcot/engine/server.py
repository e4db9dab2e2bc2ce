"""A model behind an OpenAI-compatible server, and the ways in which such servers differ."""

import email.utils
import functools
import math
import os
import re
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from stepcot.core.errors import StepcotError
from stepcot.core.problem import well_formed

T = TypeVar("T")

CONCURRENCY = 4
ATTEMPTS = 4

_TIMEOUT = 600.0
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_PASSING = (408, 409, 429, 500, 502, 503, 504)
_CONTINUATION = {
    "vllm": {"continue_final_message": True, "add_generation_prompt": False},
    "sglang": {"continue_final_message": True},
}
# Ollama drops the oldest message of a long chat, which is the image, so it is sent only one.
_ONE_TURN = ("library", "ollama", "openai", "openai-internal", "system")
_OPTIONAL = ("n", "top_logprobs", "logprobs", "stop", "seed", "top_p", "temperature", "max_tokens")
_CONTROL = re.compile(r"<(?=[^<>\s\d]\S{0,60}?>)|\[(?=/?(?:INST|IMG|SYSTEM))")


@dataclass(frozen=True)
class Ask:
    """One user turn. The reply goes on from `prefix`."""

    text: str
    image_url: str | None
    max_tokens: int
    temperature: float = 0.0
    seed: str = ""
    prefix: str = ""
    stop: str = ""
    logprobs: bool = False


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int  # 0 if the server does not say.
    pieces: tuple[tuple[str, float], ...] = ()  # Each token and its probability, where given.


class _Refusal(Exception):
    def __init__(self, status: int, body: object, wait: float | None = None) -> None:
        error = body.get("error", body) if isinstance(body, dict) else body
        fields = error if isinstance(error, dict) else {"message": error}
        code = fields.get("code")
        self.status = code if status == 200 and type(code) is int else status
        self.message = " ".join(str(fields.get("message") or fields.get("detail") or error).split())
        self.spent = "insufficient_quota" in (code, fields.get("type"))
        self.param, self.wait = fields.get("param"), wait


class Server:
    def __init__(self, address: str, model: str | None) -> None:
        """Without a `model`, the server must have only one."""
        address, self._host = _checked(address)
        self._key = (
            os.environ.get("STEPCOT_API_KEY") or os.environ.get("OPENAI_API_KEY", "")
        ).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise StepcotError("The API key has characters that no key has: copy it again.")
        self._client = openai.OpenAI(
            base_url=address,
            api_key=self._key or "none",
            max_retries=0,  # Its own would also retry a spent quota.
            timeout=openai.Timeout(_TIMEOUT, connect=10.0),
        )
        self._refused: set[str] = set()  # Optional fields that this server does not take.
        owners = self._models(optional=model is not None)
        if model is None and len(owners) != 1:
            raise StepcotError(
                f"The server at {self._host} has {len(owners)} models: name one with --model. "
                + ", ".join(list(owners)[:8])[:300]
            )
        self.model = model or next(iter(owners))
        self._owner = owners.get(self.model) or next(iter(owners.values()), "")

    @functools.cached_property
    def continues(self) -> bool:
        """Whether a reply can be made to go on from a prefix. The server is asked once."""
        if self._owner in _ONE_TURN:
            return False
        # The mark tells an echo of the prefix from a fresh reply that begins in the same way.
        ask = Ask("Count from 1 to 9.", None, 8, prefix="Count q7: 1, 2, 3, 4")
        try:
            return bool(re.match(r", ?5", self._once(ask, 1)[0].text))
        except _Refusal as refusal:
            if refusal.status in (400, 422):
                return False
            raise self._error(refusal) from None

    def complete(self, ask: Ask, n: int = 1) -> list[Completion]:
        """Exactly `n` replies, however many the server gives at a time."""
        found: list[Completion] = []
        try:
            while len(found) < n:
                found += self._once(ask, n - len(found), len(found))
        except _Refusal as refusal:
            raise self._error(refusal) from None
        return found[:n]

    def each(self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """Run jobs a few at a time. After a failure no more are started."""
        pool = ThreadPoolExecutor(CONCURRENCY)
        try:
            return list(pool.map(lambda job: job(), jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _models(self, optional: bool) -> dict[str, str]:
        try:
            listed = self._retried(lambda: self._client.get("/models", cast_to=object))
            return {str(one["id"]): str(one.get("owned_by")).lower() for one in listed["data"]}
        except (KeyError, TypeError, AttributeError):
            raise self._error(_Refusal(404, "it lists no models")) from None
        except _Refusal as refusal:
            if optional and refusal.status in (403, 404, 405):
                return {}
            raise self._error(refusal) from None

    def _once(self, ask: Ask, n: int, offset: int = 0) -> list[Completion]:
        while True:
            fields = self._fields(ask, n, offset)
            create = functools.partial(
                self._client.chat.completions.with_raw_response.create, **fields
            )
            try:
                return _completions(self._retried(lambda c=create: c().http_response.json()), ask)
            except _Refusal as refusal:
                culprit = _culprit(refusal, fields)
                if culprit is None:
                    raise
                self._refused.add(culprit)

    def _fields(self, ask: Ask, n: int, offset: int) -> dict[str, Any]:
        content: list[dict[str, Any]] = [{"type": "text", "text": defuse(ask.text)}]
        if ask.image_url:
            content.insert(0, {"type": "image_url", "image_url": {"url": ask.image_url}})
        messages: list[dict[str, Any]] = [{"role": "user", "content": content}]
        fields: dict[str, Any] = {"model": self.model, "messages": messages}
        fields |= {"temperature": ask.temperature, "top_p": 1.0, "max_tokens": ask.max_tokens}
        fields["seed"] = zlib.crc32(f"{ask.seed}/{offset}".encode()) >> 1
        optional = {"n": n > 1 and n, "stop": ask.stop and [ask.stop], "logprobs": ask.logprobs}
        fields |= {name: value for name, value in optional.items() if value}
        if ask.prefix:
            messages.append({"role": "assistant", "content": defuse(ask.prefix)})
            fields["extra_body"] = _CONTINUATION.get(self._owner)
        if "max_tokens" in self._refused:  # As by OpenAI's reasoning models, which think first.
            fields["max_completion_tokens"] = ask.max_tokens + 8192
        return {name: value for name, value in fields.items() if name not in self._refused}

    def _retried(self, call: Callable[..., Any]) -> Any:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                body = call()
                if not (isinstance(body, dict) and body.get("error")):
                    return body
                refusal = _Refusal(200, body)
            except openai.APIStatusError as error:
                wait = _seconds(error.response.headers.get("retry-after"))
                refusal = _Refusal(error.status_code, error.body, wait)
            except openai.APITimeoutError:
                raise _Refusal(0, "it did not answer in time") from None
            except openai.APIConnectionError:
                refusal = _Refusal(0, "no connection")
            except ValueError:
                refusal = _Refusal(404, "its reply is not JSON")
            wait = _FIRST_WAIT * 2 ** (attempt - 1) if refusal.wait is None else refusal.wait
            passing = refusal.status in (0, *_PASSING) and not refusal.spent
            if not passing or attempt == ATTEMPTS or wait > _LONGEST_WAIT:
                raise refusal
            time.sleep(wait)

    def _error(self, refusal: _Refusal) -> StepcotError:
        said = refusal.message.replace(self._key, "…") if self._key else refusal.message
        if refusal.status in (401, 403):  # Its words may quote part of the key.
            said = "it did not accept the key; set STEPCOT_API_KEY"
        elif refusal.spent:
            said = "the key's quota is spent"
        elif refusal.status == 404:
            said = f"{said[:200]}; check the model's name, and that the address ends in /v1"
        elif refusal.wait:
            said = f"{said[:200]}; it asks for a wait of {refusal.wait:.0f} s"
        status = f" with status {refusal.status}" * (refusal.status > 200)
        return StepcotError(f"The server at {self._host} failed{status}: {said[:300].rstrip('.')}.")


def defuse(text: str) -> str:
    """A server would read `<image>` or `<|im_end|>` as a control token. This keeps it text."""
    return _CONTROL.sub(lambda found: f"{found[0]} ", text)


def _checked(address: str) -> tuple[str, str]:
    """The base address, and its host and port, which are all that a message may show of it."""
    try:
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname:
            path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
            host = parts.hostname + (f":{parts.port}" if parts.port else "")
            return parts._replace(path=path).geturl(), host
    except (ValueError, AttributeError):
        pass
    raise StepcotError("The server's address must look like http://localhost:8000/v1.")


def _seconds(header: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    try:
        if header is None or re.fullmatch(r"[\d.]+", header):
            return None if header is None else float(header)
        return max(0.0, email.utils.parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None


def _culprit(refusal: _Refusal, fields: dict[str, Any]) -> str | None:
    """The optional field that a request can be sent again without."""
    if refusal.status not in (400, 422) or re.search("(?i)context|too long", refusal.message):
        return None
    for name in (name for name in _OPTIONAL if name in fields):
        if name == refusal.param or re.search(f"['\"`]{name}['\"`]", refusal.message):
            return name
    return "n" if "n" in fields else None


def _completions(body: Any, ask: Ask) -> list[Completion]:
    try:
        texts = [well_formed(choice["message"].get("content") or "") for choice in body["choices"]]
        texts = [text.removeprefix(defuse(ask.prefix)) for text in texts]  # Some servers echo it.
        spent = int((body.get("usage") or {}).get("completion_tokens") or 0)
        found = []
        for text, choice in zip(texts, body["choices"], strict=True):
            rows = (choice.get("logprobs") or {}).get("content") or ()
            pieces = tuple((str(r["token"]), math.exp(min(0.0, r["logprob"]))) for r in rows)
            share = (len(text) + 1) / sum(len(other) + 1 for other in texts)
            found.append(Completion(text, round(spent * share), pieces))
    except (KeyError, TypeError, ValueError, AttributeError):
        found = []
    if not found:
        raise _Refusal(200, "its reply holds no completion")
    return found
