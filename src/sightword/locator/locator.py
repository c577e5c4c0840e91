"""The trained locator, on ONNX Runtime."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from sightword.checkpoint import load_checkpoint
from sightword.encoder.vision import Features
from sightword.locator.instances import instances
from sightword.results import Box, Tag

STAGE = "locator"
# Labels in one pass, which keeps memory flat however many there are.
SCORED = 2048
LOCATED = 16
BEST = 0.2  # of the threshold, which a tag's best box must reach

Asked = list[list[np.ndarray]]


class Locator:
    def __init__(self, folder: Path) -> None:
        saved = load_checkpoint(folder, STAGE)
        self.centre = saved.weights["centre"]
        self.unbounded = frozenset(saved.settings["unbounded"])  # labels that no box can hold
        self._graph = cache(saved.graph)

    def ask(self, vectors: np.ndarray) -> Asked:
        """The work on labels [labels, width] that no picture changes."""
        return [self._graph("ask_warily")(part) for part in _parts(vectors, SCORED)]

    def presence(self, features: Features, asked: Asked, threads: int = 1) -> np.ndarray:
        """The chance that each label is in the picture."""
        score, seen = self._graph("score", threads), _batch(features)
        return np.concatenate([score(*seen, *part)[0] for part in asked])

    def locate(
        self, features: Features, vectors: np.ndarray, threads: int = 1
    ) -> Iterator[Iterator[tuple[np.ndarray, float]]]:
        """Each label's boxes in 0..1, with the chance of each if the label is there at all."""
        for part in _parts(vectors, LOCATED):
            yield from map(instances, *self._graph("locate", threads)(*_batch(features), part))


def with_boxes(
    tag: Tag, found: Iterable[tuple[np.ndarray, float]], size: tuple[int, int], least: float
) -> Tag:
    """Those that score `least`. The tag did, so its best box goes only if it says "not here"."""
    boxes: list[Box] = []
    for corners, chance in found:
        score = round(tag.score * chance, 4)
        if score < least and (boxes or chance < BEST * least):
            break
        low = np.minimum(np.rint(corners[:2] * size), np.subtract(size, 1))
        high = np.maximum(np.rint(corners[2:] * size), low + 1)
        x1, y1, x2, y2 = (int(x) for x in (*low, *high))
        boxes.append(Box((x1, y1, x2, y2), score))
    return Tag(tag.label, tag.score, tuple(boxes))


def _parts(vectors: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (vectors[start : start + size] for start in range(0, len(vectors), size))


def _batch(features: Features) -> tuple[np.ndarray, np.ndarray]:
    return features.patches[None], features.regions[None]
