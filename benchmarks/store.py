"""Time a second run over 10,000 stored photos, and a search over 100,000.

    python benchmarks/store.py PHOTO

Describing so many would take hours. So the photo is described once, and its rows are stored again
for small files that are all different, each with a random embedding. Both jobs then run unchanged.
"""

import hashlib
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from parts.processes import command

import sightword
from sightword.runtime.cache import signature
from sightword.store import tables
from sightword.store.store import EMBEDDING

FOLDERS, EACH = 100, 1000


def fill(photo: str, top: Path) -> None:
    sightword.load(store=True).describe(photo)
    embeddings = np.zeros(FOLDERS * EACH, EMBEDDING)
    embeddings["values"] = np.random.default_rng(0).integers(-99, 99, embeddings["values"].shape)
    embeddings["scale"] = 1e-3
    with closing(tables.opened()) as database:
        (edition,) = database.execute("SELECT edition FROM photos").fetchone()
        recipe, record = database.execute("SELECT recipe, record FROM results").fetchone()
        database.execute("BEGIN")
        for i, embedding in enumerate(embeddings):
            path = top / f"{2000 + i // (10 * EACH)}" / f"trip {i // EACH}" / f"IMG_{i:06}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content := b"%d" % i)
            digest = hashlib.sha256(content).digest()
            row = (os.fsencode(path), signature(path), digest, edition, embedding.tobytes())
            database.execute("INSERT INTO photos VALUES (?, ?, ?, ?, ?)", row)
            database.execute("INSERT INTO results VALUES (?, ?, ?)", (digest, recipe, record))
        database.execute("COMMIT")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def main(photo: str, top: Path) -> None:
    fill(photo, top)
    print(f"the store: {tables.summary()['bytes'] / 1e6:.0f} MB")
    again = command("describe", top / "2000", "--format", "jsonl").seconds
    print(f"sightword describe, 10,000 stored photos: {again:.2f} s")
    model = sightword.load(store=True)
    model.search(f"something new at {time.time()}", [])  # which loads the text tower
    for text in ("red kite on a beach", "two dogs in snow", "a bridge at night"):
        start = time.perf_counter()
        matches = model.search(f"{text} {os.getpid()}", top)
        assert len(matches.found) == 20 and not matches.failed
        print(f"model.search, 100,000 stored photos: {time.perf_counter() - start:.2f} s")
    cold = command("search", f"kite {time.time()}", top).seconds
    print(f"sightword search, with new words: {cold:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SIGHTWORD_HOME"] = os.path.join(scratch, "home")
        main(sys.argv[1], Path(scratch, "photos"))
