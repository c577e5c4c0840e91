"""A whole run on Ray: the driver finds the pictures, actors describe them, results come back."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import ray
import ray.data

from sightword.cluster.crashes import WaryDescriber, new_tally
from sightword.cluster.storage import is_uri
from sightword.errors import SightwordError
from sightword.inputs.files import Unreadable
from sightword.inputs.images import Member
from sightword.inputs.many import path_of
from sightword.outputs.arrow import from_table
from sightword.results import File, Options, Result

BLOCK = 16  # pictures in a task: a few seconds' work, which is all that a dead worker loses
# The most that the driver holds at once. Only pictures out of shards come with their bytes.
ROUND_PICTURES = 200_000
ROUND_BYTES = 512 << 20


def describe_all(
    pictures: Iterable[Any], model: File | None, options: Options, fast: bool = False
) -> Iterator[Result]:
    """A result for each of `expand`'s pictures or URIs, in order. Ray must be connected."""
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    settings = {"model": model and os.path.abspath(model), "fast": fast, **vars(options)}
    for some in _rounds(pictures):
        answers = _described([x for x in some if not isinstance(x, Unreadable)], settings)
        for picture in some:
            if isinstance(picture, Unreadable):
                yield Result(picture.path, error=picture.cause)
            else:
                yield next(answers)
        next(answers, None)  # lets the actors go


def _described(pictures: list[Any], settings: dict[str, Any]) -> Iterator[Result]:
    if not pictures:
        return
    actors = min(len(pictures), max(1, int(ray.cluster_resources().get("CPU", 0))))
    rows = ray.data.from_items(
        [{"number": i, **_row(picture)} for i, picture in enumerate(pictures)],
        override_num_blocks=max(actors, math.ceil(len(pictures) / BLOCK)),
    ).map_batches(
        WaryDescriber,
        fn_constructor_kwargs={"tally": new_tally(), **settings},
        batch_size=None,
        batch_format="pyarrow",
        num_cpus=1,
        # The number is not fixed, since the cluster may grow, or be busy with other jobs.
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors),
    )
    tables = rows.iter_batches(batch_size=None, batch_format="pyarrow")
    results = (result for table in tables for result in from_table(table))
    try:
        for picture, result in zip(pictures, results, strict=True):
            yield replace(result, path=path_of(picture))  # as it was given, not as workers find it
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise SightwordError(f"Ray's workers failed: {cause}") from error


def _rounds(pictures: Iterable[Any]) -> Iterator[list[Any]]:
    some, size = [], 0
    for picture in pictures:
        some.append(picture)
        size += len(picture.content) if isinstance(picture, Member) else 0
        if len(some) == ROUND_PICTURES or size >= ROUND_BYTES:
            yield some
            some, size = [], 0
    yield some


def _row(picture: Any) -> dict[str, bytes | None]:
    """Workers have their own working folder, and Arrow's strings cannot hold every file name."""
    path = path_of(picture) or ""
    place = path if is_uri(path) else os.path.join(os.getcwd(), path)
    content = picture.content if isinstance(picture, Member) else None
    return {"path": os.fsencode(place), "bytes": content}
