"""From the box that every patch draws to one box for each thing."""

from collections.abc import Iterator

import numpy as np

SAME = 0.45  # the IoU from which two boxes are of one thing
AGREE = 0.5  # and from which they are averaged
# A box that lies in a better one, or around it, is likely a part or a group. Its score fades as
# the share of the smaller one that both cover goes from the first of these to the second.
NESTED = (0.25, 0.9)
FAINTEST = 0.03
MOST = 30


def instances(boxes: np.ndarray, scores: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Best first, and always one. `boxes` are [patches, 4]."""
    order = np.argsort(-scores, kind="stable")[: max((scores >= FAINTEST).sum(), 1)]
    boxes, scores = boxes[order], scores[order]
    live = scores.copy()
    for _ in range(MOST):
        best = live.argmax()
        overlaps = overlap(boxes[best], boxes)
        overlaps[best] = 1  # even if it has no area
        votes = (overlaps >= AGREE) * (scores**2 + 1e-12)
        yield (box := votes @ boxes / votes.sum()), float(live[best])
        nested = _shared(box, boxes) / np.maximum(np.minimum(_area(boxes), _area(box)), 1e-12)
        live *= (overlaps < SAME) * np.interp(nested, NESTED, (1, 0))
        if live.max() < FAINTEST:
            return


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of boxes [..., 4]."""
    shared = _shared(a, b)
    return shared / np.maximum(_area(a) + _area(b) - shared, 1e-12)


def _shared(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _area(np.concatenate([np.maximum(a, b)[..., :2], np.minimum(a, b)[..., 2:]], axis=-1))


def _area(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)
