"""A model behind an OpenAI-compatible server, and the ways in which such servers differ."""

import asyncio
import contextlib
import functools
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.core.picture import Picture
from stepcot.models.chat import (
    EMPTY,
    OVERFLOW,
    THINKING_TOKENS,
    Ask,
    Completion,
    Message,
    alike,
    defuse,
    loops,
)
from stepcot.models.server.connection import Connection
from stepcot.models.server.protocol import Refusal, read_completions, read_models
from stepcot.text.words import join

TRIES = 3  # For a reply that is empty or cut short.
_RETRY_TEMPERATURE = 0.7
_CONTINUATION = {
    "vllm": {"continue_final_message": True, "add_generation_prompt": False},
    "sglang": {"continue_final_message": True},
}
_ONE_TURN = ("ollama", "openai", "openai-internal", "system")
_LEAST_CONTEXT = 2048
_LIMITS = {"max_tokens", "max_completion_tokens"}
_OURS = ("model", "messages", "tools", "n", "stream")  # Fields that the user's may not replace.


class Server:
    device = "server"
    local = False

    def __init__(
        self, address: str, model: str | None, extra: Mapping[str, Any] = {}, key: str | None = None
    ) -> None:
        """Without a `model`, the server must have only one, or Ollama only one that sees."""
        if taken := [name for name in _OURS if name in extra]:
            raise StepcotError(f"stepcot sets {join(taken)} itself: leave that out of extra_body.")
        self._connection, self._extra = Connection(address, key), extra
        # What the server's replies have shown so far.
        self.sees = self.calls = True
        self._refused: set[str] = set()  # Optional fields that it does not take.
        self._most: int | None = None  # Replies to one request, if it gives fewer than asked.
        self._opening = 0  # The tokens of the latest prompt that had no turns after it.
        self._room = 0  # Further tokens for each reply.
        self.name = self.revision = self._connection.run(lambda: self._meet(model))

    @functools.cached_property
    def continues(self) -> bool:
        """The server is asked once."""

        async def probe() -> bool:
            # The mark tells an echo of the prefix from a fresh reply that begins in the same way.
            ask = Ask("Count from 1 to 9.", None, 8, prefix="Count q7: 1, 2, 3, 4")
            try:
                return bool(re.match(r", ?5", (await self._once(ask, 1))[0].text))
            except Refusal as refusal:
                if refusal.general:
                    raise
                return False

        return self._owner not in _ONE_TURN and self._connection.run(probe)

    @property
    def note(self) -> str:
        lost = sorted(self._refused & {"temperature", "seed"})
        return f"The server takes no {' or '.join(lost)}, and used its own." if lost else ""

    def complete(self, asks: Sequence[Ask]) -> list[Completion]:
        """Asks that differ only in their seed share a request, where the server takes `n`."""
        groups = alike(asks)

        async def all_groups() -> list[list[Completion]]:
            jobs = (self._group([asks[index] for index in own]) for own in groups)
            return await asyncio.gather(*jobs)

        replies = zip(groups, self._connection.run(all_groups), strict=True)
        found = {i: one for own, some in replies for i, one in zip(own, some, strict=True)}
        return [found[index] for index in range(len(asks))]

    def weigh(self, ask: Ask, reply: str) -> Completion:
        raise StepcotError(
            "A server gives no probabilities for steps that it did not write: use the PRM or the "
            "judge as the scorer."
        )

    async def _meet(self, model: str | None) -> str:
        """The model's name. Many a server that answers questions will not list its models."""
        link = self._connection
        try:
            owners = read_models(await link.send("models"))
        except Refusal as refusal:
            if not refusal.status:
                raise
            if model is None:
                said = f"{link.error(refusal)} If it only lists no models, name one with --model."
                raise StepcotError(said) from None
            owners = {}
        self._owner = owners.get(model or "") or next(iter(owners.values()), "")
        unknown = not link.openai and self._owner not in (*_ONE_TURN, *_CONTINUATION, "llamacpp")
        if (
            link.ollama
            or self._owner in ("library", "ollama")
            or (unknown and await self._is_ollama())
        ):
            self._owner = "ollama"
            return await self._meet_ollama(model, list(owners))
        if self._owner == "llamacpp":
            props = await self._optional("../props")
            self.sees = props.get("modalities", {}).get("vision", True)
            self.calls = props.get("chat_template_caps", {}).get("supports_tools", True)
        return model or self._only(list(owners))

    async def _is_ollama(self) -> bool:
        """It names a model's publisher as its owner, so that does not tell."""
        return list(await self._optional("../api/version")) == ["version"]

    async def _meet_ollama(self, model: str | None, names: list[str]) -> str:
        """Ollama drops an image that its model cannot see without a word, so it is asked."""
        if not names or (
            model and not {model.lower(), f"{model.lower()}:latest"} & {*map(str.lower, names)}
        ):
            wanted = f"no model {model[:80]}" if model else "no models"
            others = f" It has {', '.join(names[:8])[:300]}." if names else ""
            raise StepcotError(f"Ollama has {wanted}: fetch one with `ollama pull`.{others}")
        able = {
            name: (await self._optional("../api/show", {"model": name})).get("capabilities")
            for name in ([model] if model else names)
        }
        name = model or self._only([n for n in able if "vision" in (able[n] or ())] or names)
        if (listed := able[name]) is not None:
            self.sees, self.calls = "vision" in listed, "tools" in listed
            self._room = THINKING_TOKENS * ("thinking" in listed)
        return name

    async def _optional(self, path: str, body: Any = None) -> dict[str, Any]:
        with contextlib.suppress(Refusal):
            if isinstance(said := await self._connection.send(path, body, attempts=1), dict):
                return said
        return {}

    def _only(self, names: list[str]) -> str:
        if len(names) != 1:
            raise StepcotError(
                f"The server at {self._connection.host} has {len(names)} models: name one with "
                f"--model. {', '.join(names[:8])[:300]}"
            )
        return names[0]

    async def _group(self, asks: Sequence[Ask]) -> list[Completion]:
        if asks[1:] and asks[0].temperature == 0:  # They would be alike.
            (one,) = await self._group(asks[:1])
            return [one, *[replace(one, tokens=0)] * (len(asks) - 1)]
        if await self._would_forget(asks[0]):
            return [Completion(failure=OVERFLOW)] * len(asks)
        try:
            first, room = asks[: self._most], self._room
            replies = (await self._once(asks[0], len(first)))[: len(first)]
            if len(replies) < len(first):
                self._most = len(replies)
        except Refusal as refusal:
            return [self._failed(refusal)] * len(asks)
        size = self._most or len(asks)
        rest = (asks[start : start + size] for start in range(len(replies), len(asks), size))
        whole, more = await asyncio.gather(
            asyncio.gather(*map(functools.partial(self._whole, room=room), asks, replies)),
            asyncio.gather(*map(self._group, rest)),
        )
        return [*whole, *(reply for part in more for reply in part)]

    async def _would_forget(self, ask: Ask) -> bool:
        """Past its context Ollama drops the oldest message in silence, which is the question."""
        size = self._opening + len(str(ask.turns)) // 2  # Digits take a token each.
        if self._owner != "ollama" or not ask.turns or size < _LEAST_CONTEXT:
            return False
        running = (await self._optional("../api/ps")).get("models") or ()
        own = (one for one in running if one.get("name") in (self.name, f"{self.name}:latest"))
        return any(size > one.get("context_length", size) for one in own)

    async def _whole(self, ask: Ask, reply: Completion, room: int) -> Completion:
        """Ask again for a reply that is empty, or that was cut before it had more room."""
        for attempt in range(1, TRIES + 1):
            if reply.failure or (not reply.cut and (reply.text or reply.calls)):
                return reply
            if attempt == TRIES or (reply.cut and (room or loops(reply.thinking + reply.text))):
                break
            if reply.cut:  # Hidden thinking counts against the limit, and leaves no other sign.
                room = self._room = THINKING_TOKENS
            else:  # Ollama drops a call that it cannot parse, and a greedy model makes it again.
                ask = replace(ask, temperature=ask.temperature or _RETRY_TEMPERATURE)
            try:
                (reply, *_) = await self._once(replace(ask, seed=f"{ask.seed}/{attempt}"), 1)
            except Refusal as refusal:
                return self._failed(refusal)
        if not reply.cut:
            return Completion(failure=EMPTY)
        if not reply.text or reply.text.isspace():
            return Completion(
                failure="The model spent its tokens on thinking, and gave no reply: turn its "
                "thinking down or off with --extra-body, or choose another model."
            )
        if loops(reply.text):
            return reply  # What it said before it began to repeat itself is whole.
        return Completion(failure="The model's reply was cut off before its end.")

    def _failed(self, refusal: Refusal) -> Completion:
        if refusal.general:
            raise refusal
        return Completion(failure=str(self._connection.error(refusal)))

    async def _once(self, ask: Ask, n: int) -> list[Completion]:
        """A field counts as refused only when the request succeeds without it."""
        without = set(self._refused)
        while True:
            fields = self._fields(ask, n, without)
            try:
                body = await self._connection.send("chat/completions", fields)
            except Refusal as refusal:
                ours = fields.keys() - self._extra.keys()
                if refusal.overflow and self._room and _LIMITS & ours:
                    without |= _LIMITS  # The server then allows what its context has left.
                elif ask.picture and refusal.about_images and await self._blind():
                    return [Completion(failure="The model cannot see images.")]
                elif (culprit := refusal.culprit(ours)) and not (culprit == "tools" and ask.turns):
                    without.add(culprit)
                else:
                    raise
            else:
                self._refused |= without
                self.calls &= "tools" not in without
                replies = read_completions(body, ask)
                if not ask.turns:
                    self._opening = (body.get("usage") or {}).get("prompt_tokens") or 0
                if any(reply.thinking for reply in replies):
                    self._room = THINKING_TOKENS
                return replies

    async def _blind(self) -> bool:
        """Whether it refuses a small blank image too, so that the fault is not this image's."""
        if self.sees:
            ask = Ask("What is this?", Picture(Image.new("RGB", (64, 64), "white")), 16)
            try:
                await self._connection.send("chat/completions", self._fields(ask, 1, self._refused))
            except Refusal as refusal:
                self.sees = not refusal.about_images
        return not self.sees

    def _fields(self, ask: Ask, n: int, without: set[str]) -> dict[str, Any]:
        content: Any = defuse(ask.text)
        if ask.picture:
            image = {"type": "image_url", "image_url": {"url": ask.picture.url}}
            content = [image, {"type": "text", "text": content}]
        messages: list[Message] = [{"role": "user", "content": content}, *ask.turns]
        fields: dict[str, Any] = {"model": self.name, "messages": messages}
        fields |= {"temperature": ask.temperature, "top_p": 1.0}
        fields["seed"] = zlib.crc32(ask.seed.encode()) >> 1
        fields["max_tokens"] = ask.max_tokens + self._room
        optional = {"n": n > 1 and n, "logprobs": ask.logprobs, "tools": list(ask.tools)}
        fields |= {name: value for name, value in optional.items() if value}
        if ask.prefix:
            messages.append({"role": "assistant", "content": defuse(ask.prefix)})
            fields |= _CONTINUATION.get(self._owner, {})
        if "max_tokens" in without:  # As by OpenAI's reasoning models, which think first.
            fields["max_completion_tokens"] = ask.max_tokens + THINKING_TOKENS
        without = without | _LIMITS if _LIMITS & self._extra.keys() else without
        return {name: value for name, value in fields.items() if name not in without} | {
            **self._extra
        }
