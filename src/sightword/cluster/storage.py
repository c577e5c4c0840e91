"""Pictures in object storage, through Arrow's file systems."""

import re
from collections.abc import Iterable
from functools import cache

import pyarrow as pa
from pyarrow import fs

from sightword.errors import ImageError, SightwordError
from sightword.inputs.files import Unreadable, is_shard
from sightword.inputs.names import Excluded, is_clutter, is_picture

# What follows the bucket is a key as it stands, so "#", "?" and "%" in a name mean nothing.
_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+]+://[^/]*)/?(.*)", re.DOTALL)
_FAILURES = (OSError, ValueError, pa.ArrowException)


def is_uri(path: str) -> bool:
    return bool(_URI.match(path))


def listing(uri: str, exclude: Iterable[str] = ()) -> list[str | Unreadable]:
    """The object itself, or the pictures under a prefix, in the order of a folder's search."""
    if re.match(r"[^/]*//[^/]*:[^@]*@", uri):
        raise SightwordError("a key in a URI would be copied into every row: use the environment")
    if is_shard(uri):
        return [Unreadable(uri, "a shard is read only from a disk, not from a URI")]
    excluded = Excluded(exclude)
    try:
        system, key = _locate(uri)
        if system.get_file_info(key).type != fs.FileType.Directory:
            return [] if excluded.within(uri) else [uri]
        entries = system.get_file_info(fs.FileSelector(key, recursive=True))
        names = sorted(x.path[len(key) :].lstrip("/").split("/") for x in entries if x.is_file)
    except _FAILURES as error:
        return [Unreadable(uri, f"cannot list the folder: {error}")]
    top = uri.removesuffix("/")
    paths = ("/".join([top, *parts]) for parts in names if not any(map(is_clutter, parts)))
    found: list[str | Unreadable] = [
        path for path in paths if is_picture(path) and not excluded.within(path, top)
    ]
    return found or [Unreadable(uri, "the folder holds no images")]


def read(uri: str) -> bytes:
    try:
        system, key = _locate(uri)
        with system.open_input_file(key) as file:
            return file.read()
    except FileNotFoundError as error:
        raise ImageError("no such file or directory") from error
    except _FAILURES as error:
        raise ImageError(f"cannot fetch it: {error}") from error


def _locate(uri: str) -> tuple[fs.FileSystem, str]:
    _, bucket, key, _ = _URI.split(uri)
    system, root = _bucket(bucket)
    return system, f"{root.rstrip('/')}/{key}".rstrip("/")


@cache  # opening one looks up its region and credentials
def _bucket(uri: str) -> tuple[fs.FileSystem, str]:
    return fs.FileSystem.from_uri(f"{uri}/")
