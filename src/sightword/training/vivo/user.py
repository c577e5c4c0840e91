"""The captioner's corpus, from a user's data."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sightword.checkpoint import SHIPPED
from sightword.datasets.features import Detected
from sightword.datasets.pairs import Pair
from sightword.datasets.reader import read_pairs
from sightword.errors import DataError
from sightword.training.data.encoding import encode_pairs
from sightword.training.data.photos import split_held_out
from sightword.training.vivo.corpus import Corpus, Phraser, predicted_tags
from sightword.vivo.mentions import plain
from sightword.vivo.saved import with_boxes
from sightword.vocabulary.vocabulary import Vocabulary


def user_corpus(data: Sequence[Path], images: Path | None, detected: Detected | None) -> Corpus:
    """Regions and predicted tags are the detector's, or else the shipped model's."""
    pairs, vocabulary = partial(read_pairs, data, images), Vocabulary.load(SHIPPED / "vocabulary")
    said = [([*map(plain, pair.tags)], [*map(plain, pair.captions)]) for pair in pairs()]
    if not said:
        raise DataError(f"{data[0]} holds no photo")
    regions: Callable[[str], np.ndarray]
    if detected:
        keys, regions = [detected.key(_name(pair)) for pair in pairs()], detected.regions
        if len(widths := {regions(key).shape[1] for key in keys}) > 1:
            raise DataError(f"regions must all be as wide, not {min(widths)} and {max(widths)}")
        predicted = [detected.tags(key) for key in keys]
    else:
        keys, store = encode_pairs(pairs)
        predicted = predicted_tags(keys, store.__getitem__, SHIPPED)

        def regions(key: str) -> np.ndarray:
            return with_boxes(store[key])

    phraser = Phraser(vocabulary)
    rows = [
        phraser.row(key, tags, guessed, captions)
        for key, (tags, captions), guessed in zip(keys, said, predicted, strict=True)
    ]
    return Corpus(*split_held_out(rows), regions, vocabulary, bool(detected))


def _name(pair: Pair) -> str:
    if not isinstance(pair.image, Path):
        raise DataError(f"{pair.where}: with a feature file, a photo needs a file name")
    return pair.image.name
