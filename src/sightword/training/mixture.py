"""Fit the mixture of decoder and vocabulary, on photos that the decoder never saw."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sightword.nxtp.decoder import Decoder
from sightword.runtime.parallel import ordered_map
from sightword.tags.candidates import candidates
from sightword.tags.mixture import Mixture
from sightword.training.data import Photo
from sightword.training.nouns import NounFinder, caption_labels, keywords, known_labels
from sightword.training.store import VectorStore
from sightword.vocabulary.vocabulary import Vocabulary

UNITS = 8
DECAY = 1e-3  # the held-out photos are few, and even this small a network overfits them


def fit_mixture(
    photos: Sequence[Photo], store: VectorStore, decoder: Decoder, vocabulary: Vocabulary
) -> Mixture:
    finder = NounFinder(vocabulary.entries)

    def example(photo: Photo) -> tuple[np.ndarray, list[bool]]:
        regions = store[photo.id].astype(np.float32)
        labels, evidence = candidates(regions, decoder(regions), vocabulary)
        # COCO's tags list things too small for anyone to mention.
        known = (
            caption_labels(photo.captions, finder) if photo.is_coco else known_labels(photo, finder)
        )
        present = {vocabulary[label].head for label in keywords(known, vocabulary)}
        return evidence, [label in present for label in labels]

    evidence, present = zip(*ordered_map(example, photos), strict=True)
    return fit_logistic(np.concatenate(evidence), np.concatenate(present))


def fit_logistic(evidence: np.ndarray, present: np.ndarray) -> Mixture:
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0)
    x, y = torch.tensor((evidence - mean) / spread), torch.tensor(present).float()
    torch.manual_seed(0)
    hidden, output = nn.Linear(x.shape[1], UNITS), nn.Linear(UNITS, 1)
    parameters = [*hidden.parameters(), *output.parameters()]
    optimiser = torch.optim.LBFGS(parameters, max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = functional.binary_cross_entropy_with_logits(output(hidden(x).tanh())[:, 0], y)
        value += DECAY * (hidden.weight.square().sum() + output.weight.square().sum() / 10)
        value.backward()
        return value

    optimiser.step(loss)
    matrix, bias, weights, offset = (p.detach().numpy() for p in parameters)
    matrix = matrix / spread
    return Mixture(np.ascontiguousarray(matrix.T), bias - matrix @ mean, weights[0], offset)
