"""A camera's RAW file, by the preview in it: quicker, and as the photographer saw it."""

import io
import re
from typing import Any, BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Tags

from sightword.encoder.windows import IMAGE_SIZE
from sightword.errors import ImageError
from sightword.extras import needs
from sightword.inputs.colours import from_array
from sightword.inputs.formats import jpeg
from sightword.inputs.formats.decoded import Decoded
from sightword.inputs.limits import Claim, check_size

SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"),
    *(".rw2", ".rwl", ".pef", ".srw", ".kdc", ".dcr", ".mrw", ".erf", ".mef", ".mos", ".3fr"),
    ".iiq",
)
# CR2, CR3, CRW, ORF, RW2, RAF and MRW
_SIGNATURE = re.compile(
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILM|\0MRM", re.DOTALL
)
_MOSAIC = 32803
_ORIENTATION = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips


def recognises(head: bytes, tags: Tags, name: str) -> bool:
    """Many kinds are TIFFs whose first page is a thumbnail, which Pillow would read unaware."""
    thumbnail = tags.get(Tag.NewSubfileType, 0) == 1 and Tag.SubIFDs in tags
    sensor = Tag.DNGVersion in tags or tags.get(Tag.PhotometricInterpretation) == _MOSAIC
    named = name.lower().endswith(SUFFIXES)
    return bool(named or thumbnail or sensor or _SIGNATURE.match(head))


def read(file: BinaryIO, claim: Claim) -> Decoded:
    with needs("raw", "reading camera RAW files"):
        import rawpy

    claim(2 * file.seek(0, io.SEEK_END))
    file.seek(0)
    try:
        with rawpy.imread(file) as raw:
            sizes = raw.sizes
            size = sizes.crop_width or sizes.width, sizes.crop_height or sizes.height
            check_size(size)
            orientation = _ORIENTATION[sizes.flip % 8]
            if not (preview := _preview(raw, claim)):
                claim(12 * sizes.raw_width * sizes.raw_height)
                pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
                return Decoded(from_array(pixels), size, orientation)
    except rawpy.LibRawError as error:
        raise ImageError("the RAW file is damaged, or from a camera that LibRaw lacks") from error
    # Cameras store the preview as the sensor lies, but some converters turn it first.
    width, height = preview.size
    if orientation > 4 and (width - height) * (size[0] - size[1]) < 0:
        return Decoded(preview.image, (size[1], size[0]))
    return Decoded(preview.image, size, orientation)


def _preview(raw: Any, claim: Claim) -> Decoded | None:
    """Unless it is missing, damaged or a mere thumbnail."""
    import rawpy

    try:
        data = raw.extract_thumb().data
        if isinstance(data, bytes):
            preview = jpeg.read(io.BytesIO(data), claim)
        else:
            preview = Decoded(image := from_array(data), image.size)
    except (rawpy.LibRawError, ImageError, OSError, SyntaxError, ValueError):
        return None
    return preview if max(preview.size) >= 2 * IMAGE_SIZE else None
