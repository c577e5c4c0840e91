"""Take out of a packet what our record says we added, unless someone has made it their own."""

from sightword.sidecars import fields, keywords
from sightword.sidecars.fields import Field, Item
from sightword.sidecars.packet import Packet
from sightword.sidecars.record import Entry, Record, digest, mark

# Where programs repeat what they read from a field.
_MIRRORS = {
    fields.HIERARCHY: (*fields.MICROSOFT, fields.MEDIAPRO),
    fields.SUBJECT: (fields.WEIGHTED,),
    fields.DESCRIPTION: (fields.TIFF_DESCRIPTION, fields.COMMENT, fields.NOTES),
}


def retract(packet: Packet, record: Record, keep_copies: bool = False) -> None:
    packet.drop(fields.RECORD)
    _clear_mirrors(packet, record, fields.HIERARCHY)
    for item in packet.items(fields.CATEGORIES):
        rest = keywords.pruned(item.text, lambda path: record.said(fields.HIERARCHY, path))
        if rest != item.text:
            packet.add(fields.CATEGORIES, [Item(rest)] if rest else [])
    for where in fields.WRITTEN:
        if entry := record.entries.get(where.name):
            _clear(packet, where, entry, keep_copies)
    _clear_mirrors(packet, record, fields.SUBJECT)
    _clear_mirrors(packet, record, fields.DESCRIPTION)


def _clear_mirrors(packet: Packet, record: Record, origin: Field) -> None:
    kept = packet.items(origin) if origin == fields.SUBJECT else []
    for mirror in _MIRRORS[origin]:
        items = packet.items(mirror)
        ours = [x for x in items if record.said(origin, x.text) and x not in kept]
        packet.remove(mirror, ours)
        if ours and ours == items:
            packet.drop(mirror)


def _clear(packet: Packet, where: Field, entry: Entry, keep_copies: bool) -> None:
    items, machine = packet.items(where), set(entry.machine)
    if where == fields.SUBJECT:  # someone has since made one of these a keyword of their own
        machine -= {mark(keywords.leaf(path)) for path in keywords.paths(packet.values())}
    others = [x for x in items if mark(x.text) not in machine and mark(x.text) not in entry.copies]
    # Once someone has added to a field, it would hide the originals if the copies went.
    marks = machine if keep_copies or digest(others) != entry.own else {*machine, *entry.copies}
    ours = [item for item in items if mark(item.text) in marks]
    if where.array != "Alt":  # a caption is repeated under its language; a keyword, by a person
        ours = list(dict.fromkeys(ours))
    if ours == items and entry.new:
        packet.drop(where)
        return
    if ours and ours == items:
        packet.add(where, entry.filler)
    packet.remove(where, ours)
