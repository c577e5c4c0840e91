"""A model's trained parts. Each but the tagger is loaded when it is first needed."""

from functools import cached_property, lru_cache
from pathlib import Path

from sightword.checkpoint import home
from sightword.locator.locator import Locator
from sightword.results import File, TagSource
from sightword.tags.tagger import Tagger
from sightword.vivo.alignment import Aligner
from sightword.vivo.captioner import Captioner
from sightword.words.embeddings import Embeddings
from sightword.words.recogniser import Recogniser
from sightword.words.spotting import Listed

PARTS = ("decoder", "vocabulary", "mixture", "media", "captioner", "locator", "recogniser")


class Heads:
    def __init__(self, folder: File | None = None) -> None:
        self.folders: dict[str, Path] = {part: home(folder, part) / part for part in PARTS}
        decoder, rest = (self.folders[part].parent for part in ("decoder", "vocabulary"))
        # Training on a user's data makes only a decoder, which no mixture has been fitted to.
        self.source: TagSource = "mixture" if decoder == rest else "decoder"
        self.tagger = Tagger.load(decoder, rest)
        self.vocabulary = self.tagger.vocabulary
        self.listed = lru_cache(4)(self._listed)

    @cached_property
    def captioner(self) -> Captioner:
        return Captioner(self.folders["captioner"], self.vocabulary)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner.load(self.folders["captioner"])

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.folders["locator"])

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser.load(self.folders["recogniser"])

    @cached_property
    def embeddings(self) -> Embeddings:
        return Embeddings(self.vocabulary, self.locator.centre)

    def _listed(self, labels: tuple[str, ...]) -> Listed:
        return Listed(labels, self.embeddings(labels), self.locator)
