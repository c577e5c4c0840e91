"""NXTP's metric: recall, precision and F1 by the likeness of labels' sentence embeddings."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sightword.errors import ModelError
from sightword.extras import needs

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


def semantic_scores(
    predicted: Sequence[str], reference: Sequence[str], vectors: Mapping[str, np.ndarray]
) -> tuple[float, float, float]:
    """One image's recall, precision and F1. A label is matched to the nearest opposite one."""
    if not predicted:
        return 0.0, 0.0, 0.0
    cosines = (
        np.stack([vectors[x] for x in reference]) @ np.stack([vectors[x] for x in predicted]).T
    )
    recall, precision = float(cosines.max(axis=1).mean()), float(cosines.max(axis=0).mean())
    total = recall + precision
    return recall, precision, 2 * recall * precision / total if total else 0.0


class LabelEmbedder:
    def __init__(self) -> None:
        with needs("train", "tag F1"):
            import torch
            from transformers import AutoModel, AutoTokenizer
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
            self._model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32)
        except OSError as error:
            raise ModelError(f"tag F1 needs {MODEL} from the hub: {error}") from error
        self._model.requires_grad_(False)

    def __call__(self, labels: Iterable[str]) -> dict[str, np.ndarray]:
        """Unit vectors: the mean of the last layer over each label's tokens."""
        names = sorted(set(labels), key=lambda label: (len(label), label))
        vectors: dict[str, np.ndarray] = {}
        for start in range(0, len(names), 256):
            batch = names[start : start + 256]
            tokens = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            states = self._model(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
            sums = states.sum(dim=1).numpy()
            vectors.update(zip(batch, sums / np.linalg.norm(sums, axis=1)[:, None], strict=True))
        return vectors
