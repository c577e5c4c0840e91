"""Sightword's two folders, and files that appear whole or not at all."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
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


def atomic(path: Path) -> AbstractContextManager[Path]:
    """A place to write that becomes `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = threading.get_native_id()  # unique among all processes' threads
    return drafted(path.with_name(f".sightword-draft-{writer}.{path.name}"), path)


@contextmanager
def drafted(draft: Path, path: Path, check: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """The same under a name of the caller's. `check` may still refuse, as late as can be."""
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        check()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def inherit(draft: Path, earlier: Path) -> None:
    """Owner and permissions, where allowed. Before writing, so that private words stay private."""
    if not earlier.exists():
        return
    if hasattr(os, "chown"):
        for owner in ((-1, earlier.stat().st_gid), (earlier.stat().st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, *owner)
    with suppress(OSError):  # a memory card has no modes
        shutil.copystat(earlier, draft)  # the time too, which writing renews
