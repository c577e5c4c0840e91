"""The training photos, their regions, and the share of them that is held out."""

import csv
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pyarrow import parquet

from sightword.encoder.vision import ImageEncoder
from sightword.errors import DataError
from sightword.inputs.images import read_picture
from sightword.training.store import VectorStore

# Model-written captions for about half of the photos that come with tags alone.
WRITTEN = Path(__file__).parent / "captions.tsv"


@dataclass(frozen=True, eq=False)
class Photo:
    id: str
    image: bytes
    captions: tuple[str, ...]
    tags: tuple[str, ...]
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


def read_photos(data: Path) -> list[Photo]:
    files = ["tagged", *(f"coco-{i}" for i in range(4))]
    rows = [row for name in files for row in read_rows(data / "train" / f"{name}.parquet")]
    with WRITTEN.open(encoding="utf-8") as file:
        written = {id_: captions for id_, *captions in csv.reader(file, delimiter="\t")}
    return [
        Photo(
            str(row["id"]),
            row["image"],
            tuple(row.get("captions") or written.get(row["id"], ())),
            tuple(row["tags"]),
        )
        for row in rows
    ]


def read_texts(data: Path) -> list[Text]:
    rows = read_rows(data / "text" / "coco-captions.parquet")
    return [Text(row["captions"], row["tags"]) for row in rows]


def encode_photos(photos: Sequence[Photo]) -> VectorStore:
    images = {photo.id: photo.image for photo in photos}
    store, encoder = VectorStore("photos"), ImageEncoder()
    store.fill(list(images), lambda id_: encoder(read_picture(images[id_]).pixels))
    return store


def read_rows(path: Path) -> list[dict]:
    try:
        return list(parquet.read_table(path).to_pylist())
    except (OSError, ValueError) as error:
        raise DataError(f"cannot read {path}: {error}") from error
