"""The labels with their text embeddings, and zero-shot matching against them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sightword.checkpoint import load_checkpoint, save_checkpoint
from sightword.errors import ModelError
from sightword.runtime.int8 import dequantise, quantise
from sightword.vocabulary.entries import Entry, read_entries, write_entries

STAGE = "vocabulary"
LONGEST = 3  # words in a label


class Span(NamedTuple):
    """Where some words name a label."""

    label: str
    start: int
    end: int
    plural: bool


class Vocabulary:
    def __init__(
        self, entries: Sequence[Entry], vectors: np.ndarray, traits: np.ndarray, weights: np.ndarray
    ) -> None:
        """`vectors` are text embeddings less their mean, which is most of each and would waste
        int8's range. `traits` [labels, traits] say how common and how vague each label is.
        `weights` turn a label's match, and then its traits, into its logit.
        """
        self.entries, self.vectors, self.traits, self._weights = entries, vectors, traits, weights
        self.prior = (traits * weights[1:]).sum(axis=1)
        self.index = {entry.label: i for i, entry in enumerate(entries)}
        self.heads = np.array([self.index[entry.head] for entry in entries])

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        saved = load_checkpoint(folder, STAGE)
        entries, weights = read_entries(folder / "labels.tsv"), dequantise(saved.weights)
        if len(entries) != len(weights["traits"]):
            raise ModelError(f"{folder} has not one embedding for each line of labels.tsv")
        return cls(entries, weights["labels.table"], weights["traits"], weights["logit"])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_entries(self.entries, folder / "labels.tsv")
        weights = quantise(
            {"labels.table": self.vectors, "traits": self.traits, "logit": self._weights}
        )
        save_checkpoint(folder, STAGE, weights, {})

    def __getitem__(self, label: str) -> Entry:
        """A label from outside the vocabulary is a thing with no relatives."""
        if label in self.index:
            return self.entries[self.index[label]]
        return Entry(label, f"{label}s", "thing", label, "")

    @cached_property
    def plurals(self) -> dict[str, str]:
        return {x.label: x.plural for x in self.entries if x.plural != x.label}

    @cached_property
    def singulars(self) -> dict[str, str]:
        """The commoner label wins a shared plural: "lenses" are of "lens", not "lense"."""
        return {plural: label for label, plural in reversed(self.plurals.items())}

    def singular(self, text: str) -> str:
        """A plural that is a label in its own right, as "glasses" is, stays."""
        return text if text in self.index else self.singulars.get(text, text)

    def find(self, text: str) -> int | None:
        """The row of a label, given in either number."""
        return self.index.get(self.singular(text))

    def forms(self, word: str) -> set[str]:
        return {word, singular := self.singular(word), self[singular].plural}

    def spans(self, words: Sequence[str]) -> Iterator[Span]:
        """From left to right, each at its longest."""
        start = 0
        while start < len(words):
            ends = range(min(start + LONGEST, len(words)), start, -1)
            texts = ((" ".join(words[start:end]), end) for end in ends)
            text, end = next((x for x in texts if self.find(x[0]) is not None), ("", start + 1))
            if text:
                yield Span(self.singular(text), start, end, text not in self.index)
            start = end

    def broader(self, label: str) -> Iterator[str]:
        """Ever broader terms: for "beagle", "hound" and on through "dog" to "animal"."""
        while label := self[label].broader:
            yield label

    def likeness(self, labels: Sequence[str]) -> np.ndarray:
        """Cosines [labels, labels]."""
        vectors = self.vectors[[self.index[label] for label in labels]]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.vecdot(vectors[:, None], vectors)

    def nearness(self, vector: np.ndarray, labels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each label's cosine with a centred text embedding."""
        lengths = self._lengths[labels] * np.linalg.norm(vector)
        return np.vecdot(self.vectors[labels], vector) / lengths

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(np.vecdot(self.vectors, self.vectors))

    def matches(self, regions: np.ndarray, labels: np.ndarray | slice = slice(None)) -> np.ndarray:
        """[regions, labels]. Not `@`: BLAS would start threads on cores that have other photos."""
        return self._weights[0] * np.vecdot(regions[:, None], self.vectors[labels])

    def logits(self, images: np.ndarray) -> np.ndarray:
        return self.matches(images) + self.prior

    def probabilities(self, image: np.ndarray) -> np.ndarray:
        """The chance that each label names the picture. A head collects its synonyms' share."""
        shares = softmax(self.logits(image[None])[0])
        return np.bincount(self.heads, shares, len(shares))


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
