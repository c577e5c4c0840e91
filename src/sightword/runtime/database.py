"""SQLite files that several processes may use at once, and that survive a kill."""

import sqlite3
from pathlib import Path

from filelock import FileLock

PATIENCE = 60  # seconds to wait for another process


def connect(path: Path, schema: str, version: int) -> sqlite3.Connection:
    """Each statement commits, unless a transaction is begun. Every failure is a `sqlite3.Error`.

    The caller must keep threads from using the connection at the same time.
    """
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite does not wait for another process that is switching a new file to its journal.
        with FileLock(path.with_suffix(".lock"), PATIENCE):
            database = sqlite3.connect(
                path, PATIENCE, isolation_level=None, check_same_thread=False
            )
            try:
                _prepare(database, schema, version)
            except sqlite3.Error:
                database.close()
                raise
    except OSError as error:
        raise sqlite3.OperationalError(error.strerror or str(error)) from error
    return database


def _prepare(database: sqlite3.Connection, schema: str, version: int) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found not in (0, version):
        raise sqlite3.DatabaseError(f"it has format {found}, and this Sightword reads {version}")
    database.execute("PRAGMA synchronous = NORMAL")
    if not found:
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(f"BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT")
