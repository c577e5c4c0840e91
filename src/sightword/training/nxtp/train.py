"""Train NXTP's decoder on photos and their labels."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sightword.encoder.patches import PatchEncoder
from sightword.nxtp.decoder import STAGE
from sightword.nxtp.network import NOISES, Network
from sightword.search.step import Tokens
from sightword.settings import Settings
from sightword.training.batches import pack, similar_batches
from sightword.training.export import save_network
from sightword.training.loop import Schedule, Visit, fit, processes
from sightword.training.nxtp.lessons import Lessons
from sightword.training.nxtp.objective import label_loss
from sightword.training.nxtp.truncate import TokenTable, cut_tokens, first_blocks, truncate

SAMPLE = 2000  # photos that the regions are standardised on


def train_decoder(
    lessons: Lessons, settings: Settings, folder: Path, encoder: PatchEncoder | None = None
) -> None:
    """Writes `folder`/decoder. With an `encoder`, the store holds pixels for it to read."""
    torch.manual_seed(0)
    table = cut_tokens(settings.language_model, lessons.labels, settings.all_tokens)
    examples, count = [*lessons.examples, *lessons.held_out], len(lessons.examples)
    chosen = examples[:1] if encoder else examples[: count : count // SAMPLE + 1]
    sample = torch.tensor(np.stack([lessons.store[x.key] for x in chosen])).float()
    sample = encoder(sample).detach() if encoder else sample
    model = first_blocks(settings.language_model, settings.depth)
    network = truncate(model, table.kept, sample.shape[-1], settings.depth, settings.glance)
    del model
    if not encoder:  # patches come from a norm already
        network.image.standardise(sample)
    loss = _Loss(network, encoder, table, lessons, settings)
    network.output.bias.data = torch.tensor(np.log(loss.prior / loss.prior.mean())).float()

    visits = [x.visits for x in lessons.examples]
    batches = similar_batches([1] * count, visits, settings.batch, settings.epochs)
    rows = range(count, len(examples))
    held_out = [rows[i : i + settings.batch] for i in range(0, len(rows), settings.batch)]
    schedule = Schedule(settings.rate, settings.warm_up, settings.clip)
    data = hashlib.sha256()
    for x in examples:  # weights are left out: computed ones vary a little with the hardware
        data.update(x.key.encode() + x.labels.tobytes())
    identity = (settings, lessons.labels, data.hexdigest())
    trained = nn.ModuleList([network, encoder] if encoder else [network])
    fit(trained, batches, loss, schedule, folder / "runs" / "decoder", identity, held_out)

    if processes().is_main_process:
        if encoder:
            encoder.save(folder / "decoder" / "encoder")
        details = {
            "labels_per_photo": round(loss.labels_per_photo, 3),
            "filler": sorted(lessons.filler),
            "compounds": sorted(lessons.compounds),
            "training": asdict(settings),
        }
        save_decoder(network, table, sample[:1], details, folder / "decoder")
    processes().wait_for_everyone()


class _Loss:
    def __init__(
        self,
        network: Network,
        encoder: PatchEncoder | None,
        table: TokenTable,
        lessons: Lessons,
        settings: Settings,
    ) -> None:
        self._network, self._encoder = network, encoder
        self._table, self._settings = table, settings
        self._examples, self._store = [*lessons.examples, *lessons.held_out], lessons.store
        self._trained = len(lessons.examples)
        self._tokens = [table.spelling.labels[label] for label in lessons.labels]
        self._firsts = np.array([ids[0] for ids in self._tokens])
        self.prior = np.full(len(table.kept), 0.1)  # the weight that each token opens
        for x in lessons.examples:
            np.add.at(self.prior, self._firsts[x.labels], x.weights)
        self.labels_per_photo = float(np.mean([x.weights.sum() for x in lessons.examples]))

    def __call__(self, visits: Sequence[Visit], shared: np.random.Generator) -> Tensor:
        """Per label. Each batch draws one of the prompts, but the held-out ones get the first."""
        training, prompts = self._network.training, self._table.prompts
        prompt = prompts[shared.integers(len(prompts)) if training else 0]
        images, openings, spelled = zip(*(self._visit(*visit) for visit in visits), strict=True)
        features = torch.stack(images).to(torch.get_default_device())
        features = self._encoder(features) if self._encoder else features
        noise = None
        if training and self._settings.noise:
            shape = (NOISES, features.shape[-1])
            drawn = np.stack([random.standard_normal(shape, np.float32) for _, random in visits])
            noise = self._settings.noise * torch.tensor(drawn)
        targets = torch.tensor(np.stack(openings)).float()
        delimiter = self._table.spelling.delimiter
        value = label_loss(self._network, features, prompt, targets, spelled, delimiter, noise)
        return value / self.labels_per_photo

    def _visit(
        self, row: int, random: np.random.Generator
    ) -> tuple[Tensor, np.ndarray, dict[Tokens, float]]:
        key, labels, weights, _ = self._examples[row]
        image = torch.from_numpy(self._store[key]).float()
        if self._network.training and self._settings.mixup:
            other = self._examples[random.integers(self._trained)]
            share = random.uniform(0, self._settings.mixup)
            image.lerp_(torch.from_numpy(self._store[other.key]).float(), share)
            labels = np.concatenate([labels, other.labels])
            weights = np.concatenate([weights * (1 - share), other.weights * share])
        openings = np.bincount(self._firsts[labels], weights, len(self.prior))
        if count := self._settings.spelled:  # a few, drawn by weight, stand for them all
            total = weights.cumsum()
            labels = labels[np.searchsorted(total, random.random(count) * float(total[-1]))]
            weights = np.full(count, total[-1] / count)
        spelled: dict[Tokens, float] = defaultdict(float)
        for label, weight in zip(labels, weights.tolist(), strict=True):
            spelled[self._tokens[label]] += weight
        return image, openings, spelled


def save_decoder(
    network: Network, table: TokenTable, features: Tensor, details: dict[str, Any], folder: Path
) -> None:
    prefix = (features, torch.tensor(table.prompts[:1]))
    past = network.prefix(*prefix)[1].detach()
    ids, offsets, mask, _ = pack([[[0], [0]]], 0, torch.ones(1, past.shape[2], dtype=torch.bool))
    step = ((ids, offsets, mask, past), ((1,), (1,), (1, 2), (2,)))
    examples = {
        "prefix": (prefix, ((), ())),
        "step": step,
        "attention": step,
        "distances": ((features,), ((),)),
    }
    settings = {
        "shape": asdict(network.shape),
        "prompt": table.prompts[0],
        "tokens": table.spelling.tokens,
        "labels": table.spelling.labels,
    }
    save_network(network, folder, examples, STAGE, settings | details)
