"""Our note, inside a packet, of what we added to it.

It names values, not places, since programs rewrite packets in their own manner. It holds only
their hashes, so a keyword that someone deletes before sharing a photo is not spelled out in it.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sightword.sidecars import fields, keywords
from sightword.sidecars.fields import Field, Item, Refusal
from sightword.sidecars.packet import Packet
from sightword.sidecars.wording import legal, normal


def mark(text: str) -> str:
    return hashlib.sha256(normal(text).encode()).hexdigest()[:12]


def digest(items: Iterable[Item]) -> str:
    return mark(" ".join(sorted({mark(item.text) for item in items})))


@dataclass
class Entry:
    """What we did to one field."""

    new: bool  # it was not there
    own: str  # the digest of what else it held
    machine: list[str]  # marks of what Sightword said
    copies: list[str]  # marks of people's words, repeated from elsewhere so as not to hide them
    filler: list[Item]  # what made way


@dataclass
class Record:
    created: bool = False  # there was no packet
    entries: dict[str, Entry] = field(default_factory=dict)
    declined: list[str] = field(default_factory=list)  # what someone deleted after we added it
    seal: str = ""  # of the packet's words as we left them, and of all that they were made from

    @classmethod
    def read(cls, packet: Packet) -> "Record | None":
        if not (found := packet.items(fields.RECORD)):
            return None
        try:
            record = json.loads(found[0].text)
            entries = {name: Entry(**entry) for name, entry in record["entries"].items()}
            for entry in entries.values():
                entry.machine, entry.copies = _texts(entry.machine), _texts(entry.copies)
                entry.filler = [Item(*_texts(item)) for item in entry.filler]
            declined = _texts(record["declined"])
            return cls(record["created"], entries, declined, record.get("seal", ""))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise Refusal("Sightword's record in it is damaged") from error

    def write(self, packet: Packet) -> None:
        if self.entries or self.declined:
            packet.add(fields.RECORD, [Item(json.dumps(self, default=vars, separators=(",", ":")))])

    def said(self, where: Field, text: str) -> bool:
        return where.name in self.entries and mark(text) in self.entries[where.name].machine

    def deleted(self, packet: Packet) -> list[str]:
        """Marks of the keywords, and names of the other fields, that someone has taken out."""
        declined = set(self.declined)
        for where in fields.WRITTEN:
            # Adobe's programs drop tiff:ImageDescription, so its going is nobody's decision.
            if where == fields.TIFF_DESCRIPTION or not (entry := self.entries.get(where.name)):
                continue
            present = {mark(item.text) for item in packet.items(where) if item.text.strip()}
            machine = set(entry.machine) - {mark(keywords.ROOT)}
            if len(machine) > 1 and present.isdisjoint(machine):
                return self.declined  # a program wrote over the file without reading it
            if where in fields.PATHS or where == fields.SUBJECT:
                declined |= {*machine, *(entry.copies if where in fields.PATHS else ())} - present
            elif not present:
                declined.add(where.name)
        return sorted(declined)


def _texts(values: Sequence[str]) -> list[str]:
    if any(legal(value) != value.strip() for value in values):  # or a TypeError, if it is no text
        raise ValueError(values)
    return list(values)
