"""Any number of photos, small or of 24 megapixels, made from a few hundred small ones."""

import io
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from sightword.inputs.files import expand
from sightword.inputs.images import read_picture

LARGE, CELL, MOSAICS = (6000, 4000), (500, 400), 4


def found_in(*folders: str | Path) -> list[Path]:
    return [Path(path) for path in expand(folders) if isinstance(path, str)]


def mosaic(photos: Sequence[Path], seed: int) -> Image.Image:
    """With sensor noise, and detail in every pixel: an enlargement would decode far too quickly."""
    random, large = np.random.default_rng(seed), Image.new("RGB", LARGE)
    for corner in itertools.product(*map(range, (0, 0), LARGE, CELL)):
        cell = read_picture(photos[random.integers(len(photos))]).upright.resize(CELL)
        noisy = np.asarray(cell) + random.normal(0, 2, (CELL[1], CELL[0], 1))
        large.paste(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), corner)
    return large


def fill(folder: Path, jpegs: Sequence[Path], count: int, large: bool) -> list[Path]:
    """Each ends in its own number, so that no cache can take one for another."""
    order = np.random.default_rng(0).permutation(len(jpegs))[:count]
    if large:
        contents = [_as_a_camera_saves(mosaic(jpegs, seed)) for seed in range(min(count, MOSAICS))]
    else:
        contents = [jpegs[i].read_bytes() for i in order]
    folder.mkdir()
    paths = [folder / f"{number:05}.jpg" for number in range(count)]
    for path, content in zip(paths, itertools.cycle(contents)):
        path.write_bytes(content + path.stem.encode())
    return paths


def _as_a_camera_saves(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=92, subsampling="4:2:2")
    return file.getvalue()
