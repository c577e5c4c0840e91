"""Tell a data set's form from its name, and read it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sightword.datasets.coco import read_coco
from sightword.datasets.folders import read_json_lines, read_sidecars, read_table
from sightword.datasets.pairs import Pair
from sightword.datasets.shards import read_parquet, read_webdataset
from sightword.errors import DataError
from sightword.inputs.files import SHARDS, shards_in

READERS: dict[tuple[str, ...], Callable[[Path, Path | None], Iterator[Pair]]] = {
    (".json",): read_coco,
    SHARDS[:1]: read_parquet,
    SHARDS[1:]: read_webdataset,
    (".jsonl",): read_json_lines,
    (".csv", ".tsv"): read_table,
}
LISTS = {
    f"{x}.{kind}" for x in ("metadata", "captions") for kind in ("csv", "tsv", "jsonl", "json")
}


def read_pairs(paths: Sequence[Path], images: Path | None = None) -> Iterator[Pair]:
    """Every photo in the files and folders, in order. Paths in a file start from `images`."""
    for path in paths:
        if not path.exists():
            raise DataError(f"{path}: no such file or folder")
        if not path.is_dir():
            yield from _read_file(path, images)
            continue
        files = sorted(x for x in path.iterdir() if not x.name.startswith("."))
        lists = [x for x in files if x.name.lower() in LISTS]
        if len(lists) > 1:
            raise DataError(f"{path} holds both {lists[0].name} and {lists[1].name}: name one")
        named = lists or [Path(shard) for shard in shards_in(str(path))]
        yield from read_pairs(named, images) if named else read_sidecars(path)


def _read_file(path: Path, images: Path | None) -> Iterator[Pair]:
    for suffixes, reader in READERS.items():
        if path.name.lower().endswith(suffixes):
            return reader(path, images)
    known = ", ".join(suffix for suffixes in READERS for suffix in suffixes)
    raise DataError(f"{path}: expected a folder, or a file that ends in one of {known}")
