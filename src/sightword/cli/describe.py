"""Tag and caption pictures."""

import argparse
import os
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

import sightword
from sightword.cli import describing, output, sources
from sightword.results import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    output.add_output(parser)
    describing.add_options(parser)
    parser.add_argument(
        "--ray",
        nargs="?",
        const="local",
        type=_address,
        metavar="ADDRESS",
        help="work on a Ray cluster, by default a new one on this machine; PATH may then be a URI",
    )


def run(call: argparse.Namespace) -> int:
    options = describing.options(call)
    output.check_output(call)
    if call.ray:
        return _run_on_ray(call, options)
    pictures, total = sources.pictures(call)
    results = sightword.load(call.model).describe_many(pictures, **vars(options))
    return output.write_results(results, total, call)


def _run_on_ray(call: argparse.Namespace, options: Options) -> int:
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # or a sound run prints errors
    from sightword.cluster import job, session, storage

    def find(path: str) -> tuple[Iterable[Any], int | None]:
        if storage.is_uri(path):
            return (listed := storage.listing(path, call.exclude)), len(listed)
        return sources.pictures(argparse.Namespace(**vars(call) | {"paths": [path]}))

    found, counts = zip(*map(find, call.paths), strict=True)
    if call.ray == session.LOCAL:
        sightword.load(call.model)  # so that a download shows its progress, and a fault its cause
    with session.connected(call.ray, log_to_driver=False):  # workers' lines would mix with results
        results = job.describe_all(chain.from_iterable(found), call.model, options)
        return output.write_results(results, None if None in counts else sum(counts), call)


def _address(text: str) -> str:
    if not re.fullmatch(r"local|auto|[^/]+:[0-9]+", text):
        raise argparse.ArgumentTypeError(
            f"expected auto or HOST:PORT, not {text!r}. If that is a PATH, put it before --ray"
        )
    return text
