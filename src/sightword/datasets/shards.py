"""Captioned photos in Parquet files and WebDataset archives."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from sightword.datasets.pairs import CAPTIONS, Pair, from_record, lines, parsed
from sightword.errors import DataError
from sightword.inputs import archives, tables
from sightword.inputs.names import is_picture

Item = TypeVar("Item")


def parquet_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for i, row in enumerate(_naming(path, tables.rows(path))):
        yield f"{path}, row {i + 1}", row


def read_parquet(path: Path, images: Path | None) -> Iterator[Pair]:
    return (from_record(row, where, images or path.parent) for where, row in parquet_rows(path))


def read_webdataset(path: Path, images: Path | None) -> Iterator[Pair]:
    """Neighbours whose names agree up to the first dot are one sample."""
    for key, sample in groupby(_naming(path, archives.members(path)), lambda x: _key(x[0])):
        record: dict[str, Any] = {}
        for name, content in sample:
            where, suffix = f"{path}, {name}", Path(name).suffix.lower()
            if isinstance(content, DataError):
                raise DataError(f"{where}: {content}")
            if is_picture(name):
                record["image"] = content
            elif suffix[1:] in CAPTIONS:
                record["captions"] = lines(content, where)
            elif suffix == ".json" and isinstance(extra := parsed(content, where), dict):
                record = extra | record
        yield from_record(record, f"{path}, sample {key}", images or path.parent)


def _naming(path: Path, items: Iterator[Item]) -> Iterator[Item]:
    try:
        yield from items
    except DataError as error:
        raise DataError(f"cannot read {path}: {error}") from error


def _key(member: str) -> str:
    folder, slash, name = member.rpartition("/")
    return folder + slash + name.partition(".")[0]
