"""Find and exchange the XMP segment of a JPEG."""

import re
import struct
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from sightword.sidecars.fields import Refusal

LARGEST_PACKET = 65502

# A segment's marker, and the name that opens it.
XMP = (0xE1, b"http://ns.adobe.com/xap/1.0/\0")
EXTENSION = (0xE1, b"http://ns.adobe.com/xmp/extension/\0")
EXIF = (0xE1, b"Exif\0\0")
PHOTOSHOP = (0xED, b"Photoshop 3.0\0")
MPF = (0xE2, b"MPF\0")
JUMBF = (0xEB, b"JP")
_MARKER = re.compile(rb"\xff([^\x00\xff])")
_SCAN, _JFIF = 0xDA, 0xE0


class Segment(NamedTuple):
    start: int
    end: int
    marker: int
    body: bytes

    def is_a(self, kind: tuple[int, bytes]) -> bool:
        return self.marker == kind[0] and self.body.startswith(kind[1])


class Jpeg:
    def __init__(self, data: bytes | mmap) -> None:
        if data[:2] != b"\xff\xd8":
            raise Refusal("it is not a JPEG, whatever its name")
        self._data, self._segments, at = data, list[Segment](), 2
        while (found := _MARKER.search(data, at)) and found[1][0] != _SCAN:
            at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
            self._segments.append(
                Segment(found.start(), at, found[1][0], data[found.end() + 2 : at])
            )
        if not found:
            raise Refusal("the JPEG is damaged: it ends before its pixels")
        self._scan = found.start()

    def bodies(self, kind: tuple[int, bytes]) -> list[bytes]:
        return [x.body[len(kind[1]) :] for x in self._segments if x.is_a(kind)]

    @property
    def packet(self) -> bytes | None:
        return next(iter(self.bodies(XMP)), None)

    @property
    def extension(self) -> bytes:
        """What did not fit in the packet. Each piece opens with an id, a total and its offset."""
        return b"".join(x[40:] for x in sorted(self.bodies(EXTENSION), key=lambda x: x[:40]))

    def check_editable(self) -> None:
        if len(self.bodies(XMP)) > 1:
            raise Refusal("it has several XMP segments, and programs differ on which they read")
        if any(b"c2pa" in body for body in self.bodies(JUMBF)):
            raise Refusal("embedding would break the signature of its Content Credentials")
        end = self._data.find(b"\xff\xd9", self._scan)
        preview = end > 0 and b"\xff\xd8\xff" in self._data[end : end + 1024]
        # MPF's offsets can be mended and Samsung's count from the end, but a maker note's cannot.
        if preview and self.bodies(EXIF) and not self.bodies(MPF) and self._data[-4:] != b"SEFT":
            raise Refusal("embedding would make the camera lose track of the preview at its end")

    def with_packet(self, packet: bytes | None) -> bytes:
        new = b"" if packet is None else _segment(packet)
        start, end = self._place()
        growth, data = len(new) - (end - start), bytearray(self._data)
        for segment in self._segments:
            if segment.is_a(MPF):
                _mend_index(data, segment.start + 8, growth, growth if segment.start < start else 0)
        data[start:end] = new
        changed = bytes(data)
        if Jpeg(changed)._picture() != self._picture():
            raise Refusal("embedding would change more than its XMP")
        return changed

    def _place(self) -> tuple[int, int]:
        """Of the XMP segment, which belongs after JFIF and Exif."""
        if old := next((x for x in self._segments if x.is_a(XMP)), None):
            return old.start, old.end
        at = max((x.end for x in self._segments if x.marker == _JFIF or x.is_a(EXIF)), default=2)
        return at, at

    def _picture(self) -> list[bytes]:
        rest = [x.body for x in self._segments if not x.is_a(XMP) and not x.is_a(MPF)]
        return [*rest, self._data[self._scan :]]


def header(path: Path) -> Jpeg:
    """Only for reading its segments: the pixels are left on the disk."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return Jpeg(data)


def _segment(packet: bytes) -> bytes:
    if len(packet) > LARGEST_PACKET and (end := packet.rfind(b"<?xpacket end")) > 0:
        packet = packet[:end].rstrip() + packet[end:]  # the padding is there to be used
    if len(packet) > LARGEST_PACKET:
        raise Refusal(f"its XMP would outgrow the {LARGEST_PACKET:,} bytes that a JPEG allows")
    body = XMP[1] + packet
    return struct.pack(">BBH", 0xFF, XMP[0], len(body) + 2) + body


def _mend_index(data: bytearray, base: int, growth: int, shift: int) -> None:
    """MPF gives this picture's size, and the offsets from `base` of a gain map or a preview."""
    order = "<" if data[base : base + 2] == b"II" else ">"
    try:
        table = base + struct.unpack_from(f"{order}I", data, base + 4)[0]
        for row in range(struct.unpack_from(f"{order}H", data, table)[0]):
            tag, _, length, at = struct.unpack_from(f"{order}HHII", data, table + 2 + 12 * row)
            for entry in range(base + at + 4, base + at + length, 16) if tag == 0xB002 else ():
                size, offset = struct.unpack_from(f"{order}II", data, entry)
                mended = (size, offset + shift) if offset else (size and size + growth, 0)
                struct.pack_into(f"{order}II", data, entry, *mended)
    except struct.error as error:
        raise Refusal("its index of further pictures (MPF) is damaged") from error
