"""Pixels to regions and patches, on ONNX Runtime."""

import threading
from typing import NamedTuple

import numpy as np

from sightword.encoder.prepare import FAST, SHIPPED, prepared_file, vision_tower
from sightword.runtime.graph import Graph
from sightword.runtime.parallel import cores


class Features(NamedTuple):
    regions: np.ndarray  # unit vectors [regions, width], in the labels' space
    patches: np.ndarray  # [patches, width], before pooling


class ImageEncoder:
    def __init__(self, fast: bool = False) -> None:
        """`fast` merges tokens. A graph is loaded only when a picture needs it."""
        prepared_file("vision")
        self.workers = cores()  # how many pictures to give it at once
        self._fast, self._file = fast, SHIPPED / f"{FAST if fast else 'vision'}.onnx"
        self._graphs: dict[int, Graph] = {}
        self._lock = threading.Lock()

    def __call__(self, pixels: np.ndarray, threads: int = 1) -> np.ndarray:
        """Only the regions."""
        return self.features(pixels, threads).regions

    def features(self, pixels: np.ndarray, threads: int = 1) -> Features:
        """Of uint8 [224, 224, 3], and the same whatever `threads` is.

        Pictures go through alone: in a batch they would share one int8 range, and each one's
        result would depend on its neighbours.
        """
        with self._lock:
            if threads not in self._graphs:
                self._graphs[threads] = Graph(self._file, vision_tower(self._fast), threads)
        return Features(*(output[0] for output in self._graphs[threads](pixels[None])))
