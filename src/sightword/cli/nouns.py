"""Turn captions into labels, by NXTP's rule."""

import argparse
import json
import sys

import sightword
from sightword.text import decoded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "captions", nargs="*", metavar="CAPTION", help="default: each line of standard input"
    )


def run(call: argparse.Namespace) -> int:
    for caption in call.captions or decoded(sys.stdin.buffer.read(), "the input").splitlines():
        print(json.dumps(sightword.nouns(caption)))
    return 0
