"""The layers that the locator is built of."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.encoder.windows import GRID
from sightword.layers import Linear, Table, attend, split

HEAD = 64


class Dense(nn.Module):
    """A linear layer that is stored in int8 but runs in float32, for inputs too few or too
    unlike each other to round.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.rows, self.bias = Table(outputs, inputs), nn.Parameter(torch.zeros(outputs))
        nn.init.uniform_(self.rows.table, -(inputs**-0.5), inputs**-0.5)

    def forward(self, x: Tensor) -> Tensor:
        rows = self.rows(torch.arange(len(self.bias), device=x.device))
        return functional.linear(x, rows, self.bias)


class Block(nn.Module):
    """A transformer block. A `local` one reads only patches, and first mixes neighbours."""

    def __init__(self, width: int, local: bool = True) -> None:
        super().__init__()
        self.near = nn.Conv2d(width, width, 3, padding=1, groups=width) if local else None
        self.norm = nn.LayerNorm(width)
        self.qkv, self.out = Linear(width, 3 * width), Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            Linear(width, 2 * width),
            nn.ReLU(inplace=True),
            Linear(2 * width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        width = x.shape[-1]
        if self.near is not None:
            grid = x.reshape(-1, GRID, GRID, width).permute(0, 3, 1, 2)
            x = x + self.near(grid).permute(0, 2, 3, 1).flatten(1, 2)
        query, key, value = split(self.qkv(self.norm(x)), 3)
        x = x + self.out(attend(query, key, value, max(width // HEAD, 2), None))
        return x + self.mlp(x)


def cell_centres() -> Tensor:
    """Each patch's x and y in 0..1."""
    steps = (torch.arange(GRID) + 0.5) / GRID
    return torch.cartesian_prod(steps, steps).flip(1)


def position_waves(width: int) -> Tensor:
    """[patches, width] of sines and cosines, from half a wave across the picture to four."""
    angles = cell_centres()[..., None] * math.pi * torch.logspace(0, 3, width // 4, base=2)
    return torch.cat([angles.sin(), angles.cos()], dim=1).flatten(1)
