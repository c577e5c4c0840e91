"""Forget a taught word, and delete the small copies of its photos."""

import argparse

import sightword
from sightword.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="as `sightword teach --list` gives it")


def run(call: argparse.Namespace) -> int:
    with arguments.checked(call):
        sightword.forget(call.name)
    return 0
