"""Score tags and captions against references."""

import argparse
import json
from pathlib import Path

import sightword


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="+",
        type=Path,
        metavar="FOLDER",
        help="holds images/ and any of nouns.json, captions.json and labels.json",
    )
    add("--model", type=Path, metavar="FOLDER", help="a folder that `sightword train` wrote")


def run(call: argparse.Namespace) -> int:
    from sightword.evaluation.suite import Suite

    suites = [Suite.read(folder) for folder in call.folders]
    model = sightword.load(call.model)
    for suite in suites:
        figures = {name: round(value, 4) for name, value in suite.run(model).items()}
        print(json.dumps({"folder": str(suite.folder), **figures}), flush=True)
    return 0
