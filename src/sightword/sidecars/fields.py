"""The XMP properties that photo programs keep keywords and captions in."""

from functools import cache
from typing import NamedTuple

from sightword.errors import SightwordError

FAMILY = "urn:sightword:xmp/"  # our namespace, less its version
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "Windows": "http://ns.microsoft.com/photo/1.0",  # the same, as Windows and ExifTool spell it
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "sightword": f"{FAMILY}1.0/",
}


class Refusal(SightwordError):
    """One file cannot be changed safely, and is left as it is."""


class Field(NamedTuple):
    name: str
    array: str | None = None  # Bag, Seq or Alt; None for plain text

    @property
    def tag(self) -> str:
        return _tag(self.name)


@cache
def _tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


class Item(NamedTuple):
    text: str
    language: str = "x-default"


Values = dict[Field, list[Item]]

SUBJECT = Field("dc:subject", "Bag")
HIERARCHY = Field("lr:hierarchicalSubject", "Bag")
TAGS_LIST = Field("digiKam:TagsList", "Seq")
DESCRIPTION = Field("dc:description", "Alt")
TIFF_DESCRIPTION = Field("tiff:ImageDescription", "Alt")
ALT_TEXT = Field("Iptc4xmpCore:AltTextAccessibility", "Alt")
TITLE = Field("dc:title", "Alt")
RATING = Field("xmp:Rating")
COLOUR = Field("xmp:Label")
RECORD = Field("sightword:Added")

# Never added to, but programs repeat keywords and captions in them.
MICROSOFT = (Field("MicrosoftPhoto:LastKeywordXMP", "Bag"), Field("Windows:LastKeywordXMP", "Bag"))
MEDIAPRO = Field("mediapro:CatalogSets", "Bag")
WEIGHTED = Field("lr:weightedFlatSubject", "Bag")
CATEGORIES = Field("acdsee:categories")
NOTES = Field("acdsee:notes")
COMMENT = Field("exif:UserComment", "Alt")

PATHS = (HIERARCHY, TAGS_LIST)
CARRIED = (TITLE, RATING, COLOUR)  # not ours to say, but a new sidecar would hide them
# Paths come first, since whether a flat keyword stays depends on them.
WRITTEN = (*PATHS, SUBJECT, DESCRIPTION, TIFF_DESCRIPTION, ALT_TEXT, *CARRIED)
KNOWN = (*WRITTEN, *MICROSOFT, MEDIAPRO, WEIGHTED, CATEGORIES, NOTES, COMMENT, RECORD)
