"""Fit the mixture of decoder and vocabulary, on photos that the decoder never saw."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from sightword.nxtp.nouns import nouns
from sightword.runtime.parallel import ordered_map
from sightword.tags.mixture import Mixture, Weigher, logit
from sightword.tags.tagger import Proposer
from sightword.training.data.nouns import caption_labels, keywords, known_labels
from sightword.training.data.photos import Photo
from sightword.training.minimise import minimise
from sightword.training.store import VectorStore

UNITS = 8
DECAY = 1e-3  # the held-out photos are few, and even this small a network overfits them


def fit_mixture(photos: Sequence[Photo], store: VectorStore, proposer: Proposer) -> Mixture:
    vocabulary = proposer.vocabulary
    # Photos from outside COCO count twice: they are fewer, and most of what users photograph.
    photos = [*photos, *(photo for photo in photos if not photo.is_coco)]

    def proposed(photo: Photo, all_nouns: bool) -> tuple[list[str], np.ndarray]:
        regions = store[photo.key].astype(np.float32)
        return proposer.evidence(regions, proposer.decoder.read(regions), all_nouns)

    def named(photo: Photo, all_nouns: bool) -> set[str]:
        if photo.is_coco:  # whose tags list things too small for anyone to mention
            known = set(caption_labels(photo.captions, vocabulary))
        else:
            known = known_labels(photo, vocabulary)
        if all_nouns:
            return known.union(nouns(photo.captions))
        return {vocabulary[label].head for label in keywords(known, vocabulary)}

    def fitted(all_nouns: bool) -> tuple[Weigher, list[tuple[list[str], np.ndarray]]]:
        rows = list(ordered_map(lambda photo: proposed(photo, all_nouns), photos))
        truth = (named(photo, all_nouns) for photo in photos)
        right = [x in known for (labels, _), known in zip(rows, truth, strict=True) for x in labels]
        return fit_weigher(np.concatenate([x for _, x in rows]), np.array(right)), rows

    # Only for COCO's classes is it known when a thing is absent, and not just left unsaid.
    weigher, rows = fitted(all_nouns=False)
    classes = {vocabulary[tag].head: tag for x in photos if x.is_coco for tag in x.tags}
    mention, present = zip(
        *(
            (chance, classes[label] in photo.tags)
            for photo, (labels, evidence) in zip(photos, rows, strict=True)
            for label, chance in zip(labels, weigher(evidence), strict=True)
            if photo.is_coco and label in classes and label != "person"  # who is a man or a woman
        ),
        strict=True,
    )
    calibration = fit_calibration(np.array(mention), np.array(present))
    return Mixture(weigher, fitted(all_nouns=True)[0], calibration)


def fit_weigher(evidence: np.ndarray, named: np.ndarray) -> Weigher:
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0)
    spread[spread == 0] = 1
    x, y = torch.tensor((evidence - mean) / spread), torch.tensor(named).float()
    torch.manual_seed(0)
    hidden, output = nn.Linear(x.shape[1], UNITS), nn.Linear(UNITS, 1)

    def loss() -> torch.Tensor:
        value = functional.binary_cross_entropy_with_logits(output(hidden(x).tanh())[:, 0], y)
        return value + DECAY * (hidden.weight.square().sum() + output.weight.square().sum() / 10)

    matrix, bias, weights, offset = minimise([*hidden.parameters(), *output.parameters()], loss, 80)
    matrix = matrix / spread
    return Weigher(np.ascontiguousarray(matrix.T), bias - matrix @ mean, weights[0], offset)


def fit_calibration(mention: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Platt scaling."""
    x, y = torch.tensor(logit(mention)).float(), torch.tensor(present).float()
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    loss = functional.binary_cross_entropy_with_logits
    return minimise([line], lambda: loss(line[0] * x + line[1], y), 50)[0]
