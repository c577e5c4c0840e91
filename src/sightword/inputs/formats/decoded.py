"""What every reader returns."""

from typing import NamedTuple

from PIL import ExifTags, Image

from sightword.inputs.limits import Size


class Decoded(NamedTuple):
    image: Image.Image  # may be reduced
    size: Size  # of the original, lying as `image` does
    orientation: int = 1  # EXIF's number for the turn that is still to be made


def orientation_of(image: Image.Image) -> int:
    try:
        # The base class's method reads `info` alone, where a PNG's would decode all the pixels.
        return int(Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata raises many kinds of error, and the pixels are still good
        return 1
