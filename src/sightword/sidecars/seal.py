"""A hash of all that a merge reads, by which a later run sees that it has nothing to change."""

import hashlib
import json
from collections.abc import Sequence

from sightword.results import Result
from sightword.sidecars.fields import RECORD, Values
from sightword.sidecars.packet import Packet
from sightword.sidecars.record import Record

RULES = 1  # raised whenever a merge would treat a packet differently, which voids every seal


def seal(
    values: Values, record: Record, result: Result, embedded: Sequence[Values], immich: bool
) -> str:
    """It outlasts changes to a packet's layout, and to properties that a merge does not read."""
    own, *others = (
        [(field.name, *items) for field, items in source.items() if field != RECORD]
        for source in (values, *embedded)
    )
    said = (result.caption, [tag.label for tag in result.tags])
    facts = (RULES, own, list(filter(None, others)), vars(record) | {"seal": ""}, said, immich)
    return hashlib.sha256(json.dumps(facts, default=vars).encode()).hexdigest()[:24]


def holds(data: bytes, result: Result, embedded: Sequence[Values], immich: bool) -> bool:
    """If so, a merge would change nothing. If not, only a merge can tell."""
    record = Record.read(packet := Packet(data))
    return bool(record and record.seal == seal(packet.values(), record, result, embedded, immich))
