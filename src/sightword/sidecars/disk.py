"""Change people's files so that a crash, a full disk or another program loses nothing."""

import json
import os
import re
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock

from sightword.runtime.cache import cache_folder, drafted, inherit
from sightword.sidecars.fields import Refusal

LARGEST_SIDECAR = 64 << 20
LARGEST_JPEG = 2 << 30
_LEFTOVER = re.compile(r"\.sightword-[0-9a-f]{32}\.(draft|journal)")


def read(path: Path, limit: int = LARGEST_SIDECAR) -> bytes | None:
    """None if there is no such file."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise Refusal("it is not an ordinary file, or is a link to nothing")
    if path.stat().st_size > limit:
        raise Refusal(f"it is larger than {limit >> 20} MB")
    return path.read_bytes()


class Disk:
    """One run's access to files. In a dry run it changes nothing."""

    def __init__(self, dry_run: bool) -> None:
        self.dry_run, self._swept = dry_run, set[str]()
        self._lock = FileLock(cache_folder() / "write.lock")

    @contextmanager
    def turn(self, *paths: Path) -> Iterator[None]:
        """No other run changes a file meanwhile."""
        with nullcontext() if self.dry_run else self._lock:
            self.recover(*paths)
            yield

    def recover(self, *paths: Path) -> None:
        """Runs take turns, so a draft found in one's own turn is a dead run's."""
        for folder in () if self.dry_run else map(_folder_of, paths):
            if folder not in self._swept:
                with self._lock:
                    _sweep(Path(folder))
                self._swept.add(folder)

    def swap(self, path: Path, old: bytes | None, new: bytes | None) -> None:
        """Put `new` where `old` was read. None stands for no file."""
        if new == old:
            return
        real = Path(os.path.realpath(path))
        if old is not None and not (
            real.stat().st_mode & stat.S_IWUSR and os.access(real, os.W_OK)
        ):
            raise Refusal("it is read-only")

        def check() -> None:
            if read(real, LARGEST_JPEG) != old:
                raise Refusal("another program changed it meanwhile: run this again")

        if self.dry_run:
            return
        if new is None:
            check()
            real.unlink()
            path.unlink(missing_ok=True)  # a link to it
        elif old is not None and real.stat().st_nlink > 1:
            # A new file would part from its other names, so this one is rewritten in place.
            journal = _unused(real, "journal")
            head = json.dumps({"version": 1, "name": real.name, "split": len(old)}).encode()
            _put(journal, head + b"\n" + old + new, real, check)
            _replay(journal)
        else:
            _put(real, new, real, check)


def _folder_of(path: Path) -> str:
    """Where its drafts go."""
    return os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path)


def _unused(beside: Path, kind: str) -> Path:
    return beside.with_name(f".sightword-{uuid.uuid4().hex}.{kind}")


def _put(path: Path, data: bytes, like: Path, check: Callable[[], None]) -> None:
    with drafted(_unused(path, "draft"), path, check) as draft, draft.open("xb") as file:
        inherit(draft, like)
        file.write(data)


def _replay(journal: Path) -> None:
    """Finish a rewrite in place, unless someone else has changed the file since it began."""
    head, _, both = journal.read_bytes().partition(b"\n")
    note = json.loads(head)
    path, old, new = (
        journal.parent / Path(note["name"]).name,
        both[: note["split"]],
        both[note["split"] :],
    )
    now, grown = read(path, LARGEST_JPEG) or b"", old + new[len(old) :]
    done = len(os.path.commonprefix([now, new]))  # noqa: RUF071
    if now and len(now) >= len(old) and grown.startswith(now[done:], done):
        with path.open("rb+", buffering=0) as file:
            try:  # the growth first: if there is no room for it, nothing has been overwritten
                _write(file.fileno(), len(now), grown[len(now) :])
            except OSError:
                file.truncate(len(now))
                journal.unlink()
                raise
            _write(file.fileno(), 0, new)
            file.truncate(len(new))
            os.fsync(file.fileno())
    journal.unlink()


def _write(descriptor: int, at: int, data: bytes) -> None:
    os.lseek(descriptor, at, os.SEEK_SET)
    while data:
        data = data[os.write(descriptor, data) :]


def _sweep(folder: Path) -> None:
    for name in os.listdir(folder) if folder.is_dir() else ():
        if found := _LEFTOVER.fullmatch(name):
            (_replay if found[1] == "journal" else Path.unlink)(folder / name)
