"""Find the blocks of metadata in a picture's file, without decoding its pixels."""

import io
import re
import struct
from collections.abc import Mapping
from mmap import ACCESS_READ, mmap
from typing import IO, Any, NamedTuple

from PIL import AvifImagePlugin, PngImagePlugin, TiffImagePlugin, TiffTags, WebPImagePlugin

from sightword.extras import needs
from sightword.sidecars import iptc, jpeg

DESCRIPTION, RATING, XP_TITLE, XP_KEYWORDS = 0x010E, 0x4746, 0x9C9B, 0x9C9E
_XMP, _IPTC, _PHOTOSHOP = 0x02BC, 0x83BB, 0x8649
_HEAD = 4 << 20  # bytes searched in a format that is not understood


class Blocks(NamedTuple):
    xmp: tuple[bytes | None, ...] = ()
    exif: Mapping[int, Any] = {}
    iptc: bytes = b""


def blocks(path: str) -> Blocks:
    with open(path, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        if data[:2] == b"\xff\xd8":
            return _jpeg(jpeg.Jpeg(data))
        if data[:2] in (b"II", b"MM"):  # TIFF, and most camera RAW
            tags = _tags(file)
            held = tags.get(_IPTC) or iptc.resources(tags.get(_PHOTOSHOP, b"")).get(iptc.IPTC, b"")
            return Blocks((tags.get(_XMP),), tags, held)
        if data[:4] == b"\x89PNG":
            return _from_info(_png(file))
        if data[8:12] == b"WEBP":
            return _from_info(WebPImagePlugin.WebPImageFile(file).info)
        if data[4:11] == b"ftypavi":
            return _from_info(AvifImagePlugin.AvifImageFile(file).info)
        if data[4:8] == b"ftyp" and data[8:12] != b"crx ":
            with needs("heic", "reading HEIC"):
                import pillow_heif
            return _from_info(pillow_heif.open_heif(file).info)
        # CR3, RAF, GIF and JPEG 2000 hold their packet as plain text.
        head = data[:_HEAD]
        start, end = head.find(b"<x:xmpmeta"), re.search(b"</x:xmpmeta>", head)
        return Blocks((head[start : end.end()],) if end else ())


def _jpeg(file: jpeg.Jpeg) -> Blocks:
    exif = _tags(io.BytesIO(b"".join(file.bodies(jpeg.EXIF))))
    held = iptc.resources(b"".join(file.bodies(jpeg.PHOTOSHOP))).get(iptc.IPTC, b"")
    return Blocks((file.packet, file.extension), exif, held)


def _png(file: IO[bytes]) -> Mapping[Any, Any]:
    """Pillow reaches text that follows the pixels only by decoding them."""
    file.seek(8)
    stream = PngImagePlugin.PngStream(file)
    while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
        at, size = file.tell(), int.from_bytes(head[:4])
        if head[4:] in (b"iTXt", b"tEXt", b"zTXt", b"eXIf"):
            stream.call(head[4:], at, size)
        file.seek(at + size + 4)
    return stream.im_info


def _from_info(info: Mapping[Any, Any]) -> Blocks:
    def profile(name: str) -> bytes:  # in a PNG: a blank line, a name, a size, then hexadecimal
        return bytes.fromhex("".join(info.get(f"Raw profile type {name}", "").split("\n")[3:]))

    exif = (info.get("exif") or profile("exif")).removeprefix(jpeg.EXIF[1])
    held = profile("iptc")
    held = iptc.resources(held).get(iptc.IPTC, held)
    return Blocks((info.get("xmp") or profile("xmp"),), _tags(io.BytesIO(exif)), held)


def _tags(file: IO[bytes]) -> Mapping[int, Any]:
    """From the first directory, as bytes but for the rating."""
    head = file.read(16)
    if head[:2] not in (b"II", b"MM") or len(head) < 16:
        return {}
    if head[2:4] not in (b"+\0", b"\0+"):  # unless BigTIFF; ORF and RW2 have their own numbers
        head = head[:2] + struct.pack("<H" if head[:2] == b"II" else ">H", 42) + head[4:8]
    tags = TiffImagePlugin.ImageFileDirectory_v2(head)
    file.seek(tags.next)
    tags.load(file)
    wanted = set(tags) & {DESCRIPTION, RATING, XP_TITLE, XP_KEYWORDS, _XMP, _IPTC, _PHOTOSHOP}
    for tag in wanted - {RATING}:  # or IPTC would come as integers, and text as Latin-1
        tags.tagtype[tag] = TiffTags.BYTE
    return {tag: tags[tag] for tag in wanted}
