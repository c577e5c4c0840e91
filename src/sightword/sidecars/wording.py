"""Labels and captions as files may hold them, and captions that nobody wrote."""

import re
import unicodedata
from collections.abc import Iterable

from sightword.results import Result
from sightword.sidecars.fields import Item

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BRANDS = "OLYMPUS|(KONICA )?MINOLTA|KONICA|SANYO|SAMSUNG|KODAK|PENTAX|RICOH|VIVITAR|LEICA|GE"
_FILLER = re.compile(
    rf"(({_BRANDS}) )?DIGITAL (STILL )?CAMERA|SONY DSC|SAMSUNG( CSC| CAMERA PICTURES)?"
    r"|<(Digimax|KENOX|Samsung|SAMSUNG|VLUU) .*>|Exif_JPEG_\w+|DCIM[\\/]\d{3}\S*|DC\d{4}[A-Z]"
    r"|default|cof|dav|mde|oznor|rhdr|sdr|"  # from drones and phones, and nothing at all
)


def legal(text: str) -> str:
    return _NOT_XML.sub(" ", text).strip()


def caption_of(result: Result) -> str:
    return " ".join(legal(result.caption or "").split())


def labels_of(result: Result) -> list[str]:
    """Programs cut a keyword at a comma, and take a slash or a bar for a level."""
    labels = (" ".join(re.sub("[,/|]", " ", legal(tag.label)).split()) for tag in result.tags)
    return list(dict.fromkeys(filter(None, labels)))


def normal(text: str) -> str:
    """The same for a value however a program composes accents and joins levels."""
    return unicodedata.normalize("NFC", text.strip()).replace("/", "|")


def meant(items: Iterable[Item]) -> list[Item]:
    """Without what cameras put in place of a caption."""
    return [item for item in items if not _FILLER.fullmatch(item.text.strip())]
