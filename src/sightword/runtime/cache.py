"""Sightword's two folders, and files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again: the prepared encoder, labels' embeddings, training's work."""
    return Path(os.environ.get("SIGHTWORD_CACHE") or platformdirs.user_cache_dir("sightword"))


def home_folder() -> Path:
    """For what is the user's: taught words and stored results."""
    return Path(os.environ.get("SIGHTWORD_HOME") or platformdirs.user_data_dir("sightword"))


def signature(path: str | os.PathLike[str]) -> str | None:
    """Changes with the file, even if its size and date are put back. None if there is no file."""
    try:
        facts = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A place to write that becomes `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".sightword-draft-{os.getpid()}.{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
