"""What the captioner trains on: a photo's regions, tags and captions, varied at each visit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sightword.results import Tag
from sightword.search.step import best_indices
from sightword.training.nouns import NounFinder, caption_words
from sightword.training.wordlists import is_blocked, word_list
from sightword.vivo.pieces import PLURAL, SPECIAL
from sightword.vocabulary.vocabulary import Vocabulary

NEIGHBOURS = 60
REGION_SHIFT = 0.6


@dataclass(frozen=True)
class Example:
    regions: np.ndarray
    tags: list[Tag]
    captions: list[list[str]]  # phrases: a label stays whole, and a plural is a phrase of its own


def phrases(caption: str, finder: NounFinder, vocabulary: Vocabulary) -> list[str]:
    """Empty for a caption that cannot be made safe."""
    words = ["a" if word == "an" else word for word in caption_words(caption)]
    if is_blocked(" ".join(words)):
        return []
    for label, start, end, plural in reversed(list(finder(words))):
        if vocabulary[label].kind != "person":
            words[start:end] = [label, SPECIAL[PLURAL]] if plural else [label]
            continue
        first = start
        while first and words[first - 1] in word_list("guesses"):
            first -= 1
        words[first:start] = [""] * (start - first)
    return " | ".join(filter(None, words)).strip(" |,").split(" | ") if any(words) else []


class Swapper:
    """Renames one thing to a similar, mostly rarer one, in tags, captions and regions together.

    The only way to get the new name right is to copy it, which is what novel objects need.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._unit = vocabulary.vectors / np.linalg.norm(vocabulary.vectors, axis=1, keepdims=True)
        self._kinds = np.array([entry.kind for entry in vocabulary.entries])
        self._neighbours = cache(self._nearest)

    def __call__(self, example: Example, random: np.random.Generator) -> Example:
        vocabulary = self._vocabulary
        said = {phrase for caption in example.captions for phrase in caption}
        things = [x.label for x in example.tags if x.label in said and self._is_thing(x.label)]
        if not things:
            return example
        old = things[min(random.geometric(0.7), len(things)) - 1]  # mostly the main subject
        new = vocabulary.entries[random.choice(self._neighbours(old))].label
        if new in said or any(tag.label == new for tag in example.tags):
            return example
        shift = (
            vocabulary.vectors[vocabulary.index[new]] - vocabulary.vectors[vocabulary.index[old]]
        )
        regions = example.regions + REGION_SHIFT * shift
        return Example(
            regions / np.linalg.norm(regions, axis=1, keepdims=True),
            [replace(tag, label=new) if tag.label == old else tag for tag in example.tags],
            [[new if x == old else x for x in caption] for caption in example.captions],
        )

    def _is_thing(self, label: str) -> bool:
        return self._vocabulary[label].kind != "person"

    def _nearest(self, label: str) -> Sequence[int]:
        i = self._vocabulary.index[label]
        cosines = np.where(self._kinds == self._kinds[i], self._unit @ self._unit[i], -np.inf)
        return best_indices(cosines, NEIGHBOURS + 1)[1:].tolist()
