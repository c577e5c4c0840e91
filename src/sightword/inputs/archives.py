"""Tar archives, WebDataset's among them, read one member at a time. Nothing is extracted."""

import os
import tarfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from sightword.errors import DataError, cause_of
from sightword.inputs.names import is_clutter, is_picture

SUFFIXES = (".tar", ".tar.gz", ".tgz")
MAX_MEMBER = 500_000_000  # bytes, since a member is held in memory
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, tarfile.TarError)


def members(
    path: str | os.PathLike[str], wanted: Callable[[str], bool] = bool
) -> Iterator[tuple[str, bytes | DataError]]:
    """Each file's name, with its content or the reason for none. Raises `DataError` at damage."""
    try:
        with tarfile.open(path) as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
                name = PurePosixPath(member.name.lstrip("/"))
                if member.isdir() or any(is_clutter(x) for x in name.parts if x != ".."):
                    continue
                if wanted(str(name)):
                    yield str(name), _content(archive, member)
            # `tarfile` takes a cut between members, or inside a header, for the archive's end.
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("it ends too soon")
            for _ in iter(partial(archive.fileobj.read, 1 << 20), b""):
                pass  # gzip tests its checksum at the end
    except _DAMAGE as error:
        damage = f"the archive is cut short or damaged: {str(error).splitlines()[0].rstrip(':')}"
        raise DataError(cause_of(error, damage)) from error


def images(path: str) -> Iterator[tuple[str, bytes | DataError]]:
    """A name that comes again is numbered, so that a path means one picture: `a.jpg#2`."""
    seen = Counter[str]()
    for name, content in members(path, is_picture):
        seen[name] += 1
        yield f"{path}/{name}" + (f"#{seen[name]}" if seen[name] > 1 else ""), content


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes | DataError:
    if not member.isfile():
        return DataError("a link or a device in the archive, not a file")
    if member.size > MAX_MEMBER:
        return DataError(f"too large to read from an archive (over {MAX_MEMBER // 10**6} MB)")
    return archive.extractfile(member).read()  # type: ignore[union-attr]
