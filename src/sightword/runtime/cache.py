"""The folder for things that can be made again: the prepared encoder and training's work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("SIGHTWORD_CACHE") or platformdirs.user_cache_dir("sightword"))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A place to write that becomes `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
