"""Pixels to regions, on ONNX Runtime."""

import threading

import numpy as np

from sightword.encoder.prepare import SHIPPED, prepared
from sightword.runtime.graph import Graph


class ImageEncoder:
    def __init__(self) -> None:
        self._weights = prepared("vision")
        self._graphs: dict[int, Graph] = {}
        self._lock = threading.Lock()

    def __call__(self, pixels: np.ndarray, threads: int = 1) -> np.ndarray:
        """uint8 [224, 224, 3] to unit vectors [regions, width], whatever `threads` is.

        Pictures go through alone: in a batch they would share one int8 range, and each one's
        result would depend on its neighbours.
        """
        with self._lock:
            if threads not in self._graphs:
                self._graphs[threads] = Graph(SHIPPED / "vision.onnx", self._weights, threads)
        return self._graphs[threads](pixels[None])[0][0]
