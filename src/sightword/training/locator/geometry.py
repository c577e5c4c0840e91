"""Boxes as tensors [..., 4] of x1, y1, x2, y2 in 0..1. One with no area is padding."""

import torch
from torch import Tensor


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).prod(dim=-1)


def overlap(a: Tensor, b: Tensor, generalised: bool = False) -> Tensor:
    """Intersection over union. The generalised one goes on falling as boxes move apart."""
    low, high = torch.minimum(a, b), torch.maximum(a, b)
    shared = area(torch.cat([high[..., :2], low[..., 2:]], dim=-1))
    union = area(a) + area(b) - shared + 1e-9
    if not generalised:
        return shared / union
    hull = area(torch.cat([low[..., :2], high[..., 2:]], dim=-1)) + 1e-9
    return shared / union - (hull - union) / hull
