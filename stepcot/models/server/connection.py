"""Requests to one server: with the key that is meant for it, retried, and dropped on demand."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

from stepcot.core import interrupts
from stepcot.core.errors import Failure, StepcotError
from stepcot.models.server.protocol import Refusal

T = TypeVar("T")

CONCURRENCY = 4
ATTEMPTS = 4
_TIMEOUT = httpx.Timeout(600.0, connect=10.0, pool=None)
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 65.0
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Connection:
    def __init__(self, address: str, key: str | None = None) -> None:
        """With a `key`, even an empty one, nothing that the environment holds is sent."""
        self.ollama = address.strip().lower() == "ollama"
        self.base, self.host = _checked(_ollama_address() if self.ollama else address)
        url = httpx.URL(self.base)
        self.openai = url.scheme == "https" and f".{url.host}".endswith(".api.openai.com")
        names = ["STEPCOT_API_KEY", *["OPENAI_API_KEY"] * self.openai]
        self._key = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
        self._own_key, self._key = key is not None, self._key if key is None else key.strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise StepcotError("The API key has characters that no key has: copy it again.")
        self.headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if self.openai and key is None:
            given = {name: os.environ.get(one) for name, one in _OPENAI_HEADERS.items()}
            self.headers |= {name: value for name, value in given.items() if value}
        self._trust = httpx.create_ssl_context()

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Do `work`, which may `send`. An interruption closes its sockets, and is not held up."""
        loop, outcome = asyncio.new_event_loop(), Future[T]()

        async def connected() -> None:
            try:
                async with httpx.AsyncClient(
                    headers=self.headers,
                    timeout=_TIMEOUT,
                    verify=self._trust,
                    follow_redirects=True,
                    limits=httpx.Limits(max_connections=CONCURRENCY),
                ) as self._client:
                    outcome.set_result(await work())
            except Exception as error:
                outcome.set_exception(self.error(error) if isinstance(error, Refusal) else error)

        def serve() -> None:
            with asyncio.Runner(loop_factory=lambda: loop), contextlib.suppress(BaseException):
                loop.run_until_complete(task)

        task = loop.create_task(connected())
        threading.Thread(target=serve, daemon=True).start()
        try:
            while not wait([outcome], timeout=0.1).done:
                interrupts.check()
            return outcome.result()
        finally:
            with contextlib.suppress(RuntimeError):  # The loop is closed once the work is done.
                loop.call_soon_threadsafe(task.cancel)

    async def send(self, path: str, body: Any = None, attempts: int = ATTEMPTS) -> Any:
        """The JSON that a GET gives, or the POST of a `body`. A path may climb out of `/v1`."""
        base = httpx.URL(self.base)
        url = base.copy_with(path=base.copy_with(path=f"{base.path}/").join(path).path)
        for attempt in range(1, attempts + 1):
            try:
                reply = await self._client.request("POST" if body else "GET", url, json=body)
                return _content(reply)
            except httpx.ReadTimeout:
                raise Refusal(408, "it did not answer in time") from None
            except httpx.HTTPError:
                refusal = Refusal(0, "no connection")
            except Refusal as error:
                refusal = error
            pause = _FIRST_WAIT * 2 ** (attempt - 1) if refusal.wait is None else refusal.wait
            if not refusal.passing or attempt == attempts or pause > _LONGEST_WAIT:
                raise refusal
            await _sleep(pause)

    def error(self, refusal: Refusal) -> StepcotError:
        """A `Failure`, unless every other request would be refused too."""
        said = refusal.message.replace(self._key, "…") if self._key else refusal.message
        if refusal.about_key:  # Its words may quote the key.
            said = "it did not accept the key" + "; set STEPCOT_API_KEY" * (not self._own_key)
            if not (self.openai or self._own_key):
                said += ", since OPENAI_API_KEY is sent only to OpenAI"
        elif refusal.spent:
            said = "the key's quota is spent"
        elif refusal.status == 404:
            said = f"{said[:200]}; check the model's name, and that the address ends in /v1"
        elif refusal.wait:
            said = f"{said[:200]}; it asks for a wait of {refusal.wait:.0f} s"
        elif not refusal.status and self.ollama:
            said = f"{said}; start Ollama with `ollama serve`, or set OLLAMA_HOST"
        elif not refusal.status and "SPACE_ID" in os.environ:
            said = f"{said}; a Space reaches only ports 80, 443 and 8080"
        status = f" with status {refusal.status}" if refusal.status > 200 else ""
        if not refusal.general:  # This is kept in traces and runs, which hold no address.
            return Failure(f"The server failed{status}: {said[:300].rstrip('.')}.")
        return StepcotError(f"The server at {self.host} failed{status}: {said[:300].rstrip('.')}.")


_sleep = asyncio.sleep


def _content(reply: httpx.Response) -> Any:
    try:
        body = reply.json()
    except ValueError:
        if reply.is_success:
            raise Refusal(404, "its reply is not JSON") from None
        body = reply.text
    if not reply.is_success or (isinstance(body, dict) and body.get("error")):
        raise Refusal(reply.status_code, body, reply.headers.get("retry-after"))
    return body


def _ollama_address() -> str:
    """As Ollama's own client reads OLLAMA_HOST: the scheme, the host and the port are optional."""
    given = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/").replace("0.0.0.0", "127.0.0.1")
    if "://" in given:
        return f"{given}/v1"
    host, _, port = given.rpartition(":") if given.rpartition(":")[2].isdigit() else (given, "", "")
    return f"http://{host or '127.0.0.1'}:{port or 11434}/v1"


def _checked(address: str) -> tuple[str, str]:
    """The base address, and its host and port, which are all that a message may show of it."""
    try:
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname and httpx.URL(parts.geturl()):
            path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
            host = parts.hostname + (f":{parts.port}" if parts.port else "")
            return parts._replace(path=path).geturl(), host
    except (ValueError, httpx.InvalidURL):
        pass
    raise StepcotError("The server must be ollama, or must look like http://localhost:8000/v1.")
