"""A label with its word forms and relatives, and the tab-separated file that holds them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, cast

Kind = Literal["person", "primate", "animal", "thing"]


class Entry(NamedTuple):
    label: str
    plural: str
    kind: Kind
    head: str  # the commonest label with the same meaning; often the label itself
    broader: str  # the nearest broader label, or ""

    @property
    def is_animal(self) -> bool:
        return self.kind in ("primate", "animal")


def read_entries(path: Path) -> list[Entry]:
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines()[1:])
    return [
        Entry(label, plural, cast(Kind, kind), head, broader)
        for label, plural, kind, head, broader in rows
    ]


def write_entries(entries: Iterable[Entry], path: Path) -> None:
    lines = ("\t".join(row) + "\n" for row in (Entry._fields, *entries))
    path.write_text("".join(lines), "utf-8")
