"""The pictures that a call names."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sightword.inputs.files import Unreadable
    from sightword.inputs.images import Source


def add_paths(parser: argparse.ArgumentParser) -> None:
    meaning = "an image, or a folder to search for images"
    parser.add_argument("paths", nargs="+", metavar="PATH", help=meaning)


def pictures(call: argparse.Namespace) -> "tuple[Iterable[Source | Unreadable], int | None]":
    """With their number, if it can be known beforehand."""
    from sightword.inputs.files import expand

    found = list(expand(call.paths))
    return found, len(found)
