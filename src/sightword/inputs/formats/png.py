"""PNG in bands of rows, for a huge file or one that is cut short. Pillow reads only whole ones."""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from sightword.inputs import bands
from sightword.inputs.formats.decoded import Decoded, orientation_of
from sightword.inputs.limits import Claim

_CHANNELS = {0: "L", 2: "RGB", 3: "L", 4: "LA", 6: "RGBA"}  # by colour type
_BLOCK = 1 << 18


def read(file: BinaryIO, header: Image.Image, claim: Claim) -> Decoded:
    """The file must not be interlaced."""
    claim(bands.memory(header.size, bands.band_height(header.width)))
    image = bands.shrink(_bands(file, header), header.size)
    for kind, length in _chunks(file):
        if kind == b"eXIf":  # it may follow the pixels
            header.info["exif"] = file.read(min(length, _BLOCK))
    return Decoded(image, header.size, orientation_of(header))


def _bands(file: BinaryIO, header: Image.Image) -> Iterator[Image.Image]:
    file.seek(24)
    depth, colour = file.read(2)
    mode, width = _CHANNELS[colour], header.width
    stride = (width * len(mode) * depth + 7) // 8
    step = 2 if depth == 16 else 1  # filters work byte by byte, so the low bytes can be dropped
    above = bytes(stride // step)
    for data in _inflated(file, bands.band_height(width), 1 + stride, header.height):
        rows = np.frombuffer(data, np.uint8).reshape(-1, 1 + stride)
        # A row's filter refers to the row above, so that one goes first, unfiltered.
        filtered = b"\0" + above + np.hstack([rows[:, :1], rows[:, 1::step]]).tobytes()
        size = len(above) // len(mode), 1 + len(rows)
        plain = Image.frombytes(mode, size, zlib.compress(filtered, 0), "zip", mode)
        band = plain.crop((0, 1, *size))
        above = plain.crop((0, len(rows), *size)).tobytes()
        if depth < 8 or colour == 3:
            packing = header.tile[0].args  # type: ignore[attr-defined]
            band = Image.frombytes(header.mode, (width, len(rows)), band.tobytes(), "raw", packing)
        if colour == 3 and header.palette:
            band.putpalette(header.palette)
        band.info = {"icc_profile": header.info.get("icc_profile")}
        if (clear := header.info.get("transparency")) is not None and depth < 16:
            band.info["transparency"] = clear
        yield band


def _inflated(file: BinaryIO, rows: int, stride: int, height: int) -> Iterator[bytes]:
    """So many rows at a time, and last whatever whole rows there are."""
    inflater, pending, left = zlib.decompressobj(), bytearray(), height * stride
    for block in _data(file):
        while left and (more := inflater.decompress(block, min(left, rows * stride))):
            block, left = inflater.unconsumed_tail, left - len(more)
            pending += more
            if len(pending) >= rows * stride:
                yield bytes(pending[: rows * stride])
                del pending[: rows * stride]
    if whole := len(pending) // stride * stride:
        yield bytes(pending[:whole])


def _data(file: BinaryIO) -> Iterator[bytes]:
    for kind, length in _chunks(file):
        while kind == b"IDAT" and (block := file.read(min(length, _BLOCK))):
            length -= len(block)
            yield block


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each one's kind and length, with the file at its data."""
    at = file.seek(8)
    while len(head := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        yield kind, length
        at = file.seek(at + 12 + length)
