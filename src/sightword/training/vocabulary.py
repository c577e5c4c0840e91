"""Compile the vocabulary: choose labels, embed them, and fit how readily each is believed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sightword.encoder.text import TextEncoder
from sightword.training.data import Photo, read_texts
from sightword.training.lexicon import choose_labels
from sightword.training.nouns import NounFinder, known_labels
from sightword.training.relations import relate
from sightword.training.store import VectorStore
from sightword.vocabulary.vocabulary import Vocabulary


def compile_vocabulary(data: Path, photos: Sequence[Photo], store: VectorStore) -> Vocabulary:
    commonness = choose_labels(data / "vocab", read_texts(data))
    embeddings = VectorStore("labels")
    embeddings.fill(list(commonness), TextEncoder())
    vectors = np.stack([embeddings[label] for label in commonness], dtype=np.float32)
    mean = vectors.mean(axis=0)
    vectors -= mean
    entries = relate(list(commonness), vectors)

    # Vague words lie near the mean text and near every photo, and would otherwise match anything.
    images = np.stack([store[photo.id][0] for photo in photos], dtype=np.float32)
    traits = np.stack([list(commonness.values()), vectors @ mean, vectors @ images.mean(axis=0)])
    traits = ((traits.T - traits.mean(axis=1)) / traits.std(axis=1)).astype(np.float32)
    finder, index = NounFinder(entries), {label: i for i, label in enumerate(commonness)}
    right = np.zeros((len(photos), len(entries)), bool)
    for row, photo in zip(right, photos, strict=True):
        row[[index[label] for label in known_labels(photo, finder)]] = True
    usable = right.any(axis=1)
    scale, weights = _fit(images[usable] @ vectors.T, traits, right[usable])
    return Vocabulary(entries, vectors, traits @ weights, scale)


def _fit(matches: np.ndarray, traits: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """The scale and the traits' weights that give the right labels the most probability."""
    scale = torch.ones((), requires_grad=True)  # in hundreds, as the encoder's own is 113
    weights = torch.zeros(traits.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([scale, weights], line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = 100 * scale * torch.from_numpy(matches) + torch.from_numpy(traits) @ weights
        chosen = logits.masked_fill(torch.from_numpy(~right), -torch.inf)
        value = (logits.logsumexp(dim=1) - chosen.logsumexp(dim=1)).mean()
        value.backward()
        return value

    optimiser.step(loss)
    return 100 * scale.item(), weights.detach().numpy()
