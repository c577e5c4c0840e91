"""Tag and caption pictures."""

import argparse

import sightword
from sightword.cli import describing, output, sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    output.add_output(parser)
    describing.add_options(parser)


def run(call: argparse.Namespace) -> int:
    options = describing.options(call)
    output.check_output(call)
    pictures, total = sources.pictures(call)
    results = sightword.load(call.model).describe_many(pictures, **vars(options))
    return output.write_results(results, total, call)
