"""What the locator learns of each photo: how likely each label is there, and where."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from sightword.training.locator.geometry import area, overlap
from sightword.training.locator.teacher import Found

# The detector's scores, which are low even when it is right.
SEEN = 0.025  # enough for a label that is known to be there
SURE = 0.19  # enough alone
FURTHER = 0.55  # of a label's best score, for a second box
SNAP = 0.6  # the IoU from which its box gives way to one that people drew
TRUST = 0.8  # at most, where people's boxes have 1
DETECTED_VISITS = 2.5  # in an epoch: those photos are few, and the only ones with most labels


@dataclass(frozen=True)
class Lessons:
    """Labels are rows of the vocabulary, each standing for its synonyms; -1 is padding."""

    visits: Tensor  # [photos], in an epoch
    complete: Tensor  # [photos]: whether people drew every thing of the `classes`
    likely: Tensor  # [photos, some labels]; no other label is likely
    chances: Tensor
    boxed: Tensor  # [photos, a few labels]
    boxes: Tensor  # [photos, those labels, boxes, 4]
    trust: Tensor  # [photos, those labels]

    vectors: Tensor  # [names, width]: text embeddings less their `centre`
    centre: Tensor
    names: Tensor  # [labels, some names]: the label, its synonyms and its translations
    classes: Tensor  # COCO's
    things: Tensor  # [labels]: whether a box can hold it
    taught: Tensor  # [labels]: whether it is trained on at all

    def to(self, device: torch.device) -> "Lessons":
        return Lessons(**{name: tensor.to(device) for name, tensor in vars(self).items()})

    def counts(self) -> Tensor:
        """About how many photos have each label."""
        known = (self.chances * (self.likely >= 0)).flatten()
        return torch.zeros(len(self.names)).index_add(0, self.likely.clamp(min=0).flatten(), known)

    def dense(self, photos: Tensor | slice) -> Tensor:
        """Chances [photos, labels + 1]. The last column takes the padding."""
        likely, size = self.likely[photos], len(self.names) + 1
        table = self.chances.new_zeros(len(likely), size)
        return table.scatter_reduce(1, likely % size, self.chances[photos], "amax")


def with_found(lessons: Lessons, found: Found) -> Lessons:
    """Add the detector's boxes, where it is sure or the label is known to be there."""
    best, labels = found.scores[..., 0], found.labels
    known = (_same(labels, lessons.likely) * lessons.chances[:, None]).amax(dim=-1)
    # Alone it is right about little more than half the time: it takes any cake for red velvet.
    chances = torch.maximum(known, 0.65 * (best / SURE).clamp(max=1) ** 2)
    settled = _same(labels, lessons.boxed).any(dim=-1) | (labels < 0)
    settled |= lessons.complete[:, None] & torch.isin(labels, lessons.classes)
    usable = ~settled & (chances > 0.5) & (best > SEEN)
    kept = usable[..., None] & (found.scores >= (FURTHER * best).clamp(min=SEEN)[..., None])
    parts = zip(found.boxes.split(512), lessons.boxes.split(512), strict=True)
    boxes = torch.cat([_snapped(*part) for part in parts]) * kept[..., None]
    boxes = functional.pad(boxes, (0, 0, 0, lessons.boxes.shape[2] - boxes.shape[2]))
    added = {
        "likely": labels.masked_fill(settled, -1),
        "chances": chances,
        "boxed": labels.masked_fill(~usable, -1),
        "boxes": boxes,
        "trust": usable * TRUST * chances * (2 * best / SURE).clamp(max=1),
    }
    joined = {name: torch.cat([vars(lessons)[name], more], dim=1) for name, more in added.items()}
    visits = lessons.visits.masked_fill(usable.any(dim=1), DETECTED_VISITS)
    return replace(lessons, visits=visits, **joined)


def without(lessons: Lessons, classes: Sequence[int], relatives: Sequence[int]) -> Lessons:
    """As if nobody had heard of the `classes`: neither they nor their `relatives` are asked
    about, and no box of theirs is taught under another name.
    """
    taught = lessons.taught.clone()
    others = set(lessons.classes.tolist())  # a bus is no train, however alike they look
    taught[[*classes, *(label for label in relatives if label not in others)]] = False
    theirs = torch.isin(lessons.boxed, lessons.boxed.new_tensor(classes))
    trust = lessons.trust * taught[lessons.boxed]
    for photo in theirs.any(dim=1).nonzero()[:, 0].tolist():
        boxes = lessons.boxes[photo]
        shared = overlap(boxes[:, :, None], boxes[theirs[photo]].flatten(0, 1))
        trust[photo] *= shared.amax(dim=(1, 2)) < 0.5
    return replace(lessons, taught=taught, trust=trust)


def _same(a: Tensor, b: Tensor) -> Tensor:
    return a[:, :, None] == b[:, None]


def _snapped(found: Tensor, drawn: Tensor) -> Tensor:
    """The detector's "woman" is as a rule the "person" that people drew, and less exactly."""
    flat, drawn = found.flatten(1, 2), drawn.flatten(1, 2)
    shared, nearest = overlap(flat[:, :, None], drawn[:, None]).max(dim=-1)
    better = drawn.take_along_dim(nearest[..., None], dim=1)
    return torch.where(((shared > SNAP) & (area(flat) > 0))[..., None], better, flat).view_as(found)
