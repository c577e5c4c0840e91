"""Sightword names what is in a picture: tags from an open vocabulary, and a caption.

Each function imports what it needs when it is called: ONNX Runtime is slow to import, `--help`
needs none of it, and the base install has no PyTorch.
"""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from sightword.errors import DataError, ImageError, MentionError, ModelError, SightwordError
from sightword.extras import needs
from sightword.results import Box, File, Result, Tag

if TYPE_CHECKING:
    from sightword.inputs.images import Source
    from sightword.pipeline import Model

__all__ = [
    "Box",
    "DataError",
    "ImageError",
    "MentionError",
    "ModelError",
    "Result",
    "SightwordError",
    "Tag",
    "ablations",
    "describe",
    "evaluate",
    "load",
    "nouns",
    "tables",
    "train",
    "train_captioner",
    "tsne",
]


def load(model: File | None = None) -> "Model":
    """The shipped model, or the one in a folder that `train` or `train_captioner` wrote.

    The first call on a machine downloads the encoder.
    """
    from sightword.pipeline import Model

    return Model(model)


def describe(image: "Source", **options: Any) -> Result:
    """`Model.describe` with the shipped model, which stays loaded for the next call."""
    return _shipped().describe(image, **options)


def nouns(captions: str | Iterable[str]) -> list[str]:
    """The labels that NXTP's rule makes of one or several captions."""
    with needs("train", "turning sentences into labels"):
        from sightword.nxtp import nouns
    return nouns.nouns(captions)


def evaluate(folder: File = ".", **options: Any) -> dict[str, dict[str, float]]:
    """Figures by system. `evaluation.evaluate.evaluate` lists the options."""
    from sightword.evaluation import evaluate

    return evaluate.evaluate(folder, **options)


def train(data: File | Sequence[File], output: File, **options: Any) -> None:
    """Train on captioned photos. The options are `images`, `config` and any of the `Settings`."""
    with needs("train", "training"):
        from sightword.training import train
    train.train(_several(data), output, **options)


def train_captioner(data: File | Sequence[File], output: File, **options: Any) -> None:
    """Train on photos with tags, captions or both. The options are `images`, `config`, `features`,
    `detections` and any of the `CaptionerSettings`.
    """
    with needs("train", "training"):
        from sightword.training import train
    train.train_captioner(_several(data), output, **options)


def tables(data: File | Sequence[File], photos: File, output: File, **options: Any) -> str:
    """NXTP's tables, as Markdown. `experiments.tables.tables` lists the options."""
    with needs("train", "making the tables"):
        from sightword.experiments import tables
    return tables.tables(_several(data), photos, output, **options)


def ablations(data: File | Sequence[File], photos: File, output: File, **options: Any) -> str:
    """VIVO's tables, as Markdown. The options are `images`, `config` and `CaptionerSettings`."""
    with needs("train", "making the tables"):
        from sightword.experiments import ablations
    return ablations.ablations(_several(data), photos, output, **options)


def tsne(
    photos: File | Sequence[File], output: File, models: File | Sequence[File] = ()
) -> dict[str, float]:
    """Draw captioners' visual vocabularies to a PNG file. See `experiments.tsne.tsne`."""
    with needs("train", "t-SNE"):
        from sightword.experiments import tsne
    return tsne.tsne(_several(photos), output, _several(models))


def _several(files: File | Sequence[File]) -> Sequence[File]:
    return [files] if isinstance(files, str | os.PathLike) else files


_shipped = cache(load)
