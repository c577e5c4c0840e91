"""Find the pictures in folders."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sightword.inputs.images import Source

# HEIC and camera RAW files cannot be read, but are listed: an error beats a photo passed over.
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".gif", ".bmp", ".avif"),
    *(".jp2", ".ppm", ".pgm", ".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf"),
    *(".orf", ".rw2", ".pef", ".kdc"),
)


class Unreadable(NamedTuple):
    """A folder that gave no pictures."""

    path: str
    cause: str


def expand(sources: Iterable[Source | Unreadable]) -> Iterator[Source | Unreadable]:
    """The same sources in the same order, with each folder replaced by the pictures under it."""
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):
            folder = os.fspath(source)
            found = _walk(folder, set())
            yield next(found, Unreadable(folder, "the folder holds no images"))
            yield from found
        else:
            yield source


def _walk(folder: str, visited: set[str]) -> Iterator[str | Unreadable]:
    if (real := os.path.realpath(folder)) in visited:  # links may loop
        return
    visited.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        yield Unreadable(folder, f"cannot list the folder: {error.strerror}")
        return
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith(".") or name in ("@eaDir", "#recycle"):  # other programs' clutter
            continue
        if os.path.isdir(path):
            yield from _walk(path, visited)
        elif name.lower().endswith(SUFFIXES):
            yield path
