"""One tower's tensors out of SigLIP 2's 1.5 GB file, from the hub or from a folder."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

from sightword.encoder.mapping import Span, mapped, read_spans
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
    with open_file("model.safetensors") as source:
        spans = _spans(source, tower)
        start = min(span.start for span in spans.values())
        size = max(span.end for span in spans.values()) - start
        _copy(source, start, size, download, f"Fetching the {tower} encoder (once)")

    digest = hashlib.sha256()
    with download.open("rb") as file:
        for span in spans.values():
            file.seek(span.start - start)
            for at in range(span.start, span.end, CHUNK):
                digest.update(file.read(min(CHUNK, span.end - at)))
    if digest.hexdigest() != DIGESTS[tower]:
        download.unlink()
        raise ModelError(f"model.safetensors is damaged, or is not that of {REPOSITORY}")
    return mapped(download, spans, start)


def _spans(source: BinaryIO, tower: str) -> dict[str, Span]:
    with suppress(ValueError):
        if spans := read_spans(source, f"{tower}_model."):
            return spans
    raise ModelError(f"model.safetensors does not hold the weights of {REPOSITORY}")


def _copy(source: BinaryIO, start: int, size: int, path: Path, title: str) -> None:
    with (
        path.open("ab") as file,
        tqdm(desc=title, total=size, initial=file.tell(), unit="B", unit_scale=True) as progress,
    ):
        source.seek(start + file.tell())
        while file.tell() < size and (chunk := source.read(min(CHUNK, size - file.tell()))):
            progress.update(file.write(chunk))
