"""JPEG, decoded at a half, a quarter or an eighth of its size where that is enough."""

import io
import math
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin

from sightword.encoder.windows import IMAGE_SIZE
from sightword.errors import ImageError
from sightword.inputs.formats.decoded import Decoded, orientation_of
from sightword.inputs.limits import Claim, check_rows, check_size

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # not a stuffed byte, a restart or padding
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_HUFFMAN, _LOSSLESS = (0xC0, 0xC1, 0xC2), (0xC3, 0xCB)
_SCAN, _END = 0xDA, 0xD9
_HEAD = 16_000_000  # bytes that hold any header, and the whole of most photos


class _Scan(NamedTuple):
    components: bytes
    coefficients: range
    final: bool  # it brings their last bit
    data: slice


def read(file: BinaryIO, claim: Claim) -> Decoded:
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    content = file.read(_HEAD)
    kind, at = next(((x, at) for x, at, _ in _segments(content) if x in _FRAMES), (0, 0))
    if not kind:
        raise ImageError("the image is damaged: its header is incomplete")
    height, width = struct.unpack_from(">HH", content, at + 5)
    check_size((width, height))
    # Pillow is shown a size of 1 x 1, since it would refuse a panorama that is never held whole.
    disguised = b"".join((content[: at + 5], b"\0\1\0\1", memoryview(content)[at + 9 :]))
    header = JpegImagePlugin.JpegImageFile(io.BytesIO(disguised))

    # Twice the encoder's size keeps the reduction faithful.
    room = 1 if kind in _LOSSLESS else min(width, height) // (2 * IMAGE_SIZE)
    scale = next(x for x in (8, 4, 2, 1) if x <= room or x == 1)
    size = math.ceil(width / scale), math.ceil(height / scale)
    progressive = "progressive" in header.info
    # Until its last scan, a progressive file keeps two bytes for each sample at full size.
    blocks = [across * down for _, across, down, _ in header.layer]
    samples = width * height * sum(blocks) // max(blocks) if progressive else 0
    claim(3 * length + 2 * samples + 12 * size[0] * size[1])

    content += file.read()
    if progressive and scale == 8 and kind in _HUFFMAN:
        content = _without_detail(content, header)
    # Adobe's programs, which write nearly all CMYK files, invert the inks.
    options = ("CMYK;I" if header.mode == "CMYK" else header.mode, "", scale, 0)
    try:
        image = Image.frombytes(header.mode, size, content, "jpeg", options)
    except ValueError:
        if kind not in _HUFFMAN:
            raise
        image = Image.frombytes(header.mode, size, content + bytes([0xFF, _END]), "jpeg", options)
        _check_cut(image, list(_scans(content)), header)
    image.info["icc_profile"] = header.info.get("icc_profile")
    return Decoded(image, (width, height), orientation_of(header))


def _segments(content: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's kind, start and end. A scan's data lies between its end and the next start."""
    end = 0
    while found := _MARKER.search(content, end):
        kind, start = found[0][1], found.start()
        end = found.end() + max(2, int.from_bytes(content[start + 2 : start + 4]))
        yield kind, start, end
        if kind == _END:
            return


def _scans(content: bytes) -> Iterator[_Scan]:
    segments = list(_segments(content))
    stops = [start for _, start, _ in segments[1:]] + [len(content)]
    for (kind, start, end), stop in zip(segments, stops, strict=True):
        if kind == _SCAN and end <= len(content):
            first, last, bits = content[end - 3 : end]
            components = content[start + 5 : end - 3 : 2]
            yield _Scan(components, range(first, last + 1), bits % 16 == 0, slice(end, stop))


def _finished(component: int, scans: list[_Scan]) -> bool:
    done = [x.coefficients for x in scans if x.final and component in x.components]
    return len(set().union(*done)) == 64


def _without_detail(content: bytes, header: JpegImagePlugin.JpegImageFile) -> bytes:
    """Empty the scans that cannot change a pixel at an eighth of the size: most of the work.

    A block then gives one pixel, its mean, unless its component is subsampled both ways. The scans'
    headers stay, or libjpeg would take the file for unfinished and blur it.
    """
    scans = list(_scans(content))
    if not all(_finished(name, scans) for name, *_ in header.layer):
        return content
    wide, tall = (max(x[i] for x in header.layer) for i in (1, 2))
    means = {name for name, across, down, _ in header.layer if across == wide or down == tall}
    kept, start = [], 0
    for scan in scans:
        if 0 not in scan.coefficients and scan.components[0] in means:
            kept.append(content[start : scan.data.start])
            start = scan.data.stop
    return b"".join([*kept, content[start:]])


def _check_cut(
    image: Image.Image, scans: list[_Scan], header: JpegImagePlugin.JpegImageFile
) -> None:
    """A cut is slight if every colour came, and the last scan of brightness at least began."""
    names = [name for name, *_ in header.layer]
    begun = {name for scan in scans for name in scan.components}
    if not begun.issuperset(names) or not _finished(names[0], scans):
        raise ImageError("the file is cut short: much of its detail is missing")
    # libjpeg paints the blocks that never came in middle grey.
    rows = np.asarray(image).reshape(image.height, -1)
    grey = (rows.min(axis=1) >= 127) & (rows.max(axis=1) <= 128)
    check_rows(int(np.cumprod(grey[::-1]).sum()), image.height)
