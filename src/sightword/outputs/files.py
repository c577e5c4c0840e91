"""Put results in a file, a device or a pipe, and lose nothing that was there."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from sightword.errors import SightwordError
from sightword.outputs.formats import Format, choose, is_replaceable
from sightword.results import File, Result

_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


def save(results: Iterable[Result], file: File, format: str | None = None) -> None:
    """Write results as they come, in the named format or the one that the suffix stands for.

    The file appears only when it is whole. It may replace Sightword's earlier output, but for any
    other file this raises `SightwordError`, as it does if the file cannot be written.
    """
    path = Path(file)
    form = choose(format, path)
    check(path)
    write(results, path, form)


def check(path: Path) -> None:
    """Refuse, before any work, what `write` must not replace."""
    if re.match(r"[a-z][a-z0-9]+:/", path.as_posix()) and not path.parent.is_dir():
        raise SightwordError("the output must be a file on this machine, not a URI")
    if path.is_dir():
        raise SightwordError(f"{path} is a folder: name a file")
    if is_stream(path):
        return
    if not is_replaceable(path):
        raise SightwordError(
            f"{path} exists and is not Sightword's output, or has been edited: choose another name"
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise SightwordError(f"{path} is read-only: choose another name")


def write(results: Iterable[Result], path: Path, form: Format) -> None:
    from sightword.outputs.drafts import replacing

    try:
        if is_stream(path):
            number = _descriptor(path)
            with open(path if number is None else os.dup(number), "wb") as stream:
                pour(results, stream, form)
        else:
            with replacing(path.resolve()) as file:  # a link stays, and its target is replaced
                file.writelines(form.render(results))
                check(path)  # again, since a run may take all night
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SightwordError(f"{path} was not written: {error}") from error


def pour(results: Iterable[Result], stream: BinaryIO, form: Format) -> None:
    """For a reader who is waiting: each piece goes out at once."""
    if form.BINARY and stream.isatty():
        raise SightwordError("this format is binary, and would garble the terminal")
    for piece in form.render(results):
        stream.write(piece)
        stream.flush()


def is_stream(path: Path) -> bool:
    """Whether it is written in place: a device, a pipe, or something that the shell has opened."""
    try:
        return not stat.S_ISREG(path.stat().st_mode) or _descriptor(path) is not None
    except FileNotFoundError:
        return False


def _descriptor(path: Path) -> int | None:
    """/dev/stdout may lead to an ordinary file, which the shell may have opened for appending."""
    name = os.path.abspath(path)
    if match := re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]+)", name):
        return int(match[1])
    if name not in _STREAMS and path.is_symlink():
        return _descriptor(path.parent / path.readlink())
    return _STREAMS.get(name)
