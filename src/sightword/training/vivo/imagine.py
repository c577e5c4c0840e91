"""Regions for captions that have no photo, from the encoder's text tower.

We have photos of a few hundred kinds of thing, but can write captions for thousands.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.search.step import best_indices
from sightword.training.data.encoding import encode_texts
from sightword.training.loop import processes
from sightword.training.store import VectorStore, content_key

RIDGE = 1.0
NEAREST = 20  # photos, of which one lends what its caption leaves unsaid
SAID = 1.6  # a fitted map is timid; with this, the tagger finds subjects as often as in real photos
UNSAID = 0.6  # how much of that is kept: it is also about the lender's own subject


class Imaginer:
    """A linear map from a sentence to its picture, fitted on real pairs."""

    def __init__(self, captions: Mapping[str, str], photos: VectorStore) -> None:
        """`captions` has one for each of some `photos`, by key."""
        self._keys, self._photos = list(captions), photos
        texts = sentence_vectors(list(captions.values()))
        self._centre = texts.mean(axis=0)
        self._texts = x = texts - self._centre
        regions = np.stack([photos[key] for key in self._keys], dtype=np.float32)
        self._mean = regions.mean(axis=0)
        regions -= self._mean
        # Shrunk towards a multiple of the identity, which serves words that these pairs lack.
        scale, eye = np.vdot(x, regions[:, 0]) / np.vdot(x, x), np.eye(x.shape[1], dtype=np.float32)
        rest = np.linalg.solve(x.T @ x + RIDGE * eye, x.T @ (regions[:, 0] - scale * x))
        self._map = scale * eye + rest
        self._seen = x @ self._map
        shares = np.einsum("prw,pw->r", regions, self._seen) / np.vdot(self._seen, self._seen)
        self._shares = shares[:, None] / shares[0]  # of the whole image's change, in each region
        self._imagined: dict[str, tuple[np.ndarray, int]] = {}

    def add(self, captions: Sequence[str]) -> list[str]:
        """Returns their keys."""
        random = np.random.default_rng(0)
        stamp = content_key(repr((self._keys, SAID, UNSAID)).encode())
        keys = [content_key(f"{stamp} {caption}".encode()) for caption in captions]
        for key, text in zip(keys, sentence_vectors(captions) - self._centre, strict=True):
            lender = random.choice(best_indices(self._texts @ text, NEAREST))
            self._imagined[key] = (text @ self._map, lender)
        return keys

    def __call__(self, key: str) -> np.ndarray:
        """Unit vectors [regions, width], for a real photo's key too."""
        if key not in self._imagined:
            return self._photos[key]
        said, lender = self._imagined[key]
        unsaid = self._photos[self._keys[lender]] - self._mean - self._shares * self._seen[lender]
        regions = self._mean + SAID * self._shares * said + UNSAID * unsaid
        return regions / np.linalg.norm(regions, axis=1, keepdims=True)


def sentence_vectors(sentences: Sequence[str]) -> np.ndarray:
    with processes().local_main_process_first():
        return encode_texts("sentences", sentences, "{}")
