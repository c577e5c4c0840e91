"""COCO's detection format, with each picture's caption and tags beside its size."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any, BinaryIO

from sightword.outputs.stamps import BLOCK, checksum, version
from sightword.results import Box, Result

SUFFIX = ".json"
BINARY = False
FORMAT = 1
START = b'{"info": {"description": "Sightword'
END = b'"checksum": "%08x"}\n'


def render(results: Iterable[Result]) -> Iterator[bytes]:
    crc = 0
    for piece in _pieces(results):
        crc = zlib.crc32(piece, crc)
        yield piece
    yield END % crc


def wrote(file: BinaryIO) -> bool:
    if file.read(len(START)) != START:
        return False
    size = file.seek(0, os.SEEK_END) - len(END % 0)
    return END % checksum(file, size) == file.read()


def _pieces(results: Iterable[Result]) -> Iterator[bytes]:
    """Images go out as they come. The lists that follow them wait in temporary files."""
    info = {"description": "Sightword's predictions", "version": version(), "format": FORMAT}
    yield f'{{"info": {json.dumps(info)},\n"licenses": [],\n"images": ['.encode()
    categories: dict[str, int] = {}
    images = boxes = 0
    with SpooledTemporaryFile(BLOCK) as annotations, SpooledTemporaryFile(BLOCK) as failures:
        for number, result in enumerate(results, 1):
            name = {"id": number, "file_name": result.path}
            if result.error is not None:  # readers would try to open anything among the images
                failures.write(_items([{**name, "error": result.error}], failures.tell()))
                continue
            tags, found = [], []
            for tag in result.tags:
                category = categories.setdefault(tag.label, len(categories) + 1)
                tags.append({"category_id": category, "label": tag.label, "score": tag.score})
                for box in tag.boxes or ():
                    boxes += 1
                    found.append(_annotation(boxes, number, category, box))
            annotations.write(_items(found, annotations.tell()))
            size = {"width": result.width, "height": result.height}
            yield _items([{**name, **size, "caption": result.caption, "tags": tags}], images)
            images += 1
        yield from _spooled(b"annotations", annotations)
        yield from _spooled(b"failures", failures)
    named = [{"id": i, "name": label, "supercategory": ""} for label, i in categories.items()]
    yield b'\n],\n"categories": [%b\n],\n' % _items(named, 0)


def _annotation(number: int, image: int, category: int, box: Box) -> dict[str, Any]:
    x1, y1, x2, y2 = box.box
    return {
        "id": number,
        "image_id": image,
        "category_id": category,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
        "area": (x2 - x1) * (y2 - y1),
        "iscrowd": 0,
        "score": box.score,
    }


def _items(records: list[dict[str, Any]], before: int) -> bytes:
    """A line of a JSON list. In ASCII, since pycocotools reads in the system's encoding."""
    if not records:
        return b""
    return (b",\n" if before else b"\n") + json.dumps(records)[1:-1].encode()


def _spooled(name: bytes, spool: IO[bytes]) -> Iterator[bytes]:
    yield b'\n],\n"%b": [' % name
    spool.seek(0)
    while block := spool.read(BLOCK):
        yield block
