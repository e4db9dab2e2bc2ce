"""Any chat model that transformers can run on an image, through its processor and `generate`."""

import copy
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from stepcot.core import interrupts
from stepcot.core.errors import StepcotError
from stepcot.core.hardware import choose_device
from stepcot.core.picture import Picture
from stepcot.models.chat import THINKING_TOKENS, Ask, Completion, alike, loops
from stepcot.models.checkpoint import find_checkpoint
from stepcot.models.template import Template
from stepcot.text.turns import split_thinking

_BATCH = 8  # Replies at once. Each holds a copy of the prompt's cache.
_RAMBLING = 5  # An answer that is cut after more tokens has been given, and keeps its whole words.
_PATIENCE = 32  # Tokens between two looks at whether a reply thinks or loops.


@dataclass(frozen=True)
class _Prefill:
    """The cache of a prompt's first tokens, which hold its image."""

    picture: Picture | None
    tokens: Tensor  # [1, length]
    cache: Any


class Local:
    sees = local = True
    note = ""

    def __init__(self, name: str, device: str | None, extra: Mapping[str, Any] = {}) -> None:
        if extra.keys() - {"chat_template_kwargs"}:
            raise StepcotError("A local model takes only chat_template_kwargs in extra_body.")
        place, checkpoint = choose_device(device), find_checkpoint(name)
        self.name, self.revision, self.device = name, checkpoint.revision, str(place)
        self._template = Template(checkpoint, extra.get("chat_template_kwargs", {}))
        self._network = checkpoint.placed(place)
        self.calls = self._template.calls
        self.continues = not self._network.config.is_encoder_decoder
        ends = self._network.generation_config.eos_token_id
        self._ends = {*(ends if isinstance(ends, list) else [ends]), *self._template.ends} - {None}
        self._latest: _Prefill | None = None

    def complete(self, asks: Sequence[Ask]) -> list[Completion]:
        """Asks with one prompt are decoded as a batch, whatever their temperatures."""
        found: dict[int, Completion] = {}
        for own in alike(asks, temperature=0):
            for batch in (own[start : start + _BATCH] for start in range(0, len(own), _BATCH)):
                found |= zip(batch, self._generate([asks[i] for i in batch]), strict=True)
        return [found[index] for index in range(len(asks))]

    def weigh(self, ask: Ask, reply: str) -> Completion:
        tokens = self._template.encode(reply)
        return self._generate([replace(ask, max_tokens=len(tokens))], tokens)[0]

    @torch.inference_mode()
    def _generate(self, asks: Sequence[Ask], forced: Sequence[int] = ()) -> list[Completion]:
        template, ask, network = self._template, asks[0], self._network
        inputs = template.inputs(ask).to(network.device, network.dtype)
        prompt = inputs["input_ids"][0].tolist()
        thinks = template.opens_thinking(prompt) and not forced
        sampler = _Sampler(template, asks, self._ends, thinks, forced)
        try:
            rows = self._after_prefill(ask, inputs, len(asks))
            self._run(rows, ask.max_tokens + THINKING_TOKENS, logits_processor=[sampler])
        except torch.OutOfMemoryError as error:
            raise StepcotError(
                f"{self.name} ran out of memory: ask for fewer --tiles or fewer chains."
            ) from error
        replies = []
        for row in sampler.rows:
            reply = template.read(ask, prompt, row.tokens)
            cut = not row.ended
            if cut and ask.prefix.endswith("Answer:") and len(row.tokens) > _RAMBLING:
                reply, cut = replace(reply, text=reply.text.rsplit(" ", 1)[0]), False
            pieces = tuple(zip(template.pieces(row.tokens), row.chances, strict=True))
            replies.append(replace(reply, tokens=len(row.tokens), pieces=pieces, cut=cut))
        return replies

    def _after_prefill(self, ask: Ask, inputs: Mapping[str, Any], rows: int) -> dict[str, Any]:
        """The arguments of `generate`, for rows that share one pass over the image and prompt.

        Only the latest prefill is kept, since Qwen keeps its offset of positions on the model.
        """
        tokens = inputs["input_ids"]
        by_token = {
            name: value
            for name, value in inputs.items()
            if isinstance(value, Tensor) and value.shape[:2] == tokens.shape
        }
        if not self.continues:
            return {
                k: torch.cat([v] * rows) if isinstance(v, Tensor) else v for k, v in inputs.items()
            }
        kept = self._latest
        if not (
            kept
            and kept.picture is ask.picture
            and torch.equal(kept.tokens, tokens[:, :-1][:, : kept.tokens.shape[1]])
        ):
            self._latest = None
            bare = self._template.inputs(replace(ask, prefix="", turns=()))["input_ids"][0].tolist()
            same = (a == b for a, b in zip(bare[:-1], tokens[0, :-1].tolist(), strict=False))
            length = [*same, False].index(False)
            start = {**inputs, **{name: value[:, :length] for name, value in by_token.items()}}
            cache = self._run(start, 1, return_dict_in_generate=True).cache
            kept = self._latest = _Prefill(ask.picture, tokens[:, :length], cache)
        cache = copy.deepcopy(kept.cache)
        cache.reorder_cache(torch.zeros(rows, dtype=torch.long, device=tokens.device))
        return {name: torch.cat([one] * rows) for name, one in by_token.items()} | {"cache": cache}

    def _run(self, inputs: Mapping[str, Any], tokens: int, **options: Any) -> Any:
        settings = copy.deepcopy(self._network.generation_config)
        settings.update(do_sample=False, num_beams=1, temperature=None, top_k=None, top_p=None)
        settings.update(max_length=None, max_new_tokens=tokens, cache_implementation=None)
        settings.update(
            use_cache=True, eos_token_id=sorted(self._ends), pad_token_id=min(self._ends)
        )
        settings.return_dict_in_generate = options.pop("return_dict_in_generate", False)
        return self._network.generate(**inputs, generation_config=settings, **options)


@dataclass
class _Row:
    ask: Ask
    luck: torch.Generator
    tokens: list[int]
    chances: list[float]
    ended: bool = False  # By the model's own choice.
    stopped: bool = False
    room: int = 0  # Further tokens, for its thinking.


class _Sampler:
    """A logits processor that draws each row's token itself, with that row's seed and heat."""

    def __init__(
        self,
        template: Template,
        asks: Sequence[Ask],
        ends: set[int],
        thinks: bool,
        forced: Sequence[int],
    ) -> None:
        self._template, self._ends, self._forced = template, ends, forced
        lucks = (torch.Generator().manual_seed(zlib.crc32(ask.seed.encode())) for ask in asks)
        self.rows = [
            _Row(ask, luck, [], [], room=THINKING_TOKENS * thinks)
            for ask, luck in zip(asks, lucks, strict=True)
        ]

    def __call__(self, _: Tensor, logits: Tensor) -> Tensor:
        interrupts.check()
        chosen = torch.full_like(logits, -torch.inf)
        for number, (row, own) in enumerate(zip(self.rows, logits.float().cpu(), strict=True)):
            chosen[number, self._draw(row, own)] = 0
        return chosen

    def _draw(self, row: _Row, logits: Tensor) -> int:
        if self._is_over(row):
            return min(self._ends)
        logits[self._template.unspoken(len(logits))] = -torch.inf
        if self._forced:
            token = self._forced[len(row.tokens)]
        elif heat := row.ask.temperature:
            token = int(torch.multinomial((logits / heat).softmax(0), 1, generator=row.luck))
        else:
            token = int(logits.argmax())
        if not (ended := token in self._ends):
            row.tokens.append(token)
            row.chances.append(float(logits.softmax(0)[token]))
        row.ended = ended
        return token

    def _is_over(self, row: _Row) -> bool:
        if row.tokens and len(row.tokens) % _PATIENCE == 0 and not (row.stopped or self._forced):
            text = self._template.decode(row.tokens)
            row.stopped = loops(text)
            row.room = row.room or THINKING_TOKENS * bool(split_thinking(text, live=True)[0])
        row.stopped |= len(row.tokens) >= row.ask.max_tokens + row.room
        return row.ended or row.stopped
