"""Any label's text embedding: the vocabulary's, or the cached one, and only then the tower's."""

import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

import numpy as np
from tqdm import tqdm

from sightword.encoder.prepare import IDENTITY
from sightword.encoder.text import TEMPLATE, TextEncoder
from sightword.errors import ModelError
from sightword.runtime.cache import cache_folder
from sightword.runtime.database import connect
from sightword.runtime.parallel import ordered_map
from sightword.vocabulary.vocabulary import Vocabulary
from sightword.words.lists import folded

SCHEMA = "CREATE TABLE texts (text TEXT PRIMARY KEY, vector BLOB NOT NULL)"


class Embeddings:
    def __init__(self, vocabulary: Vocabulary, centre: np.ndarray) -> None:
        """`centre` is what the vocabulary's vectors lack."""
        self._vocabulary, self._centre, self._lock = vocabulary, centre, threading.Lock()

    def __call__(self, labels: Sequence[str]) -> np.ndarray:
        """[labels, width], centred as the vocabulary's are."""
        names = [folded(label) for label in labels]
        rows = {name: self._vocabulary.find(name) for name in names}
        new = [name for name, row in rows.items() if row is None]
        texts = dict(zip(new, self.sentences([TEMPLATE.format(x) for x in new]), strict=True))
        vectors = self._vocabulary.vectors
        return np.stack(
            [texts[x] - self._centre if x in texts else vectors[rows[x]] for x in names]
        )

    def sentences(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Unit vectors. Each is cached as soon as it is made, so a long list resumes."""
        if not texts:
            return []
        path = cache_folder() / IDENTITY / "texts.sqlite"
        try:
            with self._lock, closing(connect(path, SCHEMA, 1)) as cache:
                query = "SELECT vector FROM texts WHERE text = ?"
                found = {x: row[0] for x in texts if (row := cache.execute(query, [x]).fetchone())}
                if missing := [x for x in texts if x not in found]:
                    made = zip(missing, ordered_map(self._tower.sentence, missing), strict=True)
                    for text, vector in tqdm(made, "New labels (once)", len(missing), delay=2):
                        found[text] = blob = vector.astype("<f4").tobytes()
                        cache.execute("REPLACE INTO texts VALUES (?, ?)", [text, blob])
        except sqlite3.Error as error:
            raise ModelError(
                f"cannot keep new labels in {path} ({error}). Delete that file if it is damaged, "
                "or set SIGHTWORD_CACHE to a folder that is writable."
            ) from error
        return [np.frombuffer(found[text], "<f4") for text in texts]

    @cached_property
    def _tower(self) -> TextEncoder:
        return TextEncoder()
