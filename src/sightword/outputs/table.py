"""Results for people to read."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sightword.results import Result, Tag

SUFFIX = ".txt"
BINARY = False
WIDTH = 120
COLUMN = 28
HEADER = f"{'FILE':{COLUMN}}CAPTION AND TAGS"


def render(results: Iterable[Result]) -> Iterator[bytes]:
    return (row.encode() for row in rows(results, WIDTH))


def wrote(file: BinaryIO) -> bool:
    return file.readline(len(HEADER) + 2).rstrip() == HEADER.encode()


def rows(results: Iterable[Result], width: int) -> Iterator[str]:
    room = max(40, width - COLUMN)
    # As many words as fit, or else a part of one. `textwrap` takes several times as long.
    line = re.compile(f"[^ ].{{0,{room - 1}}}(?= |$)|[^ ]{{{room}}}")
    yield HEADER + "\n"
    for result in results:
        lines = [x.replace("\xa0", " ") for cell in _cells(result) for x in line.findall(cell)]
        name = printable(str(result.path))
        if len(name) <= COLUMN - 2:
            name = name.ljust(COLUMN) + lines.pop(0)
        yield ("\n" + " " * COLUMN).join([name, *lines]) + "\n"


def _cells(result: Result) -> list[str]:
    if result.error is not None:
        return [printable(f"error: {result.error}")]
    # A no-break space keeps each label with its score when the line wraps.
    names = (f"{printable(x.label)} {x.score:.2f}".replace(" ", "\xa0") for x in result.tags)
    tags = (name + _boxes(tag) for name, tag in zip(names, result.tags, strict=True))
    return [printable(result.caption or ""), ", ".join(tags) or "(no tags)"]


def _boxes(tag: Tag) -> str:
    return "".join(f" [{','.join(map(str, x.box))}]" for x in tag.boxes or ())


def printable(text: str) -> str:
    """A file's name or a label may hold line breaks, terminal codes or bytes that are not text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
