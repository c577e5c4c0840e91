"""The locator's loss on a batch."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from sightword.encoder.windows import GRID
from sightword.locator.network import Asked, Locator, Seen
from sightword.training.locator.geometry import area, overlap
from sightword.training.locator.lessons import Lessons

LABELS = 256  # asked of every photo in a batch
BOXED = 3  # labels drawn for a photo, on average
ABSENT = 0.25  # and labels for which the right answer is "not here"
PRESENCE = 0.15  # its loss is a sum over labels
BLIND = 0.2  # of the labels go without learned matches, so that the encoder's own stay in use
NOISE = 0.3  # on the others' embeddings, as a share of their length


@dataclass(frozen=True)
class Objective:
    network: Locator
    lessons: Lessons

    def __call__(self, photos: Tensor, seen: Seen) -> Tensor:
        lessons = self.lessons
        boxed, trust = lessons.boxed[photos], lessons.trust[photos]
        boxes, chances = lessons.boxes[photos], lessons.dense(photos)[:, :-1]

        # COCO's classes, most of what is likely in some photo of the batch, and a few others.
        weights = (chances.sum(dim=0) + 1e-3).index_fill(0, lessons.classes, 1e6) * lessons.taught
        labels = _drawn(weights, LABELS)
        logits, targets = self.network.presence(seen, self._ask(labels)).float(), chances[:, labels]
        certain = lessons.complete[photos, None] & torch.isin(labels, lessons.classes)
        weight = (0.5 + 0.5 * certain) * lessons.taught[labels]
        presence = functional.binary_cross_entropy_with_logits(logits, targets, weight)

        there = _drawn(trust.flatten(), BOXED * len(photos))
        mistaken = logits.detach().sigmoid() * (targets < 0.01) * lessons.things[labels] * weight
        absent = _drawn(mistaken.flatten(), round(ABSENT * len(photos)))
        pictures = torch.cat([there // boxed.shape[1], absent // len(labels)])
        asked = self._ask(torch.cat([boxed.flatten()[there], labels[absent % len(labels)]]))
        truth = functional.pad(boxes.flatten(0, 1)[there], (0, 0, 0, 0, 0, len(absent)))
        valid = torch.cat([trust.flatten()[there], mistaken.flatten()[absent]]) > 0
        losses = box_losses(*self.network.boxes(seen, asked, pictures), truth, self.network.cells)
        return PRESENCE * len(labels) * presence + (losses * valid).mean()

    def _ask(self, labels: Tensor) -> Asked:
        """Each by any one of its names."""
        names = self.lessons.names[labels, torch.randint(self.lessons.names.shape[1], labels.shape)]
        vectors = self.lessons.vectors[names]
        noise = functional.normalize(torch.randn_like(vectors)) * vectors.norm(dim=1, keepdim=True)
        queries = self.network.ask(vectors + NOISE * noise).queries
        sighted = torch.rand(len(labels), 1) >= BLIND
        return self.network.ask(vectors)._replace(queries=queries * sighted)


def box_losses(boxes: Tensor, logits: Tensor, truth: Tensor, cells: Tensor) -> Tensor:
    """For each label: its patches' `boxes` [labels, patches, 4] against `truth` [labels, n, 4].

    A patch answers for the true box whose middle it is nearest, measured in that box's sides.
    """
    middles, sides = (truth[..., :2] + truth[..., 2:]) / 2, truth[..., 2:] - truth[..., :2]
    offsets = (cells[:, None, :2] - middles[:, None]) / (sides[:, None] / 2).clamp(min=0.6 / GRID)
    near = (-2 * offsets.square().sum(dim=-1)).exp() * (offsets.abs().amax(dim=-1) < 1)
    near = near * (area(truth) > 0)[:, None]
    share, which = (near / (near.sum(dim=1, keepdim=True) + 1e-9)).max(dim=-1)
    wanted = truth.take_along_dim(which[..., None], dim=1)
    share = share * (area(wanted) / 0.01).clamp(max=1).sqrt()  # specks cannot be seen at this size
    errors = 1 - overlap(boxes, wanted, generalised=True) + (boxes - wanted).abs().sum(dim=-1)
    drawing = (share * errors).sum(dim=1) / share.sum(dim=1).clamp(min=1)

    # A ramp about an IoU of a half. Many patches draw each large box, so each counts for less.
    drawn = boxes.detach().clamp(0, 1)
    right = (2 * overlap(drawn[:, :, None], truth[:, None]).amax(dim=-1) - 0.5).clamp(0, 1)
    weight = (area(drawn) * GRID**2).clamp(min=1) ** -0.5
    scoring = functional.binary_cross_entropy_with_logits(logits, right, weight, reduction="none")
    return 2 * drawing + 0.1 * scoring.sum(dim=1)


def _drawn(weights: Tensor, count: int) -> Tensor:
    """Without replacement. If too few have any weight, the rest have none."""
    return (weights / torch.empty_like(weights).exponential_()).topk(min(count, len(weights)))[1]
