"""A photo with what was said of it, and the rules that every form of data set shares."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sightword.errors import DataError
from sightword.text import decoded

# The names that data sets give each field, most telling first.
IMAGE = ("image", "jpg", "jpeg", "png", "webp", "img", "image_bytes")
FILE = ("file_name", "filename", "file", "path", "image_path", "filepath", "image_name")
CAPTIONS = ("captions", "caption", "text", "txt", "sentences", "description", "comment")
TAGS = ("tags", "labels", "keywords")


class Pair(NamedTuple):
    where: str  # its file and row, for messages
    image: bytes | Path
    captions: tuple[str, ...]
    tags: tuple[str, ...] = ()

    def read_image(self) -> bytes:
        try:
            return self.image if isinstance(self.image, bytes) else self.image.read_bytes()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise DataError(f"{self.where}: cannot read {self.image!s}: {cause}") from error


def id_text(value: Any) -> str:
    """A table program may write the id 42 as 42.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def field_name(name: str) -> str:
    return "_".join(name.lower().split())


def from_record(record: Any, where: str, images: Path) -> Pair:
    """A row of a table, or a JSON object. Its image is a file's bytes, or a path from `images`.

    An empty list says that the photo has no caption. A blank or missing one is a mistake.
    """
    if not isinstance(record, Mapping):
        raise DataError(f"{where}: expected an object with an image and a caption")
    fields = {field_name(name): x for name, x in record.items() if x is not None and x != ""}
    image, captions, tags = (
        next((fields[name] for name in names if name in fields), None)
        for names in (IMAGE + FILE, CAPTIONS, TAGS)
    )
    if isinstance(image, Mapping):  # as the `datasets` library stores it
        image = image.get("bytes") or image.get("path")
    if isinstance(image, str):
        image = images / image.strip().replace("\\", "/")
    if not isinstance(image, bytes | Path):
        raise DataError(f"{where}: no image (looked for {', '.join(IMAGE[:1] + FILE[:4])})")
    if captions is None and tags is None:
        raise DataError(f"{where}: no caption (looked for {', '.join(CAPTIONS[:3] + TAGS[:1])})")
    if isinstance(tags, str):
        tags = [tag for tag in tags.replace(";", ",").split(",") if tag.strip()]
    if captions is not None and (texts := _texts(captions, "caption", where)):
        # Beside captions, a column of this name may hold anything, such as class numbers.
        named = [x for x in tags if isinstance(x, str)] if isinstance(tags, list) else []
        return Pair(where, image, texts, tuple(filter(None, map(str.strip, named))))
    return Pair(where, image, (), _texts([] if tags is None else tags, "tag", where))


def parsed(content: bytes | str, where: str) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{where}: not valid JSON: {error}") from error


def json_lines(text: str, path: Path) -> Iterator[tuple[Any, str]]:
    """Each line's value, and where it is."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield parsed(line, where := f"{path}, line {number}"), where


def lines(content: bytes, where: str) -> list[str]:
    """A text file's captions, one a line."""
    if found := [line.strip() for line in decoded(content, where).splitlines() if line.strip()]:
        return found
    raise DataError(f"{where}: the caption is empty")


def _texts(value: Any, kind: str, where: str) -> tuple[str, ...]:
    texts = value if isinstance(value, list) else [value]
    for text in texts:
        if not isinstance(text, str) or not text.strip():
            raise DataError(f"{where}: a {kind} must be some text, not {text!r:.60}")
    return tuple(text.strip() for text in texts)
