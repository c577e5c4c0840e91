"""SigLIP 2's two towers in PyTorch, under the names that `encoder.convert` gives their weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.encoder.convert import DEPTH, HEADS, TEXT_LENGTH, WIDTH
from sightword.encoder.merging import Adapter, Groups, merge, spread
from sightword.encoder.windows import GRID, PATCH_SIZE, window_mask
from sightword.layers import Linear, attend, split

# From this block of the vision tower on, few of an MLP's units fire anywhere in a picture.
FIRST_SPARSE = 8
# For `fast`: how many tokens enter a block. The first blocks need them all.
MERGES = {3: 120, 4: 84, 6: 54}


class FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.fc1 = Linear(WIDTH, 4 * WIDTH, per_token=False)
        self.fc2 = Linear(4 * WIDTH, WIDTH)  # a few tokens bring huge activations here

    def forward(self, x: Tensor) -> Tensor:
        return x + self.fc2(functional.gelu(self.fc1(self.norm(x)), approximate="tanh"))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv = Linear(WIDTH, 3 * WIDTH, per_token=False)
        self.out = Linear(WIDTH, WIDTH, per_token=False)
        self.mlp = FeedForward()

    def forward(self, x: Tensor, groups: Groups | None = None) -> Tensor:
        query, key, value = split(self.qkv(self.norm(x)), 3)
        bias = groups.bias.to(x.dtype) if groups else None
        return self.mlp(x + self.out(attend(query, key, value, HEADS, bias)))


class RegionPool(nn.Module):
    """The encoder's own attention pooling, run once for each window of patches."""

    mask: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(WIDTH))
        self.kv = Linear(WIDTH, 2 * WIDTH)
        self.out = Linear(WIDTH, WIDTH)
        self.mlp = FeedForward()
        self.register_buffer("mask", torch.from_numpy(window_mask())[None], persistent=False)

    def forward(self, x: Tensor, groups: Groups | None = None) -> Tensor:
        key, value = (spread(part, groups) for part in split(self.kv(x), 2))
        query = self.query.expand(len(x), self.mask.shape[1], -1)
        return self.mlp(self.out(attend(query, key, value, HEADS, self.mask)))


class VisionTower(nn.Module):
    def __init__(self, fast: bool = False) -> None:
        super().__init__()
        self.merges = MERGES if fast else {}
        self.adapters = nn.ModuleDict(
            {str(i): Adapter() for i in range(min(MERGES), DEPTH) if fast}
        )
        self.patch = nn.Parameter(torch.zeros(PATCH_SIZE * PATCH_SIZE * 3, WIDTH))
        self.positions = nn.Parameter(torch.zeros(GRID * GRID, WIDTH))
        blocks = [Block() for _ in range(DEPTH)]
        self.blocks: Any = nn.ModuleList(blocks)
        for i, block in enumerate(blocks):
            block.mlp.fc2.upward, block.mlp.fc2.sparse = i < FIRST_SPARSE, i >= FIRST_SPARSE
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.pool = RegionPool()

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """uint8 [batch, 224, 224, 3] to unit vectors [batch, regions, width], and the patches."""
        grid = pixels.reshape(-1, GRID, PATCH_SIZE, GRID, PATCH_SIZE * 3).transpose(2, 3)
        patches = grid.reshape(len(pixels), GRID * GRID, -1).to(self.patch.dtype) / 127.5 - 1
        x, groups = patches @ self.patch + self.positions, None
        for i, block in enumerate(self.blocks):
            if i in self.merges:
                x, groups = merge(x, groups, self.merges[i])
            mended = self.adapters[str(i)](block.norm(x), groups) if groups else None
            x = block(x, groups) if mended is None else block(x, groups) + mended
        x = self.norm(x)
        return functional.normalize(self.pool(x, groups), dim=-1), spread(x, groups)


class TextTower(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(TEXT_LENGTH, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(DEPTH)))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.head = Linear(WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        """Token embeddings [batch, 64, width] to unit vectors [batch, width].

        The caller looks the tokens up, so that their 256,000-row table can stay on disk.
        """
        x = self.norm(self.blocks(tokens + self.positions)[:, -1])
        return functional.normalize(self.head(x), dim=-1)
