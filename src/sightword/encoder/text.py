"""Labels to vectors in the regions' space, on ONNX Runtime."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sightword.encoder import hub
from sightword.encoder.convert import TEXT_LENGTH
from sightword.encoder.prepare import SHIPPED, cached, prepared
from sightword.runtime.cache import atomic
from sightword.runtime.graph import Graph

TEMPLATE = "a photo of a {}."


def label_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(cached("tokenizer.json", _copy_tokenizer)))
    # The tower reads its last position and was trained with padding: less of it ruins the vector.
    tokenizer.enable_padding(length=TEXT_LENGTH)
    tokenizer.enable_truncation(TEXT_LENGTH)
    return tokenizer


def _copy_tokenizer(path: Path) -> None:
    with hub.open_file(path.name) as file:
        content = file.read()
    with atomic(path) as draft:
        draft.write_bytes(content)


class TextEncoder:
    def __init__(self) -> None:
        weights = prepared("text")
        self._table, self._scale = weights.pop("tokens.table"), weights.pop("tokens.scale")
        self._graph = Graph(SHIPPED / "text.onnx", weights)
        self._tokenizer = label_tokenizer()

    def __call__(self, label: str) -> np.ndarray:
        """A unit vector [width]."""
        return self.sentence(TEMPLATE.format(label))

    def sentence(self, text: str) -> np.ndarray:
        ids = self._tokenizer.encode(text.lower()).ids
        return self._graph((self._table[ids] * self._scale[ids, None])[None])[0][0]
