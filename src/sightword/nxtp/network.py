"""NXTP's decoder in PyTorch: the first blocks of a LLaMA-family model, reading image tokens."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.layers import Linear, RegionInput, Table, attend, split


@dataclass(frozen=True)
class Shape:
    tokens: int
    features: int
    depth: int
    width: int
    heads: int
    key_heads: int
    hidden: int
    rope_theta: float
    dropout: float = 0.0


def prefix_mask(images: int, length: int) -> Tensor:
    """[length, length]: image tokens see each other and no text; the text after them is causal."""
    index = torch.arange(length)
    return (index[None] <= index[:, None]) | (index[None] < images)


class Block(nn.Module):
    frequencies: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, head_width = shape.heads, shape.width // shape.heads
        self.attention_norm = nn.RMSNorm(shape.width, eps=1e-5)
        self.query = Linear(shape.width, shape.width, bias=False)
        self.kv = Linear(shape.width, 2 * shape.key_heads * head_width, bias=False)
        self.out = Linear(shape.width, shape.width, bias=False)
        self.mlp_norm = nn.RMSNorm(shape.width, eps=1e-5)
        self.gate_up = Linear(shape.width, 2 * shape.hidden, bias=False)
        self.down = Linear(shape.hidden, shape.width, bias=False)
        frequencies = shape.rope_theta ** -(torch.arange(0, head_width, 2) / head_width)
        self.register_buffer("frequencies", frequencies, persistent=False)

    def memory(self, x: Tensor, positions: Tensor) -> Tensor:
        """The keys and values that `x` offers to other tokens, side by side."""
        key, value = split(self.kv(self.attention_norm(x)), 2)
        return torch.cat([self._rotate(key, positions), value], dim=-1)

    def forward(self, x: Tensor, positions: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        query = self._rotate(self.query(self.attention_norm(x)), positions)
        key, value = split(memory, 2)
        x = x + self.out(attend(query, key, value, self.heads, mask))
        gate, up = split(self.gate_up(self.mlp_norm(x)), 2)
        return x + self.down(functional.silu(gate) * up)

    def _rotate(self, x: Tensor, positions: Tensor) -> Tensor:
        angles = positions[..., None, None] * self.frequencies
        cos, sin = angles.cos(), angles.sin()
        a, b = split(x.unflatten(-1, (-1, 2 * len(self.frequencies))), 2)
        return torch.cat([a * cos - b * sin, b * cos + a * sin], dim=-1).flatten(2)


class Network(nn.Module):
    """The row `image tokens [IMG] prompt | labels`, run as a prefix and then its labels."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.image = RegionInput(shape.features, shape.width, shape.dropout)
        self.glance = Linear(shape.width, shape.width, bias=False)
        self.img_token = nn.Parameter(torch.zeros(shape.width))
        self.tokens = Table(shape.tokens, shape.width).requires_grad_(False)
        self.blocks = cast(list[Block], nn.ModuleList(Block(shape) for _ in range(shape.depth)))
        self.norm = nn.RMSNorm(shape.width, eps=1e-5)
        self.output = Linear(shape.width, shape.tokens)

    def prefix(self, regions: Tensor, prompt: Tensor) -> tuple[Tensor, Tensor]:
        """From [batch, regions, features] and [batch, prompt]: the first token's
        log-probabilities [batch, tokens], and the cache [batch, layers, prefix, width].
        """
        image = self.image(regions)
        x = torch.cat([image, self.img_token.expand(len(image), 1, -1), self.tokens(prompt)], dim=1)
        positions = torch.arange(x.shape[1])[None]
        mask = prefix_mask(image.shape[1], x.shape[1])[None]
        cache = []
        for block in self.blocks:
            cache.append(block.memory(x, positions))
            if block is self.blocks[-1]:
                # Only the last position is read from here on. Unlike in the paper it is also
                # handed the whole image, since a shallow decoder's attention is a narrow path.
                x = x[:, -1:] + self.glance(image[:, :1] + image.mean(dim=1, keepdim=True))
                positions, mask = positions[:, -1:], mask[:, -1:]
            x = block(x, positions, cache[-1], mask)
        return self._predict(x)[:, 0], torch.stack(cache, dim=1)

    def step(
        self, tokens: Tensor, positions: Tensor, mask: Tensor, past: Tensor
    ) -> tuple[Tensor, Tensor]:
        """From [batch, new] label tokens under a mask [batch, new, past + new]: what follows
        each [batch, new, tokens], and their share of the cache.
        """
        x, cache = self.tokens(tokens), []
        for layer, block in enumerate(self.blocks):
            cache.append(block.memory(x, positions))
            x = block(x, positions, torch.cat([past[:, layer], cache[-1]], dim=1), mask)
        return self._predict(x), torch.stack(cache, dim=1)

    def _predict(self, x: Tensor) -> Tensor:
        return self.output(self.norm(x)).log_softmax(dim=-1)
