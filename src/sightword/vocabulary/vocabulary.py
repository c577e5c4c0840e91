"""The labels with their text embeddings, and zero-shot matching against them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sightword.checkpoint import load_checkpoint, save_checkpoint
from sightword.errors import ModelError
from sightword.runtime.int8 import dequantise, quantise
from sightword.vocabulary.entries import Entry, read_entries, write_entries

STAGE = "vocabulary"


class Vocabulary:
    def __init__(
        self, entries: Sequence[Entry], vectors: np.ndarray, prior: np.ndarray, scale: float
    ) -> None:
        """`vectors` are text embeddings less their mean, which is most of each and would waste
        int8's range. A label's logit is `scale` times its vector's match, plus its `prior`.
        """
        self.entries, self.vectors, self.prior, self.scale = entries, vectors, prior, scale
        self.index = {entry.label: i for i, entry in enumerate(entries)}
        self.heads = np.array([self.index[entry.head] for entry in entries])

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        saved = load_checkpoint(folder, STAGE)
        entries, weights = read_entries(folder / "labels.tsv"), dequantise(saved.weights)
        if len(entries) != len(weights["prior"]):
            raise ModelError(f"{folder} has not one embedding for each line of labels.tsv")
        return cls(entries, weights["labels.table"], weights["prior"], saved.settings["scale"])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_entries(self.entries, folder / "labels.tsv")
        weights = quantise({"labels.table": self.vectors, "prior": self.prior})
        save_checkpoint(folder, STAGE, weights, {"scale": self.scale})

    def __getitem__(self, label: str) -> Entry:
        return self.entries[self.index[label]]

    def broader(self, label: str) -> Iterator[str]:
        """Ever broader terms: for "beagle", "hound" and on through "dog" to "animal"."""
        while label := self[label].broader:
            yield label

    def matches(self, regions: np.ndarray, labels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[regions, labels]. Not `@`: BLAS would start threads on cores that have other photos."""
        return self.scale * np.einsum("rw,lw->rl", regions, self.vectors[labels])

    def probabilities(self, image: np.ndarray) -> np.ndarray:
        """The chance that each label names the picture. A head collects its synonyms' share."""
        logits = self.matches(image[None])[0] + self.prior
        weights = np.exp(logits - logits.max())
        return np.bincount(self.heads, weights, len(weights)) / weights.sum()
