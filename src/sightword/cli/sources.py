"""The pictures that a call names."""

import argparse
import sys
from collections.abc import Callable, Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from sightword.inputs.files import Unreadable
    from sightword.inputs.images import Source


def add_paths(parser: argparse.ArgumentParser, how_many: str = "+", shards: bool = True) -> None:
    shard = "a .tar or .parquet shard, " if shards else ""
    meaning = f"an image, a folder, {shard}or - for paths on standard input"
    parser.add_argument("paths", nargs=how_many, metavar="PATH", help=meaning)
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="skip files and folders that match, such as '*.png' or 2019/rejects; may be repeated",
    )


def named(call: argparse.Namespace) -> "Iterable[Source | Unreadable]":
    """The paths on the command line, with those on standard input in the place of a dash."""
    from sightword.inputs.lists import read_paths

    given = (read_paths(cast(Any, sys.stdin.buffer)) if x == "-" else [x] for x in call.paths)
    return chain.from_iterable(given)


def found(call: argparse.Namespace) -> "Iterable[Source | Unreadable]":
    """With folders searched, and shards still closed."""
    from sightword.inputs.files import find

    return find(named(call), call.exclude)


def pictures(
    call: argparse.Namespace, skip: Callable[[str], bool] | None = None
) -> "tuple[Iterable[Source | Unreadable], int | None]":
    """With their number, if it can be known beforehand. If not, they can be read only once."""
    from sightword.inputs.files import is_shard, unpack

    kept = (x for x in found(call) if not (skip and isinstance(x, str) and skip(x)))
    if "-" in call.paths:
        return unpack(kept, call.exclude), None
    listed = list(kept)
    if any(map(is_shard, listed)):
        return unpack(listed, call.exclude), None
    return listed, len(listed)
