"""Decode one picture, as a viewer would show it."""

import io
import os
import re
import stat
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from sightword.encoder.windows import IMAGE_SIZE
from sightword.errors import ImageError, SightwordError, cause_of
from sightword.inputs import bands
from sightword.inputs.colours import from_array, to_rgb
from sightword.inputs.formats.decoded import Decoded
from sightword.inputs.formats.reader import decode, loaded
from sightword.inputs.limits import BUDGET, HUGE, Claim


@dataclass(frozen=True)
class Member:
    """An image that has a name but lives in memory, as one from a shard does."""

    path: str
    content: bytes = field(repr=False)


Source = str | os.PathLike[str] | bytes | Member | Image.Image | np.ndarray

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # uint8 [224, 224, 3]
    width: int  # of the upright original
    height: int
    upright: Image.Image  # RGB; a large picture comes reduced


def read_picture(source: Source) -> Picture:
    try:
        with BUDGET.share() as claim:
            return _picture(_decoded(source, claim))
    except ImageError:
        raise
    except SightwordError as error:  # a missing extra fails this picture, not the run
        raise ImageError(str(error)) from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"the image is too large for the way it is stored: {error}") from error
    except MemoryError as error:
        raise ImageError("there is not enough memory to decode the image") from error
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise ImageError(cause_of(error, f"the image is damaged: {error}")) from error


def _decoded(source: Source, claim: Claim) -> Decoded:
    if isinstance(source, np.ndarray):
        return loaded(from_array(source))
    if isinstance(source, Image.Image):
        return loaded(source)
    if isinstance(source, bytes):
        return decode(io.BytesIO(source), "", claim)
    if isinstance(source, Member):
        return decode(io.BytesIO(source.content), source.path, claim)
    if not isinstance(source, str | os.PathLike):
        raise ImageError(f"expected a path, bytes, a PIL image or an array, not {type(source)}")
    if cause := not_a_file(source):
        raise ImageError(cause)
    with open(source, "rb") as file:
        return decode(file, os.fspath(source), claim)


def not_a_file(path: str | os.PathLike[str]) -> str | None:
    """Why this must not be opened, if it exists: a pipe or a device could wait for ever."""
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        if re.match("https?:/", os.fspath(path)):
            return "a URL, and Sightword fetches no pictures: download it first"
        return "a link that leads nowhere" if os.path.islink(path) else None
    if stat.S_ISDIR(mode):
        return "a folder, not an image"
    return None if stat.S_ISREG(mode) else "a pipe or a device, not a file"


def _picture(decoded: Decoded) -> Picture:
    image, (width, height), orientation = decoded
    if image.width * image.height > HUGE:
        image = bands.shrink([image], image.size)
    upright = to_rgb(image)
    if orientation in _UPRIGHT:
        upright = upright.transpose(_UPRIGHT[orientation])
    if orientation in (5, 6, 7, 8):
        width, height = height, width
    small = upright.resize((IMAGE_SIZE, IMAGE_SIZE), Image.Resampling.BILINEAR)
    if (by := bands.factor(upright.size)) > 1:  # every core keeps one, outside the budget
        upright = upright.reduce(by)
    return Picture(np.asarray(small), width, height, upright)
