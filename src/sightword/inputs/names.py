"""Which names in a folder or an archive are pictures, and which are to be passed over."""

import glob
import os
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath

from sightword.inputs.formats.reader import SUFFIXES

# Thumbnails, snapshots and bins of NAS boxes, Windows, macOS and Lightroom.
_CLUTTER = {
    *("@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "@__thumb", "__macosx"),
    *("$recycle.bin", "system volume information", "lost+found"),
}


def is_picture(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def is_clutter(name: str) -> bool:
    return name[:1] == "." or (name := name.lower()) in _CLUTTER or name.endswith(".lrdata")


def folded(name: str) -> str:
    """Without capitals, and with accents as typed: macOS may store them apart from letters."""
    return unicodedata.normalize("NFC", name).casefold()


class Excluded:
    """Patterns as in a shell, each matched against the end of a path, whatever the letter case."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        trimmed = [folded(x).removeprefix("**/").removesuffix("/**") for x in patterns]
        # "Trip [2019]" is more likely a name than a set of digits.
        self._patterns = {y for x in trimmed for y in (x, glob.escape(x)) if PurePath(y).parts}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def __call__(self, path: str | PurePath) -> bool:
        if not self:
            return False
        return any(PurePath(folded(os.path.abspath(path))).match(x) for x in self._patterns)

    def within(self, path: str, top: str = "") -> bool:
        """The same for a path that no search led to: its folders below `top` count too."""
        if not self:
            return False
        steps = (PurePath(path), *PurePath(path).parents)
        return any(self(x) for x in steps if x.name and not PurePath(top).is_relative_to(x))
