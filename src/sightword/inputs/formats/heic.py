"""HEIC, without registering a plugin that would change Pillow for the whole process."""

from typing import BinaryIO

from sightword.extras import needs
from sightword.inputs.formats.decoded import Decoded
from sightword.inputs.limits import Claim, check_size

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def recognises(head: bytes) -> bool:
    """AVIF has the same container, and may share its general brands."""
    brands = head[8 : int.from_bytes(head[:4])]
    return head[4:8] == b"ftyp" and brands[:4] in _BRANDS and b"avi" not in brands


def read(file: BinaryIO, claim: Claim) -> Decoded:
    with needs("heic", "reading HEIC files"):
        import pillow_heif

    heif = pillow_heif.open_heif(file)
    check_size(heif.size)
    claim(12 * heif.size[0] * heif.size[1])
    image = heif.to_pillow()
    # libheif has made the container's turns, and the EXIF tag only repeats them.
    return Decoded(image, image.size)
