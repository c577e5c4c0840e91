"""Look for the taught words, or for a list of labels, in a picture."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sightword.encoder.vision import Features
from sightword.locator.locator import Locator
from sightword.results import Tag
from sightword.search.step import best_indices
from sightword.vocabulary.vocabulary import Vocabulary
from sightword.words.lists import folded
from sightword.words.recogniser import UNLIKE, Prototype, Recogniser, Sketch
from sightword.words.taught import Word

WINDOWS = 14  # the smallest regions show too little to go by
BLENDED = 16


class Spotted(NamedTuple):
    label: str
    score: float
    vector: Any  # its text embedding, or a blend of them; None if it is not there at all
    taught: bool = False


def merged(own: Iterable[Spotted], tags: Iterable[Tag]) -> list[Tag]:
    """Best first. A label that comes twice has the user's spelling and the better score."""
    found: dict[str, Tag] = {}
    for tag in (*(Tag(x.label, x.score) for x in own), *tags):
        first = found.setdefault(folded(tag.label), tag)
        if tag.score > first.score:
            found[folded(tag.label)] = Tag(first.label, tag.score)
    return sorted(found.values(), key=lambda tag: -tag.score)


class Listed:
    def __init__(self, labels: Sequence[str], vectors: np.ndarray, locator: Locator) -> None:
        self._labels, self._vectors, self._locator = labels, list(vectors), locator
        self._asked = locator.ask(vectors)

    def __call__(self, features: Features, threads: int, least: float, most: int) -> list[Spotted]:
        """The `most` best of those that score `least` or more."""
        scores = self._locator.presence(features, self._asked, threads).astype(float).round(4)
        best = np.argsort(-scores, kind="stable")[: min(most, (scores >= least).sum())]
        pairs = zip(best.tolist(), scores[best].tolist(), strict=True)
        return [Spotted(self._labels[i], score, self._vectors[i]) for i, score in pairs]


class Taught:
    def __init__(
        self, words: Sequence[Word], recogniser: Recogniser, vocabulary: Vocabulary
    ) -> None:
        self.words, self._recogniser, self._vocabulary = words, recogniser, vocabulary
        self._looks = [recogniser.looks(word.images).mean(axis=0) for word in words]
        self._learned = cache(self._learn)  # slow, so not for a word that no picture is like

    def __call__(self, regions: np.ndarray) -> Iterator[Spotted]:
        """Those that the picture is at all like."""
        looks = self._recogniser.looks(regions[:WINDOWS])
        sketch = cache(lambda region: self._sketch(regions[region : region + 1]))
        for i, word in enumerate(self.words):
            if (likeness := np.vecdot(looks, self._looks[i])).max() >= UNLIKE:
                prototype, vector = self._learned(i)
                whole, window = sketch(0), sketch(int(likeness.argmax()))
                score = self._recogniser.chance(prototype, whole, window)
                yield Spotted(word.name, round(score, 4), vector, taught=True)

    def _sketch(self, images: np.ndarray) -> Sketch:
        return self._recogniser.sketch(images, self._vocabulary.logits(images))

    def _learn(self, word: int) -> tuple[Prototype, np.ndarray]:
        """With a blend of the labels that its examples agree on, as long as a label's own."""
        prototype = Prototype.of(self._sketch(self.words[word].images))
        shares = prototype.mean.profiles[0] ** 2
        best = best_indices(shares, BLENDED)
        vectors = self._vocabulary.vectors[best]
        blend = np.average(vectors, axis=0, weights=shares[best])
        length = np.average(np.linalg.norm(vectors, axis=1), weights=shares[best])
        return prototype, blend * (length / np.linalg.norm(blend))
