"""Any mode, depth and colour space, as the 8-bit RGB that a viewer would show."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from sightword.errors import ImageError

_PROBE = Image.fromarray(np.array([[[160, 96, 96], [96, 160, 96], [96, 96, 160]]], np.uint8))
# The encoder learned from pixels as stored, Adobe RGB and Display P3 among them. Those move the
# probe by less than this, and ProPhoto and linear profiles by more.
_NEAR_SRGB = 56


def to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        # Pillow would clip these to white, not scale them.
        bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        image = from_array(np.asarray(image) / np.float32(2**bits - 1))
    elif image.mode in ("I", "F"):
        image = from_array(np.asarray(image))
    elif image.mode == "CMYK" and profile:
        image, profile = _to_srgb(image, profile), None
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return _to_srgb(rgb, profile) if profile and _far_from_srgb(profile) else rgb


def from_array(array: np.ndarray) -> Image.Image:
    """The full range is the first of 1, 255 and 65535 that holds the values."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise ImageError(f"an array must be [height, width, 1, 3 or 4 channels], not {array.shape}")
    if array.dtype != np.uint8:
        low, high = array.min(), array.max()
        if not 0 <= low <= high <= 65535:
            raise ImageError(f"pixel values run from {low} to {high}, outside 0 to 65535")
        full = next(limit for limit in (1, 255, 65535) if high <= limit)
        array = np.rint(array * np.float32(255 / full)).astype(np.uint8)
    return Image.fromarray(array)


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """Like a viewer, ignores a profile that is damaged or is for another mode."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        shown = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
    except ImageCms.PyCMSError:
        return image
    return shown or image


@lru_cache(16)
def _far_from_srgb(profile: bytes) -> bool:
    moved = np.asarray(_to_srgb(_PROBE, profile), int) - np.asarray(_PROBE)
    return bool(np.abs(moved).max() > _NEAR_SRGB)
