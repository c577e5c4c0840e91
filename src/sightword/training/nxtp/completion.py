"""Targets for the shipped decoder, richer than the labels of a photo's captions.

Most of the photos have one caption. The caption-only set, with five, shows what else people say of
a photo with that caption and those tags.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sightword.evaluation.embedder import LabelEmbedder
from sightword.training.batches import similar_batches
from sightword.training.loop import Schedule, Visit, fit

FULL = 5  # captions
WIDTH = 384
EPOCHS = 12
ALIKE = 0.5  # the cosine from which a label shares its weight with another
SHARED = 0.12  # what it would give to one with the very same meaning


class Said(NamedTuple):
    captions: Sequence[Sequence[int]]  # each one's labels
    tags: Sequence[int]  # numbered on from the labels

    @property
    def named(self) -> list[int]:
        return sorted({label for caption in self.captions for label in caption})


class Completer(nn.Module):
    """From one caption's labels and the tags, the logit that five captions name each label."""

    def __init__(self, labels: int, tags: int) -> None:
        super().__init__()
        self.words = nn.EmbeddingBag(labels + tags, WIDTH, mode="sum")
        self.words.weight.data /= 10
        self.hidden = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Dropout(0.2)
        )
        self.output = nn.Linear(2 * WIDTH, labels)

    def forward(self, bags: Sequence[Sequence[int]]) -> Tensor:
        starts = torch.tensor(np.cumsum([0, *map(len, bags[:-1])]))
        words = torch.tensor([word for bag in bags for word in bag], dtype=torch.int64)
        return self.output(self.hidden(self.words(words, starts)))


def completed(
    photos: Sequence[Said], texts: Sequence[Said], labels: int, tags: int, run: Path
) -> np.ndarray:
    """[photos, labels]. With too few captions, half the weight is theirs and half a prediction."""
    full = [x for x in (*photos, *texts) if len(x.captions) >= FULL]
    truth = indicators([x.named for x in full], labels)
    torch.manual_seed(0)
    completer = Completer(labels, tags)
    completer.output.bias.data = torch.tensor(truth.mean(axis=0)).logit(1e-5)

    def loss(visits: Sequence[Visit], _: np.random.Generator) -> Tensor:
        bags = [
            [*full[i].captions[int(random.integers(FULL))], *full[i].tags] for i, random in visits
        ]
        targets = torch.tensor(truth[[i for i, _ in visits]])
        return labels * functional.binary_cross_entropy_with_logits(completer(bags), targets)

    batches = similar_batches([1] * len(full), [1] * len(full), 256, EPOCHS)
    fit(completer, batches, loss, Schedule(3e-3, 200, clip=0), run, full)

    weights = indicators([x.named for x in photos], labels)
    few = [i for i, x in enumerate(photos) if len(x.captions) < FULL]
    for rows in (few[start : start + 1024] for start in range(0, len(few), 1024)):
        with torch.no_grad():
            guesses = completer([[*photos[i].captions[0], *photos[i].tags] for i in rows]).sigmoid()
        for i, guess in zip(rows, guesses.numpy(), strict=True):
            # One caption names about half as many labels as five do, so its own count double.
            own = indicators(photos[i].captions, labels).mean(axis=0)
            weights[i] = own + np.maximum(guess, weights[i]) / 2
    return weights


def smoothed(weights: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Each label lends weight to those of like meaning, which another writer might have chosen."""
    embedded = LabelEmbedder()(labels)
    vectors = np.stack([embedded[label] for label in labels])
    shares = SHARED * np.maximum(vectors @ vectors.T - ALIKE, 0) / (1 - ALIKE)
    # A compound and its own words are named together, not one in place of the other.
    single = np.array([" " not in label for label in labels])
    shares *= single[:, None] & single
    np.fill_diagonal(shares, 1)
    return weights @ shares


def indicators(rows: Sequence[Sequence[int]], labels: int) -> np.ndarray:
    table = np.zeros((len(rows), labels), np.float32)
    for line, row in zip(table, rows, strict=True):
        line[list(row)] = 1
    return table
