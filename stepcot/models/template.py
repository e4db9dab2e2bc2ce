"""A local chat model's processor: from an ask to its inputs, and from its tokens to a reply."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image

from stepcot.core.errors import StepcotError
from stepcot.models.chat import Ask, Completion, FunctionCall, Message, defuse
from stepcot.models.checkpoint import Checkpoint
from stepcot.models.tuned.tiles import SIDE, tile_grid
from stepcot.text.turns import split_thinking

_LONGEST = 20  # Times the shorter side. Several processors refuse a thinner image.
_PROBE = {"type": "function", "function": {"name": "probe_7", "description": "", "parameters": {}}}


class Template:
    def __init__(self, checkpoint: Checkpoint, options: Mapping[str, Any]) -> None:
        """`options` go to the chat template, as `enable_thinking` does."""
        from transformers.cli.serving.utils import get_response_template

        self._processor, self._options = checkpoint.processor(), options
        self._tokenizer = tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._chat = self._processor.chat_template or tokenizer.chat_template
        if not self._chat:
            raise StepcotError(f"{checkpoint.name} has no chat template: use its instruct model.")
        config = checkpoint.config()
        self._grammar = get_response_template(tokenizer, config) or get_response_template(
            tokenizer, config.get_text_config()
        )
        hello = [{"role": "user", "content": [{"type": "text", "text": "Hello."}]}]
        self.calls = bool(self._grammar) and "probe_7" in self._render(hello, tools=[_PROBE])
        said = [*hello, {"role": "assistant", "content": [{"type": "text", "text": "probe_7"}]}]
        closing = self._render(said).rpartition("probe_7")[2].strip()
        added = tokenizer.added_tokens_decoder
        self.ends = {tokenizer.eos_token_id, *(t for t in self.encode(closing)[:1] if t in added)}
        """The tokens that end a turn, which a model's generation settings do not always list."""
        self._media = [
            token
            for kind in ("image", "video", "audio")
            if isinstance(token := getattr(config, f"{kind}_token_id", None), int)
        ]

    def inputs(self, ask: Ask) -> Any:
        content = [*[{"type": "image"}] * bool(ask.picture), _text(defuse(ask.text))]
        messages = [{"role": "user", "content": content}, *map(_in_parts, ask.turns)]
        text = self._render(messages, tools=list(ask.tools) or None, add_generation_prompt=True)
        if ask.prefix:  # The steps so far stand where the reply would, after any thinking.
            closed = "\n</think>\n\n" if text.rstrip().endswith("<think>") else ""
            text += closed + " " * text.endswith(":") + defuse(ask.prefix)
        image, options = self._sized(ask.picture.image, ask.tiles) if ask.picture else (None, {})
        opened = text.startswith(self._tokenizer.bos_token or "\0")
        return self._processor(
            text=[text],
            images=image and [[image]],
            add_special_tokens=not opened,
            return_tensors="pt",
            **options,
        )

    def opens_thinking(self, prompt: Sequence[int]) -> bool:
        """Whether the template has begun the thinking, so that a reply shows no opening tag."""
        return split_thinking(f"{self.decode(prompt[-4:])} more")[0].endswith("more")

    def read(self, ask: Ask, prompt: Sequence[int], tokens: Sequence[int]) -> Completion:
        raw = self._tokenizer.decode(tokens)
        if self._grammar and tokens and not ask.prefix:
            try:
                return self._parsed(ask, list(prompt), list(tokens))
            except (ValueError, KeyError, TypeError):  # A call that is cut short or misspelled.
                pass
        parts = split_thinking(f"<think>{raw}" if self.opens_thinking(prompt) else raw, live=True)
        thinking, text = (self._tokenizer.decode(self.encode(one), True) for one in parts)
        return Completion(text, thinking=thinking)

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens)

    def pieces(self, tokens: Sequence[int]) -> list[str]:
        """Each token's text. It is decoded behind another, as it may lose a space when alone."""
        lead = self.encode("a")
        return [self.decode([*lead, token]).removeprefix(self.decode(lead)) for token in tokens]

    @functools.cache  # noqa: B019
    def unspoken(self, size: int) -> list[int]:
        """The tokens that stand for an image, and those that only pad the vocabulary."""
        return [*(t for t in self._media if t < size), *range(len(self._tokenizer), size)]

    def _parsed(self, ask: Ask, prompt: list[int], tokens: list[int]) -> Completion:
        tools = list(ask.tools) or None
        said = self._tokenizer.parse_response(tokens, self._grammar, prefix=prompt, tools=tools)
        functions = [one["function"] for one in said.get("tool_calls") or ()]
        calls = tuple(
            FunctionCall(f"call{number:05}", str(one["name"]), dict(one.get("arguments") or {}))
            for number, one in enumerate(functions)
        )
        for call, written in zip(calls, said.get("tool_calls") or (), strict=True):
            written["id"] = call.id
        inside, text = split_thinking(said.get("content") or "", live=True)
        thinking = said.get("reasoning_content") or said.get("thinking") or inside
        return Completion(
            text, 0, (), thinking, calls, {"content": "", **said, "role": "assistant"}
        )

    def _render(self, messages: Sequence[Message], **options: Any) -> str:
        return self._tokenizer.apply_chat_template(
            messages, chat_template=self._chat, tokenize=False, **options, **self._options
        )

    def _sized(self, image: Image.Image, tiles: int | None) -> tuple[Image.Image, dict[str, Any]]:
        """The image, and the processor's options, for at most as many pixels as `tiles` have."""
        side = max(image.size) // _LONGEST
        if min(image.size) < max(side, 32):
            padded = Image.new("RGB", [max(one, side, 32) for one in image.size], "white")
            padded.paste(image)
            image = padded
        if tiles is None:
            return image, {}
        pixels = self._processor.image_processor
        if tile := (getattr(pixels, "max_image_size", None) or {}).get("longest_edge"):
            rows, columns = (max(1, one) for one in tile_grid(*image.size, tiles))  # SmolVLM's.
            grid = image.resize((columns * tile, rows * tile), Image.Resampling.LANCZOS)
            size = {"longest_edge": max(grid.size)}
            return grid, {"size": size, "do_image_splitting": rows * columns > 1}
        scale = min(1.0, SIDE * math.sqrt(tiles / (image.width * image.height)))
        return image.resize(
            [round(one * scale) for one in image.size], Image.Resampling.LANCZOS
        ), {}


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _in_parts(message: Message) -> Message:
    """Some templates drop an assistant's content that is given as a string."""
    own = message["role"] == "assistant"
    return message | {"content": [_text(message["content"])]} if own else message
