"""A faster decoder for SmolVLM, whose layers are so small that the calls between them count."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from stepcot.engine.adapter import Adapter
from stepcot.engine.attention import attention
from stepcot.engine.decoder import Decoder, merged
from stepcot.engine.linear import MakeLinear
from stepcot.engine.text import Span, embed


@dataclass(frozen=True)
class _Layer:
    qkv: nn.Module
    out: nn.Module
    gate_up: nn.Module
    down: nn.Module


class FusedDecoder(Decoder):
    """A Llama forward pass in as few calls as it allows.

    Projections of one input are one matrix, which also holds the weights of the norm before it.
    The two halves of each query and key are interleaved, so that a rotation is a complex product.
    """

    def __init__(
        self, network: Any, adapter: Adapter | None, device: torch.device, frozen: MakeLinear
    ) -> None:
        text = network.model.text_model
        names = {module: name for name, module in network.named_modules()}
        self._heads = text.config.num_attention_heads
        self._kv_heads = text.config.num_key_value_heads
        self._head_size = size = text.layers[0].self_attn.head_dim
        rows = torch.arange((self._heads + 2 * self._kv_heads) * size).view(-1, size)
        rotated = rows[: self._heads + self._kv_heads].view(-1, 2, size // 2).mT
        interleaved = torch.cat([rotated.flatten(), rows[-self._kv_heads :].flatten()])

        def fuse(*linears: Any, norm: Any = None, order: Any = slice(None)) -> nn.Module:
            def weight() -> Tensor:
                parts = [merged(adapter, names[one], one.weight).float() for one in linears]
                whole = torch.cat(parts)[order]
                return whole if norm is None else whole * norm.weight

            biases = [linear.bias for linear in linears if linear.bias is not None]
            bias = torch.cat(biases)[order] if biases else None
            return frozen(names[linears[0]], weight, bias)

        def prepare(layer: Any) -> _Layer:
            heads, mlp = layer.self_attn, layer.mlp
            qkv = heads.q_proj, heads.k_proj, heads.v_proj
            return _Layer(
                fuse(*qkv, norm=layer.input_layernorm, order=interleaved),
                fuse(heads.o_proj),
                fuse(mlp.gate_proj, mlp.up_proj, norm=layer.post_attention_layernorm),
                fuse(mlp.down_proj),
            )

        self._layers = [prepare(layer) for layer in text.layers]
        self.head = fuse(network.lm_head)
        self._norm = text.norm.weight.to(device, torch.float32)
        self._embeddings = text.embed_tokens.weight
        self._frequencies = text.rotary_emb.inv_freq.to(device, torch.float32)
        self._epsilon = torch.tensor(text.config.rms_norm_eps, device=device)
        self._device = device

    def _forward(self, spans: list[Span]) -> Tensor:
        heads, kv_heads, size = self._heads, self._kv_heads, self._head_size
        x = torch.cat([embed(self._embeddings, *span) for span in spans]).to(self._device)
        positions = [p for tree, start, stop in spans for p in tree.positions[start:stop]]
        angles = torch.tensor(positions, device=self._device)[:, None, None] * self._frequencies
        turn = torch.complex(angles.cos(), angles.sin())  # [tokens, 1, size / 2]
        # Every layer writes into the same two buffers, so their views are made once.
        qkv, attended = (
            x.new_empty(len(x), heads + 2 * kv_heads, size),
            x.new_empty(len(x), heads, size),
        )
        rotated = torch.view_as_complex(qkv[:, : heads + kv_heads].unflatten(2, (-1, 2)))
        counts = [stop - start for _, start, stop in spans]
        views = [
            self._views(span, own, out, x)
            for span, own, out in zip(spans, qkv.split(counts), attended.split(counts), strict=True)
        ]
        qkv, attended = qkv.flatten(1), attended.flatten(1)

        for index, layer in enumerate(self._layers):
            qkv.copy_(layer.qkv(self._normalise(x)))
            rotated.mul_(turn)
            for view in views:
                view.room[index].copy_(view.fresh)
                # The query heads that share a key head count as extra rows, so no key is repeated.
                queries = view.queries.reshape(1, kv_heads, -1, size)
                found = attention(queries, view.keys[index], view.values[index], view.mask)
                view.attended.copy_(found.reshape_as(view.attended))
            x += layer.out(attended)
            gate, up = layer.gate_up(self._normalise(x)).chunk(2, -1)
            x += layer.down(F.silu(gate).mul_(up))

        return self._normalise(x).mul_(self._norm)

    def _views(self, span: Span, qkv: Tensor, attended: Tensor, like: Tensor) -> "_Views":
        (tree, start, stop), heads, kv_heads = span, self._heads, self._kv_heads
        tree.reserve(len(self._layers), kv_heads, self._head_size, like)
        cache = tree.keys_values[..., :stop, :]
        visible = tree.visible(start, stop).repeat_interleave(heads // kv_heads, 0)
        return _Views(
            queries=qkv[:, :heads].unflatten(1, (kv_heads, -1)).transpose(0, 1),
            fresh=qkv[:, heads:].unflatten(1, (2, -1)).permute(1, 2, 0, 3),
            room=cache[..., start:, :].unbind(),
            keys=cache[:, :1].unbind(),
            values=cache[:, 1:].unbind(),
            mask=torch.where(visible, 0.0, -torch.inf).to(self._device),
            attended=attended.unflatten(1, (kv_heads, -1)).transpose(0, 1),
        )

    def _normalise(self, x: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(x, dim=1, keepdim=True)
        return x * torch.addcmul(self._epsilon, length, length, value=1 / x.shape[1]).rsqrt_()


@dataclass(frozen=True)
class _Views:
    """One span's parts of the buffers, and of its tree's cache for each layer."""

    queries: Tensor  # [kv heads, tokens, heads that share one, size]
    fresh: Tensor  # [2, kv heads, tokens, size]: the new keys and values.
    room: tuple[Tensor, ...]  # Where they go.
    keys: tuple[Tensor, ...]  # [1, kv heads, slots, size]
    values: tuple[Tensor, ...]
    mask: Tensor
    attended: Tensor  # Shaped as the queries.
