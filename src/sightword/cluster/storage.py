"""Pictures in object storage, through Arrow's file systems."""

import re
from functools import cache

import pyarrow as pa
from pyarrow import fs

from sightword.errors import ImageError, SightwordError
from sightword.inputs.files import SUFFIXES, Unreadable

# What follows the bucket is a key as it stands, so "#", "?" and "%" in a name mean nothing.
_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+]+://[^/]*)/?(.*)", re.DOTALL)
_FAILURES = (OSError, ValueError, pa.ArrowException)


def is_uri(path: str) -> bool:
    return bool(_URI.match(path))


def listing(uri: str) -> list[str | Unreadable]:
    """The object itself, or the pictures under a prefix, in the order of a folder's search."""
    if re.match(r"[^/]*//[^/]*:[^@]*@", uri):
        raise SightwordError("a key in a URI would be copied into every row: use the environment")
    try:
        system, key = _locate(uri)
        if system.get_file_info(key).type != fs.FileType.Directory:
            return [uri]
        entries = system.get_file_info(fs.FileSelector(key, recursive=True))
        names = sorted(x.path[len(key) :].lstrip("/").split("/") for x in entries if x.is_file)
    except _FAILURES as error:
        return [Unreadable(uri, f"cannot list the folder: {error}")]
    found: list[str | Unreadable] = [
        "/".join([uri.removesuffix("/"), *parts])
        for parts in names
        if parts[-1].lower().endswith(SUFFIXES) and not any(map(_is_clutter, parts))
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


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in ("@eaDir", "#recycle")


def _locate(uri: str) -> tuple[fs.FileSystem, str]:
    _, bucket, key, _ = _URI.split(uri)
    system, root = _bucket(bucket)
    return system, f"{root.rstrip('/')}/{key}".rstrip("/")


@cache  # opening one looks up its region and credentials
def _bucket(uri: str) -> tuple[fs.FileSystem, str]:
    return fs.FileSystem.from_uri(f"{uri}/")
