"""Parquet files, read a few rows at a time."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from sightword.errors import DataError, cause_of
from sightword.extras import needs

_IMAGE = re.compile(r"(image|img|photo|picture|jpe?g|png|webp)([ _]?(bytes|data))?", re.I)
_FILE = re.compile(r"((image|img|photo|file)[ _]?)?(path|file|name)", re.I)


def rows(
    path: str | os.PathLike[str], columns: Callable[[Any], list[str]] | None = None
) -> Iterator[dict[str, Any]]:
    """`columns` chooses from the schema. Raises `DataError` at damage."""
    with needs("parquet", "reading Parquet files"):
        import pyarrow
        from pyarrow import parquet

    try:
        # Without a buffer's size, Arrow reads a row group's whole column at once.
        with (
            open(path, "rb") as file,
            parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as table,
        ):
            names = columns(table.schema_arrow) if columns else None
            for group in range(table.num_row_groups):  # so that damage costs no earlier group a row
                for batch in table.iter_batches(16, [group], names, use_threads=False):
                    yield from batch.to_pylist()
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise DataError(cause_of(error, f"the table is damaged: {error}")) from error


def images(path: str) -> Iterator[tuple[str, bytes | DataError | None]]:
    """Rows count from 0. One that only names a file gives that file's path, and no content."""
    for number, row in enumerate(rows(path, _image_column)):
        (cell,) = row.values()
        if isinstance(cell, dict):  # as the `datasets` library stores it
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes):
            yield f"{path}/{number}", cell
        elif isinstance(cell, str) and cell.strip():
            yield os.path.join(os.path.dirname(path), cell.strip().replace("\\", "/")), None
        else:
            yield f"{path}/{number}", DataError("the row holds no image")


def _image_column(schema: Any) -> list[str]:
    types = {x.name: str(getattr(x.type, "value_type", x.type)) for x in schema}
    held = [name for name, x in types.items() if "bytes:" in x or re.match(r"(large_)?binary", x)]
    texts = [name for name, x in types.items() if re.match(r"(large_)?string|struct<path:", x)]
    files = [name for name in texts if _FILE.fullmatch(name) and name.lower() != "name"]
    for found in (
        list(filter(_IMAGE.fullmatch, held))[:1],
        [name for name in held if "bytes:" in types[name] or name == "bytes"],
        [*filter(_IMAGE.fullmatch, texts), *files][:1],
        held,
    ):
        if len(found) == 1:
            return found
        if found:
            raise DataError(f"the images could be in {' or '.join(found)}: name one of them image")
    raise DataError("no column holds images: expected one named image or path")
