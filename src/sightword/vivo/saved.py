"""A captioner on disk, and the regions and tags as its graphs take them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightword.checkpoint import Checkpoint, load_checkpoint
from sightword.encoder.windows import region_boxes
from sightword.errors import ModelError
from sightword.vivo.pieces import Pieces, TagRow

# Stages. One that has seen no caption would still write, but nonsense.
TAGS_ONLY = "vivo-tags"
CAPTIONS = "vivo-captions"

_BOXES = region_boxes()
BOX = _BOXES.shape[1]  # numbers that end each region


@dataclass(frozen=True)
class Reading:
    """Which regions a captioner was trained on."""

    regions: int
    features: int
    from_detector: bool = False

    def inputs(self, row: TagRow, features: np.ndarray) -> list[np.ndarray]:
        """For the `context` and `states` graphs."""
        if features.shape[1] != self.features:
            source = "a detector's feature file" if self.from_detector else "photos"
            raise ModelError(
                f"this captioner was trained on {source}, with {self.features} numbers a region, "
                f"and cannot read regions of {features.shape[1]}"
            )
        features = features[: self.regions]
        present = np.ones((1, len(row.pieces) + len(features)), bool)
        tags, marks = np.array([row.pieces], np.int64), np.array([row.marks], np.float32)
        return [tags, marks, present, features[None]]


def with_boxes(regions: np.ndarray) -> np.ndarray:
    """The encoder's regions, each followed by its box."""
    return np.hstack([regions, _BOXES], dtype=np.float32)


def load_captioner(folder: Path, *stages: str) -> tuple[Checkpoint, Pieces, Reading]:
    saved = load_checkpoint(folder, *stages)
    return saved, Pieces(saved.settings["pieces"]), Reading(**saved.settings["reading"])
