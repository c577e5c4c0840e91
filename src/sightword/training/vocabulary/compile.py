"""Compile the vocabulary: choose labels, embed them, and fit how readily each is believed."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sightword.training.data.encoding import encode_texts
from sightword.training.data.nouns import caption_labels, keywords, known_labels
from sightword.training.data.photos import Photo, Text
from sightword.training.minimise import minimise
from sightword.training.store import VectorStore
from sightword.training.vocabulary.lexicon import choose_labels
from sightword.training.vocabulary.relations import relate
from sightword.vocabulary.vocabulary import Vocabulary

# The other traits are for the mixture alone: here, mentions would bury words that COCO lacks.
PRIOR_TRAITS = 3


def compile_vocabulary(
    data: Path, photos: Sequence[Photo], texts: Sequence[Text], store: VectorStore
) -> Vocabulary:
    captions = [caption for text in texts for caption in text.captions]
    captions += (data / "text" / "conceptual-captions.txt").read_text("utf-8").splitlines()
    commonness = choose_labels(data / "vocab", captions)
    vectors = encode_texts("labels", list(commonness))
    mean = vectors.mean(axis=0)
    vectors -= mean
    entries = relate(list(commonness), vectors)

    draft = Vocabulary(entries, vectors, np.zeros((1, 0)), np.ones(1))
    sources: list[Photo | Text] = [*texts, *photos]
    mentions = Counter(
        label
        for source in sources
        for label in keywords(caption_labels(source.captions, draft), draft)
    )
    images = np.stack([store[photo.key][0] for photo in photos], dtype=np.float32)
    columns = [
        list(commonness.values()),
        vectors @ mean,  # vague words lie near the mean text
        vectors @ images.mean(axis=0),  # and match any photo
        np.linalg.norm(vectors, axis=1),
        np.log1p([mentions[label] for label in commonness]),
    ]
    traits = np.stack(columns, axis=1, dtype=np.float32)
    traits = (traits - traits.mean(axis=0)) / traits.std(axis=0)

    right = np.zeros((len(photos), len(entries)), bool)
    for row, photo in zip(right, photos, strict=True):
        row[[draft.index[label] for label in known_labels(photo, draft)]] = True
    usable = right.any(axis=1)
    weights = _fit(images[usable] @ vectors.T, traits[:, :PRIOR_TRAITS], right[usable])
    return Vocabulary(entries, vectors, traits, np.pad(weights, (0, len(columns) - PRIOR_TRAITS)))


def _fit(matches: np.ndarray, traits: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The weights of match and traits that give the right labels the most probability."""
    scale = torch.ones((), requires_grad=True)  # in hundreds, as the encoder's own is 113
    weights = torch.zeros(traits.shape[1], requires_grad=True)

    def loss() -> torch.Tensor:
        logits = 100 * scale * torch.from_numpy(matches) + torch.from_numpy(traits) @ weights
        chosen = logits.masked_fill(torch.from_numpy(~right), -torch.inf)
        return (logits.logsumexp(dim=1) - chosen.logsumexp(dim=1)).mean()

    hundreds, of_traits = minimise([scale, weights], loss, 20)
    return np.append(100 * hundreds, of_traits)
