"""Regions to tags."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sightword.nxtp.decoder import Decoder
from sightword.results import Tag
from sightword.tags.candidates import candidates
from sightword.tags.mixture import Mixture
from sightword.tags.people import without_doubtful_animals
from sightword.vocabulary.vocabulary import Vocabulary


@dataclass(frozen=True)
class Tagger:
    decoder: Decoder
    vocabulary: Vocabulary
    mixture: Mixture

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        return cls(
            Decoder.load(folder / "decoder"),
            Vocabulary.load(folder / "vocabulary"),
            Mixture.load(folder / "mixture"),
        )

    def __call__(self, regions: np.ndarray) -> list[Tag]:
        """A few dozen tags, best first. Cutting the list is the caller's business."""
        labels, evidence = candidates(regions, self.decoder(regions), self.vocabulary)
        scores = self.mixture(evidence).tolist()
        tags = [Tag(label, round(score, 4)) for label, score in zip(labels, scores, strict=True)]
        tags.sort(key=lambda tag: -tag.score)
        return without_doubtful_animals(tags, self.vocabulary)
