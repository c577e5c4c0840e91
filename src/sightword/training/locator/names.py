"""The names that a label is asked by in training: its own, its synonyms' and its translations."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from sightword.training.data.encoding import encode_texts
from sightword.training.data.photos import read_written
from sightword.vocabulary.vocabulary import Vocabulary

# Model-written: German, French, Spanish, Portuguese, Dutch, Russian, Japanese and Chinese.
TRANSLATIONS = Path(__file__).parent / "translations.tsv"
NAMES = 32  # for a label, with repeats
SAMPLE = 64


def label_names(
    vocabulary: Vocabulary, classes: Mapping[str, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows [labels, NAMES] of centred text embeddings, those embeddings, and their centre.

    `classes` gives the label for each name that COCO uses.
    """
    translations = read_written(TRANSLATIONS)
    foreign = {name for names in translations.values() for name in names}
    others = sorted((foreign | classes.keys()) - vocabulary.index.keys())
    sample = list(vocabulary.index)[:SAMPLE]
    embedded = encode_texts("labels", sample + others)
    centre = (embedded[:SAMPLE] - vocabulary.vectors[:SAMPLE]).mean(axis=0)
    vectors = np.vstack([vocabulary.vectors, embedded[SAMPLE:] - centre])

    rows = {name: row for row, name in enumerate([*vocabulary.index, *others])}
    english: dict[int, list[str]] = defaultdict(list)
    for name, label in (*zip(vocabulary.index, vocabulary.heads, strict=True), *classes.items()):
        english[label] += [name] * (3 if name in classes or rows[name] == label else 1)

    def named(label: int, entry: str) -> list[int]:
        abroad = translations.get(entry, ())
        usual = islice(cycle(english[label] or [entry]), NAMES - len(abroad))
        return [rows[name] for name in (*usual, *abroad)]

    return np.array([named(i, x) for x, i in vocabulary.index.items()]), vectors, centre
