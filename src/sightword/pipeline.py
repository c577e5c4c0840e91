"""A loaded model: the encoder looks at a picture once, and the heads say what it saw."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sightword.describing.description import Description
from sightword.describing.heads import Heads
from sightword.describing.sight import Sight
from sightword.encoder.text import TEMPLATE
from sightword.encoder.vision import ImageEncoder
from sightword.extras import needs
from sightword.inputs.images import Source, read_picture
from sightword.inputs.many import Sources, each_picture, path_of
from sightword.nxtp import ranking
from sightword.nxtp.attention import Attention, attention_maps
from sightword.nxtp.prefix import Prefix
from sightword.results import (
    MATCHES,
    Device,
    File,
    LabelOptions,
    Matches,
    Options,
    Result,
    Tag,
    check_choice,
)
from sightword.runtime.parallel import cores
from sightword.store import search
from sightword.store.editions import model_edition, recipe
from sightword.store.store import Store
from sightword.vivo.alignment import Alignment
from sightword.vivo.captioner import MENTION_SCORE
from sightword.vivo.saved import with_boxes
from sightword.words import taught, teaching
from sightword.words.spotting import Taught

if TYPE_CHECKING:
    from sightword.encoder.gpu import GpuEncoder


class Model:
    """Safe to share between threads."""

    def __init__(
        self,
        folder: File | None = None,
        store: bool = False,
        fast: bool = False,
        device: Device = "cpu",
    ) -> None:
        check_choice("device", device, Device)
        # Taught words are kept, so they always come from the default encoder.
        self._heads, self._default = Heads(folder), ImageEncoder()
        variant = "-fast" * fast + "-cuda" * (device == "cuda")
        self._encoder = _encoder(fast, device) if variant else self._default
        self.workers = self._encoder.workers  # how many pictures it is best given at once
        self._store = Store(store, variant)
        self._edition = model_edition(self._heads.folders.values()) + variant if store else ""
        self._taught, self._ready = lru_cache(1)(self._read_taught), lru_cache(8)(self._prepare)
        self._text = lru_cache(20_000)(self._embed)  # or each label of each picture opens a file

    def see(self, image: Source | Sight, threads: int | None = None) -> Sight:
        """Nearly all of the work, for asking several things about one picture."""
        if isinstance(image, Sight):
            return image
        picture, threads = read_picture(image), threads or cores()
        features = self._encoder.features(picture.pixels, threads)
        return Sight(path_of(image), picture, features, threads)

    def describe(self, image: Source | Sight, **options: Any) -> Result:
        """One path, bytes, PIL image or array. Raises `ImageError` if it cannot be read.

        The options are those of `Options`. Raises `MentionError` if no caption has what it must
        mention.
        """
        return self._describe(*self._description(options), image, None)

    def describe_many(self, images: Sources, **options: Any) -> Iterator[Result]:
        """A result for each picture, in order, as they are ready. Folders are searched.

        A picture that cannot be read gives a result with an `error`, and the rest go on.
        """
        job = partial(self._describe, *self._description(options))
        several: Any = [images] if isinstance(images, Sight) else images
        return each_picture(several, job, self.workers)

    def teach(self, name: str, images: Sources) -> list[Result]:
        """Learn a thing from a few photos of it, or add to those that `name` has.

        Returns a result for each photo, which has an `error` if it was left out.
        """
        return teaching.teach(name, images, self._default)

    def search(
        self, text: str, images: Sources, top_k: int = MATCHES, exclude: Sequence[str] = ()
    ) -> Matches:
        """The pictures that are most like the text. Only those not in the store are looked at."""
        heads, subject = self._heads, search.subject(text, top_k)
        with ThreadPoolExecutor(1) as pool:  # the text is embedded while the folders are listed
            query = pool.submit(lambda: heads.embeddings([subject])[0] + heads.locator.centre)
            return search.search(
                query.result, images, top_k, self._store, self.see, list(exclude), self.workers
            )

    def labels(
        self, image: Source | Sight, given: Sequence[str] | None = None, **options: Any
    ) -> Result:
        """The decoder's own labels as in the paper, or else the `given` ones, ranked.

        The options are those of `LabelOptions`: top_k, sampling, rank and penalty.
        """
        how, sight = LabelOptions(**options), self.see(image)
        prefix, clip = self._read(sight), partial(self._clip_score, sight)
        labels = ranking.sample(prefix, how) if given is None else _listed(given)
        return sight.result(ranking.rank(labels, prefix, clip, how))

    def attention(self, image: Source | Sight, labels: Sequence[str]) -> Attention:
        """Where the decoder looks as it writes each of these labels."""
        sight, decoder = self.see(image), self._heads.tagger.decoder
        return attention_maps(sight.picture, decoder, self._read(sight), _listed(labels))

    def alignment(self, image: Source | Sight, labels: Sequence[str] | None = None) -> Alignment:
        """How well each region goes with each of these labels, or else of the picture's tags."""
        sight = self.see(image)
        given = [Tag(label, MENTION_SCORE) for label in _listed(labels or ())]
        tags = given or self.describe(sight, caption=False, taught=False).tags
        return self._heads.aligner(sight.picture.upright, with_boxes(sight.regions), tags)

    def _read(self, sight: Sight) -> Prefix:
        return self._heads.tagger.decoder.read(sight.regions, sight.picture)

    def _clip_score(self, sight: Sight, label: str) -> float:
        """NXTP's Eq. A.1, from the encoder's own text tower."""
        return float(self._text(label) @ sight.regions[0])

    def _embed(self, label: str) -> np.ndarray:
        return self._heads.embeddings.sentences([TEMPLATE.format(label)])[0]

    def _description(self, options: dict[str, Any]) -> tuple[Description, str]:
        how = Options(**options)
        return self._ready(how, taught.edition() if how.taught else ())

    def _prepare(
        self, how: Options, files: tuple[tuple[Path, str], ...]
    ) -> tuple[Description, str]:
        """With the name that its results are stored under."""
        words = self._taught(files) if files else None
        name = recipe(self._edition, how, words.words if words else ())
        return Description(self._heads, how, words), name

    def _read_taught(self, files: tuple[tuple[Path, str], ...]) -> Taught:
        words = [taught.read_word(path, self._default) for path, _ in files]
        return Taught(words, self._heads.recogniser, self._heads.vocabulary)

    def _describe(
        self, description: Description, name: str, image: Source | Sight, threads: int | None
    ) -> Result:
        if isinstance(image, Sight):
            return description(image)
        return self._store.result(image, name, partial(self.see, image, threads), description)


def _encoder(fast: bool, device: Device) -> "ImageEncoder | GpuEncoder":
    if device == "cpu":
        return ImageEncoder(fast)
    with needs("cuda", "using a GPU"):
        from sightword.encoder.gpu import GpuEncoder
    return GpuEncoder(fast)


def _listed(labels: Sequence[str]) -> list[str]:
    return [labels] if isinstance(labels, str) else list(dict.fromkeys(labels))
