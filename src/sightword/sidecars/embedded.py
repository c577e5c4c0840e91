"""What people wrote inside a picture, which a sidecar or new XMP would hide."""

import warnings
from contextlib import suppress

from sightword.errors import SightwordError
from sightword.sidecars import fields, iptc, jpeg, keywords
from sightword.sidecars.containers import DESCRIPTION, RATING, XP_KEYWORDS, XP_TITLE, Blocks, blocks
from sightword.sidecars.fields import Item, Refusal, Values
from sightword.sidecars.packet import Packet
from sightword.sidecars.record import Record
from sightword.sidecars.retract import retract
from sightword.sidecars.wording import legal


def embedded(path: str) -> list[Values]:
    """From XMP, IPTC and Exif, in that order, less what Sightword itself embedded."""
    (found, exif), record, sources = _readable(path), Record(), []
    for data in filter(None, found.xmp):
        with suppress(Refusal):  # what no program can read cannot be hidden
            packet = Packet(data)
            if earlier := Record.read(packet):
                record = earlier
                retract(packet, record)
            sources.append(packet.values())
    xmp = list(sources)

    def is_own(field: fields.Field, text: str) -> bool:
        """Programs that save to a picture repeat its XMP in the older blocks, cut to fit."""
        origin = fields.DESCRIPTION if field == fields.TIFF_DESCRIPTION else field
        cut = field == fields.SUBJECT and len(text.encode()) > iptc.LONGEST_KEYWORD - 4
        repeated = cut and any(keywords.leaf(path).startswith(text) for path in keywords.union(xmp))
        return not repeated and not record.said(origin, text)

    for values in (iptc.values(found.iptc), exif):
        sources.append({x: [y for y in values[x] if is_own(x, y.text)] for x in values})
    return sources


def check_visible(file: jpeg.Jpeg) -> None:
    """Refuse a JPEG in which other metadata would win over a changed packet."""
    if iptc.outranks_xmp(iptc.resources(b"".join(file.bodies(jpeg.PHOTOSHOP)))):
        raise Refusal(
            "its IPTC keywords were edited after its XMP and would hide new ones: "
            "read and save its metadata in your photo program first"
        )
    if file.extension and not Packet(file.extension).values().keys().isdisjoint(fields.WRITTEN):
        raise Refusal("its keywords or captions are in extended XMP, which Sightword cannot edit")


def _readable(path: str) -> tuple[Blocks, Values]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's, about odd Exif
            return (found := blocks(path)), _exif(found)
    except Exception as error:  # Pillow's readers raise many kinds of error on damaged files
        if isinstance(error, SightwordError) or getattr(error, "errno", None):
            raise
        return Blocks(), {}


def _exif(found: Blocks) -> Values:
    def windows(tag: int) -> str:
        return legal(found.exif.get(tag, b"").decode("utf-16-le", "replace"))

    texts = {
        fields.TIFF_DESCRIPTION: [iptc.decoded(found.exif.get(DESCRIPTION, b"").split(b"\0")[0])],
        fields.SUBJECT: windows(XP_KEYWORDS).split(";"),
        fields.TITLE: [windows(XP_TITLE)],
        fields.RATING: [str(stars)] if (stars := found.exif.get(RATING)) in range(1, 6) else [],
    }
    return {field: [Item(text.strip()) for text in texts[field] if text] for field in texts}
