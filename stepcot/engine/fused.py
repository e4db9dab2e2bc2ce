"""A faster decoder for SmolVLM, whose layers are so small that the calls between them count."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from stepcot.engine.adapter import Adapter
from stepcot.engine.decoder import Decoder
from stepcot.engine.linear import FrozenLinear
from stepcot.engine.text import Span, embed


@dataclass(frozen=True)
class _Layer:
    attention_norm: Tensor
    qkv: FrozenLinear
    out: FrozenLinear
    mlp_norm: Tensor
    gate_up: FrozenLinear
    down: FrozenLinear


class FusedDecoder(Decoder):
    """A Llama forward pass with fused projections."""

    def __init__(
        self, network: Any, adapter: Adapter | None, device: torch.device, pack: bool
    ) -> None:
        text = network.model.text_model
        names = {module: name for name, module in network.named_modules()}

        def fuse(*linears: Any) -> FrozenLinear:
            weights = [linear.weight.float() for linear in linears]
            if adapter:
                pairs = zip(linears, weights, strict=True)
                weights = [adapter.merge(names[linear], weight) for linear, weight in pairs]
            biases = [linear.bias for linear in linears if linear.bias is not None]
            bias = torch.cat(biases) if biases else None
            return FrozenLinear(torch.cat(weights), bias, device, pack)

        self._layers = [
            _Layer(
                layer.input_layernorm.weight.to(device, torch.float32),
                fuse(layer.self_attn.q_proj, layer.self_attn.k_proj, layer.self_attn.v_proj),
                fuse(layer.self_attn.o_proj),
                layer.post_attention_layernorm.weight.to(device, torch.float32),
                fuse(layer.mlp.gate_proj, layer.mlp.up_proj),
                fuse(layer.mlp.down_proj),
            )
            for layer in text.layers
        ]
        self.head = fuse(network.lm_head)
        self._norm = text.norm.weight.to(device, torch.float32)
        self._embeddings = text.embed_tokens.weight
        self._frequencies = text.rotary_emb.inv_freq.to(device, torch.float32)
        self._heads = text.config.num_attention_heads
        self._kv_heads = text.config.num_key_value_heads
        self._head_size = text.layers[0].self_attn.head_dim
        self._epsilon = text.config.rms_norm_eps
        self._device = device

    def _forward(self, spans: list[Span]) -> Tensor:
        heads, kv_heads, size = self._heads, self._kv_heads, self._head_size
        x = torch.cat([embed(self._embeddings, *span) for span in spans]).to(self._device)
        positions = [p for tree, start, stop in spans for p in tree.positions[start:stop]]
        angles = torch.tensor(positions, device=self._device)[:, None, None] * self._frequencies
        cos = torch.cat([angles.cos(), angles.cos()], -1)  # [tokens, 1, size]
        sin = torch.cat([-angles.sin(), angles.sin()], -1)
        counts = [stop - start for _, start, stop in spans]
        masks = []
        for tree, start, stop in spans:
            tree.reserve(len(self._layers), kv_heads, size, x)
            visible = tree.visible(start, stop).repeat_interleave(heads // kv_heads, 0)
            masks.append(torch.where(visible, 0.0, -torch.inf).to(self._device))

        for index, layer in enumerate(self._layers):
            qkv = layer.qkv(self._normalise(x, layer.attention_norm)).view(len(x), -1, size)
            qk = qkv[:, : heads + kv_heads]
            qk.copy_(torch.addcmul(qk * cos, qk.roll(size // 2, -1), sin))
            # The query heads that share a key head count as extra rows, so no key is repeated.
            queries = qkv[:, :heads].view(len(x), kv_heads, -1, size).transpose(0, 1)
            queries = queries.reshape(1, kv_heads, -1, size).split([len(m) for m in masks], 2)
            fresh = qkv[:, heads:].view(len(x), 2, kv_heads, size).permute(1, 2, 0, 3)
            attended = []
            for (tree, start, stop), query, new, mask in zip(
                spans, queries, fresh.split(counts, 2), masks, strict=True
            ):
                cache = tree.keys_values[index, :, :, :stop]  # [2, kv heads, slots, size]
                cache[:, :, start:] = new
                attended.append(F.scaled_dot_product_attention(query, cache[:1], cache[1:], mask))
            merged = torch.cat(attended, 2).view(kv_heads, len(x), -1).transpose(0, 1)
            x += layer.out(merged.reshape(len(x), -1))
            gate, up = layer.gate_up(self._normalise(x, layer.mlp_norm)).chunk(2, -1)
            x += layer.down(F.silu(gate).mul_(up))

        return self._normalise(x, self._norm)

    def _normalise(self, x: Tensor, weight: Tensor) -> Tensor:
        return F.rms_norm(x, weight.shape, weight, self._epsilon)
