"""A safetensors file's tensors as views of the disk.

The library copies each to the heap, which then stays that much larger, and needs the whole file.
"""

import json
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from sightword.runtime.int8 import Weights

LONGEST_HEADER = 16 << 20
TYPES = {"F32": np.float32, "I8": np.int8}


class Span(NamedTuple):
    start: int
    end: int
    dtype: str
    shape: list[int]


def read_spans(source: BinaryIO, prefix: str = "") -> dict[str, Span]:
    """Of the tensors whose names start so, in name order. Raises `ValueError` for other files."""
    first = 8 + int.from_bytes(source.read(8), "little")
    header = json.loads(source.read(min(first - 8, LONGEST_HEADER)))
    return {
        name.removeprefix(prefix): Span(
            first + x["data_offsets"][0], first + x["data_offsets"][1], x["dtype"], x["shape"]
        )
        for name, x in sorted(header.items())
        if name.startswith(prefix)
    }


def mapped(path: Path, spans: dict[str, Span], skipped: int = 0) -> Weights:
    """`path` may lack the first `skipped` bytes. Raises `ValueError` if it ends too soon."""
    data = np.asarray(np.memmap(path, np.uint8, "r"))
    return {
        name: data[x.start - skipped : x.end - skipped].view(TYPES[x.dtype]).reshape(x.shape)
        for name, x in spans.items()
    }
