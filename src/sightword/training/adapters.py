"""Train the fast encoder's adapters to give the regions that the default encoder gives.

Run as `python -m sightword.training.adapters DATA FOLDER`.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor

from sightword.datasets.pairs import Pair
from sightword.encoder.network import VisionTower
from sightword.encoder.prepare import FAST, prepared
from sightword.inputs.images import read_picture
from sightword.runtime.int8 import dequantise
from sightword.training.data.encoding import encode_pairs
from sightword.training.data.photos import photo_rows
from sightword.training.export import export, int8_weights
from sightword.training.loop import Schedule, Visit, fit

FILES = ("tagged", "coco-0")
BATCH = 4
SCHEDULE = Schedule(rate=3e-3, warm_up=20)
# The whole image counts most, since the vocabulary reads only that, and then the coarse regions.
WEIGHTS = torch.tensor([25.0] + [2.0] * 13 + [1.0] * 36)


def make_adapters(data: Path, folder: Path) -> None:
    """One pass over the photos, which need no labels."""
    pairs = [Pair(where, image, ()) for where, image, _ in photo_rows(data, FILES, Path())]
    keys, store = encode_pairs(lambda: pairs)
    torch.manual_seed(0)
    tower = VisionTower(fast=True).requires_grad_(False)
    frozen = {name: torch.tensor(w) for name, w in dequantise(prepared("vision")).items()}
    tower.load_state_dict(tower.state_dict() | frozen)
    tower.adapters.requires_grad_(True)

    def pixels(rows: Sequence[int]) -> Tensor:
        return torch.tensor(np.stack([read_picture(pairs[i].read_image()).pixels for i in rows]))

    def loss(visits: Sequence[Visit], _: np.random.Generator) -> Tensor:
        rows = [row for row, _ in visits]
        wanted = torch.tensor(np.stack([store[keys[i]] for i in rows]))
        distances = (tower(pixels(rows))[0] - wanted).norm(dim=-1)
        return (distances @ WEIGHTS.to(distances)).mean() / float(WEIGHTS.sum())

    order = np.random.default_rng(0).permutation(len(pairs)).tolist()
    batches = [order[i : i + BATCH] for i in range(0, len(order), BATCH)]
    fit(tower, batches, loss, SCHEDULE, folder / "runs" / "adapters", keys)
    export(tower, "forward", [pixels([0])], folder / f"{FAST}.onnx")
    trained = {x: w for x, w in int8_weights(tower).items() if x.startswith("adapters.")}
    save_file(trained, folder / f"{FAST}.safetensors")


if __name__ == "__main__":
    make_adapters(*map(Path, sys.argv[1:]))
