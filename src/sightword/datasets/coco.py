"""COCO's formats, which nocaps shares."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sightword.datasets.pairs import Pair, from_record, id_text, parsed
from sightword.errors import DataError
from sightword.text import lowered


def read_coco(path: Path, images: Path | None) -> Iterator[Pair]:
    """Without `images`, the photos are beside the file, in images/, or as COCO lays them out."""
    coco = parsed(path.read_bytes(), str(path))
    files, captions = coco_files(coco, path), coco_captions(coco, path)
    split = path.stem.rpartition("_")[2]
    homes = [path.parent / "images", path.parent / split, path.resolve().parent.parent / split]
    first = next(iter(files.values()), "")
    images = images or next((home for home in homes if (home / first).is_file()), path.parent)
    for i, name in enumerate(files.values()):
        record = {"file_name": name, "captions": captions.get(name, [])}
        yield from_record(record, f"{path}, image {i + 1}", images)


def coco_files(coco: Any, path: Path) -> dict[str, str]:
    """File names by image id."""
    files: dict[str, str] = {}
    for where, image in _records(coco, path, "image", ("id", "file_name")):
        if files.setdefault(id_text(image["id"]), image["file_name"]) != image["file_name"]:
            raise DataError(f"{where}: another image has the id {image['id']} too")
    return files


def coco_captions(coco: Any, path: Path) -> dict[str, list[str]]:
    """Captions by file name."""
    files = coco_files(coco, path)
    captions: dict[str, list[str]] = {}
    for where, annotation in _records(coco, path, "annotation", ("image_id", "caption")):
        if (name := files.get(id_text(annotation["image_id"]))) is None:
            raise DataError(f"{where}: no image has the id {annotation['image_id']}")
        captions.setdefault(name, []).append(annotation["caption"])
    return captions


def coco_domains(coco: Any) -> dict[str, str]:
    """By file name, the subset that nocaps puts each photo in."""
    return {x["file_name"]: str(x["domain"]) for x in coco["images"] if x.get("domain")}


def coco_instances(path: Path) -> tuple[dict[str, set[str]], list[str]]:
    """From COCO's detection format: each photo's classes by file name, and all the classes."""
    coco = parsed(path.read_bytes(), str(path))
    files = coco_files(coco, path)
    present: dict[str, set[str]] = {name: set() for name in files.values()}
    try:
        classes = {id_text(x["id"]): lowered(x["name"]) for x in coco["categories"]}
        for x in coco["annotations"]:
            present[files[id_text(x["image_id"])]].add(classes[id_text(x["category_id"])])
    except (KeyError, TypeError, AttributeError) as error:
        raise DataError(f"{path} is not in COCO's detection format: at {error}") from error
    return present, list(classes.values())


def _records(coco: Any, path: Path, kind: str, keys: tuple[str, str]) -> Iterator[tuple[str, Any]]:
    """Each object of a list, checked to have an id and a text under `keys`."""
    records = coco.get(f"{kind}s") if isinstance(coco, dict) else None
    if not isinstance(records, list):
        raise DataError(f"{path} is not in COCO's caption format: it has no list of {kind}s")
    for i, record in enumerate(records):
        where = f"{path}, {kind} {i + 1}"
        if not isinstance(record, dict) or record.get(keys[0]) is None:
            raise DataError(f"{where}: no {keys[0]}")
        if not isinstance(text := record.get(keys[1]), str) or not text.strip():
            raise DataError(f"{where}: {keys[1]} must be some text, not {text!r:.60}")
        yield where, record
