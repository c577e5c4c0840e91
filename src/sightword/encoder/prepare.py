"""Fetch a tower once, turn it into int8 and keep it in the cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock
from safetensors.numpy import load_file, save_file

from sightword.encoder import convert, hub
from sightword.encoder.mapping import mapped, read_spans
from sightword.errors import ModelError
from sightword.runtime.cache import atomic, cache_folder
from sightword.runtime.int8 import Weights, quantise

SHIPPED = Path(__file__).parent.parent / "weights" / "encoder"

# Checkpoints record this, and cached files are kept under it. The last number counts changes
# to preprocessing, calibration, quantisation or the windows: all that heads are trained on.
IDENTITY = f"siglip2-base-patch16-224-{hub.REVISION[:8]}-int8-1"
FAST = "vision-fast"  # the name of its shipped graph and adapters


def prepared(tower: str) -> Weights:
    path = prepared_file(tower)
    try:
        with path.open("rb") as file:
            return mapped(path, read_spans(file))
    except (ValueError, KeyError, OSError) as error:
        raise damaged(path) from error


def vision_tower(fast: bool) -> Weights:
    return prepared("vision") | (load_file(SHIPPED / f"{FAST}.safetensors") if fast else {})


def prepared_file(tower: str) -> Path:
    return cached(f"{tower}.safetensors", partial(_prepare, tower))


def damaged(path: Path) -> ModelError:
    return ModelError(f"the cached encoder is damaged: delete {path} and run again")


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """One of the encoder's files, which only the first process to need it makes."""
    path = cache_folder() / IDENTITY / name
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():  # unless another process made it while we waited
                    make(path)
        return path
    except OSError as error:
        raise ModelError(
            f"cannot keep the encoder in {path.parent} ({error}). "
            "Set SIGHTWORD_CACHE to a folder that is writable and has 500 MB free."
        ) from error


def float_weights(tower: str, tensors: Weights) -> Weights:
    return (convert.vision_weights if tower == "vision" else convert.text_weights)(tensors)


def _prepare(tower: str, path: Path) -> None:
    download = path.with_suffix(".download")
    weights = _int8_weights(tower, hub.read_tower(tower, download))
    with atomic(path) as draft:
        save_file(weights, draft)
    download.unlink()


def _int8_weights(tower: str, tensors: Weights) -> Weights:
    calibration = load_file(SHIPPED / f"{tower}-calibration.safetensors")
    weights = convert.smooth(float_weights(tower, tensors), calibration)
    if tower == "text":
        weights["tokens.table"] = tensors["embeddings.token_embedding.weight"]
    return quantise(weights)
