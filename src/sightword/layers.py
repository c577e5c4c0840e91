"""PyTorch pieces that the three networks share. Describing a photo never imports this."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.search.step import Method


class Linear(nn.Linear):
    """`per_token` asks the int8 export to scale each token by its own largest activation.

    ONNX Runtime picks one int8 range for a whole input, so without it a few huge tokens would
    round the others to nothing. Two more hints only save it time: `upward`, that a token's
    largest activation is positive, and `sparse`, that many channels round to zero in every token.
    """

    upward = False
    sparse = False

    def __init__(
        self, inputs: int, outputs: int, bias: bool = True, per_token: bool = True
    ) -> None:
        super().__init__(inputs, outputs, bias)
        self.per_token = per_token


class Table(nn.Module):
    """An embedding table. Its tensor's name tells `runtime.int8` to keep rows as rows."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(rows, width))

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.table)


class RegionInput(nn.Module):
    """A linear map from regions to a head's width, on features brought to about unit variance."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.dropout = nn.Dropout(dropout)
        self.project = Linear(features, width, bias=False)

    def standardise(self, sample: Tensor) -> None:
        """Take the statistics from `sample`, [..., features]."""
        self.centre.copy_(sample.flatten(0, -2).mean(0))
        self.spread.copy_(sample.flatten(0, -2).std(0) + 1e-4)

    def standardised(self, regions: Tensor) -> Tensor:
        return (regions - self.centre) / self.spread

    def forward(self, regions: Tensor) -> Tensor:
        return self.project(self.dropout(self.standardised(regions)))


def split(x: Tensor, parts: int) -> list[Tensor]:
    """`chunk` along the last axis, which exports to slower operators than slices do."""
    if not torch.onnx.is_in_onnx_export():  # and has the quicker gradient
        return list(x.chunk(parts, dim=-1))
    width = x.shape[-1] // parts
    return [x[..., i * width : (i + 1) * width] for i in range(parts)]


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Attention on [batch, tokens, width]. Narrower keys and values mean grouped queries.

    `mask` is [batch, queries, keys], true where the query may look, or else added to its logits.
    """
    head_width = query.shape[-1] // heads
    key_heads = key.shape[-1] // head_width
    mask = None if mask is None else mask[:, None]
    if torch.onnx.is_in_onnx_export():  # the fused operator needs no transposes
        return torch.onnx.ops.attention(
            query, key, value, mask, q_num_heads=heads, kv_num_heads=key_heads
        )[0]
    query, key, value = (
        x.unflatten(-1, (-1, head_width)).transpose(1, 2) for x in (query, key, value)
    )
    mixed = functional.scaled_dot_product_attention(
        query, key, value, mask, enable_gqa=key_heads != heads
    )
    return mixed.transpose(1, 2).flatten(2)


def on_arrays(method: Callable[..., tuple[Tensor, ...]]) -> Method:
    """A network's method with the interface of its exported graph."""

    @torch.no_grad()
    def call(*inputs: np.ndarray) -> list[np.ndarray]:
        return [output.numpy() for output in method(*map(torch.tensor, inputs))]

    return call
