"""Labels to vectors in the regions' space, on ONNX Runtime."""

import numpy as np
from safetensors import safe_open

from sightword.encoder.prepare import SHIPPED, TOKEN_TABLE, prepared, prepared_file
from sightword.encoder.tokens import LabelTokenizer
from sightword.runtime.graph import Graph

TEMPLATE = "a photo of a {}."


class TextEncoder:
    def __init__(self) -> None:
        self._tokenizer = LabelTokenizer()
        weights = prepared("text")
        self._scale = weights.pop("tokens.scale")
        self._graph = Graph(SHIPPED / "text.onnx", weights)

    def __call__(self, label: str) -> np.ndarray:
        """A unit vector [width]."""
        return self.sentence(TEMPLATE.format(label))

    def sentence(self, text: str) -> np.ndarray:
        ids = self._tokenizer(text.lower())
        with safe_open(prepared_file("text"), "np") as file:
            table = file.get_slice(TOKEN_TABLE)
            rows = np.concatenate([table[i : i + 1] for i in ids])
        return self._graph((rows * self._scale[ids, None])[None])[0][0]
