"""Labels to vectors in the regions' space, on ONNX Runtime."""

import numpy as np

from sightword.encoder.prepare import SHIPPED, prepared
from sightword.encoder.tokens import token_ids
from sightword.runtime.graph import Graph

TEMPLATE = "a photo of a {}."


class TextEncoder:
    def __init__(self) -> None:
        weights = prepared("text")
        del weights["tokens.table"], weights["tokens.scale"]
        self._graph = Graph(SHIPPED / "text.onnx", weights)

    def __call__(self, label: str) -> np.ndarray:
        """A unit vector [width]."""
        return self.sentence(TEMPLATE.format(label))

    def sentence(self, text: str) -> np.ndarray:
        ids = token_ids(text.lower())
        stored = prepared("text")  # mapped anew, so that the table's 197 MB never gather in memory
        rows = stored["tokens.table"][ids] * stored["tokens.scale"][ids, None]
        return self._graph(rows[None])[0][0]
