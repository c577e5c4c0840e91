"""Caption files for trainers. They hold only the text, so a note elsewhere says they are ours."""

import hashlib
from contextlib import suppress
from pathlib import Path

from sightword.results import Result
from sightword.sidecars import wording
from sightword.sidecars.disk import Disk, read
from sightword.sidecars.fields import Refusal

NOTES = ".sightword"  # inside the folder, so that it moves with it
_HEADER = b"sightword 1"


def text_of(result: Result) -> bytes | None:
    line = wording.caption_of(result) or ", ".join(wording.labels_of(result))
    return f"{line}\n".encode() if line else None


def set_text(disk: Disk, path: Path, new: bytes | None) -> tuple[bytes | None, bytes | None] | None:
    """What the file held and now holds, or None if it is someone else's and was kept."""
    note = path.parent / NOTES / f"{path.name}.sha256"
    with disk.turn(path, note):
        old, noted = read(path), read(note)
        lines = noted.splitlines() if noted else [_HEADER]
        if lines[0] != _HEADER:
            raise Refusal(f"{note} is damaged, or from a newer version of Sightword")
        ours = old is None or _hash(old) in lines
        try:
            if ours and new != old:
                if not disk.dry_run:
                    note.parent.mkdir(exist_ok=True)
                # Noted first, with the old text, so that a run may be killed at any point.
                disk.swap(note, noted, both := _note(old, new))
                try:
                    disk.swap(path, old, new)
                except (OSError, Refusal):
                    disk.swap(note, both, noted)
                    raise
                noted = both
            disk.swap(note, noted, _note(new) if ours else None)
        finally:
            if not disk.dry_run:
                with suppress(OSError):  # while it holds other notes
                    note.parent.rmdir()
    return (old, new) if ours else None


def _hash(text: bytes) -> bytes:
    return hashlib.sha256(text).hexdigest().encode()


def _note(*texts: bytes | None) -> bytes | None:
    hashes = [_hash(text) for text in texts if text is not None]
    return b"\n".join([_HEADER, *hashes, b""]) if hashes else None
