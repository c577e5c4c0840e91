"""The shipped model's training photos, their regions, and the share of them that is held out."""

import csv
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sightword.datasets.pairs import Pair
from sightword.datasets.shards import parquet_rows
from sightword.errors import DataError
from sightword.training.data.encoding import encode_pairs
from sightword.training.store import VectorStore

# Model-written captions for about half of the photos that come with tags alone.
WRITTEN = Path(__file__).parent / "captions.tsv"
FILES = ("tagged", *(f"coco-{i}" for i in range(4)))
MORE = "coco-more"
HELD_OUT = 50  # one of a user's photos in this many, if there are ten times as many
MOST_HELD_OUT = 500

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Photo:
    id: str
    key: str  # of its regions in the store
    captions: tuple[str, ...]
    tags: tuple[str, ...]
    objects: tuple[tuple[str, Sequence[float]], ...] = ()  # boxes that people drew, in 0..1
    weight: float = 1.0  # visits in an epoch

    @property
    def is_coco(self) -> bool:
        return self.id.isdigit()

    @property
    def held_out(self) -> bool:
        """Some COCO photos with all five captions, and a fifth of the photos from elsewhere."""
        lot = zlib.crc32(self.id.encode())
        if not self.is_coco:
            return lot % 5 == 0
        return len(self.captions) >= 5 and lot % (9 if "person" in self.tags else 3) == 0


class Text(NamedTuple):
    """What people said of a photo that we do not have."""

    captions: list[str]
    tags: list[str]


def by_source(photos: Sequence[Photo]) -> tuple[list[Photo], list[Photo]]:
    """COCO's, and the others."""
    return [x for x in photos if x.is_coco], [x for x in photos if not x.is_coco]


def split_held_out(rows: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Of a user's data: those to train on, and those for the curve."""
    spacing = max(HELD_OUT, len(rows) // MOST_HELD_OUT)
    if len(rows) < 10 * HELD_OUT:
        return list(rows), []
    return [row for i, row in enumerate(rows) if i % spacing], list(rows[::spacing])


def read_written(path: Path) -> dict[str, tuple[str, ...]]:
    with path.open(encoding="utf-8") as file:
        return {id_: tuple(captions) for id_, *captions in csv.reader(file, delimiter="\t")}


def read_photos(
    data: Path, files: Sequence[str], images: Path | None = None
) -> tuple[list[Photo], VectorStore]:
    """`images` holds the photos that coco-more.parquet gives only a path for."""
    if MORE in files and images is None:
        raise DataError("the recipe needs --images: the folder that coco-more's paths start from")
    written, rows = read_written(WRITTEN), partial(photo_rows, data, files, images or Path())
    keys, store = encode_pairs(lambda: (Pair(where, image, ()) for where, image, _ in rows()))
    photos = [
        Photo(
            str(row["id"]),
            key,
            tuple(row.get("captions") or written.get(row["id"], ())),
            tuple(row["tags"]),
            tuple((x["label"], x["box"]) for x in row["objects"] or ()),
        )
        for key, (_, _, row) in zip(keys, rows(), strict=True)
    ]
    return photos, store


def read_texts(data: Path) -> list[Text]:
    rows = parquet_rows(data / "text" / "coco-captions.parquet")
    return [Text(row["captions"], row["tags"]) for _, row in rows]


def photo_rows(
    data: Path, files: Sequence[str], images: Path
) -> Iterator[tuple[str, bytes | Path, dict[str, Any]]]:
    for name in files:
        for where, row in parquet_rows(data / "train" / f"{name}.parquet"):
            yield where, row.get("image") or images / row["path"], row
