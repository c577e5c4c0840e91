"""One job for each of many pictures."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from PIL.Image import Image

from sightword.errors import ImageError, MentionError
from sightword.inputs.files import Unreadable, expand
from sightword.inputs.images import Member, Source
from sightword.results import Result
from sightword.runtime.parallel import cores, ordered_map

Sources = Iterable[Source | Unreadable] | str | os.PathLike[str] | bytes | Image | Member


def several(images: Sources) -> Iterable[Source | Unreadable]:
    return [images] if isinstance(images, str | os.PathLike | bytes | Image | Member) else images


def pictures_in(images: Sources) -> Iterator[Source | Unreadable]:
    return expand(several(images))


def each_picture(
    images: Sources, job: Callable[[Source, int], Result], workers: int | None = None
) -> Iterator[Result]:
    """`job` gets a picture and a number of threads. A picture that fails gives an `error`."""
    sources = pictures_in(images)
    first = list(islice(sources, 2))
    # A core for each picture beats all cores on one, unless there is only one.
    threads = cores() if len(first) == 1 else 1

    def attempt(image: Source | Unreadable) -> Result:
        if isinstance(image, Unreadable):
            return Result(image.path, error=image.cause)
        try:
            return job(image, threads)
        except (ImageError, MentionError) as error:
            return Result(path_of(image), error=str(error))

    return ordered_map(attempt, chain(first, sources), workers)


def path_of(image: Source) -> str | None:
    if isinstance(image, Member):
        return image.path
    return os.fspath(image) if isinstance(image, str | os.PathLike) else None
