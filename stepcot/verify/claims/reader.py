"""The claim reader: a small text encoder that says what a sentence claims, and of what.

It gives each word a role. A word whose role makes a claim, such as a value or "highest", is an
anchor, and is linked to the words that say what the claim is about.
`benchmarks/verifier` trains it.
"""

import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from stepcot.text.words import FIGURE

FOLDER = Path(__file__).parents[2] / "weights" / "verifier"
KINDS = ("claim", "remark", "description", "outside", "question")
"""Of sentences. A description is of the image as a whole, and "outside" goes beyond the image."""
NUMBERS = ("value", "gap", "ratio", "count")
PICKS = ("highest", "lowest", "first", "last", "middle")
ANCHORS = (*NUMBERS, *PICKS, "next", "more", "less", "same", "rise", "fall", "colour", "name")
TOTALS = ("sum", "mean", "median")
ROLES = (
    *("", *ANCHORS, *TOTALS, "polar"),
    *("other", "limit", "nth", "few", "about", "above", "below"),
)
ASKS = "?"  # It opens a question, and stands for the answer.
MAX_TOKENS = 192

_LEAST = (0.0, -2.0, 2.0)  # The log-odds from which a word is linked: likely, possibly and surely.
_WORD = re.compile(rf"{FIGURE}(?:st|nd|rd|th|s|[kKMB]|[mb]n)?(?![^\W\d])|{FIGURE}|[^\W\d]+|\S")


Links = tuple[tuple[int, ...], tuple[int, ...]]
"""The places of the words that a claim is about, and of those that it compares them with."""


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    role: str = ""
    sure: float = 1.0  # The chance of its role.
    links: tuple[Links, ...] = ()  # Of an anchor: the likeliest, then any others that are possible.

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, eq=False)
class Reading:
    words: tuple[Word, ...]
    kinds: dict[str, float]
    meaning: np.ndarray  # The encoder's mean state.

    @property
    def kind(self) -> str:
        return max(self.kinds, key=self.kinds.__getitem__)


def split_words(text: str) -> list[Word]:
    return [Word(found[0], found.start()) for found in _WORD.finditer(text)]


def encode(words: Sequence[str]) -> tuple[list[int], list[int]]:
    """The tokens, and the place of each word's first. Words past `MAX_TOKENS` are left out."""
    tokens, firsts = [101], []
    for word in words:
        if len(tokens) + len(pieces := _pieces(word)) >= MAX_TOKENS:
            break
        firsts.append(len(tokens))
        tokens += pieces
    return [*tokens, 102], firsts


@functools.lru_cache(2**15)
def _pieces(word: str) -> list[int]:
    """What a claim is does not turn on its digits, so a long number is one token."""
    short = re.sub(r"\d*\.\d+|\d{1,3}(,\d{3})+|\d{5,}|(?<!\d)(?!19|20)\d{3,4}", "250", word)
    return _tokenizer().encode(short, add_special_tokens=False).ids[:6] or [100]


@functools.cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(str(FOLDER / "tokenizer.json"))


@functools.cache
def _session(process: int) -> Any:
    """One for each process, since a fork cannot use its parent's."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(FOLDER / "reader.onnx", options, ["CPUExecutionProvider"])


@functools.lru_cache(2048)
def read_sentence(text: str) -> Reading:
    """Sentences are read one by one: in int8, a batch would change each one's result."""
    words = split_words(text)
    tokens, firsts = encode([word.text for word in words])
    outputs = _session(os.getpid()).run(None, {"tokens": np.array([tokens])})
    kinds, roles, links, meaning = (output[0] for output in outputs)
    links = links[:, firsts][:, :, firsts]  # [2, anchor, word]
    for place, chances in enumerate(roles[firsts]):
        role, word = ROLES[chances.argmax()], words[place]
        links[:, place, place] = -np.inf
        ways = [_above(links[:, place], least) for least in _LEAST] if role in ANCHORS else []
        words[place] = Word(
            word.text, word.start, role, chances.max().item(), (*dict.fromkeys(ways),)
        )
    return Reading(tuple(words), dict(zip(KINDS, kinds.tolist(), strict=True)), meaning)


def _above(logits: np.ndarray, least: float) -> Links:
    subject, other = (tuple(np.flatnonzero(side > least).tolist()) for side in logits)
    return subject, other
