"""Paths from a stream: one a line, or ended by NUL as `find -print0` writes them."""

import codecs
import io
import os
import re
from collections.abc import Iterator

from sightword.errors import SightwordError

_LONGEST = 1 << 17  # bytes; more than any system's longest path


def read_paths(stream: io.BufferedIOBase) -> Iterator[str]:
    """Each as soon as it is complete, so that work starts while the list is still being made."""
    rest, separator = b"", None
    while chunk := stream.read1(_LONGEST):
        rest += chunk
        if not separator and re.search(rb"[\0\r\n]", rest):
            _check_start(rest)
            rest = rest.removeprefix(codecs.BOM_UTF8)
            separator = rb"\0" if b"\0" in rest else rb"[\r\n]"
        if separator:
            *lines, rest = re.split(separator, rest)
            yield from filter(None, map(_path, lines))
        if len(rest) > _LONGEST:
            raise SightwordError("standard input is not a list of paths: a line is too long")
    yield from filter(None, [_path(rest.removeprefix(codecs.BOM_UTF8))])


def _check_start(start: bytes) -> None:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise SightwordError("the paths on standard input are in UTF-16: save them as UTF-8")
    if start.startswith((b"\xff\xd8\xff", b"\x89PNG")) or b"\0\0\0" in start:
        raise SightwordError("standard input must be a list of paths, not a file's content")


def _path(line: bytes) -> str:
    """Stray spaces and the quotes of Windows's "Copy as path" go, unless they are in the name."""
    path = os.fsdecode(line)
    return path if os.path.lexists(path) else path.strip().removeprefix('"').removesuffix('"')
