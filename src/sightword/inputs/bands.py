"""Shrink a huge picture as its rows arrive, so that it is never held whole."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

from PIL import Image

from sightword.inputs.colours import to_rgb
from sightword.inputs.limits import Size, check_rows

BAND = 2_000_000  # pixels decoded at a time
_KEPT = 4_000_000  # a shrunk picture has from one to four times as many pixels


def factor(size: Size) -> int:
    return max(1, math.isqrt(size[0] * size[1] // _KEPT))


def band_height(width: int) -> int:
    return max(1, BAND // width)


def memory(size: Size, rows: int) -> int:
    """The bytes needed to shrink from bands of so many rows."""
    return 8 * size[0] * size[1] // factor(size) + 12 * size[0] * rows + 64 * BAND


def _cut(image: Image.Image) -> Iterator[Image.Image]:
    rows = band_height(image.width)
    if image.height <= 2 * rows:
        yield image
        return
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def shrink(bands: Iterable[Image.Image], size: Size) -> Image.Image:
    """Bands may have any height, so each is only narrowed, and the rows are merged at the end."""
    by, top, narrow = factor(size), 0, None
    for band in chain.from_iterable(map(_cut, bands)):
        # The white of these two modes is known only once all the values are.
        band = band.convert("F") if band.mode in ("I", "F") else to_rgb(band)
        narrow = narrow or Image.new(band.mode, (math.ceil(size[0] / by), size[1]))
        narrow.paste(band.reduce((by, 1)), (0, top))
        top += band.height
    check_rows(size[1] - top, size[1])
    assert narrow
    return narrow.reduce((1, by))
