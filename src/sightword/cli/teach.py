"""Teach a new thing from a few photos of it, or list what has been taught."""

import argparse
import os

import sightword
from sightword.cli import arguments, output, sources
from sightword.cli.messages import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to call it")
    sources.add_paths(parser, "*")
    parser.add_argument("--list", action="store_true", help="the taught words, and their photos")


def run(call: argparse.Namespace) -> int:
    if call.name is None:
        if not (words := sightword.taught()):
            say("no word has been taught: give a NAME and a few photos of it")
        for name, photos in words.items():
            print(f"{name}\t{photos} photo{'s' * (photos > 1)}")
        return 0
    if call.list or not call.paths:
        call.parser.error("give a NAME and a few photos of it, or else only --list")
    if _is_path(call.name):
        call.parser.error(
            f"{call.name} is a file or a folder: give the NAME first, and then the photos"
        )
    with arguments.checked(call):
        results = sightword.teach(call.name, sources.pictures(call)[0])
    status, used = output.report_failures(results), sum(not result.error for result in results)
    say(f"taught {call.name!r} from {used} photo{'s' * (used > 1)}")
    return status


def _is_path(name: str) -> bool:
    """A bare word is a name, even if the folder of its photos is called that too."""
    if os.path.isdir(name):
        return bool(os.path.dirname(name))
    return os.path.isfile(name) and bool(os.path.splitext(name)[1])
