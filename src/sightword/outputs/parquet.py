"""Parquet, a row group at a time. Needs the `parquet` extra."""

import io
import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO

from sightword.extras import needs
from sightword.outputs.stamps import checksum
from sightword.results import Result

SUFFIX = ".parquet"
BINARY = True
MAGIC = b"PAR1"
GROUP = 1000  # rows, so that a long run needs no more memory than a short one
CHECKSUM = b"sightword.checksum"  # of all that comes before the footer


def render(results: Iterable[Result]) -> Iterator[bytes]:
    parquet = _library()
    from sightword.outputs.arrow import SCHEMA, to_table

    # A writer adds its footer even after an error. Writing to memory keeps that out of the file.
    waiting, sink, crc = iter(results), io.BytesIO(), 0
    with parquet.ParquetWriter(sink, SCHEMA, compression="zstd") as writer:
        while group := to_table(islice(waiting, GROUP)):
            writer.write_table(group)
            piece = sink.getvalue()
            sink.seek(0)
            sink.truncate()
            crc = zlib.crc32(piece, crc)
            yield piece
        writer.add_key_value_metadata({CHECKSUM: b"%08x" % zlib.crc32(sink.getvalue(), crc)})
    yield sink.getvalue()


def wrote(file: BinaryIO) -> bool:
    if file.read(len(MAGIC)) != MAGIC:
        return False
    try:
        footer = _library().read_metadata(file)
    except (ValueError, OSError):
        return False
    size = file.seek(0, os.SEEK_END) - footer.serialized_size - 8  # its length, and the magic
    stamp = (footer.metadata or {}).get(CHECKSUM)
    return stamp is not None and stamp == b"%08x" % checksum(file, size)


def _library() -> Any:
    with needs("parquet", "Parquet"):
        from pyarrow import parquet
    return parquet
