"""Regions for photos that we lack, made up from the words that people used for them."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch.nn import functional

RIDGE = 5.0
NEIGHBOURS = 60
NOISE = 1.15  # above 1, since a fit's own residuals understate its errors


class Imaginer:
    """A ridge regression from words to regions, plus what it missed in a similar real photo."""

    def __init__(self, words: Sequence[Collection[str]], regions: np.ndarray) -> None:
        """`regions` is [photos, regions, width]. `words` describes those photos, then others."""
        index = {word: i for i, word in enumerate(sorted(set().union(*words)))}
        self._ids = [sorted(index[word] for word in row) for row in words]
        self._regions, self._mean = regions, regions.mean(axis=0)
        bags = torch.zeros(len(words), len(index))
        for bag, ids in zip(bags, self._ids, strict=True):
            bag[ids] = max(len(ids), 1) ** -0.5
        real = bags[: len(regions)]
        moments = real.T.to_sparse() @ torch.from_numpy(regions - self._mean).flatten(1)
        effects = torch.linalg.solve(real.T @ real + RIDGE * torch.eye(len(index)), moments)
        self._effects = effects.contiguous().numpy()

        looks = functional.normalize(bags @ effects[:, : regions.shape[2]])  # the whole image's
        count = min(NEIGHBOURS, len(real))
        nearest = [(x @ looks[: len(real)].T).topk(count).indices for x in looks.split(4096)]
        self._neighbours = torch.cat(nearest).numpy()

    def __call__(self, row: int, random: np.random.Generator) -> np.ndarray:
        """The regions of `words[row]`: real if we have them, and else new at each call."""
        if row < len(self._regions):
            return self._regions[row]
        other = random.choice(self._neighbours[row])
        return self._expected(row) + NOISE * (self._regions[other] - self._expected(other))

    def _expected(self, row: int) -> np.ndarray:
        ids = self._ids[row]
        effect = self._effects[ids].sum(axis=0) / max(len(ids), 1) ** 0.5
        return self._mean + effect.reshape(self._mean.shape)
