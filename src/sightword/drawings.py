"""PNG files that Sightword draws. They carry a mark, so that no other file is ever replaced."""

import hashlib
import math
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from PIL import Image, ImageDraw, PngImagePlugin

from sightword.errors import SightwordError
from sightword.runtime.cache import atomic

MARK = {"Software": "Sightword"}
TILE = 256
COLUMNS = 4


def check_drawing(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise SightwordError(f"{path} will be a PNG file, so its name must end in .png")
    if path.exists() and not is_drawing(path):
        raise SightwordError(f"{path} exists and is not Sightword's drawing: choose another name")


def is_drawing(path: Path) -> bool:
    with (
        suppress(OSError, Image.DecompressionBombError),
        Image.open(path, formats=["PNG"]) as image,
    ):
        return MARK.items() <= image.info.items()
    return False


def drawing(path: Path) -> AbstractContextManager[Path]:
    """A place to save a drawing that has the `MARK`."""
    check_drawing(path)
    return atomic(path)


def drawing_name(picture: str) -> str:
    """Photos in different folders often have one name, so this tells their places apart."""
    place = hashlib.sha256(os.fsencode(os.path.abspath(picture))).hexdigest()[:6]
    return f"{Path(picture).stem}-{place}.png"


def save_sheet(plain: Image.Image, tiles: Mapping[str, Image.Image], path: Path) -> None:
    """The picture, then tiles of its size, each with its title."""
    titled = [("", plain), *tiles.items()]
    rows, columns = math.ceil(len(titled) / COLUMNS), min(len(titled), COLUMNS)
    sheet = Image.new("RGB", (columns * plain.width, rows * plain.height), "white")
    draw = ImageDraw.Draw(sheet)
    for i, (title, tile) in enumerate(titled):
        x, y = i % COLUMNS * plain.width, i // COLUMNS * plain.height
        sheet.paste(tile, (x, y))
        draw.text((x + 6, y + 4), title, font_size=16, stroke_width=2, stroke_fill="black")
    save_drawing(sheet, path)


def save_drawing(image: Image.Image, path: Path) -> None:
    notes = PngImagePlugin.PngInfo()
    for key, text in MARK.items():
        notes.add_text(key, text)
    with drawing(path) as draft:
        image.save(draft, "PNG", pnginfo=notes)
