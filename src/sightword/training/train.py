"""Train the tagger or the captioner on a user's photos, or remake the shipped model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sightword.checkpoint import SHIPPED
from sightword.datasets.features import detector_files
from sightword.describing.heads import PARTS
from sightword.encoder.patches import PatchEncoder
from sightword.errors import DataError
from sightword.results import File
from sightword.settings import CaptionerSettings, LocatorSettings, Settings
from sightword.training import recipe
from sightword.training.locator.recipe import make_locator
from sightword.training.nxtp.lessons import user_lessons
from sightword.training.nxtp.train import train_decoder
from sightword.training.nxtp.truncate import language_config
from sightword.training.vivo.start import bert_config
from sightword.training.vivo.train import train_stages
from sightword.training.vivo.user import user_corpus


def selects_recipe(data: Sequence[File]) -> bool:
    return len(data) == 1 and all(Path(data[0], name).is_dir() for name in ("train", "vocab"))


def train(
    data: Sequence[File],
    output: File,
    images: File | None = None,
    config: File | None = None,
    **changes: Any,
) -> None:
    is_recipe = selects_recipe(data)
    settings = (recipe.DECODER if is_recipe else Settings()).changed(_path(config), **changes)
    paths, folder = _checked(data, output)
    language_config(settings.language_model, settings.depth)  # refused now, not after encoding
    if is_recipe:
        if settings.encoder:
            raise DataError("the recipe's other parts need the built-in encoder: name data files")
        recipe.run_recipe(paths[0], _path(images), settings, folder)
        return
    _check_replaceable(folder, recipe.TAGGER, ["decoder"])
    encoder = (
        PatchEncoder(settings.encoder, settings.trainable_blocks) if settings.encoder else None
    )
    train_decoder(user_lessons(paths, _path(images), settings, encoder), settings, folder, encoder)


def train_captioner(
    data: Sequence[File],
    output: File,
    images: File | None = None,
    config: File | None = None,
    features: File | None = None,
    detections: File | None = None,
    **changes: Any,
) -> None:
    is_recipe = selects_recipe(data)
    usual = recipe.CAPTIONER if is_recipe else CaptionerSettings()
    settings = usual.changed(_path(config), **changes)
    paths, folder = _checked(data, output)
    _check_replaceable(folder, ["captioner"], ["pretraining", "captioner"])
    bert_config(settings)
    detected = detector_files(features, detections)
    if is_recipe and detected:
        raise DataError("the recipe needs the built-in encoder: name data files")
    if is_recipe:
        recipe.make_captioner(paths[0], SHIPPED, settings, folder)
        return
    if detected:  # a detector's regions are not in the words' space
        settings = settings.changed(matches=False)
    train_stages(user_corpus(paths, _path(images), detected), settings, folder)


def train_locator(
    data: Sequence[File],
    output: File,
    images: File | None = None,
    config: File | None = None,
    **changes: Any,
) -> None:
    settings = LocatorSettings().changed(_path(config), **changes)
    paths, folder = _checked(data, output)
    if not selects_recipe(data):
        raise DataError(
            "the locator is trained on the recipe's data: a folder with train/ and vocab/"
        )
    _check_replaceable(folder, ["locator"], ["locator"])
    make_locator(paths[0], _path(images), SHIPPED, settings, folder)


def _path(path: File | None) -> Path | None:
    return None if path is None else Path(path)


def _checked(data: Sequence[File], output: File) -> tuple[list[Path], Path]:
    folder = Path(output)
    if not data:
        raise DataError("no data to train on")
    if folder.exists() and (odd := {x.name for x in folder.glob("[!.]*")} - {"runs", *PARTS}):
        raise DataError(f"{folder} holds {min(odd)}, so it is not a model's: choose another folder")
    if folder.is_file():
        raise DataError(f"{folder} is a file, and a model needs a folder")
    return [Path(path) for path in data], folder


def _check_replaceable(folder: Path, parts: Sequence[str], runs: Sequence[str]) -> None:
    """With a state at hand, the loop itself tells this run from another."""
    resumable = any((folder / "runs" / run / "state.pt").exists() for run in runs)
    if any((folder / part).exists() for part in parts) and not resumable:
        raise DataError(f"{folder} holds a model already: choose another folder")
