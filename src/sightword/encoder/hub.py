"""One tower's tensors out of SigLIP 2's 1.5 GB file, from the hub or from a folder."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from sightword.errors import ModelError
from sightword.runtime.int8 import Weights

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
FOLDER_VARIABLE = "SIGHTWORD_ENCODER"

# SHA-256 of each tower's tensors in name order. The heads would turn any other weights into
# nonsense without an error.
DIGESTS = {
    "vision": "18961e504f32bb65c0c1bb0ae3d0b23b7b2d587c733644d3df1be655b4a52fb5",
    "text": "3603bc231e76de98d0788015815ef63dc1e893dea80c742c1b8e5e7565a5ff5a",
}
CHUNK = 16 << 20


@contextmanager
def open_file(name: str) -> Iterator[BinaryIO]:
    """A seekable file of the repository. Only the ranges that are read are downloaded."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        try:
            with (Path(folder) / name).open("rb") as file:
                yield file
        except (FileNotFoundError, NotADirectoryError) as error:
            raise ModelError(f"{FOLDER_VARIABLE} is {folder}, which holds no {name}") from error
        return

    from huggingface_hub import HfFileSystem  # slow to import, and needed only on first use

    try:
        path = f"{REPOSITORY}@{REVISION}/{name}"
        with HfFileSystem().open(path, "rb", cache_type="none") as file:
            yield file
    except Exception as error:  # the hub, its HTTP client and the disk share no narrower base
        raise ModelError(
            f"the encoder is not cached yet, and downloading it failed ({error}).\n"
            "Connect to the internet and run this again; later runs need no network. Or copy "
            f"{name} from https://huggingface.co/{REPOSITORY} into a folder, and set "
            f"{FOLDER_VARIABLE} to that folder."
        ) from error


def read_tower(tower: str, download: Path) -> Weights:
    """The tower's tensors, mapped from `download`, which an interrupted run carries on filling."""
    prefix = f"{tower}_model."
    with open_file("model.safetensors") as source:
        spans = _spans(source, prefix)
        start = min(begin for begin, _, _ in spans.values())
        size = max(end for _, end, _ in spans.values()) - start
        _copy(source, start, size, download, f"Fetching the {tower} encoder (once)")

    data = np.memmap(download, np.uint8, "r")
    digest = hashlib.sha256()
    for begin, end, _ in spans.values():
        digest.update(data[begin - start : end - start].data)
    if digest.hexdigest() != DIGESTS[tower]:
        del data  # Windows cannot delete a mapped file
        download.unlink()
        raise ModelError(f"model.safetensors is damaged, or is not that of {REPOSITORY}")
    return {
        name: np.asarray(data[begin - start : end - start]).view(np.float32).reshape(shape)
        for name, (begin, end, shape) in spans.items()
    }


def _spans(source: BinaryIO, prefix: str) -> dict[str, tuple[int, int, list[int]]]:
    """Each tensor's first byte, end and shape, in name order, from a safetensors header."""
    length = int.from_bytes(source.read(8), "little")
    try:
        header = json.loads(source.read(min(length, CHUNK)))
    except ValueError:
        header = {}
    spans = {
        name.removeprefix(prefix): (
            8 + length + entry["data_offsets"][0],
            8 + length + entry["data_offsets"][1],
            entry["shape"],
        )
        for name, entry in sorted(header.items())
        if name.startswith(prefix)
    }
    if not spans:
        raise ModelError(f"model.safetensors does not hold the weights of {REPOSITORY}")
    return spans


def _copy(source: BinaryIO, start: int, size: int, path: Path, title: str) -> None:
    with (
        path.open("ab") as file,
        tqdm(desc=title, total=size, initial=file.tell(), unit="B", unit_scale=True) as progress,
    ):
        source.seek(start + file.tell())
        while file.tell() < size and (chunk := source.read(min(CHUNK, size - file.tell()))):
            progress.update(file.write(chunk))
