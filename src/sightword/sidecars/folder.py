"""Which pictures in a folder lay claim to which sidecar."""

import os
from collections import defaultdict
from collections.abc import Sequence

from sightword.inputs.formats import raw
from sightword.inputs.formats.reader import HEIF, JPEG
from sightword.inputs.names import folded, is_picture
from sightword.sidecars.fields import Refusal


def is_a(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def is_raw(name: str) -> bool:
    return is_a(name, raw.SUFFIXES)


def is_proprietary(name: str) -> bool:
    """A RAW file that programs do not write inside."""
    return is_raw(name) and not is_a(name, (".dng",))


def stem(name: str) -> str:
    return os.path.splitext(name)[0]


def one_photo(names: Sequence[str], sidecar: str) -> Sequence[str]:
    """A camera's RAW and JPEG are one photo. Any other two may be different pictures."""
    developed = sum(is_a(name, JPEG + HEIF) for name in names)
    if len(names) > 1 and (len(names), sum(map(is_raw, names)), developed) != (2, 1, 1):
        raise Refusal(f"{' and '.join(names)} would share {sidecar}: rename one")
    return names


class Folder:
    """Names that differ only in case are one name, as they are on macOS, Windows and cards."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._by_stem = defaultdict[str, list[str]](list)
        for name in sorted(os.listdir(path or ".")):
            self._by_stem[folded(stem(name))].append(name)

    def namesakes(self, name: str) -> list[str]:
        """The pictures with this one's stem, itself included, whether or not a call names them."""
        return [x for x in self._by_stem[folded(stem(name))] if is_picture(x)]

    def twins(self, name: str) -> list[str]:
        return [x for x in self.namesakes(name) if folded(x) == folded(name)]

    def owners(self, name: str) -> list[str]:
        """The pictures that photo.xmp is about, if it is this one's. A RAW file has first claim."""
        names = self.namesakes(name)
        if any(map(is_proprietary, names)):
            names = [x for x in names if is_proprietary(x) or is_a(x, JPEG + HEIF)]
        return names if set(names) & set(self.twins(name)) else []

    def find(self, base: str, suffix: str) -> str | None:
        """The sidecar that exists, with its suffix in any case."""
        names = self._by_stem.get(folded(base), ())
        found = (x for x in names if x[len(base) :].lower() == suffix and x.startswith(base))
        usual = base + suffix
        return usual if os.path.lexists(os.path.join(self.path, usual)) else next(found, None)
