"""Where each program looks for a picture's words."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sightword.inputs.formats.reader import HEIF, JPEG
from sightword.sidecars.fields import Refusal
from sightword.sidecars.folder import Folder, is_a, is_proprietary, is_raw, one_photo, stem
from sightword.sidecars.targets import Target

Kind = Literal["txt", "xmp", "jpeg"]


class Place(NamedTuple):
    kind: Kind
    name: str
    about: Sequence[str] = ()  # the pictures whose embedded words it could hide


def places(folder: Folder, name: str, to: Target, embed: bool) -> Iterator[Place]:
    def short(kind: Kind, names: Sequence[str]) -> Place:
        file = folder.find(stem(name), f".{kind}") or f"{stem(name)}.{kind}"
        return Place(kind, file, one_photo(names, file))

    if inside := embed and is_a(name, JPEG):
        yield Place("jpeg", name, [name])
    if to == "txt":
        yield short("txt", folder.namesakes(name))
    elif to != "lightroom":
        long = folder.find(name, ".xmp")
        # A new photo.nef.xmp would shadow photo.xmp, and Immich stays with the one it knows.
        shared = (to == "immich" or not long) and folder.find(stem(name), ".xmp")
        if owners := folder.owners(name) if shared else []:
            yield short("xmp", owners)
        if long or not (owners or inside):
            yield Place("xmp", long or f"{name}.xmp", one_photo(folder.twins(name), f"{name}.xmp"))
    elif _has_adobe_sidecar(name):
        names = [x for x in folder.namesakes(name) if _has_adobe_sidecar(x)]
        pair = folder.owners(name)
        yield short("xmp", pair if is_raw(name) and len(names) == 1 and len(pair) == 2 else names)
    elif not is_a(name, JPEG):
        raise Refusal(
            "Lightroom reads no sidecar for this format, and only a JPEG can be embedded in"
        )
    elif not inside:
        raise Refusal("Lightroom reads no sidecar for a JPEG: add --embed to write inside it")


def _has_adobe_sidecar(name: str) -> bool:
    return is_a(name, HEIF) or is_proprietary(name)


def every_place(folder: Folder, name: str) -> Iterator[Place]:
    if is_a(name, JPEG):
        yield Place("jpeg", name)
    if long := folder.find(name, ".xmp"):
        yield Place("xmp", long)
    if folder.owners(name) and (short := folder.find(stem(name), ".xmp")):
        yield Place("xmp", short)
    yield Place("txt", folder.find(stem(name), ".txt") or f"{stem(name)}.txt")  # or just its note
