"""The training photos, their regions, and the share of them that is held out."""

import csv
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyarrow import parquet

from sightword.encoder.vision import ImageEncoder
from sightword.errors import DataError
from sightword.inputs.images import read_picture
from sightword.training.store import VectorStore

WRITTEN = Path(__file__).parent / "captions.tsv"


@dataclass(frozen=True, eq=False)
class Photo:
    id: str
    image: bytes | Path
    captions: tuple[str, ...]
    tags: tuple[str, ...]

    @property
    def is_coco(self) -> bool:
        return self.id.isdigit()

    @property
    def held_out(self) -> bool:
        """About 500 COCO photos with all five captions, and a fifth of the others."""
        lot = zlib.crc32(self.id.encode())
        return (len(self.captions) >= 5 and lot % 9 == 0) if self.is_coco else lot % 5 == 0


def read_photos(data: Path, more: Path | None, more_count: int) -> list[Photo]:
    """The photos of `data`, and `more_count` of those in `more`, which has too many people."""
    folder = data / "train"
    rows = [row for path in sorted(folder.glob("coco-[0-9]*.parquet")) for row in read_rows(path)]
    if not rows:
        raise DataError(f"{folder} holds no coco-N.parquet files")
    rows = read_rows(folder / "tagged.parquet") + [row for row in rows if row["captions"]]
    if more:
        listed = read_rows(folder / "coco-more.parquet")
        listed.sort(key=lambda row: ("person" in row["tags"], row["id"]))
        rows += [{**row, "image": more / row["path"]} for row in listed[:more_count]]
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


def read_texts(data: Path) -> list[str]:
    """Captions without photos."""
    coco = read_rows(data / "text" / "coco-captions.parquet")
    web = (data / "text" / "conceptual-captions.txt").read_text("utf-8").splitlines()
    return [caption for row in coco for caption in row["captions"]] + web


def encode_photos(photos: Sequence[Photo]) -> VectorStore:
    images = {photo.id: photo.image for photo in photos}
    store, encoder = VectorStore("photos"), ImageEncoder()
    store.fill(list(images), lambda id_: encoder(read_picture(images[id_]).pixels))
    return store


def stack_regions(store: VectorStore, photos: Sequence[Photo]) -> np.ndarray:
    return np.stack([store[photo.id] for photo in photos], dtype=np.float32)


def read_rows(path: Path) -> list[dict]:
    try:
        return list(parquet.read_table(path).to_pylist())
    except (OSError, ValueError) as error:
        raise DataError(f"cannot read {path}: {error}") from error
