"""Photos with a text file beside each, or with one table of captions."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from sightword.datasets.pairs import (
    CAPTIONS,
    FILE,
    IMAGE,
    TAGS,
    Pair,
    field_name,
    from_record,
    json_lines,
    lines,
)
from sightword.errors import DataError
from sightword.inputs.files import Unreadable, expand
from sightword.text import decoded


def read_sidecars(folder: Path) -> Iterator[Pair]:
    """a.jpg's captions are the lines of a.txt, a.jpg.txt or a.caption, in any letter case."""
    listing = cache(lambda parent: {name.lower(): name for name in os.listdir(parent)})
    for found in expand([folder]):
        if isinstance(found, Unreadable):
            raise DataError(f"{found.path}: {found.cause}")
        photo = Path(str(found))
        names = [f"{photo.name}.txt", f"{photo.stem}.txt", f"{photo.stem}.caption"]
        beside = listing(photo.parent)
        if not (name := next((beside[x.lower()] for x in names if x.lower() in beside), "")):
            raise DataError(f"{photo}: no caption, since there is no {names[1]} beside it")
        text = photo.with_name(name)
        yield Pair(str(photo), photo, tuple(lines(text.read_bytes(), str(text))))


def read_json_lines(path: Path, images: Path | None) -> Iterator[Pair]:
    rows = json_lines(decoded(path.read_bytes(), str(path)), path)
    return _merged(from_record(row, at, images or path.parent) for row, at in rows)


def read_table(path: Path, images: Path | None) -> Iterator[Pair]:
    return _merged(from_record(row, at, images or path.parent) for at, row in _rows(path))


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """The header is the first line that names both an image column and a caption column."""
    text = io.StringIO(decoded(path.read_bytes(), str(path)), newline="").readlines()
    start, separator, names = _header(text, path)
    reader = csv.reader(text[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            where, cells = f"{path}, line {start + reader.line_num}", [x.strip() for x in cells]
            if any(cells[len(names) :]):
                raise DataError(f"{where}: more cells than columns; put the caption in quotes")
            if any(cells):
                yield where, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise DataError(f"{path}, line {start + reader.line_num}: {error}") from error


def _header(text: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(text[:20], 1):
        for separator in ",;\t|":
            names = [field_name(x.strip().strip('"')) for x in line.split(separator)]
            if set(names) & {*IMAGE, *FILE} and set(names) & {*CAPTIONS, *TAGS}:
                return number, separator, names
    raise DataError(f"{path} needs a header that names its columns, such as: file_name,caption")


def _merged(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """A photo with several rows is one example."""
    photos: dict[bytes | Path, Pair] = {}
    for pair in pairs:
        if earlier := photos.get(pair.image):
            captions, tags = earlier.captions + pair.captions, earlier.tags + pair.tags
            pair = earlier._replace(captions=captions, tags=tags)
        photos[pair.image] = pair
    return iter(photos.values())
