"""Train the locator on lessons, and save it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sightword.encoder.convert import WIDTH
from sightword.encoder.prepare import prepared
from sightword.encoder.windows import windows
from sightword.locator.locator import STAGE
from sightword.locator.network import AXES, FAMILIAR, PATCHES, Locator, Shape
from sightword.runtime.int8 import dequantise
from sightword.settings import LocatorSettings
from sightword.training.batches import batches_of
from sightword.training.export import save_network
from sightword.training.locator.lessons import Lessons
from sightword.training.locator.objective import Objective
from sightword.training.loop import Schedule, Visit, fit, processes

SAMPLE = 256  # photos, for statistics

Features = Callable[[Sequence[int]], Sequence[Tensor]]  # some photos' regions and patches


def train_locator(
    lessons: Lessons, features: Features, settings: LocatorSettings, run: Path
) -> Locator:
    network, ones = started(Shape(), lessons, features), [1] * len(lessons.visits)
    batches = batches_of(ones, lessons.visits.tolist(), settings.batch, settings.epochs)
    objective = Objective(network, lessons.to(processes().device))

    def loss(visits: Sequence[Visit], _: np.random.Generator) -> Tensor:
        regions, patches = features(photos := [photo for photo, _ in visits])
        return objective(torch.tensor(photos), network.see(patches, regions))

    identity = (asdict(settings), int(lessons.taught.sum()), int(lessons.boxed.sum()))
    fit(network, batches, loss, Schedule(settings.rate, settings.warm_up), run, identity)
    return network


@torch.no_grad()
def started(shape: Shape, lessons: Lessons, features: Features) -> Locator:
    """Random, but for the encoder's own way of matching a patch with a label."""
    torch.manual_seed(0)
    network, count = Locator(shape), len(lessons.visits)
    regions, patches = features(range(0, count, count // SAMPLE or 1))
    network.regions.standardise(regions)
    network.patches.standardise(patches)
    network.centre.copy_(lessons.centre)

    # Pooling one patch alone is nearly linear: its value, through the output layer.
    pool = dequantise({x: w for x, w in prepared("vision").items() if x.startswith("pool.")})
    vectors = lessons.vectors[: len(lessons.names)]
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -AXES:].T
    view = axes @ torch.from_numpy(pool["pool.out.weight"] @ pool["pool.kv.weight"][WIDTH:])
    matches = (patches[:16] - network.patches.centre) @ view.T @ axes @ vectors[:1000].T
    network.axes.rows.table.copy_(axes)
    network.view.weight.copy_(view / matches.std())
    network.view.bias.zero_()
    network.familiar.rows.table.copy_(_familiar(lessons))
    for layer in (network.axes, network.view, network.familiar):
        layer.requires_grad_(False)
    return network


def _familiar(lessons: Lessons) -> Tensor:
    """Every name of the classes that people drew, and then the commonest other labels."""
    classes, counts = lessons.classes[lessons.taught[lessons.classes]], lessons.counts()
    common = counts.argsort(descending=True, stable=True)
    rows = torch.cat([lessons.names[classes].flatten(), common[lessons.taught[common]]]).tolist()
    vectors = functional.normalize(lessons.vectors[list(dict.fromkeys(rows))[:FAMILIAR]])
    return functional.pad(vectors, (0, 0, 0, FAMILIAR - len(vectors)))


@torch.no_grad()
def save_locator(network: Locator, unbounded: Sequence[str], folder: Path) -> None:
    vectors = torch.randn(3, WIDTH)
    picture = (torch.randn(1, PATCHES, WIDTH), torch.randn(1, len(windows()), WIDTH))
    asked = [x.clone() for x in network.ask(vectors)]
    examples = {
        "ask_warily": ([vectors], [[0]]),
        "score": ([*picture, *asked], [[], [], *[[0]] * len(asked)]),
        "locate": ([*picture, vectors], [[], [], [0]]),
    }
    save_network(network, folder, examples, STAGE, {"unbounded": list(unbounded)})
