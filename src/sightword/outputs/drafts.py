"""A file that takes its name only when it is whole, and the drafts that killed runs leave."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sightword.runtime.cache import atomic, inherit


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as locks, atomic(path) as draft:
        _clear_abandoned(draft)
        with draft.open("xb") as file:
            _lock(draft, locks)
            inherit(draft, path)
            yield file


def _clear_abandoned(draft: Path) -> None:
    """Other runs' drafts differ from ours by their number. One that is in use is locked."""
    pattern = re.compile(re.sub("[0-9]+", "[0-9]+", re.escape(draft.name), count=1))
    for name in filter(pattern.fullmatch, os.listdir(draft.parent)):
        with suppress(OSError), ExitStack() as locks:
            if _lock(draft.with_name(name), locks):
                draft.with_name(name).unlink()


def _lock(path: Path, locks: ExitStack) -> bool:
    """False if it is taken, or if the file system has no locks. It ends with its process."""
    if sys.platform != "win32":  # where a file that is open cannot be deleted anyway
        import fcntl

        try:
            fcntl.flock(locks.enter_context(path.open("rb+")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True
