"""A picture that the encoder has looked at."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sightword.encoder.vision import Features
from sightword.inputs.images import Picture
from sightword.outputs.picture import preview
from sightword.results import Result, Tag


class Sight(NamedTuple):
    """Any model takes one in place of the picture."""

    path: str | None
    picture: Picture
    features: Features
    threads: int = 1  # that work on it may use

    @property
    def regions(self) -> np.ndarray:
        return self.features.regions

    def result(self, tags: Sequence[Tag], caption: str | None = None) -> Result:
        picture = self.picture
        copy = preview(picture.upright) if self.path is None else None
        return Result(self.path, picture.width, picture.height, caption, tuple(tags), preview=copy)
