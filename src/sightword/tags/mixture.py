"""A very small network that weighs a label's evidence into the chance that it is present."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from sightword.checkpoint import load_checkpoint, save_checkpoint

STAGE = "tag-mixture"


@dataclass(frozen=True)
class Mixture:
    hidden: np.ndarray  # [kinds of evidence, units]
    hidden_bias: np.ndarray
    output: np.ndarray  # [units]
    output_bias: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> "Mixture":
        return cls(**load_checkpoint(folder, STAGE).weights)

    def save(self, folder: Path) -> None:
        save_checkpoint(folder, STAGE, asdict(self), {})

    def __call__(self, evidence: np.ndarray) -> np.ndarray:
        logits = np.tanh(evidence @ self.hidden + self.hidden_bias) @ self.output + self.output_bias
        return 1 / (1 + np.exp(-logits))
