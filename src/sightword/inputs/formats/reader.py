"""Tell a file's format from its content, and decode it within the limits."""

import io
from typing import BinaryIO

from PIL import Image

from sightword.errors import ImageError
from sightword.inputs import bands
from sightword.inputs.formats import heic, jpeg, png, raw, tiff
from sightword.inputs.formats.decoded import Decoded, orientation_of
from sightword.inputs.limits import HUGE, MISSING, Claim, check_size

JPEG = (".jpg", ".jpeg", ".jpe", ".jfif")
HEIF = (".heic", ".heif", ".hif", ".avif")
_OTHERS = (".png", ".webp", ".tif", ".tiff", ".gif", ".bmp", ".jp2", ".ppm", ".pgm")
SUFFIXES = (*JPEG, *HEIF, *_OTHERS, *raw.SUFFIXES)
# Bytes a pixel that each decoder takes. Pillow's others include some that start programs (EPS).
_MEMORY = {
    "PNG": 4,
    "TIFF": 8,
    "GIF": 2,
    "BMP": 4,
    "PPM": 4,
    "WEBP": 16,
    "AVIF": 12,
    "JPEG2000": 20,
}
_MAX_PADDED = 200_000_000  # bytes


def decode(file: BinaryIO, name: str, claim: Claim) -> Decoded:
    """`name` only marks the kinds of RAW file that have no signature."""
    if not (head := file.read(64)):
        raise ImageError("the file is empty")
    if head.startswith(b"\xff\xd8\xff"):
        return jpeg.read(file, claim)
    if heic.recognises(head):
        return heic.read(file, claim)
    format, tags = _format(head), tiff.first_page(file)
    if format in ("TIFF", None) and raw.recognises(head, tags, name):
        return raw.read(file, claim)
    if not format:
        raise ImageError("not an image, or not in a format that Sightword reads")
    check_size(size := tiff.size_of(tags))
    if size[0] * size[1] > HUGE:
        return tiff.read(file, tags, claim)
    if format == "PNG":
        return _png(file, claim)
    try:
        return _whole(_open(file, format), claim)
    except (OSError, ValueError):
        # Zeros may stand in for a lost end. If more than that is lost, this fails as well.
        if (length := file.seek(0, io.SEEK_END)) > _MAX_PADDED:
            raise
        file.seek(0)
        padded = io.BytesIO(file.read() + bytes(int(length * MISSING)))
        return _whole(_open(padded, format), claim)


def _format(head: bytes) -> str | None:
    Image.init()
    tests = {name: Image.OPEN[name][1] for name in _MEMORY if name in Image.OPEN}
    return next(
        (name for name, accepts in tests.items() if accepts and accepts(head) is True), None
    )


def _open(file: BinaryIO, format: str) -> Image.Image:
    file.seek(0)
    image = Image.OPEN[format][0](file, "")
    check_size(image.size)
    return image


def _png(file: BinaryIO, claim: Claim) -> Decoded:
    image = _open(file, "PNG")
    if image.info.get("interlace"):
        return _whole(image, claim)
    if image.width * image.height > HUGE:
        return png.read(file, image, claim)
    try:
        return _whole(image, claim)
    except (OSError, SyntaxError):
        return png.read(file, _open(file, "PNG"), claim)


def _whole(image: Image.Image, claim: Claim) -> Decoded:
    pixels = image.width * image.height
    if pixels > HUGE:
        after = bands.memory(image.size, bands.band_height(image.width))
    else:
        after = (4 if image.mode == "RGB" else 12) * pixels  # the copies on the way to upright RGB
    claim(_MEMORY[str(image.format)] * pixels + after)
    return loaded(image)


def loaded(image: Image.Image) -> Decoded:
    image.load()  # first, since the TIFF reader turns its image upright and drops the tag
    return Decoded(image, image.size, orientation_of(image))
