"""Tag and caption pictures."""

import argparse
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, tee
from pathlib import Path
from typing import Any

import sightword
from sightword.cli import arguments, describing, output, sources
from sightword.outputs import html
from sightword.outputs.formats import choose
from sightword.results import Options, Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    output.add_output(parser)
    parser.add_argument("--boxes", action="store_true", help="say where each thing is")
    parser.add_argument(
        "--draw", type=Path, metavar="FOLDER", help="save each picture here with its boxes drawn"
    )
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
    call.boxes |= bool(call.draw)
    options = describing.options(call)
    output.check_output(call)
    if call.ray and (call.draw or call.device == "cuda"):
        call.parser.error("--draw and --device cuda work on one machine, not with --ray")
    if call.ray:
        return _run_on_ray(call, options)
    skip = partial(_was_drawn, call.draw.resolve()) if call.draw else None
    pictures, total = sources.pictures(call, skip)
    describe = partial(_drawn if call.draw else describing.described, call, options)
    shown = choose(call.format, call.output) is html
    results = _with_members(describe, pictures) if shown else describe(pictures)
    return output.write_results(results, total, call)


def _with_members(describe: Callable[[Any], Iterator[Result]], pictures: Any) -> Iterator[Result]:
    """A picture from a shard has no file to make its thumbnail from, so its bytes go along."""
    first, second = tee(pictures)
    return (
        replace(x, preview=getattr(next(second, None), "content", None)) for x in describe(first)
    )


def _was_drawn(folder: Path, path: str) -> bool:
    """The drawings' folder may lie among the photos, where a second run would find them."""
    from sightword.drawings import is_drawing

    file = Path(path)
    return file.parent.resolve() == folder and file.is_file() and is_drawing(file)


def _drawn(call: argparse.Namespace, options: Options, pictures: Any) -> Iterator[Result]:
    from sightword.drawings import drawing_name
    from sightword.inputs.many import each_picture
    from sightword.outputs.picture import with_outlines

    model = _loaded(call, options)

    def job(image: Any, threads: int) -> Result:
        result = model.describe(sight := model.see(image, threads), **vars(options))
        with_outlines(sight.picture.upright, result, call.draw / drawing_name(str(sight.path)))
        return result

    return each_picture(pictures, job, model.workers)


def _loaded(call: argparse.Namespace, options: Options) -> Any:
    """With all that the options need, so that downloads show progress, and faults their cause."""
    with arguments.checked(call):
        model = sightword.load(call.model, fast=call.fast, device=call.device)
        model.describe_many([], **vars(options))
    return model


def _run_on_ray(call: argparse.Namespace, options: Options) -> int:
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # or a sound run prints errors
    from sightword.cluster import job, session, storage

    def find(path: str) -> tuple[Iterable[Any], int | None]:
        if storage.is_uri(path):
            return (listed := storage.listing(path, call.exclude)), len(listed)
        return sources.pictures(argparse.Namespace(**vars(call) | {"paths": [path]}))

    found, counts = zip(*map(find, call.paths), strict=True)
    if call.ray == session.LOCAL:
        _loaded(call, options)
    with session.connected(call.ray, log_to_driver=False):  # workers' lines would mix with results
        results = job.describe_all(chain.from_iterable(found), call.model, options, call.fast)
        return output.write_results(results, None if None in counts else sum(counts), call)


def _address(text: str) -> str:
    if not re.fullmatch(r"local|auto|[^/]+:[0-9]+", text):
        raise argparse.ArgumentTypeError(
            f"expected auto or HOST:PORT, not {text!r}. If that is a PATH, put it before --ray"
        )
    return text
