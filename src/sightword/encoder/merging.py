"""Token merging, after ToMe (Bolya and others, 2023): alike patches go on as one token."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.encoder.convert import WIDTH
from sightword.layers import Linear

NEIGHBOURS = 6
UNITS = 48  # in an adapter
PULL = 0.7  # a group draws attention as its size to this power; ToMe's 1 does worse here


class Groups(NamedTuple):
    owners: Tensor  # [batch, patches]: the token that stands for each patch
    sizes: Tensor  # [batch, tokens]: how many patches each stands for

    @property
    def bias(self) -> Tensor:
        """For attention's logits, [batch, tokens, tokens]."""
        return (PULL * self.sizes.log())[:, None].expand(-1, self.sizes.shape[1], -1)


class Adapter(nn.Module):
    """Beside a frozen block, it learns to make up for some of what merging takes from it."""

    def __init__(self) -> None:
        super().__init__()
        self.down = Linear(WIDTH, UNITS, per_token=False)
        self.size = nn.Parameter(0.3 * torch.randn(UNITS))
        self.up = Linear(UNITS, WIDTH, bias=False, per_token=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: Tensor, groups: Groups) -> Tensor:
        # The two factors bring the smoothed input to unit variance, and the output to a block's.
        units = self.down(12 * x) + groups.sizes.log().to(x.dtype)[..., None] * self.size
        return self.up(0.1 * functional.gelu(units, approximate="tanh"))


def merge(x: Tensor, groups: Groups | None, count: int) -> tuple[Tensor, Groups]:
    """[batch, tokens, width] to [batch, count, width], each the mean of its group's patches."""
    tokens = x.float()  # squared distances would overflow half precision
    sizes = groups.sizes if groups else torch.ones_like(tokens[..., 0])
    joins = _joins(_costs(tokens.detach(), sizes), count)
    weights = (joins[:, None] == torch.arange(count, device=x.device)[:, None]) * sizes[:, None]
    merged = Groups(joins.gather(1, groups.owners) if groups else joins, weights.sum(-1))
    return ((weights / merged.sizes[..., None]) @ tokens).to(x.dtype), merged


def spread(x: Tensor, groups: Groups | None) -> Tensor:
    """Back to [batch, patches, width], where the heads expect each patch."""
    if groups is None:
        return x
    starts = x.shape[1] * torch.arange(len(x), device=x.device)[:, None]
    return torch.embedding(x.flatten(0, 1), groups.owners + starts)


def _costs(x: Tensor, sizes: Tensor) -> Tensor:
    """Of merging any two tokens: their squared distance, and more for large groups.

    Distance keeps far more of the result than cosine does, since a token's length matters here.
    """
    products = x @ x.transpose(1, 2)
    squares = (x * x).sum(-1)
    distances = (squares[:, None] + squares[..., None] - 2 * products).clamp(min=0)
    return distances * (1 / sizes[:, None] + 1 / sizes[..., None]).rsqrt()


def _joins(costs: Tensor, count: int) -> Tensor:
    """Each token's group. The leaders are density peaks: far from any token in a denser place."""
    itself = torch.eye(costs.shape[1], dtype=torch.bool, device=costs.device)
    loneliness = costs.topk(1 + NEIGHBOURS, largest=False).values.sum(-1)
    denser = loneliness[:, None] < loneliness[..., None]
    leaders = costs.masked_fill(~denser, torch.inf).amin(-1).topk(count).indices
    # A leader joins itself even if another is just like it, so no group is empty.
    columns = leaders[:, None].expand(-1, len(itself), -1)
    return costs.masked_fill(itself, -1).gather(2, columns).argmin(-1)
