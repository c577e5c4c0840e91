"""The whole path: file, pixels, regions, tags, caption."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from sightword.encoder.vision import ImageEncoder
from sightword.errors import ImageError
from sightword.inputs.files import Unreadable, expand
from sightword.inputs.images import Source, read_picture
from sightword.results import MIN_SCORE, TOP_K, Options, Result
from sightword.runtime.parallel import cores, ordered_map
from sightword.tags.tagger import Tagger
from sightword.vivo.captioner import Captioner

SHIPPED = Path(__file__).parent / "weights"


class Model:
    """Safe to share between threads."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        folder = SHIPPED if folder is None else Path(folder)
        self._tagger = Tagger.load(folder)
        self._captioner = Captioner.load(folder / "captioner", self._tagger.vocabulary)
        self._encoder = ImageEncoder()

    def describe(
        self,
        image: Source,
        *,
        top_k: int = TOP_K,
        min_score: float = MIN_SCORE,
        caption: bool = True,
    ) -> Result:
        """One path, bytes, PIL image or array. Raises `ImageError` if it cannot be read."""
        return self._describe(image, Options(top_k, min_score, caption), cores())

    def describe_many(
        self,
        images: Iterable[Source | Unreadable] | str | os.PathLike[str],
        *,
        top_k: int = TOP_K,
        min_score: float = MIN_SCORE,
        caption: bool = True,
    ) -> Iterator[Result]:
        """A result for each picture, in order, as they are ready. Folders are searched.

        A picture that cannot be read gives a result with an `error`, and the rest go on.
        """
        options = Options(top_k, min_score, caption)
        sources = expand([images] if isinstance(images, str | os.PathLike) else images)
        first = list(islice(sources, 2))
        # A core for each picture beats all cores on one, unless there is only one.
        job = partial(self._try, options=options, threads=cores() if len(first) == 1 else 1)
        return ordered_map(job, chain(first, sources))

    def _try(self, image: Source | Unreadable, options: Options, threads: int) -> Result:
        if isinstance(image, Unreadable):
            return Result(image.path, error=image.cause)
        try:
            return self._describe(image, options, threads)
        except ImageError as error:
            return Result(_path(image), error=str(error))

    def _describe(self, image: Source, options: Options, threads: int) -> Result:
        picture = read_picture(image)
        regions = self._encoder(picture.pixels, threads)
        tags = self._tagger(regions)
        # The caption sees the uncut list, so it does not change with the options.
        caption = self._captioner(regions, tags) if options.caption else None
        kept = tuple(tag for tag in tags[: options.top_k] if tag.score >= options.min_score)
        return Result(_path(image), picture.width, picture.height, caption, kept)


def _path(image: Source) -> str | None:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else None
