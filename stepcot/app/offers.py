"""The models that a visitor can choose, beside the app's own."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from stepcot.core.errors import StepcotError

MAX_OFFERS = 60


@dataclass(frozen=True)
class Offer:
    """A model on a server. The page shows its name alone, and nothing of it is written to disk."""

    model: str
    address: str
    key: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return f"{self.model} (Ollama)" if self.address == "ollama" else self.model


def read_offer(text: str) -> Offer:
    """The owner's `MODEL@SERVER`. Each host has a key of its own, so that none gets another's."""
    found = re.fullmatch(r"(.+?)@(ollama|https?://.+)", text.strip())
    if found is None:
        raise StepcotError("An offer must be MODEL@ollama, or MODEL@ and a server's address.")
    host = re.sub(r"\W", "_", urlsplit(found[2]).hostname or found[2]).upper()
    return Offer(found[1], found[2], os.environ.get(f"STEPCOT_KEY_{host}", ""))


def offers_at(address: str, key: str = "", model: str = "", attempts: int = 2) -> list[Offer]:
    """The one `model`, or else all that the server lists."""
    from stepcot.models.server.connection import Connection
    from stepcot.models.server.protocol import read_models

    link = Connection(address, key)

    async def listed() -> list[str]:
        return list(read_models(await link.send("models", attempts=attempts)))

    names = [model] if model else link.run(listed)[:MAX_OFFERS]
    if not names:
        raise StepcotError(f"The server at {link.host} has no models.")
    return [Offer(name[:200], "ollama" if link.ollama else address, key) for name in names]
