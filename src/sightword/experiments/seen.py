"""Photos encoded and tagged once, for experiments that show them to several captioners."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sightword.checkpoint import SHIPPED
from sightword.datasets.pairs import Pair
from sightword.results import Tag
from sightword.training.data.encoding import encode_pairs
from sightword.training.vivo.corpus import predicted_tags
from sightword.vivo.saved import with_boxes


def see_all(paths: Sequence[Path]) -> list[tuple[np.ndarray, list[Tag]]]:
    """Each photo's regions with their boxes, and the shipped tagger's tags."""
    keys, store = encode_pairs(lambda: (Pair(str(path), path, ()) for path in paths))
    tags = predicted_tags(keys, store.__getitem__, SHIPPED)
    return [(with_boxes(store[key]), x) for key, x in zip(keys, tags, strict=True)]
