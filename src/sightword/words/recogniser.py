"""The chance that a picture shows what a few examples do.

Two likenesses are weighed. That of the embeddings, once the directions in which any two photos
differ are damped, holds for things with no name. That of their profiles, which are the
vocabulary's chances, tells a flamingo from an ibis. Each counts against the examples' own.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sightword.checkpoint import load_checkpoint, save_checkpoint
from sightword.runtime.int8 import dequantise, quantise
from sightword.tags.mixture import Weigher
from sightword.vocabulary.vocabulary import softmax

STAGE = "recogniser"
WARMTHS = (1, 2)  # a warmer profile has room for what the picture only resembles
UNLIKE = 0.12  # no picture with less likeness than this is worth a profile
WINDOW = 0.25  # what a thing's odds keep when only a part of the picture looks like it


class Sketch(NamedTuple):
    """Unit vectors for some pictures, or their mean."""

    looks: np.ndarray  # [..., width]
    profiles: np.ndarray  # [..., warmths, labels]

    def likenesses(self, other: "Sketch") -> np.ndarray:
        """[..., 1 + warmths]"""
        looks = np.vecdot(self.looks, other.looks)
        return np.concatenate([looks[..., None], np.vecdot(self.profiles, other.profiles)], axis=-1)


class Prototype(NamedTuple):
    mean: Sketch
    examples: int

    @classmethod
    def of(cls, examples: Sketch) -> "Prototype":
        return cls(Sketch(*(x.mean(axis=0) for x in examples)), len(examples.looks))

    def evidence(self, likenesses: np.ndarray) -> np.ndarray:
        """[pictures, kinds], from the pictures' likenesses to the mean."""
        count = self.examples
        # The mean likeness of two different examples. One example has none to give.
        own = (count * self.mean.likenesses(self.mean) - 1) / max(count - 1, 1)
        own, theirs = (np.maximum(x, 0) for x in (own, likenesses))
        rows = np.ones((len(theirs), 1))
        parts = (theirs, np.log(theirs + 0.01), theirs / (own + 0.1) * (count > 1), rows * own)
        return np.hstack([*parts, rows / count], dtype=np.float32)


@dataclass(frozen=True)
class Recogniser:
    centre: np.ndarray
    damping: np.ndarray  # [directions, width]
    weigher: Weigher

    @classmethod
    def load(cls, folder: Path) -> "Recogniser":
        saved = dequantise(load_checkpoint(folder, STAGE).weights)
        weigher = Weigher(*(saved[name] for name in Weigher._fields))
        return cls(saved["centre"], saved["damping.table"], weigher)

    def save(self, folder: Path) -> None:
        weights = {"centre": self.centre, "damping.table": self.damping, **self.weigher._asdict()}
        save_checkpoint(folder, STAGE, quantise(weights), {})

    def looks(self, images: np.ndarray) -> np.ndarray:
        centred = images - self.centre
        usual = np.vecdot(centred[:, None], self.damping)
        damped = centred - np.einsum("id,dw->iw", usual, self.damping)
        return damped / np.linalg.norm(damped, axis=1, keepdims=True)

    def sketch(self, images: np.ndarray, logits: np.ndarray) -> Sketch:
        """`logits` [images, labels] are the vocabulary's."""
        warmed = logits[:, None] / np.array(WARMTHS, np.float32)[:, None]
        return Sketch(self.looks(images), np.sqrt(softmax(warmed)))

    def chance(self, prototype: Prototype, whole: Sketch, window: Sketch) -> float:
        """Of one picture, given also its window that is most like the prototype."""
        likenesses = np.vstack([x.likenesses(prototype.mean) for x in (whole, window)])
        first, part = self.weigher(prototype.evidence(likenesses)).tolist()
        return max(first, WINDOW * part / (WINDOW * part + 1 - part))
