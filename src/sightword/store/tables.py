"""The store's file: its tables, what it holds, and how it is emptied."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sightword.errors import DataError
from sightword.runtime.cache import home_folder
from sightword.runtime.database import connect

FORMAT = 1
# A result is kept under its picture's bytes, so it is found again after a move or a rename. A
# file's signature only spares reading those bytes.
SCHEMA = """
CREATE TABLE photos (
    path BLOB NOT NULL UNIQUE, signature TEXT NOT NULL, digest BLOB NOT NULL,
    edition TEXT NOT NULL, embedding BLOB NOT NULL
);
CREATE INDEX photos_by_digest ON photos (digest);
CREATE TABLE results (
    digest BLOB NOT NULL, recipe TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (digest, recipe)
)"""


def store_file() -> Path:
    return home_folder() / "store.sqlite"


def opened() -> sqlite3.Connection:
    return connect(store_file(), SCHEMA, FORMAT)


def summary() -> dict[str, str | int]:
    """Where the store is, and how many photos, results and bytes it holds."""
    path, counts = store_file(), {"photos": 0, "results": 0}
    try:
        if path.exists():
            with closing(opened()) as database:
                for table in counts:
                    (counts[table],) = database.execute(f"SELECT count(*) FROM {table}").fetchone()
    except sqlite3.Error as error:
        raise DataError(f"cannot read the store {path}: {error}") from error
    return {"file": str(path), **counts, "bytes": sum(x.stat().st_size for x in _files())}


def clear() -> None:
    """Taught words stay. Another run may go on using the store meanwhile."""
    if not store_file().exists():
        return
    try:
        with closing(opened()) as database:
            database.executescript(
                "BEGIN IMMEDIATE; DELETE FROM photos; DELETE FROM results; COMMIT;"
                "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
            )
    except sqlite3.OperationalError as error:
        raise DataError(f"cannot clear the store {store_file()}: {error}") from error
    except sqlite3.DatabaseError:  # damaged, or of another format
        for path in _files():
            path.unlink()


def _files() -> list[Path]:
    return list(store_file().parent.glob(f"{store_file().name}*"))
