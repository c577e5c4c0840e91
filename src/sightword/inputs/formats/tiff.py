"""A huge TIFF in bands: each run of strips or tiles becomes a small TIFF that Pillow reads."""

import io
import math
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO

from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from sightword.errors import ImageError
from sightword.inputs import bands
from sightword.inputs.formats.decoded import Decoded
from sightword.inputs.limits import Claim, Size

# What a decoder needs to know, beside the layout.
_CODING = (
    *(Tag.ImageWidth, Tag.BitsPerSample, Tag.Compression, Tag.PhotometricInterpretation),
    *(Tag.FillOrder, Tag.SamplesPerPixel, Tag.PlanarConfiguration, Tag.T4Options, Tag.T6Options),
    *(Tag.Predictor, Tag.ColorMap, Tag.TileWidth, Tag.TileLength, Tag.ExtraSamples),
    *(Tag.SampleFormat, Tag.JPEGTables, Tag.YCbCrCoefficients, Tag.YCbCrSubSampling),
    *(Tag.ReferenceBlackWhite, Tag.InterColorProfile),
)
Piece = tuple[int, int]  # the offset and length of a strip or tile


def first_page(file: BinaryIO) -> Tags:
    """Its tags, which are empty if the file is not a TIFF."""
    file.seek(0)
    head = file.read(16)
    if head[:4] not in TiffImagePlugin.PREFIXES:
        return Tags()
    tags = Tags(head if 43 in head[2:4] else head[:8])  # 43 marks a BigTIFF
    file.seek(tags.next)
    tags.load(file)
    return tags


def size_of(tags: Tags) -> Size:
    return tags.get(Tag.ImageWidth, 0), tags.get(Tag.ImageLength, 0)


def read(file: BinaryIO, tags: Tags, claim: Claim) -> Decoded:
    size, (pieces, rows) = size_of(tags), _pieces(tags)
    if max(offset + length for offset, length in pieces) > file.seek(0, io.SEEK_END):
        raise ImageError("the file is cut short")
    together = math.ceil(bands.band_height(size[0]) / rows)
    claim(bands.memory(size, rows * together))
    image = bands.shrink(_bands(file, tags, pieces, rows, together), size)
    return Decoded(image, size, tags.get(Tag.Orientation, 1))


def _planes(tags: Tags) -> int:
    return tags.get(Tag.SamplesPerPixel, 1) if tags.get(Tag.PlanarConfiguration) == 2 else 1


def _pieces(tags: Tags) -> tuple[list[Piece], int]:
    """In the file's order, with the number of rows in each."""
    width, height = size_of(tags)
    if Tag.TileOffsets in tags:
        tiles = zip(tags[Tag.TileOffsets], tags[Tag.TileByteCounts], strict=True)
        return list(tiles), tags[Tag.TileLength]
    offsets, rows = tags[Tag.StripOffsets], min(height, tags.get(Tag.RowsPerStrip, height))
    if tags.get(Tag.Compression, 1) != 1:
        return list(zip(offsets, tags[Tag.StripByteCounts], strict=True)), rows
    # Uncompressed pixels often lie in one strip, which can be cut at any row.
    bits = tags.get(Tag.BitsPerSample, (1,))[0] * tags.get(Tag.SamplesPerPixel, 1) // _planes(tags)
    stride, strips = math.ceil(width * bits / 8), math.ceil(height / rows)
    return [
        (offsets[plane * strips + row // rows] + row % rows * stride, stride)
        for plane in range(_planes(tags))
        for row in range(height)
    ], 1


def _bands(
    file: BinaryIO, tags: Tags, pieces: list[Piece], rows: int, together: int
) -> Iterator[Image.Image]:
    (width, height), per_plane = size_of(tags), len(pieces) // _planes(tags)
    across = math.ceil(width / tags.get(Tag.TileWidth, width))
    for top in range(0, height, rows * together):
        first = top // rows * across
        run, data = range(first, min(first + together * across, per_plane)), []
        for plane in range(_planes(tags)):
            for offset, length in (pieces[plane * per_plane + i] for i in run):
                file.seek(offset)
                data.append(file.read(length))
        yield _band(tags, min(rows * together, height - top), rows, data)


def _band(whole: Tags, height: int, rows: int, data: list[bytes]) -> Image.Image:
    tags = Tags(prefix=whole.prefix)
    for tag in filter(whole.__contains__, _CODING):
        tags.tagtype[tag] = whole.tagtype[tag]
        tags[tag] = whole[tag]
    tags[Tag.ImageLength] = height
    lengths = tuple(map(len, data))
    offsets = tuple(accumulate(lengths[:-1], initial=0))
    if Tag.TileWidth in tags:
        tags[Tag.TileByteCounts], tags[Tag.TileOffsets] = lengths, offsets
        start = tags.save(io.BytesIO())  # Pillow adds this by itself only to the offsets of strips
        tags[Tag.TileOffsets] = tuple(start + x for x in offsets)
    else:
        tags[Tag.StripByteCounts], tags[Tag.StripOffsets] = lengths, offsets
        tags[Tag.RowsPerStrip] = rows
    file = io.BytesIO()
    tags.save(file)
    file.writelines(data)
    file.seek(0)
    return TiffImagePlugin.TiffImageFile(file)
