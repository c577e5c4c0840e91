"""Add a result to an XMP packet so that nothing people wrote is lost or hidden, or undo that."""

import textwrap
from collections.abc import Sequence

from sightword.results import Result
from sightword.sidecars import fields, keywords, wording
from sightword.sidecars.fields import Field, Item, Values
from sightword.sidecars.packet import Packet
from sightword.sidecars.record import Entry, Record, digest, mark
from sightword.sidecars.retract import retract
from sightword.sidecars.seal import seal

LONGEST_ALT_TEXT = 250  # IPTC's limit


def merged(
    data: bytes | None, result: Result, embedded: Sequence[Values], immich: bool
) -> bytes | None:
    """`data` itself if it already says this. None stands for no packet. See `seal.RULES`."""
    packet = Packet(data)
    before, record = packet.values(), Record(created=data is None)
    if earlier := Record.read(packet):
        record = Record(earlier.created, declined=earlier.deleted(packet), seal=earlier.seal)
        retract(packet, earlier)
    merge = _Merge(packet, record, [packet.values(), *embedded])
    merge.add_keywords(wording.labels_of(result))
    merge.add_caption(wording.caption_of(result), immich)
    if record.created:
        for field in fields.CARRIED:
            merge.fill(field, merge.first(field))
    if not earlier and not any(entry.machine for entry in record.entries.values()):
        return data
    record.write(packet)
    if _contents(after := packet.values()) == _contents(before):
        return data
    record.seal = seal(after, record, result, embedded, immich)
    record.write(packet)
    return _finished(packet, record)


def undone(data: bytes | None) -> bytes | None:
    packet = Packet(data)
    if not (record := Record.read(packet)):
        return data
    retract(packet, record)
    if record.created and packet.names():  # it is someone's now, and would hide what is embedded
        packet = Packet(data)
        retract(packet, record, keep_copies=True)
    return _finished(packet, record)


def summary(data: bytes | None) -> str:
    """Our caption and keywords in a packet, for people to read."""
    packet = Packet(data)
    record = Record.read(packet) or Record()
    caption, alt, paths = (
        [item.text for item in packet.items(field) if record.said(field, item.text)]
        for field in (fields.DESCRIPTION, fields.ALT_TEXT, fields.HIERARCHY)
    )
    words = caption[:1] or [f"Alt text: {text}" for text in alt[:1]]
    return " ".join(words + ([f"[{', '.join(map(keywords.leaf, paths))}]"] if paths else []))


class _Merge:
    def __init__(self, packet: Packet, record: Record, sources: Sequence[Values]) -> None:
        self._packet, self._record, self._sources = packet, record, sources
        self._declined = set(record.declined)

    def add_keywords(self, labels: Sequence[str]) -> None:
        """Each program reads one field and no further, so every field gets every keyword."""
        own = [x for x in keywords.union(self._sources) if mark(x) not in self._declined]
        new = (f"{keywords.ROOT}|{label}" for label in labels if mark(label) not in self._declined)
        ours = [x for x in keywords.fresh(new, own) if mark(x) not in self._declined]
        for field in fields.PATHS:
            present = [item.text for item in self._packet.items(field)]
            copies, machine = (
                [Item(keywords.spelled(path, field)) for path in keywords.fresh(paths, present)]
                for paths in (own, ours)
            )
            self._add(field, copies, machine)
        present = [item.text for item in self._packet.items(fields.SUBJECT)]
        flat = keywords.fresh(map(keywords.leaf, keywords.fresh(own, present)), present)
        taken = {wording.normal(text).lower() for text in present + flat}
        words = [x for x in map(keywords.leaf, ours) if wording.normal(x).lower() not in taken]
        entry = self._add(fields.SUBJECT, list(map(Item, flat)), list(map(Item, words)))
        if entry and ours and keywords.ROOT.lower() not in taken:  # programs list parents here too
            entry.machine.append(mark(keywords.ROOT))

    def add_caption(self, caption: str, immich: bool) -> None:
        own = self.first(fields.DESCRIPTION, fields.TIFF_DESCRIPTION, fields.NOTES)
        self.fill(fields.DESCRIPTION, own, caption)
        # Immich shows ImageDescription, even a camera's, in place of dc:description.
        rivals = [x for values in self._sources for x in values.get(fields.TIFF_DESCRIPTION, ())]
        outranked = any(item.text.strip() for item in rivals) and not wording.meant(rivals)
        if (outranked or (immich and not own)) and self._packet.items(fields.DESCRIPTION):
            self.fill(fields.TIFF_DESCRIPTION, own, caption)
        if not self._packet.items(fields.ALT_TEXT):  # an empty one says that it is decoration
            theirs = next((x[fields.ALT_TEXT] for x in self._sources if x.get(fields.ALT_TEXT)), [])
            alt = textwrap.shorten(caption, LONGEST_ALT_TEXT, placeholder="…")
            self.fill(fields.ALT_TEXT, theirs, alt)

    def first(self, *among: Field) -> list[Item]:
        found = (wording.meant(values.get(x, ())) for values in self._sources for x in among)
        return next(filter(None, found), [])

    def fill(self, field: Field, own: list[Item], ours: str = "") -> None:
        """With a person's words or else with ours, unless it already holds a person's."""
        filler = self._packet.items(field)
        if wording.meant(filler) or field.name in self._declined or (filler and not field.array):
            return
        if self._add(field, own, [Item(ours)] if ours and not own else [], filler):
            self._packet.remove(field, filler)

    def _add(
        self, field: Field, copies: list[Item], machine: list[Item], filler: Sequence[Item] = ()
    ) -> Entry | None:
        if not copies and not machine:
            return None
        entry = self._record.entries[field.name] = Entry(
            new=field.tag not in self._packet.names(),
            own=digest([] if filler else self._packet.items(field)),
            machine=sorted(mark(item.text) for item in machine),
            copies=sorted(mark(item.text) for item in copies),
            filler=list(filler),
        )
        self._packet.add(field, copies + machine)
        return entry


def _contents(values: Values) -> dict[Field, list[str]]:
    return {field: sorted(item.text for item in items) for field, items in values.items()}


def _finished(packet: Packet, record: Record) -> bytes | None:
    return None if record.created and not packet.names() else bytes(packet)
