"""The formats. A new one is a module that fits `Format`, and a line in `FORMATS`."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Protocol

from sightword.outputs import coco, csv, html, jsonl, parquet, table
from sightword.results import Result


class Format(Protocol):
    SUFFIX: str
    BINARY: bool

    def render(self, results: Iterable[Result]) -> Iterator[bytes]:
        """The file in pieces, as the results come. If they fail, it never gets its ending."""

    def wrote(self, file: BinaryIO) -> bool:
        """Whether `render` made this file, and nobody has changed it as far as can be told."""


FORMATS: dict[str, Format] = {
    "table": table,
    "jsonl": jsonl,
    "csv": csv,
    "parquet": parquet,
    "coco": coco,
    "html": html,
}


def choose(name: str | None, path: Path | None) -> Format:
    """The named format, or else the one that the file's suffix stands for, or else the table."""
    if name is None:
        ending = path.name.lower() if path else ""
        return next((x for x in FORMATS.values() if ending.endswith(x.SUFFIX)), table)
    if name not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {name!r}")
    return FORMATS[name]


def is_replaceable(path: Path) -> bool:
    """True unless the file holds something other than earlier results, such as a photo."""
    from sightword.runtime.cache import signature  # too slow to import for `--help`

    return not path.is_file() or not path.stat().st_size or _is_ours(path, signature(path))


@lru_cache(maxsize=1)  # a run asks at its start and at its end, and the answer takes a whole read
def _is_ours(path: Path, state: str | None) -> bool:
    with path.open("rb") as file:
        for form in FORMATS.values():
            file.seek(0)
            if form.wrote(file):
                return True
    return False
