"""What a file says of its own making. Never the time, so that two runs give the same bytes."""

import zlib
from typing import BinaryIO

BLOCK = 1 << 20


def version() -> str:
    from importlib import metadata  # slow to import

    return metadata.version("sightword")


def checksum(file: BinaryIO, size: int) -> int:
    """The CRC-32 of a file's first bytes. Other programs keep our marks, but do not renew this."""
    file.seek(0)
    crc = 0
    for start in range(0, size, BLOCK):
        crc = zlib.crc32(file.read(min(BLOCK, size - start)), crc)
    return crc
