"""Train the claim reader on the sentences of `voices.py`, and write it as int8 ONNX.

Run `python benchmarks/verifier/train.py DATA RUN`. It takes about 35 minutes on two cores, and goes
on from RUN's checkpoint. `real.py` says what it takes from the sets in DATA.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from onnxruntime.quantization import QuantType, quantize_dynamic
from real import real_sentences, real_words
from torch import Tensor, nn
from transformers import AutoModel
from voices import Sentence, Token, Writer

from stepcot.verify.claims.reader import ANCHORS, FOLDER, KINDS, MAX_TOKENS, ROLES, encode

BASE = "sentence-transformers/all-MiniLM-L6-v2"
UPDATES, BATCH, RATE = 8400, 32, 2.5e-4
_LINK, _REACH = 96, 32
_REAL = 16  # Of every eight batches' sentences.
_SKIPPED = -100


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, attn_implementation="eager"
        )
        # Words that no template has must keep their places among those that one does.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.kinds, self.roles = nn.Linear(width, len(KINDS)), nn.Linear(width, len(ROLES))
        self.pairs = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, 4 * _LINK))
        self.distance = nn.Embedding(2 * _REACH + 1, 2)
        nn.init.zeros_(self.distance.weight)

    def logits(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        mask = (tokens > 0).float()
        hidden = self.encoder.embeddings(tokens)  # [sentences, tokens, width]
        for layer in self.encoder.encoder.layer:
            hidden = layer(hidden, attention_mask=1e4 * (mask[:, None, None] - 1))
        meaning = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        pairs = self.pairs(hidden).unflatten(2, (4, _LINK)).transpose(1, 2)
        links = pairs[:, :2] @ pairs[:, 2:].transpose(2, 3) / _LINK**0.5  # [.., 2, anchor, word]
        places = torch.arange(tokens.shape[1])
        apart = (places - places[:, None]).clamp(-_REACH, _REACH) + _REACH
        links = links + 10 * self.distance(apart).permute(2, 0, 1)
        return self.kinds(meaning), self.roles(hidden), links, meaning

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        kinds, roles, links, meaning = self.logits(tokens)
        return kinds.softmax(-1), roles.softmax(-1), links, meaning


def batch_of(sentences: Sequence[Sentence]) -> tuple[Tensor, ...]:
    """The tokens, and the targets for the kinds, the roles and the links."""
    encoded = [encode([word.text for word in words]) for _, words in sentences]
    size = len(sentences), max(len(ids) for ids, _ in encoded)
    tokens, roles = torch.zeros(size, dtype=torch.long), torch.full(size, _SKIPPED)
    links = torch.full((size[0], 2, size[1], size[1]), float(_SKIPPED))
    for row, ((_, words), (ids, firsts)) in enumerate(zip(sentences, encoded, strict=True)):
        words, tokens[row, : len(ids)] = words[: len(firsts)], torch.tensor(ids)
        own = [_SKIPPED if word.role is None else ROLES.index(word.role) for word in words]
        roles[row, firsts] = torch.tensor(own)
        for anchor, place in zip(words, firsts, strict=True):
            if anchor.role in ANCHORS:
                sides = [[_link(anchor, word, side) for word in words] for side in (0, 1)]
                links[row, :, place, firsts] = torch.tensor(sides)
    kinds = [KINDS.index(kind) if kind else _SKIPPED for kind, _ in sentences]
    return tokens, torch.tensor(kinds), roles, links


def _link(anchor: Token, word: Token, side: int) -> float:
    if word is anchor or (side == 0 and not word.tagged and anchor in (word.near or ())):
        return _SKIPPED
    return float(side in word.links.get(anchor, ()))


def batches(writer: Writer, real: Sequence[Sentence]) -> Iterator[tuple[Tensor, ...]]:
    """Sentences of like length go together."""
    while True:
        drawn = [
            *writer.rng.sample(real, _REAL),
            *(writer.write() for _ in range(8 * BATCH - _REAL)),
        ]
        drawn.sort(key=lambda one: len(one[1]))
        for start in writer.rng.sample(range(0, len(drawn), BATCH), 8):
            yield batch_of(drawn[start : start + BATCH])


def losses(reader: Reader, batch: tuple[Tensor, ...]) -> dict[str, Tensor]:
    tokens, kinds, roles, links = batch
    with torch.autocast("cpu", torch.bfloat16):
        found = [one.float() for one in reader.logits(tokens)]
    known = links != _SKIPPED
    return {
        "kinds": 0.3 * F.cross_entropy(found[0], kinds, label_smoothing=0.05).nan_to_num(),
        "roles": 3 * F.cross_entropy(found[1].transpose(1, 2), roles),
        "links": 4 * F.binary_cross_entropy_with_logits(found[2][known], links[known]).nan_to_num(),
    }


def train(data: Path, run: Path) -> Reader:
    torch.manual_seed(0)
    reader, file = Reader().train(), run / "checkpoint.pt"
    heads = [p for name, p in reader.named_parameters() if not name.startswith("encoder")]
    body = [p for p in reader.encoder.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW([{"params": body}, {"params": heads}], fused=True)
    state = torch.load(file) if file.exists() else {"done": 0}
    if state["done"]:
        reader.load_state_dict(state["reader"])
        optimiser.load_state_dict(state["optimiser"])
    stream = batches(Writer(state["done"], *real_words(data)), real_sentences(data))
    started, sums = time.time(), {}
    for done in range(state["done"] + 1, UPDATES + 1):
        for group, times in zip(optimiser.param_groups, (1, 5), strict=True):
            group["lr"] = times * RATE * min(done / 100, 1.02 - done / UPDATES)
        found = losses(reader, next(stream))
        sum(found.values()).backward()
        nn.utils.clip_grad_norm_(reader.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        sums = {name: sums.get(name, 0) + loss.item() / 100 for name, loss in found.items()}
        if done % 100 == 0:
            print(done, f"{time.time() - started:.0f} s", {k: round(v, 3) for k, v in sums.items()})
            state, sums = {"reader": reader.state_dict(), "optimiser": optimiser.state_dict()}, {}
            torch.save(state | {"done": done}, run / "partial.pt")
            (run / "partial.pt").replace(file)
    return reader


def export(reader: Reader, run: Path) -> None:
    """Seven bits a weight, since a CPU without VNNI overflows on eight."""
    outputs = ["kinds", "roles", "links", "meaning"]
    torch.onnx.export(
        reader.eval(),
        (torch.ones(1, MAX_TOKENS // 8, dtype=torch.long),),
        run / "reader.onnx",
        input_names=["tokens"],
        output_names=outputs,
        dynamic_axes={"tokens": {1: "n"}, "roles": {1: "n"}, "links": {2: "n", 3: "n"}},
        dynamo=False,
    )
    quantize_dynamic(
        run / "reader.onnx",
        FOLDER / "reader.onnx",
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )


if __name__ == "__main__":
    data_folder, run_folder = map(Path, sys.argv[1:3])
    run_folder.mkdir(parents=True, exist_ok=True)
    export(train(data_folder, run_folder), run_folder)
