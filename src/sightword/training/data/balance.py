"""Make up for what the COCO photos at hand lack, using captions whose photos we do not have.

Those photos have too many people, and too few wild animals, meals and rooms, many of which come
with no caption.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightword.search.step import best_indices
from sightword.training.data.nouns import caption_words, noun_spans
from sightword.training.data.photos import Photo, Text
from sightword.training.store import VectorStore
from sightword.vocabulary.vocabulary import Vocabulary

CAPTIONS = 3  # that a photo borrows
LENDERS = 300
WEIGHTS = (0.4, 2.5)


def balance(
    photos: Sequence[Photo], texts: Sequence[Text], store: VectorStore, vocabulary: Vocabulary
) -> list[Photo]:
    """The COCO photos, weighted towards the tags of `texts`. One with no caption borrows."""
    ours, theirs = _tag_tables(photos, texts)
    lender = _Lender(texts, theirs, vocabulary)
    photos = [
        replace(photo, captions=photo.captions or lender(store[photo.key][0], tags))
        for photo, tags in zip(photos, ours, strict=True)
    ]
    weights = _weights(ours, theirs, np.array([len(photo.captions) for photo in photos]))
    return [replace(x, weight=weight) for x, weight in zip(photos, weights.tolist(), strict=True)]


def tag_weights(photos: Sequence[Photo], texts: Sequence[Text]) -> np.ndarray:
    """The same weighting, where captions do not count."""
    ours, theirs = _tag_tables(photos, texts)
    return _weights(ours, theirs, np.ones(len(photos)))


def _tag_tables(photos: Sequence[Photo], texts: Sequence[Text]) -> list[np.ndarray]:
    names = sorted({tag for text in texts for tag in text.tags})
    return [
        np.array([[name in row.tags for name in names] for row in rows], np.float32)
        for rows in (photos, texts)
    ]


def _weights(ours: np.ndarray, theirs: np.ndarray, captions: np.ndarray) -> np.ndarray:
    """Raking: nudge weights until each tag has the share of our captions that it has of theirs."""
    weights = np.ones(len(ours))
    for _ in range(30):
        share = (weights * captions) @ ours / (weights @ captions)
        gap = np.log((theirs.mean(axis=0) + 1e-4) / (share + 1e-4))
        weights *= np.exp(ours @ gap / np.maximum(ours.sum(axis=1), 1))
        weights = np.clip(weights * captions.sum() / (weights @ captions), *WEIGHTS)
    return weights


class _Lender:
    """Of the captions with much the same tags, those whose nouns the picture bears out best."""

    def __init__(self, texts: Sequence[Text], tags: np.ndarray, vocabulary: Vocabulary) -> None:
        self._texts, self._tags, self._vocabulary = texts, tags, vocabulary
        self._sizes = tags.sum(axis=1)
        self._nouns = {
            caption: [
                vocabulary.index[x.label] for x in noun_spans(caption_words(caption), vocabulary)
            ]
            for text in texts
            for caption in text.captions
        }

    def __call__(self, image: np.ndarray, tags: np.ndarray) -> tuple[str, ...]:
        shared = self._tags @ tags
        overlap = shared / np.maximum(self._sizes + tags.sum() - shared, 1)
        matches = self._vocabulary.matches(image[None].astype(np.float32))[0]
        scores = {}
        for i in best_indices(overlap, LENDERS):
            for caption in self._texts[i].captions:
                if len(found := matches[self._nouns.get(caption, [])].tolist()) >= 2:
                    scores[caption] = max(found) + min(found) + 10 * overlap[i]
        lent = tuple(sorted(scores, key=lambda caption: -scores[caption])[:CAPTIONS])
        for caption in lent:  # only once, or the captioner learns it by heart
            del self._nouns[caption]
        return lent
