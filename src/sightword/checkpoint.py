"""A trained part on disk: `config.json`, `weights.safetensors` and a graph for each method."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from sightword.encoder.prepare import IDENTITY
from sightword.errors import ModelError
from sightword.results import File
from sightword.runtime.cache import atomic
from sightword.runtime.graph import Graph
from sightword.runtime.int8 import Weights

FORMAT = 2
SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    weights: Weights
    settings: dict[str, Any]
    graphs: dict[str, list[str]]  # method -> the weights that it reads

    def graph(self, method: str, threads: int = 1) -> Graph:
        weights = {name: self.weights[name] for name in self.graphs[method]}
        return Graph(self.folder / f"{method}.onnx", weights, threads)


def home(model: File | None, part: str) -> Path:
    """The model folder that supplies a part: this one if it has it, and else the shipped one."""
    folder = SHIPPED if model is None else Path(model)
    if not any((folder / head).is_dir() for head in ("decoder", "captioner", "locator")):
        raise ModelError(f"{folder} holds no trained model: no decoder/, captioner/ or locator/")
    return folder if (folder / part).is_dir() else SHIPPED


def save_checkpoint(
    folder: Path,
    stage: str,
    weights: Weights,
    settings: dict[str, Any],
    graphs: dict[str, list[str]] | None = None,
) -> None:
    config = {
        "format": FORMAT,
        "encoder": IDENTITY,
        "stage": stage,
        "tensors": _signatures(weights),
        "graphs": graphs or {},
        "settings": settings,
    }
    with atomic(folder / "weights.safetensors") as draft:
        save_file(weights, draft)
    with atomic(folder / "config.json") as draft:
        draft.write_text(json.dumps(config) + "\n", "utf-8")


def load_checkpoint(folder: Path, *stages: str) -> Checkpoint:
    """Strict, since a part trained on another encoder or for another job would still run."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        for field, wanted in (("format", [FORMAT]), ("encoder", [IDENTITY]), ("stage", stages)):
            if config[field] not in wanted:
                raise ModelError(f"{folder} has {field} {config[field]!r}, not {wanted[0]!r}")
        weights = load_file(folder / "weights.safetensors")
        if odd := config["tensors"].items() ^ _signatures(weights).items():
            names = ", ".join(sorted({name for name, _ in odd}))
            raise ModelError(f"{folder} has missing, extra or misshapen tensors: {names}")
        return Checkpoint(folder, weights, config["settings"], config["graphs"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise ModelError(f"{folder} is not a whole Sightword checkpoint: {error}") from error


def _signatures(weights: Weights) -> dict[str, str]:
    return {name: f"{tensor.dtype}{list(tensor.shape)}" for name, tensor in weights.items()}
