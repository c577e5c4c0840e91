"""Teach a new thing from a few photos of it, or list what has been taught."""

import argparse
import os
import sys

import sightword
from sightword.cli import arguments, output, sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to call it")
    sources.add_paths(parser, "*")
    parser.add_argument("--list", action="store_true", help="the taught words, and their photos")


def run(call: argparse.Namespace) -> int:
    if call.name is None:
        for name, photos in sightword.taught().items():
            print(f"{name}\t{photos} photo{'s' * (photos > 1)}")
        return 0
    if call.list or not call.paths:
        call.parser.error("give a NAME and a few photos of it, or else only --list")
    if os.path.isfile(call.name) and os.path.splitext(call.name)[1]:
        call.parser.error(f"{call.name} is a file: give the NAME first, and then the photos")
    with arguments.checked(call):
        results = sightword.teach(call.name, sources.pictures(call)[0])
    status, used = output.report_failures(results), sum(not result.error for result in results)
    print(f"sightword: taught {call.name!r} from {used} photo{'s' * (used > 1)}", file=sys.stderr)
    return status
