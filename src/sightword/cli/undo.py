"""Remove what `sightword write` added, and nothing else."""

import argparse

from sightword.cli import sources, write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser, shards=False)
    write.add_dry_run(parser)


def run(call: argparse.Namespace) -> int:
    from sightword.sidecars.run import undo

    return write.report(undo(sources.found(call), dry_run=call.dry_run), call)
