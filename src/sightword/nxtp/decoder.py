"""Regions to labels with NXTP's decoder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sightword.checkpoint import load_checkpoint
from sightword.encoder.windows import COARSE
from sightword.search.one_shot import one_shot
from sightword.search.step import CachedStep, Method

STAGE = "nxtp-labels"
DELIMITER = ","
BRANCHES = 32
FORK = 0.003


class Decoder:
    def __init__(
        self, prefix: Method, step: Method, tokens: Sequence[str], prompt: Sequence[int]
    ) -> None:
        self._prefix, self._step, self._tokens = prefix, step, tokens
        self._prompt = np.array([prompt], np.int64)
        self._delimiter = tokens.index(DELIMITER)
        self._opens = np.array([token.startswith(" ") for token in tokens])

    @classmethod
    def load(cls, folder: Path) -> "Decoder":
        saved = load_checkpoint(folder, STAGE)
        tokens, prompt = saved.settings["tokens"], saved.settings["prompt"]
        return cls(saved.graph("prefix"), saved.graph("step"), tokens, prompt)

    def __call__(self, regions: np.ndarray) -> dict[str, float]:
        """Labels with their probabilities. These share one softmax, so they add up to 1 at most."""
        first, past = self._prefix(regions[None, :COARSE], self._prompt)
        step = CachedStep(self._step, past, position=past.shape[2])
        opening = np.where(self._opens, first[0], -np.inf)
        labels: dict[str, float] = defaultdict(float)
        for ids, probability in one_shot(opening, step, BRANCHES, self._delimiter, FORK).items():
            labels["".join(self._tokens[i] for i in ids).strip()] += probability
        return dict(labels)
