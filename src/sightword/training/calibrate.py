"""Make the encoder's shipped files: each tower's graph, and the statistics that smooth it.

Run as `python -m sightword.training.calibrate DATA FOLDER`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from sightword.datasets.shards import parquet_rows
from sightword.encoder import convert, hub
from sightword.encoder.network import TextTower, VisionTower
from sightword.encoder.prepare import float_weights
from sightword.encoder.text import TEMPLATE
from sightword.encoder.tokens import token_ids
from sightword.inputs.images import read_picture
from sightword.training.export import export


def build_encoder(data: Path, folder: Path) -> None:
    """Calibrates on 16 COCO photos, 16 others and 44 labels, all from the training data."""
    files = (data / "train" / f"{name}.parquet" for name in ("coco-0", "tagged"))
    coco, tagged = ([row for _, row in parquet_rows(file)] for file in files)
    pixels = [
        read_picture(x["image"]).pixels for x in coco[:16] + tagged[:: len(tagged) // 16][:16]
    ]
    labels = sorted({tag for row in tagged for tag in row["tags"]})[::16]
    with tempfile.TemporaryDirectory() as scratch:
        for tower, network in (("vision", VisionTower()), ("text", TextTower())):
            tensors = hub.read_tower(tower, Path(scratch) / tower)
            weights = float_weights(tower, tensors)
            network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
            if tower == "vision":
                sample = torch.tensor(np.stack(pixels))
            else:
                ids = np.array([token_ids(TEMPLATE.format(x)) for x in labels])
                table = tensors["embeddings.token_embedding.weight"]
                sample = torch.tensor(table[ids])
            export(network, "forward", [sample[:1]], folder / f"{tower}.onnx")
            save_file(_statistics(network, sample), folder / f"{tower}-calibration.safetensors")


@torch.no_grad()
def _statistics(network: nn.Module, sample: Tensor) -> dict[str, Tensor]:
    """For each channel that a smoothed layer reads: its mean, and its usual peak about that."""
    statistics = {}

    def record(layer: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        mean = statistics[f"{layer}.mean"] = inputs[0].mean(dim=(0, 1))
        statistics[f"{layer}.peak"] = (inputs[0] - mean).abs().amax(dim=1).mean(dim=0)

    for layer in convert.SMOOTHED:
        network.get_submodule(layer).register_forward_pre_hook(partial(record, layer))
    network(sample)
    return statistics


if __name__ == "__main__":
    build_encoder(*map(Path, sys.argv[1:]))
