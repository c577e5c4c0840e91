"""Sightword names what is in a picture: tags from an open vocabulary, and a caption."""

import os
from functools import cache
from typing import TYPE_CHECKING

from sightword.errors import DataError, ImageError, ModelError, SightwordError
from sightword.results import MIN_SCORE, TOP_K, Result, Tag

if TYPE_CHECKING:
    from sightword.inputs.images import Source
    from sightword.pipeline import Model

__all__ = [
    "DataError",
    "ImageError",
    "ModelError",
    "Result",
    "SightwordError",
    "Tag",
    "describe",
    "load",
]


def load(model: str | os.PathLike[str] | None = None) -> "Model":
    """The shipped model, or the one in a folder that `sightword train` wrote.

    The first call on a machine downloads the encoder.
    """
    from sightword.pipeline import Model  # ONNX Runtime is slow to import, and `--help` needs none

    return Model(model)


def describe(
    image: "Source", *, top_k: int = TOP_K, min_score: float = MIN_SCORE, caption: bool = True
) -> Result:
    """`Model.describe` with the shipped model, which stays loaded for the next call."""
    return _shipped().describe(image, top_k=top_k, min_score=min_score, caption=caption)


_shipped = cache(load)
