"""Answer from the store where it can, and else work and keep the answer."""

import hashlib
import json
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sightword.describing.sight import Sight
from sightword.encoder.convert import WIDTH
from sightword.inputs.images import Member, Source, not_a_file
from sightword.inputs.many import path_of
from sightword.results import Result
from sightword.runtime.cache import signature
from sightword.runtime.int8 import quantise
from sightword.store import tables
from sightword.store.editions import embedding_edition

EMBEDDING = np.dtype([("scale", "<f4"), ("values", "i1", WIDTH)])
# Some file systems keep times to 2 s, so a file as new as that may change again unnoticed.
SETTLED = 2
AT_ONCE = 128  # embeddings, which then stay in the processor's cache


class Place(NamedTuple):
    path: bytes
    signature: str
    digest: bytes
    embedding: bytes | None = None  # if the store has this very file
    settled: bool = True


class Store:
    """Safe to share between threads. If it fails, it says so once and the work goes on without."""

    def __init__(self, on: bool, variant: str = "") -> None:
        """A `variant` of the encoder also takes the default's embeddings, and so replaces none."""
        self._on, self._lock = on, threading.Lock()
        default = embedding_edition() if on else ""
        self._editions = (default + variant, default)
        self._database: sqlite3.Connection | None = None

    def result(
        self,
        image: Source,
        recipe: str,
        see: Callable[[], Sight],
        describe: Callable[[Sight], Result],
    ) -> Result:
        if not (place := self._place(image)):
            return describe(see())
        query = "SELECT record FROM results WHERE digest = ? AND recipe = ?"
        if rows := self._run(query, place.digest, recipe):
            self._known(place)
            return Result.from_dict(json.loads(rows[0][0]) | {"path": path_of(image)})
        result = describe(sight := see())
        if self._keep(image, place, _packed(sight)):
            record = json.dumps(result.to_dict() | {"path": None}, separators=(",", ":"))
            self._run("REPLACE INTO results VALUES (?, ?, ?)", place.digest, recipe, record)
        return result

    def embedding(self, image: Source, see: Callable[[], Sight]) -> bytes:
        """The whole picture's, as an `EMBEDDING`."""
        place = self._place(image)
        if not (embedding := place and self._known(place)):
            embedding = _packed(see())
            if place:
                self._keep(image, place, embedding)
        return embedding

    def under(self, folder: str) -> Callable[[str], bytes | None]:
        """Gives the embedding of an unchanged photo in the folder, whose path starts with it.

        One query and one key for each photo, since there may be a hundred thousand.
        """
        start = os.fsencode(os.path.join(os.path.abspath(folder), ""))
        query = (
            "SELECT CAST(signature || '/' || substr(path, ?) AS BLOB), embedding FROM photos "
            "WHERE path > ? AND path < ? AND edition IN (?, ?)"
        )
        stored = dict(self._run(query, len(start) + 1, start, start + b"\xff", *self._editions))
        cut = len(os.path.join(folder, ""))
        return lambda x: stored.get(f"{signature(x)}/{x[cut:]}".encode(errors="surrogateescape"))

    def _place(self, image: Source) -> Place | None:
        """None for what has no name or cannot be read, which is for the decoder to explain."""
        if not self._on or (name := path_of(image)) is None:
            return None
        path = os.fsencode(os.path.abspath(name))
        digest = hashlib.sha256(image.content).digest() if isinstance(image, Member) else b""
        if not (now := digest.hex() or signature(name)):
            return None
        query = (
            "SELECT digest, embedding FROM photos "
            "WHERE path = ? AND signature = ? AND edition IN (?, ?)"
        )
        if rows := self._run(query, path, now, *self._editions):
            return Place(path, now, *rows[0])
        if digest:
            return Place(path, now, digest)
        if not_a_file(name):
            return None
        try:
            with open(name, "rb") as file:
                settled = abs(time.time() - os.fstat(file.fileno()).st_ctime) > SETTLED
                return Place(path, now, hashlib.file_digest(file, "sha256").digest(), None, settled)
        except OSError:
            return None

    def _known(self, place: Place) -> bytes | None:
        """Its embedding, if the store has these bytes under any name. Then this one is noted."""
        if place.embedding:
            return place.embedding
        query = "SELECT edition, embedding FROM photos WHERE digest = ? AND edition IN (?, ?)"
        if rows := self._run(f"{query} LIMIT 1", place.digest, *self._editions):
            self._note(place, *rows[0])
            return rows[0][1]
        return None

    def _keep(self, image: Source, place: Place, embedding: bytes) -> bool:
        """Unless the file changed while it was being read."""
        whole = isinstance(image, Member) or signature(os.fsdecode(place.path)) == place.signature
        if whole and not self._known(place):
            self._note(place, self._editions[0], embedding)
        return whole

    def _note(self, place: Place, edition: str, embedding: bytes) -> None:
        row = (place.path, place.signature * place.settled, place.digest, edition, embedding)
        self._run("REPLACE INTO photos VALUES (?, ?, ?, ?, ?)", *row)

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                if self._on:
                    self._database = self._database or tables.opened()
                    return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                self._on = False
                logging.getLogger("sightword").warning(
                    "sightword: cannot use the store %s (%s), so nothing more is kept for the next "
                    "run. Set SIGHTWORD_HOME to another folder, or run: sightword store --clear",
                    *(tables.store_file(), error),
                )
            return []


def matches(embeddings: Sequence[bytes], query: np.ndarray) -> np.ndarray:
    cosines = np.zeros(len(embeddings), np.float32)
    for start in range(0, len(embeddings), AT_ONCE):
        rows = np.frombuffer(b"".join(embeddings[start : start + AT_ONCE]), EMBEDDING)
        values = rows["values"].astype(np.float32)
        cosines[start : start + AT_ONCE] = np.vecdot(values, query) * rows["scale"]
    return cosines


def _packed(sight: Sight) -> bytes:
    stored = quantise({"image.table": sight.regions[:1]})
    return np.array((stored["image.scale"][0], stored["image.table"][0]), EMBEDDING).tobytes()
