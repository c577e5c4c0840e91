"""Taught words on disk: a file for each, which keeps its photos and so outlives any weights."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sightword.encoder.prepare import IDENTITY
from sightword.errors import DataError
from sightword.runtime.cache import atomic, home_folder, signature
from sightword.words.lists import folded, tidy

FORMAT = "1"
MOST_PHOTOS = 1000  # for a word

Encode = Callable[[np.ndarray], np.ndarray]  # pixels to regions


class Word(NamedTuple):
    name: str
    images: np.ndarray  # each photo's whole-image embedding


def checked_name(name: str) -> str:
    if not any(map(str.isalnum, name := tidy(name))):
        raise ValueError(f"a name needs a letter or a digit, and {name!r} has none")
    return name


def edition() -> tuple[tuple[Path, str], ...]:
    """The words' files, as something that changes whenever any process teaches or forgets."""
    paths = sorted((home_folder() / "taught").glob("[!.]*.safetensors"))
    return tuple((path, found) for path in paths if (found := signature(path)))


def taught_words() -> dict[str, int]:
    """Each name, with the number of photos that it was taught from."""
    words = (_read(path, "images") for path, _ in edition())
    counts = {notes["name"]: len(images) for notes, images in words}
    return dict(sorted(counts.items(), key=lambda item: folded(item[0])))


def read_word(path: Path, encode: Encode) -> Word:
    notes, images = _read(path, "images")
    if notes["encoder"] != IDENTITY:
        images = np.stack([encode(pixels)[0] for pixels in _read(path, "pixels")[1]])
    return Word(notes["name"], images)


def add_photos(name: str, photos: Sequence[tuple[np.ndarray, np.ndarray]], encode: Encode) -> int:
    """`photos` are pixels with their embedding. Returns how many the word has now."""
    path = _path(name)
    try:
        path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(0o700, exist_ok=True)
        with FileLock(path.with_name(".lock")):
            for draft in path.parent.glob(".*.safetensors"):  # what a kill in mid-save left
                draft.unlink()
            if path.exists():
                earlier = zip(_read(path, "pixels")[1], read_word(path, encode).images, strict=True)
                photos = [*earlier, *photos]
            distinct = {pixels.tobytes(): (pixels, image) for pixels, image in photos}
            check_count(len(distinct))
            pixels, images = map(np.stack, zip(*distinct.values(), strict=True))
            notes = {"format": FORMAT, "name": name, "encoder": IDENTITY}
            with atomic(path) as draft:
                draft.write_bytes(save({"pixels": pixels, "images": images}, notes))
    except OSError as error:
        raise DataError(f"cannot keep {name!r} in {path.parent}: {error.strerror}") from error
    return len(distinct)


def check_count(photos: int) -> None:
    if photos > MOST_PHOTOS:
        raise DataError(f"a word can be taught from {MOST_PHOTOS} photos at most; a few will do")


def forget(name: str) -> None:
    try:
        _path(tidy(name)).unlink()
    except FileNotFoundError:
        raise DataError(f"{name!r} has not been taught") from None


def _path(name: str) -> Path:
    """A name may hold anything, so it is no file name."""
    digest = hashlib.sha256(folded(name).encode()).hexdigest()[:24]
    return home_folder() / "taught" / f"{digest}.safetensors"


def _read(path: Path, tensor: str) -> tuple[dict[str, str], np.ndarray]:
    try:
        with safe_open(os.fspath(path), "np") as file:
            notes = file.metadata()
            if notes["format"] != FORMAT:
                raise DataError(f"{path} was taught to a later Sightword: upgrade to read it")
            return {x: notes[x] for x in ("name", "encoder")}, file.get_tensor(tensor)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise DataError(f"cannot read a taught word ({error}): restore or delete {path}") from error
