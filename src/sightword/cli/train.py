"""Run the recipe that made the shipped weights. Run it again to resume."""

import argparse
from pathlib import Path

from sightword.extras import needs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="the folder with train/, text/ and vocab/")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for the model")


def run(call: argparse.Namespace) -> int:
    with needs("train", "training"):
        from sightword.training.recipe import train

    train(call.data, call.output)
    return 0
