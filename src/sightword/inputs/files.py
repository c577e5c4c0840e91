"""Find the pictures in folders and shards."""

import os
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple, TypeGuard

from sightword.errors import SightwordError
from sightword.inputs import archives, tables
from sightword.inputs.images import Member, Source, not_a_file
from sightword.inputs.names import Excluded, is_clutter, is_picture

SHARDS = (".parquet", *archives.SUFFIXES)


class Unreadable(NamedTuple):
    """Something that was named or found, and gives no picture."""

    path: str
    cause: str


Found = Source | Unreadable


def expand(sources: Iterable[Found], exclude: Iterable[str] = ()) -> Iterator[Found]:
    """The same sources in the same order, with each folder or shard replaced by its pictures."""
    patterns = list(exclude)
    return unpack(find(sources, patterns), patterns)


def find(sources: Iterable[Found], exclude: Iterable[str] = ()) -> Iterator[Found]:
    """Like `expand`, but shards stay closed."""
    excluded = Excluded(exclude)
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield source
        elif os.path.isdir(path := os.fspath(source)):
            yield from _folder(path, excluded)
        elif not excluded.within(path):
            yield Unreadable(path, cause) if (cause := not_a_file(path)) else source


def unpack(sources: Iterable[Found], exclude: Iterable[str] = ()) -> Iterator[Found]:
    excluded = Excluded(exclude)
    for source in sources:
        yield from _shard(os.fspath(source), excluded) if is_shard(source) else [source]


def is_shard(source: Found) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(SHARDS)


def shards_in(folder: str) -> list[str]:
    names = {x for x in os.listdir(folder) if is_shard(x) and not is_clutter(x)}
    # img2dataset writes each archive's metadata beside it, as Parquet with no images.
    metadata = {x.removesuffix(".tar") + ".parquet" for x in names if x.endswith(".tar")}
    return [os.path.join(folder, name) for name in sorted(names - metadata)]


def _folder(folder: str, excluded: Excluded) -> Iterator[Found]:
    found = _walk(folder, excluded)
    if first := next(found, None):
        yield first
        yield from found
    # Among photos an archive is a backup, but without any it is the data set.
    elif shards := [x for x in shards_in(folder) if not excluded(x)]:
        yield from map(_checked, shards)
    else:
        but = " that are not excluded" if excluded else ""
        yield Unreadable(folder, f"the folder holds no images{but}")


def _walk(folder: str, excluded: Excluded) -> Iterator[str | Unreadable]:
    waiting, visited = [(folder, False)], set()
    while waiting:
        path, is_plain_file = waiting.pop()  # which a listing tells without a call for each file
        if is_plain_file or not os.path.isdir(path):
            if is_picture(path):
                yield path if is_plain_file else _checked(path)
        elif (real := os.path.realpath(path)) not in visited:  # links may loop
            visited.add(real)
            try:
                with os.scandir(path) as listing:
                    found = [
                        (x.path, x.is_file(follow_symlinks=False))
                        for x in listing
                        if not (is_clutter(x.name) or excluded(x.path))
                    ]
            except OSError as error:
                yield Unreadable(path, f"cannot list the folder: {error.strerror}")
                continue
            waiting += sorted(found, key=itemgetter(0), reverse=True)


def _checked(path: str) -> str | Unreadable:
    return Unreadable(path, cause) if (cause := not_a_file(path)) else path


def _shard(shard: str, excluded: Excluded) -> Iterator[Found]:
    read = archives.images if shard.lower().endswith(archives.SUFFIXES) else tables.images
    empty = True
    try:
        for path, content in read(shard):
            empty = False
            if excluded.within(path, os.path.dirname(shard)):
                continue
            if isinstance(content, SightwordError):
                yield Unreadable(path, str(content))
            else:
                yield _checked(path) if content is None else Member(path, content)
    except SightwordError as error:
        yield Unreadable(shard, str(error))
    else:
        if empty:
            yield Unreadable(shard, "the shard holds no images")
