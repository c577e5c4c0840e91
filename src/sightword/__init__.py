"""Sightword names what is in a picture: tags from an open vocabulary, and a caption.

Each function imports what it needs when it is called: ONNX Runtime is slow to import, `--help`
needs none of it, and the base install has no PyTorch.
"""

import os
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from sightword.errors import DataError, ImageError, MentionError, ModelError, SightwordError
from sightword.extras import needs
from sightword.results import Box, Device, File, Result, Tag

if TYPE_CHECKING:
    from sightword.inputs.images import Source
    from sightword.inputs.many import Sources
    from sightword.pipeline import Model
    from sightword.sidecars.targets import Change, Target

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
    "forget",
    "load",
    "nouns",
    "save",
    "tables",
    "taught",
    "teach",
    "train",
    "train_captioner",
    "train_locator",
    "tsne",
    "undo",
    "write",
]


def load(
    model: File | None = None, store: bool = False, fast: bool = False, device: Device = "cpu"
) -> "Model":
    """The shipped model, or the one in a folder that training wrote.

    With `store` it keeps its results, and does no work twice. `fast` trades a little quality for
    speed. The first call on a machine downloads the encoder.
    """
    from sightword.pipeline import Model

    return Model(model, store, fast, device)


def describe(
    image: "Source", *, fast: bool = False, device: Device = "cpu", **options: Any
) -> Result:
    """`Model.describe` with the shipped model, which stays loaded for the next call."""
    return _shipped(fast, device).describe(image, **options)


def teach(name: str, images: "Sources") -> list[Result]:
    """`Model.teach`. Every model then knows the word, in this program and in later ones."""
    return _shipped(False, "cpu").teach(name, images)


def taught() -> dict[str, int]:
    """The taught words, each with the number of photos that it was taught from."""
    from sightword.words.taught import taught_words

    return taught_words()


def forget(name: str) -> None:
    """Raises `DataError` if the word has not been taught."""
    from sightword.words import taught

    taught.forget(name)


def save(results: Iterable[Result], file: File, format: str | None = None) -> None:
    """Write results as they come, in the named format or the one that the suffix stands for."""
    from sightword.outputs import files

    files.save(results, file, format)


def write(
    images: "Sources",
    to: "Target",
    model: "Model | None" = None,
    embed: bool = False,
    dry_run: bool = False,
    **options: Any,
) -> "list[Change]":
    """Write keywords and captions for a photo program. The options are those of `describe`."""
    from sightword.sidecars import run

    describe = partial((model or _shipped(False, "cpu")).describe_many, **options)
    return list(run.write(images, to, describe, embed=embed, dry_run=dry_run))


def undo(images: "Sources", dry_run: bool = False) -> "list[Change]":
    """Remove what `write` added, and nothing else."""
    from sightword.sidecars import run

    return list(run.undo(images, dry_run=dry_run))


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


def train_locator(data: File | Sequence[File], output: File, **options: Any) -> None:
    """Train on the recipe's data. The options are `images`, `config` and `LocatorSettings`."""
    with needs("train", "training"):
        from sightword.training import train
    train.train_locator(_several(data), output, **options)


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


@cache
def _shipped(fast: bool, device: Device) -> "Model":
    return load(fast=fast, device=device)
