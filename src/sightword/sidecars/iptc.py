"""IPTC's older, binary metadata, and the Photoshop resources that carry it."""

import hashlib
import re

from sightword.sidecars import fields
from sightword.sidecars.fields import Item, Values
from sightword.sidecars.wording import legal

IPTC, DIGEST = 0x0404, 0x0425
LONGEST_KEYWORD = 64  # bytes; programs cut longer ones
_DATASETS = {25: fields.SUBJECT, 120: fields.DESCRIPTION, 5: fields.TITLE}
_RESOURCE = re.compile(rb"8BIM(..)(.)", re.DOTALL)
_DATASET = re.compile(rb"\x1c(.)(.)(..)", re.DOTALL)


def resources(data: bytes) -> dict[int, bytes]:
    found, at = {}, 0
    while head := _RESOURCE.match(data, at):
        at = head.end() + (head[2][0] | 1) + 4  # past a name padded to even length, and a size
        size = int.from_bytes(data[at - 4 : at])
        found[int.from_bytes(head[1])] = data[at : at + size]
        at += size + size % 2
    return found


def values(data: bytes) -> Values:
    found, at = Values(), 0
    while head := _DATASET.match(data, at):
        at = head.end() + int.from_bytes(head[3])
        if head[1] == b"\2" and (field := _DATASETS.get(head[2][0])):
            found.setdefault(field, []).append(Item(decoded(data[head.end() : at])))
    return found


def outranks_xmp(held: dict[int, bytes]) -> bool:
    """If the digest is stale, IPTC was edited last, and Adobe's programs prefer its keywords."""
    data = held.get(IPTC, b"")
    digests = {hashlib.md5(x, usedforsecurity=False).digest() for x in (data, data.rstrip(b"\0"))}
    return fields.SUBJECT in values(data) and DIGEST in held and held[DIGEST] not in digests


def decoded(text: bytes) -> str:
    """Programs write UTF-8 here without declaring it, and older ones Windows' Western set."""
    try:
        return legal(text.decode())
    except UnicodeDecodeError as error:
        if error.end == len(text) == LONGEST_KEYWORD:  # cut within a character
            return legal(text[: error.start].decode())
        return legal(text.decode("cp1252", "replace"))
